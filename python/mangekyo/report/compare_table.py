"""A comparison for a terminal: the answer first, then the evidence."""

import math
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Column

from mangekyo.report.terminal import figures, number, table, text, words
from mangekyo.results.comparison import Change, Comparison, Line
from mangekyo.results.explanation import change_text
from mangekyo.results.metrics import METRICS
from mangekyo.text import counted

LARGEST = 12
"""How many rows a section shows, unless all are asked for."""

_SIDES_ACROSS = 4
_STYLES = {"faster": "green", "slower": "red", "same": "", "unclear": "yellow", None: ""}
_MARKS = {"faster": "", "slower": "", "same": " =", "unclear": " ?", None: ""}
_FIRST = {"slower": 0, "faster": 1, "unclear": 2, "same": 3}


def compare_table(comparison: Comparison, *, every_row: bool = False) -> Group:
    limit = None if every_row else LARGEST
    figures_shown = _duel if len(comparison.sides) == 2 else _field
    sections = [
        text(comparison.summary, "bold"),
        *figures_shown(comparison, limit),
        *_gaps(comparison, limit),
        *_differences(comparison),
        Group(*(text(note, "dim") for note in comparison.notes)),
    ]
    return Group(*[part for section in sections for part in (text(""), section)][1:])


def _letter(side: int) -> str:
    return chr(ord("A") + side) if side < 26 else f"S{side + 1}"


def _more(hidden: Sequence[object], what: str = "") -> list[RenderableType]:
    return [text(f"{len(hidden):,} more{what}: --all shows them.", "dim")] if hidden else []


def _duel(comparison: Comparison, limit: int | None) -> Iterator[RenderableType]:
    a, b = comparison.sides
    key = text(f"A = {a.name}, B = {b.name}. A change above 0 means that B is better.")
    if not comparison.rows:
        yield key
        return
    families = table(words("Family"), figures("Tests"), figures("Geometric mean"))
    for family in comparison.families:
        families.add_row(text(family.name), str(family.tests), change_text(family.geomean))
    if len(comparison.families) > 1 and comparison.geomean:
        count = str(len(comparison.rows))
        families.add_row("All", count, change_text(comparison.geomean), style="bold")
    yield families
    yield Group(key, *_changes(comparison, limit))


def _changes(comparison: Comparison, limit: int | None) -> Iterator[RenderableType]:
    rows = sorted(comparison.rows, key=lambda r: (_FIRST[r.verdict], -abs(math.log(r.ratio))))
    changes = table(
        words(f"Largest changes in {METRICS[comparison.metric].title}"),
        figures("A"),
        figures("B"),
        Column("Unit", max_width=12, overflow="fold"),
        figures("Change"),
        figures("±"),
        Column("Verdict", no_wrap=True),
    )
    for row in rows[:limit]:
        changes.add_row(
            text(row.title),
            number(row.a),
            number(row.b),
            text(row.unit),
            change_text(row.ratio),
            _reach(row),
            text(row.verdict, _STYLES[row.verdict]),
        )
    yield changes
    hidden = rows[limit:] if limit else []
    tally = {verdict: sum(row.verdict == verdict for row in hidden) for verdict in _FIRST}
    yield from _more(hidden, f" ({', '.join(f'{n} {word}' for word, n in tally.items() if n)})")


def _reach(row: Change) -> str:
    """How far the interval reaches, as a share of the ratio."""
    reach = max(row.interval[1] / row.ratio, row.ratio / row.interval[0])
    return change_text(reach).lstrip("+") if reach < 10 else "wide"


def _field(comparison: Comparison, limit: int | None) -> Iterator[RenderableType]:
    sides = comparison.sides
    standing = table(words(""), words("System"), figures("Wins"), figures("Geometric mean"))
    for at, side in enumerate(sides):
        overall = "baseline" if at == 0 else change_text(side.geomean) if side.geomean else "-"
        standing.add_row(_letter(at), text(side.name), str(side.wins), overall)
    shared = sum(all(line.ratios) for line in comparison.table)
    cover = f"The means cover the {counted(shared, 'test')} that all have."
    yield Group(standing, text(cover if shared else "No test is on every side.", "dim"))

    lone = [line for line in comparison.table if sum(map(bool, line.values)) == 1]
    hidden = lone[limit:] if limit else []
    left_out = set(map(id, hidden))
    # Columns are lettered and come a few at a time, so that any number of systems fits 80 columns.
    for start in range(1, len(sides), _SIDES_ACROSS):
        shown = [0, *range(start, min(start + _SIDES_ACROSS, len(sides)))]
        grid = table(
            words(f"Test ({METRICS[comparison.metric].title})"),
            Column("Unit", max_width=10, overflow="fold"),
            *(figures(_letter(at)) for at in shown),
        )
        for line in comparison.table:
            if id(line) not in left_out and any(line.values[at] for at in shown):
                grid.add_row(text(line.title), text(line.unit), *(_cell(line, at) for at in shown))
        yield grid
    key = text("Above 0 is better than the baseline. = same, ? unclear, - no figure.", "dim")
    yield Group(key, *_more(hidden, " on one side only"))


def _cell(line: Line, side: int) -> RenderableType:
    value, ratio, verdict = line.values[side], line.ratios[side], line.verdicts[side]
    if verdict is None or ratio is None:
        return number(value) if value else "-"
    return text(change_text(ratio) + _MARKS[verdict], _STYLES[verdict])


def _gaps(comparison: Comparison, limit: int | None) -> Iterator[RenderableType]:
    two = len(comparison.sides) == 2
    # With more sides, the grid already shows the gaps.
    gaps = [gap for gap in comparison.gaps if two or gap.regression]
    if not gaps:
        return
    gaps.sort(key=lambda gap: not gap.regression)
    letters = {side.name: _letter(at) for at, side in enumerate(comparison.sides)}
    listed = table(words("On one side only"), words("What happened"), Column(no_wrap=True))
    for gap in gaps[:limit]:
        letter, state = (letters[gap.side], gap.b) if gap.a == "ok" else ("A", gap.a)
        happened = f"{state} in {letter}" + (f": {gap.reason}" if gap.reason else "")
        listed.add_row(text(gap.title), text(happened), text("regression" * gap.regression, "red"))
    yield Group(listed, *_more(gaps[limit:] if limit else []))


def _differences(comparison: Comparison) -> Iterator[RenderableType]:
    if not comparison.differences:
        if comparison.by is None:
            yield text("Nothing recorded differs between the systems.")
        return
    if len(comparison.sides) == 2:
        listed = table(words("What differs"), words("A"), words("B"))
        for difference in comparison.differences:
            listed.add_row(text(difference.what), *(text(v or "-") for v in difference.values))
    else:
        listed = table(words("What differs"), words("Systems"), words("Value"))
        for difference in comparison.differences:
            for nth, value in enumerate(dict.fromkeys(difference.values)):
                holders = [_letter(at) for at, v in enumerate(difference.values) if v == value]
                what = "" if nth else difference.what
                listed.add_row(text(what), " ".join(holders), text(value or "-"))
    yield listed
