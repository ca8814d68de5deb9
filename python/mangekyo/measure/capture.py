"""Which frame of a row RenderDoc captures, and where the file goes."""

import re
import secrets
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mangekyo.gpu import renderdoc
from mangekyo.home import home, require_writable
from mangekyo.quantities import parse_count, parse_seconds


def folder() -> Path:
    return home().absolute() / "captures"


class Capture(NamedTuple):
    frame: int = 1
    """Counted from the first frame after the trial ones."""
    seconds: float = 0

    def run_until_due(self, run_frame: Callable[[], object], ended: Callable[[], bool]) -> None:
        began, frames = time.perf_counter(), 1
        while (frames < self.frame or time.perf_counter() - began < self.seconds) and not ended():
            run_frame()
            frames += 1


def new_stem(workload: str, backend: str) -> Path:
    """What a row's files are named after."""
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}-{workload}-{backend}"
    return folder() / re.sub(r"[^\w-]", "_", name)


def parse_capture(given: str | int | None) -> Capture | None:
    """Also refuses at once if RenderDoc is missing."""
    if given is None:
        return None
    capture = _when(given)
    renderdoc.library()
    require_writable(folder() / "frame.rdc")
    return capture


def _when(given: str | int) -> Capture:
    if re.search(r"(s|min|h)\s*$", str(given), re.I):
        return Capture(seconds=parse_seconds(given, "--capture"))
    return Capture(frame=parse_count(given, "--capture"))
