"""The tables of a page."""

import math
from collections.abc import Collection, Iterator

from mangekyo.report.charts.style import colour_of
from mangekyo.report.figures import error_bar, milliseconds, remarks, size_text
from mangekyo.report.page.model import Cell, Table, Tone, figure, table
from mangekyo.report.subject import Point, Subject, grouped
from mangekyo.report.terminal import number
from mangekyo.results.comparison import Change, Comparison
from mangekyo.results.document import FrameTimes, Run
from mangekyo.results.explanation import change_text
from mangekyo.results.titles import gpu_titles, test_name

_BOUND = {"gpu": "GPU", "cpu": "CPU", "balanced": "balanced", "present": "present", None: ""}
_VERDICTS: dict[str, Tone] = {"faster": "good", "slower": "bad", "unclear": "warn", "same": ""}


def results_table(subject: Subject, without: Collection[str] = ()) -> Table:
    tests = grouped(subject.points, lambda point: point.key).values()
    lines = (
        line | dict.fromkeys(without, Cell(""))
        for points in tests
        for line in _test_lines(subject, points)
    )
    return table(lines, len(subject.points))


def _test_lines(subject: Subject, points: list[Point]) -> Iterator[dict[str, Cell]]:
    best = max(point.merit for point in points)
    contested = sum(bool(point.score) for point in points) > 1
    for point in points:
        row, ms = point.row, point.row.ms or FrameTimes()
        tone: Tone = "" if row.status == "ok" else "quiet" if row.status == "unsupported" else "bad"
        share = point.merit / best if contested and point.score else None
        width = (row.ci95[1] - row.ci95[0]) / row.score if row.ci95 and row.score else None
        watts = row.sensors.mean_watts if row.sensors else None
        notes = [row.reason or "", "reduced" * row.reduced, *remarks(row)]
        yield {
            "Test": Cell(test_name(row), detail=size_text(row)),
            "System": Cell(point.system if subject.several_systems else ""),
            "API": Cell(point.way, colour=point.way and colour_of(row)),
            "Score": Cell(row.status, tone=tone)
            if row.score is None
            else Cell(number(row.score), row.score, row.unit + " ↓" * row.lower_is_better),
            "±95%": figure(width, error_bar(row)),
            "Of best": figure(share, f"{share or 0:.0%}"),
            "Of limit": Cell(f"{row.limit.share:.0%}", row.limit.share) if row.limit else Cell(""),
            "Compute ms": figure(ms.compute, milliseconds(ms.compute)),
            "Render ms": figure(ms.render, milliseconds(ms.render)),
            "Frames/s": figure(row.fps, number(row.fps or 0)),
            "Watts": figure(watts, f"{watts or 0:.0f}"),
            "Bound": Cell(_BOUND[row.bottleneck]),
            "Notes": Cell("; ".join(filter(None, notes))[:600], tone=tone or "quiet"),
        }


def comparison_tables(compared: Comparison) -> list[Table]:
    several = len(compared.sides) > 2
    first = compared.sides[0].name

    def change(row: Change) -> dict[str, Cell]:
        low, high = row.interval
        return {
            "Test": Cell(row.title),
            "Side": Cell(row.side if several else ""),
            "Change": Cell(change_text(row.ratio), row.ratio),
            "Verdict": Cell(row.verdict, tone=_VERDICTS[row.verdict]),
            "Interval": Cell(f"{change_text(low)} to {change_text(high)}", high / low),
            "Baseline": Cell(number(row.a), row.a, row.unit),
            "Compared": Cell(number(row.b), row.b, row.unit),
        }

    rows = sorted(compared.rows, key=lambda row: -abs(math.log(row.ratio)))
    gaps = (
        {
            "On one side only": Cell(gap.title),
            "Side": Cell(gap.side if several else ""),
            "Baseline": Cell(gap.a),
            "Compared": Cell(gap.b, tone="bad" if gap.regression else ""),
            "Notes": Cell((gap.reason or "")[:600], tone="quiet"),
        }
        for gap in compared.gaps
    )
    differences = (
        {"What differs": Cell(difference.what)}
        | {
            f"{at + 1}: {side.name}": Cell(value or "-")
            for at, (side, value) in enumerate(zip(compared.sides, difference.values, strict=True))
        }
        for difference in compared.differences
    )
    note = " ".join([f"The baseline is {first}, and a change above 0 is better.", *compared.notes])
    return [
        table(differences, len(compared.differences)),
        table(map(change, rows), len(rows), note),
        table(gaps, len(compared.gaps)),
    ]


def run_line(run: Run) -> dict[str, Cell]:
    good = sum(row.status == "ok" for row in run.results)
    bad = sum(row.status not in ("ok", "unsupported") for row in run.results)
    gpus = gpu_titles(run)
    return {
        "Run": Cell(run.label or run.id, detail=run.id if run.label else ""),
        "Started": Cell(f"{run.started:%Y-%m-%d %H:%M %Z}", run.started.timestamp()),
        "GPU": Cell(", ".join(gpus[:2]) + (f" and {len(gpus) - 2} more" if gpus[2:] else "")),
        "Host": Cell(run.system.host or ""),
        "Source": Cell("" if run.source == "mangekyo" else run.source),
        "Scores": Cell(f"{good:,}", good),
        "Failed": Cell(f"{bad:,}" if bad else "", bad, tone="bad"),
    }


def runs_table(subject: Subject) -> Table:
    runs = sorted(subject.runs, key=lambda run: run.started, reverse=True)
    return table(map(run_line, runs), len(runs))
