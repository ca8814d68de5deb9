import ctypes
import json
import os
import subprocess
import sys

import pytest

WINDOW = ["bench", "--window", "--resolution", "320x180", "--particles", "2k", "--json"]


def test_frames_are_presented(cli, display, drawing_backend):
    options = ("--workload", "stream,render3d", "--vsync", "--benchmark", 10)
    for row in json.loads(cli(*WINDOW, *options, "--backend", drawing_backend).stdout)["results"]:
        assert (row["status"], row["mode"]) == ("ok", "window"), row["reason"]
        assert row["ms"]["present"] > 0


def ask_to_close(window):
    """What a window manager does when the close button is clicked."""
    x11 = ctypes.CDLL("libX11.so.6")
    x11.XOpenDisplay.restype = ctypes.c_void_p
    server = ctypes.c_void_p(x11.XOpenDisplay(os.environ["DISPLAY"].encode()))
    protocols, delete = (
        x11.XInternAtom(server, n, 0) for n in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW")
    )
    client_message = (ctypes.c_long * 24)(33, 0, 0, 0, window, protocols, 32, delete)
    x11.XSendEvent(server, ctypes.c_long(window), 0, ctypes.c_long(0), client_message)
    x11.XCloseDisplay(server)


@pytest.mark.skipif(sys.platform != "linux", reason="drives the window through X11")
def test_resizing_and_closing(home, display, drawing_backend):
    def xdotool(*arguments):
        return subprocess.check_output(["xdotool", *arguments], text=True, timeout=60)

    options = ["--workload", "render3d,stream", "--time", "10m", "--backend", drawing_backend]
    command = [sys.executable, "-m", "mangekyo", *WINDOW, *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            window = xdotool("search", "--sync", "--name", "frames/s").split()[0]
            for width, height in (("640", "360"), ("16", "9"), ("480", "270")):
                xdotool("windowsize", "--sync", window, width, height, "sleep", "0.2")
            ask_to_close(int(window))
            run = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
    assert process.returncode == 0
    assert [row["status"] for row in run["results"]] == ["ok"]
