"""Finds a kernel's text from what a workload or a script gives for it."""

import inspect
import linecache
from pathlib import Path

from mangekyo.gpu.dialect import SHADERS, Source

SourceLike = str | Path | Source
"""The text itself, a file, or the bare name of one of Mangekyo's own files."""


def source_of(given: SourceLike) -> Source:
    if isinstance(given, Source):
        return given
    if isinstance(given, Path):
        return Source.read(given)
    if "{" in given:
        return _in_script(given)
    return Source.read(Path(given) if "." in given else SHADERS / f"{given}.kernel")


def _in_script(text: str) -> Source:
    """Placed in the nearest calling file that holds it, so that errors name that file's lines."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        file = frame.f_code.co_filename
        before, found, _ = "".join(linecache.getlines(file)).partition(text)
        if found:
            return Source(text, Path(file), before.count("\n") + 1)
    return Source(text)
