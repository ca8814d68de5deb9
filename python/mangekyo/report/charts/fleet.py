"""How a fleet's speeds are spread."""

from collections.abc import Iterator

from mangekyo.report.charts.curves import Axes, axis
from mangekyo.report.charts.panel import Panel, as_given
from mangekyo.report.charts.style import OTHER_COLOURS, VERDICT_COLOURS, Spec
from mangekyo.report.subject import Subject
from mangekyo.report.terminal import number
from mangekyo.results.fleet import Spread
from mangekyo.text import counted


def spreads(subject: Subject) -> Iterator[Panel]:
    for group in subject.fleet.groups if subject.fleet else ():
        for each in group.spreads:
            about = f"{group.name} · median {number(each.median)} {each.unit}"
            yield Panel(each.figure, about, _histogram(each))


def _histogram(spread: Spread) -> Spec:
    limit = max(spread.limit or 0, 0)
    step = (spread.max - spread.min) / len(spread.histogram)
    low, high = min(spread.min, limit or spread.min), spread.max
    margin = max(0.06 * (high - low), 0.005 * high)
    x = axis("x", spread.unit, {"domain": [low - margin, high + margin], "nice": False}, grid=False)
    # One slow GPU must show beside thousands of good ones.
    most = max(spread.histogram)
    ticks = [count for count in (0, 1, 10, 100, 1000, 10_000) if count <= most]
    y = axis("y", "GPUs", {"type": "symlog", "domain": [0, 1.5 * most]}, values=ticks, format=",d")
    axes = Axes(x, y, [])
    bins = [
        {
            "x": start,
            "end": start + max(step, margin / 10),
            "y": count,
            "colour": VERDICT_COLOURS["slower"] if start + step / 2 < limit else OTHER_COLOURS[0],
            "tip": f"{counted(count, 'GPU')} from {number(start)} {spread.unit}",
        }
        for at, count in enumerate(spread.histogram)
        if count
        for start in [spread.min + at * step]
    ]
    axes.add(bins, {"type": "rect"}, x2={"field": "end"}, y2={"datum": 0}, color=as_given("colour"))
    if limit:
        axes.boundary(limit, "limit", before=limit > (low + high) / 2, level=13)
    return axes.spec()
