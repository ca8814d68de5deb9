"""How a score and a frame rate change with size."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise

from mangekyo.report.charts.by_test import score_text, unit_text
from mangekyo.report.charts.curves import Axes, axis, left_out, log_axis, series_of
from mangekyo.report.charts.panel import Panel
from mangekyo.report.charts.style import Spec
from mangekyo.report.figures import size_text
from mangekyo.report.subject import Point, Subject, Sweep, grouped
from mangekyo.report.terminal import number
from mangekyo.results.titles import test_name

_MOST_TICKS = 7
_BINARY = (
    "datum.value >= pow(2, 30) ? datum.value / pow(2, 30) + 'G' : "
    "datum.value >= pow(2, 20) ? datum.value / pow(2, 20) + 'M' : "
    "datum.value >= 1024 ? datum.value / 1024 + 'k' : datum.value + ''"
)


def scaling(subject: Subject) -> Iterator[Panel]:
    for sweep in subject.sweeps:
        first = sweep.points[0]
        words = [size_text(point.row).split() for point in sweep.points]
        settings = " ".join(word for word in words[0] if all(word in each for each in words))
        cut = left_out(sweep.points, series_of(sweep.points, lambda point: point.system))
        about = " · ".join(filter(None, (unit_text(first), settings)))
        score = _curves(sweep, lambda point: point.score, axis("y", None))
        yield Panel(test_name(first.row), about + cut, score)
        rates = [point.row.fps for point in sweep.points if point.row.fps and point.row.fps > 0]
        if len(rates) == len(sweep.points) and any(map(_starved, sweep.points)):
            y = log_axis("y", None, min(rates) / 2, max(rates) * 1.5)
            modes = grouped(sweep.points, lambda point: point.row.mode)
            undrawn = dict.fromkeys(point.way for point in modes.get("headless", []))
            aside = f"nothing drawn on {', '.join(undrawn)}" if undrawn and len(modes) > 1 else ""
            about = " · ".join(filter(None, ("frames/s", settings, aside)))
            rate = _curves(sweep, lambda point: point.row.fps or 0, y)
            yield Panel(f"{test_name(first.row)}: frame rate", about + cut, rate)


def _starved(point: Point) -> bool:
    return point.row.bottleneck == "cpu"


def _size_axis(sweep: Sweep) -> Spec:
    sizes = list(map(sweep.size, sweep.points))
    low, high = math.floor(math.log2(min(sizes))), math.ceil(math.log2(max(sizes)))
    step = math.ceil((high - low + 1) / _MOST_TICKS)
    ticks = [2.0**power for power in range(low, high + 1, step)]
    scale = {"type": "log", "base": 2, "domain": [2 ** (low - 0.3), 2 ** (high + 0.3)]}
    return axis(
        "x", sweep.param, scale | {"nice": False}, values=ticks, labelExpr=_BINARY, tickCount=None
    )


def _curves(sweep: Sweep, figure: Callable[[Point], float], y: Spec) -> Spec:
    series = series_of(sweep.points, lambda point: point.system)
    axes = Axes(_size_axis(sweep), y, series)
    data = [
        (
            point,
            {
                "x": sweep.size(point),
                "y": figure(point),
                "series": each.name,
                "tip": f"{each.name}\n{size_text(point.row)}\n{score_text(point)}"
                + (f"\n{number(point.row.fps)} frames/s" if point.row.fps else ""),
            },
        )
        for each in series
        for point in each.points
    ]
    axes.lines(datum for _, datum in data)
    axes.marks(
        (datum for point, datum in data if not _starved(point)), size=46 - 26 * (len(data) > 80)
    )
    axes.marks((datum for point, datum in data if _starved(point)), hollow=True)
    sizes = sorted(grouped(sweep.points, sweep.size).items())
    turns = [
        math.sqrt(small * large)
        for (small, before), (large, after) in pairwise(sizes)
        if any(map(_starved, before)) and not any(map(_starved, after))
    ]
    if turns:
        axes.boundary(turns[-1], "no API is CPU-bound →", before=False)
    return axes.spec()
