"""Charts along time: the frames of one row, and the runs of a history."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from mangekyo.report.charts.by_test import described, score_text, unit_text
from mangekyo.report.charts.curves import Axes, Series, axis, left_out, series_of
from mangekyo.report.charts.panel import Panel, field
from mangekyo.report.charts.style import Spec
from mangekyo.report.subject import Point, Subject, grouped
from mangekyo.text import printable

_SENSORS = {"core_mhz": ("clock", "MHz"), "watts": ("power", "W"), "celsius": ("temperature", "°C")}
_FEWEST_READINGS = 10
_MOST_POINTS = 120
_MOST_MARKS = 30
_MOST_DRIVERS = 6

Trace = list[tuple[float, float]]


def frame_times(subject: Subject) -> Iterator[Panel]:
    """Tests that lasted long enough for their sensors' curves come first, four panels each."""
    tests = [
        timed
        for points in subject.tests.values()
        if (timed := [p for p in points if p.row.samples and len(p.row.samples.series) > 1])
    ]
    for points in sorted(tests, key=lambda points: not _watched(points)):
        title, series = subject.titles[points[0].key], series_of(points, lambda p: p.system)
        sensed = {
            sensor: readings
            for sensor in _SENSORS
            if any(readings := [_readings(each.points[0], sensor) for each in series])
        }
        most = [
            f"{max(value for trace in traces for _, value in trace):,.0f} {_SENSORS[sensor][1]}"
            for sensor, traces in sensed.items()
        ]
        frames = [_frames(each.points[0]) for each in series]
        yield Panel(
            title, " · ".join(["ms", *most]) + left_out(points, series), _traces(series, frames)
        )
        for sensor, traces in sensed.items() if _watched(points) else ():
            name, unit = _SENSORS[sensor]
            yield Panel(f"{title}: {name}", unit, _traces(series, traces))


def _watched(points: Sequence[Point]) -> bool:
    return any(p.row.sensors and len(p.row.sensors.series) >= _FEWEST_READINGS for p in points)


def _frames(point: Point) -> Trace:
    samples = point.row.samples
    assert samples
    step = samples.seconds / (len(samples.series) - 1)
    return [(round(at * step, 5), time) for at, time in enumerate(samples.series)]


def _readings(point: Point, sensor: str) -> Trace:
    series = point.row.sensors.series if point.row.sensors else []
    return [(each.seconds, v) for each in series if (v := getattr(each, sensor)) is not None]


def _span(values: Sequence[float], below: float = 0.1) -> Spec:
    """Not from zero, but never so close that noise looks like a change."""
    low, high = min(values), max(values)
    spread = max(high - low, 0.04 * high, 1e-9)
    middle = (low + high) / 2
    ends = [max(middle - (0.5 + below) * spread, 0), middle + 0.6 * spread]
    return {"domain": ends, "zero": False, "nice": False}


def _traces(series: Sequence[Series], traces: Sequence[Trace]) -> Spec:
    y = axis("y", None, _span([value for trace in traces for _, value in trace]), tickCount=4)
    axes = Axes(axis("x", "seconds of sampling", {"nice": False}, grid=False), y, series)
    data = [
        [{"x": x, "y": value, "series": each.name} for x, value in trace]
        for each, trace in zip(series, traces, strict=True)
    ]
    axes.lines((datum for line in data for datum in line), strokeWidth=1.4)
    sparse = (
        line[min(3 * at, len(line) // 4) :: len(line) // 3 + 1] for at, line in enumerate(data)
    )
    axes.marks((datum for line in sparse for datum in line), size=38)
    return axes.spec(130)


def history(subject: Subject) -> Iterator[Panel]:
    repeated = (
        point
        for points in subject.histories
        if len({point.run.started for point in points if point.score}) > 1
        for point in points
        if point.score
    )
    tests = grouped(repeated, lambda point: (point.key, point.gpu))
    for (key, gpu), points in sorted(
        tests.items(), key=lambda test: test[0][0] not in subject.tests
    ):
        points.sort(key=lambda point: point.run.started)
        about = described(subject, points[0], unit_text(points[0]), gpu)
        yield Panel(subject.titles[key], about, _history(points))


def _moment(point: Point) -> float:
    return 1000 * point.run.started.timestamp()


def _thinned(points: list[Point]) -> list[Point]:
    """The lowest and highest of each stretch, so that no dip is lost."""
    if len(points) <= _MOST_POINTS:
        return points
    step = -(-2 * len(points) // _MOST_POINTS)
    stretches = (points[at : at + step] for at in range(0, len(points), step))
    ends = (end(each, key=lambda p: p.score) for each in stretches for end in (min, max))
    return sorted(ends, key=_moment)


def _history(points: list[Point]) -> Spec:
    series = series_of(points, lambda point: point.gpu)
    first, last = _moment(points[0]), _moment(points[-1])
    days = (last - first) / 86_400_000
    form = "%b %Y" if days > 300 else "%-d %b" if days > 4 else "%H:%M" + ":%S" * (days < 0.005)
    x = field(
        "x",
        "temporal",
        scale={"type": "utc", "padding": 12},
        axis={"title": None if days > 4 else "UTC", "format": form, "tickCount": 4, "grid": False},
    )
    changes = _driver_changes(series)
    y = axis("y", None, _span([point.score for point in points], 0.45 if changes else 0.1))
    axes = Axes(x, y, series)
    for at, (moment, driver) in enumerate(changes):
        before = moment > (first + last) / 2
        axes.boundary(moment, driver, before=before, level=at % 3)
    lines = [[(point, _datum(point, each)) for point in _thinned(each.points)] for each in series]
    marked = [
        pair
        for line in lines
        for pair in line[:: 1 if len(line) <= _MOST_MARKS else len(line) // 10]
    ]
    axes.lines((datum for line in lines for _, datum in line), strokeWidth=1.4)
    axes.intervals(d | {"y": ci[0], "end": ci[1]} for p, d in marked if (ci := p.row.ci95))
    axes.marks(datum | {"tip": _tip(point)} for point, datum in marked)
    return axes.spec()


def _datum(point: Point, series: Series) -> Spec:
    return {"x": _moment(point), "y": point.score, "series": series.name}


def _tip(point: Point) -> str:
    run = point.run
    lines = (run.label or run.id, f"{point.way} {point.row.device.driver}", score_text(point))
    return "\n".join(map(printable, lines))


def _driver_changes(series: Sequence[Series]) -> list[tuple[float, str]]:
    """The newest few, each driver where it first came."""
    changes: dict[float, str] = {}
    for each in series:
        seen = {each.points[0].row.device.driver}
        for _, point in pairwise(each.points):
            if point.row.device.driver not in seen:
                seen.add(point.row.device.driver)
                changes.setdefault(_moment(point), point.row.device.driver)
    return sorted(changes.items())[-_MOST_DRIVERS:]
