"""A process that holds drivers, so that their crashes and hangs cost only the job in hand."""

import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any, Concatenate, Self

from mangekyo.errors import WorkerHung, WorkerLost
from mangekyo.text import printable

if TYPE_CHECKING:
    from mangekyo.measure.serve import Context

_START = "import sys; sys.path[:] = sys.argv[1:]; from mangekyo.measure.serve import serve; serve()"
_START_SECONDS = 60
_TICK_SECONDS = 0.1
_log = logging.getLogger(__name__)


class Stopped(Exception):
    """The caller's `stop` event was set."""


class Worker:
    """Runs one job at a time. It lives no longer than the thread that made it."""

    def __init__(self, environment: dict[str, str] | None = None) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._output,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ, **(environment or {})},
            # Ctrl-C goes to the parent alone, which then ends its workers.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self.pid = self._process.pid
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._heard: float | None = None
        self._asked = time.monotonic()
        threading.Thread(target=self._listen, args=[self._process.stdout], daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _listen(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                message = pickle.load(pipe)
                self._heard = time.monotonic()
                self._messages.put(message)
        self._messages.put(("ended", None))

    def start[**P](
        self, job: "Callable[Concatenate[Context, P], object]", *args: P.args, **kwargs: P.kwargs
    ) -> None:
        """`job` is a function of a module, and gets a Context before its arguments."""
        assert self._process.stdin
        self._asked = time.monotonic()
        with suppress(OSError):  # `result` tells why it died
            pickle.dump((job, args, kwargs), self._process.stdin)
            self._process.stdin.flush()

    def result(
        self,
        timeout: float,
        on_event: Callable[[Any], None] = lambda event: None,
        stop: threading.Event | None = None,
    ) -> Any:
        """What the job returned or raised. Ends a job with no progress for `timeout` seconds."""
        while not (stop and stop.is_set()):
            try:
                kind, content = self._messages.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                patience = timeout if self._heard else max(timeout, _START_SECONDS)
                if time.monotonic() - max(self._asked, self._heard or 0) > patience:
                    self.close()
                    raise WorkerHung(f"no progress for {patience:g} s") from None
                continue
            match kind:
                case "returned":
                    return content
                case "raised":
                    raise content
                case "event":
                    on_event(content)
                case "printed":
                    _log.warning("%s", printable(content))
                case "ended":
                    raise WorkerLost(self._cause_of_death())
        raise Stopped

    def _cause_of_death(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(1)
        code = self._process.returncode or 0
        size = self._output.seek(0, os.SEEK_END)
        self._output.seek(max(0, size - 300))
        last_words = self._output.read().decode(errors="replace").strip().rpartition("\n")[2]
        self.close()
        how = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return f"the worker process died ({how})" + (f": {last_words}" if last_words else "")

    def close(self) -> None:
        """Ends the process, and any compiler that it started."""
        if self._output.closed:
            return
        if sys.platform != "win32":
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, signal.SIGKILL)
        self._process.kill()
        with suppress(subprocess.TimeoutExpired):  # a process stuck in the kernel cannot be ended
            self._process.wait(1.5)
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
        self._output.close()
