"""Runs as Markdown tables, to paste into a forum or a bug report."""

import re
from collections.abc import Iterable, Iterator

from mangekyo.names import api_title
from mangekyo.report.terminal import number
from mangekyo.results.document import Result, Run
from mangekyo.results.titles import params_text, test_name
from mangekyo.text import printable

_HEADER = ("Test", "Settings", "GPU", "Driver", "API", "Score", "Unit", "95% interval", "Frames/s")
_ALIGN = "|---|---|---|---|---|--:|---|--:|--:|"
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def escape(text: str) -> str:
    """Text that Markdown shows as it is, in a table too."""
    return re.sub(
        r"[\\`*_\[\]|~#$<>&]",
        lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"),
        printable(text),
    )


def as_markdown(runs: Iterable[Run]) -> Iterator[bytes]:
    for run in runs:
        about = f"{run.id}, {run.started:%Y-%m-%d %H:%M %Z}. {run.system.os}, {run.system.cpu}."
        if run.source != "mangekyo":
            about += f" Imported from {run.source}, and not verified by Mangekyo."
        lines = [
            f"## {escape(run.label or run.id)}",
            "",
            f"Run {escape(about)}",
            "",
            _line(_HEADER),
            _ALIGN,
            *(_line(_cells(row)) for row in run.results),
            "\n",
        ]
        yield "\n".join(lines).encode()


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(escape, cells))} |"


def _cells(row: Result) -> list[str]:
    marks = [mark for mark in ("reduced", "captured") if getattr(row, mark)]
    outcome = f"{row.status}: {row.reason}" if row.reason else row.status
    return [
        f"{test_name(row)} {row.library or ''}".rstrip(),
        ", ".join(filter(None, (params_text(row.params), row.mode, *marks))),
        row.device.name,
        row.device.driver,
        api_title(row.backend),
        outcome if row.score is None else number(row.score),
        row.unit,
        " to ".join(map(number, row.ci95 or ())),
        number(row.fps) if row.fps else "",
    ]
