"""RenderDoc: where it is installed, and its in-application API."""

import ctypes
import os
import shutil
import socket
import struct
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mangekyo.errors import DriverError, Unsupported, UsageError

BACKENDS = ("vulkan", "dx12", "dx11", "opengl")
PORTS = range(38920, 38928)
API_VERSION = 10102
SLOTS = {
    "SetCaptureFilePathTemplate": 11,
    "GetNumCaptures": 13,
    "GetCapture": 14,
    "StartFrameCapture": 19,
    "EndFrameCapture": 21,
}
"""Each function's place in the API's table."""

_FIRST_WITH_CLOCK = 0x102
_LIBRARY = "renderdoc.dll" if sys.platform == "win32" else "librenderdoc.so"
_MISSING = (
    "RenderDoc was not found: install it (the package renderdoccmd, or from renderdoc.org) "
    "and put renderdoccmd on PATH"
)


def command() -> Path:
    usual = Path(os.environ.get("PROGRAMFILES", os.devnull), "RenderDoc")
    found = shutil.which("renderdoccmd") or shutil.which("renderdoccmd", path=usual)
    if found is None:
        raise Unsupported(_MISSING)
    return Path(found).resolve()


def library() -> Path:
    folder = command().parent
    for pattern in ("bin", "lib*", "lib*/renderdoc", "lib/*", "lib/*/renderdoc", folder.name):
        for file in folder.parent.glob(f"{pattern}/{_LIBRARY}"):
            return file
    raise Unsupported(f"{_LIBRARY} is not installed beside {command()}")


def loaded() -> bool:
    """Whether this process runs under RenderDoc, whoever asked for that."""
    if sys.platform == "win32":
        return bool(ctypes.windll.kernel32.GetModuleHandleW(_LIBRARY))
    with suppress(OSError):
        return bool(ctypes.CDLL(_LIBRARY, os.RTLD_NOLOAD))
    return False


def environment(backend: str) -> dict[str, str]:
    """What a process needs from its start, to be captured."""
    if backend == "vulkan":
        return {"ENABLE_VULKAN_RENDERDOC_CAPTURE": "1"}
    preloaded = [str(library()), *os.environ.get("LD_PRELOAD", "").split()]
    return {"LD_PRELOAD": " ".join(preloaded)} if sys.platform == "linux" else {}


@contextmanager
def ports_held() -> Iterator[None]:
    """RenderDoc would listen to every network. With its ports taken, it goes on without one."""
    with ExitStack() as stack:
        for port in PORTS:
            held = stack.enter_context(socket.socket())
            if sys.platform == "win32":
                held.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
            with suppress(OSError):  # whoever has it keeps RenderDoc from it as well
                held.bind(("", port))  # and never listens
        yield


def export(rdc: Path, chrome_json: Path) -> None:
    done = subprocess.run(
        [command(), "convert", "-f", rdc.absolute(), "-o", chrome_json, "-c", "chrome.json"],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode or not chrome_json.exists():
        raise UsageError(f"renderdoccmd cannot convert {rdc}: {done.stderr.strip()}")


def clock_of(rdc: Path) -> tuple[int, float]:
    """The first tick of a capture's clock, and its ticks a microsecond. They end the header."""
    with rdc.open("rb") as file:
        version, length = struct.unpack("<8xII", file.read(16))
        if version < _FIRST_WITH_CLOCK:
            return 0, 1.0
        file.seek(length - 16)
        first, rate = struct.unpack("<Qd", file.read(16))
    return first, rate


class RenderDoc:
    """Must be made before the device is. Captures are named `stem`, a frame number, and `.rdc`."""

    def __init__(self, stem: Path) -> None:
        self._table = ctypes.POINTER(ctypes.c_void_p)()
        if not ctypes.CDLL(str(library())).RENDERDOC_GetAPI(API_VERSION, ctypes.byref(self._table)):
            raise Unsupported("this RenderDoc is too old: install version 1.0 or later")
        self._call("SetCaptureFilePathTemplate", os.fsencode(stem))
        self._earlier = self._call("GetNumCaptures")

    def _call(self, name: str, *arguments: object) -> int:
        return int(ctypes.CFUNCTYPE(ctypes.c_uint32)(self._table[SLOTS[name]])(*arguments))

    @contextmanager
    def capturing(self) -> Iterator[None]:
        self._call("StartFrameCapture", None, None)
        yield
        if not self._call("EndFrameCapture", None, None):
            raise DriverError("RenderDoc did not capture the frame")

    def files(self) -> list[str]:
        """Those that F12 asked for too."""
        found = []
        for index in range(self._earlier, self._call("GetNumCaptures")):
            length = ctypes.c_uint32()
            self._call("GetCapture", index, None, ctypes.byref(length), None)
            name = ctypes.create_string_buffer(length.value + 1)
            self._call("GetCapture", index, name, None, None)
            found.append(Path(os.fsdecode(name.value)).name)
        return found
