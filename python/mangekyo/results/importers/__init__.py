"""Other tools' result files, read as runs. The format is told by content."""

from pathlib import Path

from mangekyo.errors import UsageError
from mangekyo.results.document import Run
from mangekyo.results.importers import (
    gpu_benchmark,
    phoronix,
    threedmark,
    threedmark_scores,
    vkfft,
    vkpeak,
)
from mangekyo.results.importers.clpeak import documents as clpeak_documents
from mangekyo.results.importers.clpeak import log as clpeak_log
from mangekyo.results.importers.source import BadFile, decode, is_binary, read_bytes
from mangekyo.results.reader import OPENS_AS_A_RUN, read_runs

FORMATS = "3DMark, Phoronix Test Suite XML, VkFFT, clpeak, vkpeak and gpu_benchmark"

_UNKNOWN = f"its format is unknown: Mangekyo reads results of {FORMATS}"

# Each returns None for another tool's text. XML and JSON come first, since they may quote a log.
_DOCUMENTS = (
    phoronix.read,
    threedmark.read,
    gpu_benchmark.read,
    threedmark_scores.read,
    clpeak_documents.read,
)
_LOGS = (clpeak_log.read, vkfft.read, vkpeak.read)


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
    if is_binary(data):
        raise BadFile(_UNKNOWN)
    text = decode(data)
    if not text or text.isspace():
        raise BadFile("it is empty")
    if OPENS_AS_A_RUN.match(text):
        return read_runs(path)
    for read in _DOCUMENTS:
        if (runs := read(text)) is not None:
            return runs
    # One pasted message often holds the logs of several tools.
    if runs := [run for read in _LOGS for run in read(text) or ()]:
        return runs
    raise BadFile(_UNKNOWN)
