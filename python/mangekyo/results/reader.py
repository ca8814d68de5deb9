"""Reading a run document from a file: all of it, or only the fields before its rows."""

import json
import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from mangekyo.errors import UsageError
from mangekyo.results.document import SCHEMA, Result, Run

MAX_BYTES = 256 * 2**20
OPENS_AS_A_RUN = re.compile(r'[\s[]*\{\s*"schema"\s*:\s*\d')

_HEAD_BYTES = 4096
_TAIL_BYTES = 64
_ROWS_BEGIN = re.compile(rb',\s*"results"\s*:')
# The last row's notes, that row, the rows and the run. Nothing inside a document closes this way.
_DOCUMENT_ENDS = re.compile(rb"\]\s*\}\s*\]\s*\}\s*\Z")


class NotARun(UsageError):
    """A file that does not even begin as a run does. It may be another tool's."""


class Head(Struct, kw_only=True, gc=False):
    """What names a run and places it in time."""

    schema: int = SCHEMA
    id: str
    label: str | None = None
    started: datetime
    source: str = "mangekyo"
    interrupted: bool = False

    @classmethod
    def of(cls, run: Run) -> "Head":
        return msgspec.convert(run, cls, from_attributes=True)


class _GpuName(Struct, gc=False):
    name: str


class RowName(Struct, gc=False):
    """What filters ask about a row."""

    workload: str
    backend: str
    device: _GpuName


class _RowNames(Struct, gc=False):
    results: list[RowName]


class _Version(Struct):
    schema: int = SCHEMA


_decode_head = msgspec.json.Decoder(Head).decode
_decode_row_names = msgspec.json.Decoder(_RowNames).decode


def read_run(path: Path) -> Run:
    run: Run = _read(path, Run)
    return run


def read_runs(path: Path) -> list[Run]:
    """The runs in a file that holds one, or a list of them as `results export` writes."""
    found = _read(path, Run | list[Run])
    return found if isinstance(found, list) else [found]


def _read(path: Path, kind: Any) -> Any:
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > MAX_BYTES
            content = b"" if too_large else file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if too_large or len(content) > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of {MAX_BYTES >> 20} MB for a run")
    text = ""
    try:
        # `bench --json > run.json` leaves a BOM or UTF-16 in PowerShell.
        text = content.decode(json.detect_encoding(content))
        return _decode(text, kind, path)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        if OPENS_AS_A_RUN.match(text):
            raise UsageError(f"{path} is damaged: {error}") from None
        raise NotARun(f"{path} is damaged or is not a run: {error}") from None


def _decode(text: str, kind: Any, path: Path) -> Any:
    try:
        found = msgspec.json.decode(text, type=kind)
    except msgspec.ValidationError:
        versions = msgspec.json.decode(text, type=_Version | list[_Version])
        for version in versions if isinstance(versions, list) else [versions]:
            _require_known(version.schema, path)
        raise
    for run in found if isinstance(found, list) else [found]:
        _require_known(run.schema, path)
        if run.started.tzinfo is None:
            run.started = run.started.replace(tzinfo=UTC)
    return found


def _require_known(schema: int, path: Path) -> None:
    if schema > SCHEMA:
        raise UsageError(
            f"{path} comes from a newer version of Mangekyo (schema {schema}; this one reads "
            f"{SCHEMA}): upgrade Mangekyo to read it"
        )


def read_head(path: str) -> Head:
    """The head of the run in a file.

    The rows are nearly all of a file and come last, so a file that begins and ends as a run does
    is not read further. Any other is read whole, which names its fault.
    """
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path costs as much as the read)
            start = file.read(_HEAD_BYTES)
            file.seek(-_TAIL_BYTES, os.SEEK_END)
            end = file.read(_TAIL_BYTES)
        if (rows := _ROWS_BEGIN.search(start)) and _DOCUMENT_ENDS.search(end):
            head = _decode_head(start[: rows.start()] + b"}")
            if head.schema <= SCHEMA and head.started.tzinfo:
                return head
    except (OSError, msgspec.DecodeError, UnicodeError, RecursionError):
        pass
    return Head.of(read_run(Path(path)))


def read_row_names(path: Path) -> Sequence[RowName | Result]:
    """The rows of the run in a file, without their figures where that is quicker."""
    try:
        if path.stat().st_size <= MAX_BYTES:
            return _decode_row_names(path.read_bytes()).results
    except (OSError, msgspec.DecodeError, UnicodeError, RecursionError):
        pass
    return read_run(path).results
