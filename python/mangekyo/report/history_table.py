"""The list of saved runs, and the leaderboards, for a terminal."""

from collections.abc import Iterable, Iterator

from rich.console import Group, RenderableType
from rich.table import Column

from mangekyo.names import api_title
from mangekyo.report.terminal import figures, number, table, text, words
from mangekyo.results.document import Run
from mangekyo.results.ranking import PER, Board, Ranking
from mangekyo.results.titles import gpu_titles, params_text

_IMPORTED = "* Imported, and not verified by Mangekyo."


def history_table(runs: Iterable[Run]) -> Group:
    """Two lines a run, which is what lets an id, a label and a GPU's name share 80 columns."""
    listed = table(
        Column("Run, started", no_wrap=True, max_width=40, overflow="fold"),
        words("Label, rows"),
        words("GPU, APIs"),
    )
    imported = False
    for run in runs:
        started = f"{run.started.astimezone():%Y-%m-%d %H:%M}"
        if run.source != "mangekyo":
            started += f" {run.source}*"
            imported = True
        apis = dict.fromkeys(row.backend for row in run.results if row.backend != "unknown")
        listed.add_row(
            Group(text(run.id, "bold"), text(started, "dim")),
            Group(text(run.label or "-", "bold"), _outcome(run)),
            Group(text(_some(gpu_titles(run))), text(", ".join(map(api_title, apis)), "dim")),
        )
    return Group(listed, *([text(_IMPORTED, "dim")] if imported else []))


def run_heading(run: Run) -> RenderableType:
    """Which run this is, and when and where it was made."""
    system = run.system
    facts = (f"{run.started.astimezone():%Y-%m-%d %H:%M}", system.host, system.os, system.cpu)
    known = [fact for fact in facts if fact and fact != "unknown"]
    return text(f"Run {run.id}, {', '.join(known)}", "dim")


def _outcome(run: Run) -> RenderableType:
    good = sum(row.status == "ok" for row in run.results)
    bad = sum(row.status not in ("ok", "unsupported") for row in run.results)
    marks = [
        f"{good} ok",
        *([f"{bad} failed"] if bad else []),
        *(["interrupted"] if run.interrupted else []),
        *(["captured"] if any(row.captured for row in run.results) else []),
    ]
    return text(", ".join(marks), "red" if bad else "dim")


def _some(names: list[str]) -> str:
    return ", ".join(names[:2]) + (f" and {len(names) - 2} more" if names[2:] else "") or "-"


def rank_table(ranking: Ranking) -> Group:
    parts = [part for board in ranking.boards for part in _board(board, ranking.per)][1:]
    places = [place for board in ranking.boards for place in board.places]
    if not all(place.verified for place in places):
        parts.append(text(_IMPORTED, "dim"))
    if not all(place.value for place in places):
        parts.append(text(f"- The GPU's {ranking.per} is not known: --specs can give it.", "dim"))
    return Group(*parts)


def _board(board: Board, per: str | None) -> Iterator[RenderableType]:
    yield text("")
    heading = text(board.title, "bold")
    settings = {name: value for name, value in sorted(board.params.items()) if value is not False}
    others = [word for word in params_text(settings).split() if word not in board.title.split()]
    others += ["(lower is better)"] if board.lower_is_better else []
    yield heading + text("".join(f" {word}" for word in others), "dim")
    scaled = [figures(f"{'x' if board.lower_is_better else 'per'} {PER[per]}")] if per else []
    listed = table(
        figures("#"), words("GPU"), words("API"), figures(board.unit), *scaled, figures("Relative")
    )
    for at, place in enumerate(board.places, start=1):
        listed.add_row(
            str(at) if place.value else "",
            text(place.gpu + ("" if place.verified else "*")),
            text(api_title(place.backend)),
            number(place.figure),
            *([number(place.value) if place.value else "-"] if per else []),
            f"{place.ratio:,.1%}" if place.ratio else "-",
        )
    yield listed
