"""Serves the dashboard on this machine's loopback address."""

import errno
import os
import secrets
import socket
import sys
import threading
import webbrowser
from typing import Self

from werkzeug.serving import WSGIRequestHandler, make_server

from mangekyo.errors import UsageError
from mangekyo.names import choose
from mangekyo.report.charts.style import THEMES
from mangekyo.ui.routes import application
from mangekyo.ui.session import Session

HOST = "127.0.0.1"
PORT = 8642


class _Unlogged(WSGIRequestHandler):
    def log(self, type: str, message: str, *args: object) -> None:
        """Each line would hold the token."""


def _listen(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise UsageError(f"--port is from 0 to 65535, not {port}")
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        if port and error.errno in (errno.EADDRINUSE, errno.EACCES):
            return _listen(0)
        raise UsageError(f"cannot listen on {HOST}: {error.strerror}") from None


class Dashboard:
    """Serves from a thread until it is closed."""

    def __init__(self, port: int = PORT, theme: str = "dark") -> None:
        token, self._session = secrets.token_urlsafe(18), Session()
        app = application(self._session, token, choose("theme", theme, THEMES))
        with _listen(port) as listening:
            self.port: int = listening.getsockname()[1]
            self._server = make_server(
                HOST, self.port, app, True, request_handler=_Unlogged, fd=listening.fileno()
            )
        self.url = f"http://{HOST}:{self.port}/{token}/"
        self._thread = threading.Thread(target=self._server.serve_forever, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def open_browser(self) -> bool:
        """Only on a desktop: elsewhere a text browser would take over the terminal."""
        screens = ("DISPLAY", "WAYLAND_DISPLAY")
        desktop = sys.platform in ("win32", "darwin") or any(map(os.environ.get, screens))
        return desktop and "SSH_CONNECTION" not in os.environ and webbrowser.open(self.url)

    def wait(self) -> None:
        # In steps, since Ctrl-C cannot break into a join on Windows.
        while self._thread.is_alive():
            self._thread.join(1)

    def close(self) -> None:
        """Stops any measurement, whose finished rows are saved."""
        self._server.shutdown()
        self._thread.join()
        self._session.stop()


def dashboard(port: int = PORT, *, browser: bool = True, theme: str = "dark") -> Dashboard:
    """Start the dashboard, and return at once. A port that is taken gives way to a free one."""
    started = Dashboard(port, theme)
    if browser:
        started.open_browser()
    return started
