"""What a page holds, whatever its format. All text is plain: each format escapes it."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from mangekyo.report.charts.panel import Chart

MOST_LINES = 2000

Tone = Literal["", "good", "warn", "bad", "quiet"]


class Finding(NamedTuple):
    text: str
    tone: Tone = ""


class Tile(NamedTuple):
    title: str
    figure: str
    unit: str
    about: str
    colour: str


class Cell(NamedTuple):
    text: str
    order: float | None = None
    """What it sorts by. A column with any is one of figures."""
    detail: str = ""
    tone: Tone = ""
    colour: str = ""


class Table(NamedTuple):
    headers: list[str]
    numeric: list[bool]
    lines: list[list[Cell]]
    note: str


class Facts(NamedTuple):
    title: str
    values: list[tuple[str, str]]


class Section(NamedTuple):
    title: str
    about: str = ""
    chart: Chart | None = None
    tables: Sequence[Table] = ()
    facts: Sequence[Facts] = ()
    paragraphs: Sequence[str] = ()


class Page(NamedTuple):
    title: str
    caption: str
    findings: list[Finding]
    tiles: list[Tile]
    sections: list[Section]


def figure(value: float | None, text: str) -> Cell:
    return Cell(text, value) if value is not None else Cell("")


def table(lines: Iterable[dict[str, Cell]], count: int, note: str = "") -> Table:
    """Of `count` lines, each with every column. Columns that stay empty are left out."""
    kept = [line for _, line in zip(range(MOST_LINES), lines, strict=False)]
    headers = [name for name in (kept[0] if kept else ()) if any(line[name].text for line in kept)]
    if count > MOST_LINES:
        note = f"The first {MOST_LINES:,} of {count:,} lines. {note}"
    return Table(
        headers,
        [any(line[name].order is not None for line in kept) for name in headers],
        [[line[name] for name in headers] for line in kept],
        note,
    )
