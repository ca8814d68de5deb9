"""Runs in formats that other programs read."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

import msgspec

from mangekyo.report.export.markdown import as_markdown
from mangekyo.report.export.phoronix import as_phoronix
from mangekyo.results.document import Run
from mangekyo.results.tidy import Tidy


def as_json(runs: Iterable[Run]) -> Iterator[bytes]:
    """An array of run documents, one a line."""
    yield b"["
    for at, run in enumerate(runs):
        yield (b",\n" if at else b"\n") + msgspec.json.encode(run)
    yield b"\n]\n"


def as_csv(runs: Iterable[Run]) -> Iterator[bytes]:
    tidy = Tidy(runs)
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, tidy.columns))
    writer.writerows(map(_cell, line) for line in tidy)
    content = text.getvalue()
    # Excel needs the BOM to read accents. Other programs trip on it, so plain ASCII goes without.
    yield content.encode("utf-8" if content.isascii() else "utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"  # Without the apostrophe a spreadsheet runs it as a formula.
    return value.isoformat(timespec="seconds") if isinstance(value, datetime) else value


FORMATS: dict[str, Callable[[Iterable[Run]], Iterator[bytes]]] = {
    "csv": as_csv,
    "json": as_json,
    "md": as_markdown,
    "xml": as_phoronix,
}
