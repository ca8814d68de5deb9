"""Other tools' result files, read as runs. The format is told by content."""

import re
from pathlib import Path

from mangekyo.errors import UsageError
from mangekyo.results.document import Run
from mangekyo.results.importers import (
    clpeak,
    gpu_benchmark,
    phoronix,
    threedmark,
    threedmark_scores,
    vkfft,
    vkpeak,
)
from mangekyo.results.importers.source import BadFile, decode, read_bytes
from mangekyo.results.reader import read_run

FORMATS = "3DMark, Phoronix Test Suite XML, VkFFT, clpeak, vkpeak and gpu_benchmark"

_OWN_RUN = re.compile(r'\s*\{\s*"schema"\s*:')

# Each returns None for another tool's text. XML and JSON come first, since they may quote a log.
_READERS = (
    phoronix.read,
    threedmark.read,
    gpu_benchmark.read,
    threedmark_scores.read,
    clpeak.read,
    vkfft.read,
    vkpeak.read,
)


def read_file(path: Path) -> list[Run]:
    """The runs in another tool's file. Nothing is stored, and the file is only read."""
    try:
        runs = _read(path)
        if not any(run.results for run in runs):
            raise BadFile("it holds no results")
    except BadFile as error:
        raise UsageError(f"cannot import {path}: {error}") from error
    return runs


def _read(path: Path) -> list[Run]:
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return threedmark.read_archive(data)
    text = decode(data)
    if not data.strip() or text.isspace():
        raise BadFile("it is empty")
    if _OWN_RUN.match(text):
        return [read_run(path)]
    for reader in _READERS:
        if (runs := reader(text)) is not None:
            return runs
    raise BadFile(f"its format is unknown: Mangekyo reads results of {FORMATS}")
