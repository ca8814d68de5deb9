"""Charts with a panel for each test, and a bar for each GPU and API."""

from collections.abc import Callable, Hashable, Iterator, Sequence

from mangekyo.report.charts.bars import Bar, bars, stacked
from mangekyo.report.charts.panel import Panel
from mangekyo.report.charts.style import colour_of
from mangekyo.report.figures import error_bar, size_text
from mangekyo.report.subject import Point, Subject, grouped
from mangekyo.report.terminal import number
from mangekyo.results.metrics import METRICS
from mangekyo.results.titles import params_text

_PASSES = ("compute", "render", "sync")
_CPU_PARTS = ("record", "submit")


def described(subject: Subject, point: Point, *more: str) -> str:
    """What a panel's title leaves unsaid."""
    said = subject.titles[point.key].split()
    settings = " ".join(word for word in size_text(point.row).split() if word not in said)
    return " · ".join(filter(None, (*more, settings, "reduced" * point.row.reduced)))


def unit_text(point: Point) -> str:
    return point.row.unit + ", lower is better" * point.row.lower_is_better


def score_text(point: Point) -> str:
    reach = error_bar(point.row)
    return f"{number(point.score)} {point.row.unit}" + (f" ± {reach}" if reach else "")


def _placed(
    subject: Subject, points: Sequence[Point], merit: Callable[[Point], float]
) -> Iterator[tuple[Point, str, str]]:
    """Each row with its heading and label. Many systems come best first, and a few as given."""
    systems = list(grouped(points, lambda point: point.system).values())
    if len(subject.runs) > 2:
        systems.sort(key=lambda own: -max(map(merit, own)))
    for own in systems:
        twice = len({point.way for point in own}) < len(own)
        for point in own:
            system = point.system if subject.several_systems else ""
            driver = point.row.device.driver if twice else ""
            yield point, ", ".join(filter(None, (system, driver))), point.way


def scores(subject: Subject) -> Iterator[Panel]:
    for key, points in subject.tests.items():
        shown = [
            Bar(
                heading,
                label,
                point.score,
                number(point.score),
                colour_of(point.row),
                aside=f"{limit.share:.0%}" if (limit := point.row.limit) else "",
                interval=point.row.ci95,
                limit=limit.peak if limit else None,
                tip=score_text(point) + (f", of at most {number(limit.peak)}" if limit else ""),
            )
            for point, heading, label in _placed(subject, points, lambda point: point.merit)
        ]
        about = described(subject, points[0], unit_text(points[0]))
        yield Panel(subject.titles[key], about, bars(shown))


def _whole_frames(subject: Subject, metric: str) -> Iterator[tuple[str, list[Point]]]:
    """A frame compares only within a mode. Rows that drew nothing yield to those that drew."""
    for key, points in subject.tests.items():
        known = (point for point in points if METRICS[metric].value(point.row))
        modes = grouped(known, lambda point: point.row.mode)
        if len(modes) > 1:
            modes.pop("headless", None)
        for own in modes.values():
            yield subject.titles[key], own


def _drawn_first(subject: Subject, metric: str) -> list[tuple[str, list[Point]]]:
    tests = list(_whole_frames(subject, metric))
    return [test for test in tests if test[1][0].row.mode != "headless"] or tests


def frame_rates(subject: Subject) -> Iterator[Panel]:
    def rate(point: Point) -> float:
        return point.row.fps or 0

    for title, points in _drawn_first(subject, "fps"):
        shown = [
            Bar(
                heading,
                label,
                rate(point),
                number(rate(point)),
                colour_of(point.row),
                aside="CPU" if point.row.bottleneck == "cpu" else "",
                tip=f"{number(1000 / rate(point))} ms a frame",
            )
            for point, heading, label in _placed(subject, points, rate)
        ]
        about = described(subject, points[0], "frames/s", points[0].row.mode or "")
        yield Panel(title, about, bars(shown))


def _times(
    subject: Subject, title: str, points: list[Point], parts: Sequence[str], unit: str
) -> Iterator[Panel]:
    def times(point: Point) -> list[float]:
        scale = 1 if unit == "ms" else 1000
        return [max(getattr(point.row.ms, part) or 0, 0) * scale for part in parts]

    shown = [
        Bar(
            heading,
            label,
            sum(each),
            number(sum(each)),
            parts=each,
            tip=", ".join(f"{n} {number(t)} {unit}" for n, t in zip(parts, each, strict=True) if t),
        )
        for point, heading, label in _placed(subject, points, lambda point: -sum(times(point)))
        if any(each := times(point))
    ]
    if shown:
        about = described(subject, points[0], f"{unit} a frame", points[0].row.mode or "")
        yield Panel(title, about, stacked(shown, parts))


def passes(subject: Subject) -> Iterator[Panel]:
    for title, points in _drawn_first(subject, "total"):
        yield from _times(subject, title, points, _PASSES, "ms")


def cpu_overhead(subject: Subject) -> Iterator[Panel]:
    for title, points in _whole_frames(subject, "cpu"):
        yield from _times(subject, title, points, _CPU_PARTS, "µs")


def ladders(subject: Subject) -> Iterator[Panel]:
    def climber(point: Point) -> Hashable:
        return point.system, point.row.backend

    for points in subject.ladders:
        shown = []
        for own in grouped(points, climber).values():
            first = own[0]
            where = f", {first.system}" if subject.several_systems else ""
            shown += [
                Bar(
                    first.way + where,
                    point.row.library or point.row.variant or "",
                    point.score,
                    number(point.score),
                    colour_of(point.row),
                    aside=f"{point.merit / first.merit:.1f}x",
                    interval=point.row.ci95,
                    tip=score_text(point),
                )
                for point in own
            ]
        row = points[0].row
        about = f"{unit_text(points[0])} · {size_text(row) or params_text(row.params)}"
        yield Panel(row.workload, about, bars(shown))
