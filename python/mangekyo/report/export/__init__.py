"""Runs in formats that other programs read."""

import codecs
import csv
import io
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import chain, islice

import msgspec

from mangekyo.report.export.markdown import as_markdown
from mangekyo.report.export.phoronix import as_phoronix
from mangekyo.results.document import Run
from mangekyo.results.tidy import Tidy

_CSV_LINES = 1000


def as_json(runs: Iterable[Run]) -> Iterator[bytes]:
    """An array of run documents, one a line."""
    yield b"["
    for at, run in enumerate(runs):
        yield (b",\n" if at else b"\n") + msgspec.json.encode(run)
    yield b"\n]\n"


def as_csv(runs: Iterable[Run]) -> Iterator[bytes]:
    tidy = Tidy(runs)
    # Excel needs the BOM to read accents. Other programs trip on it, so plain ASCII goes without.
    yield b"" if tidy.is_ascii else codecs.BOM_UTF8
    lines = chain([tidy.columns], tidy)
    while batch := list(islice(lines, _CSV_LINES)):
        text = io.StringIO()
        csv.writer(text).writerows(map(_cell, line) for line in batch)
        yield text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # Without the apostrophe a spreadsheet runs it as a formula.
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return value.isoformat(timespec="seconds") if isinstance(value, datetime) else value


FORMATS: dict[str, Callable[[Iterable[Run]], Iterator[bytes]]] = {
    "csv": as_csv,
    "json": as_json,
    "md": as_markdown,
    "xml": as_phoronix,
}
