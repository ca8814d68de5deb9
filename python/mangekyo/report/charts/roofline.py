"""Each test's arithmetic rate against its operations a byte, under the GPU's two roofs."""

from collections.abc import Iterator

from mangekyo.report.charts.curves import Axes, log_axis, series_of
from mangekyo.report.charts.panel import Panel
from mangekyo.report.charts.style import GREY
from mangekyo.report.subject import Point, Subject, grouped
from mangekyo.report.terminal import number
from mangekyo.results.titles import test_name
from mangekyo.text import printable

_HEIGHT = 340


def roofline(subject: Subject) -> Iterator[Panel]:
    placed = (p for p in subject.scored if p.row.roofline and min(_place(p)) > 0)
    for system, points in grouped(placed, lambda point: point.system).items():
        yield _panel(subject, system, points)


def _place(point: Point) -> tuple[float, float]:
    assert point.row.roofline
    return point.row.roofline.intensity, point.row.roofline.gflops


def _panel(subject: Subject, system: str, points: list[Point]) -> Panel:
    places = list(map(_place, points))
    memory = max(point.row.device.peak_gb_per_s or 0 for point in points)
    compute = max(point.row.device.peak_fp32_gflops or 0 for point in points)
    roofs = "the hardware's limits" if memory > 0 < compute else "the best that was measured"
    if not memory > 0 < compute:
        memory, compute = max(y / x for x, y in places), max(y for _, y in places)
    ridge = compute / memory
    xs, ys = [ridge, *(x for x, _ in places)], [compute, *(y for _, y in places)]
    left, right = min(xs) / 2.5, max(xs) * 2.5
    low, high = min(*ys, left * memory) / 2, max(ys) * 2.5

    series = series_of(points, lambda point: point.system)
    axes = Axes(
        log_axis("x", "operations a byte", left, right),
        log_axis("y", "GFLOP/s", low, high),
        series,
    )
    roof = [{"x": x, "y": min(compute, x * memory)} for x in (left, ridge, right)]
    axes.add(roof, {"type": "line", "color": GREY, "strokeWidth": 2})
    axes.marks(
        {"x": x, "y": y, "series": each.name, "tip": _tip(subject, point)}
        for each in series
        for point in each.points
        for x, y in [_place(point)]
    )

    tests = grouped(points, lambda point: test_name(point.row)).values()
    best = [max(own, key=lambda point: _place(point)[1]) for own in tests]
    best.sort(key=lambda point: (point.key not in subject.tests, -_place(point)[1]))
    names = (
        {"x": x, "y": y, "text": printable(test_name(point.row))}
        for point in best
        for x, y in [_place(point)]
    )
    axes.name_points(names, _HEIGHT, avoid=[compute])
    about = f"The roofs are {roofs}: {number(memory)} GB/s and {number(compute)} GFLOP/s"
    return Panel(system, about + " in FP32" * roofs.endswith("limits"), axes.spec(_HEIGHT))


def _tip(subject: Subject, point: Point) -> str:
    intensity, gflops = _place(point)
    figures = f"{number(gflops)} GFLOP/s at {number(intensity)} operations a byte"
    return f"{printable(subject.name(point))}\n{figures}"
