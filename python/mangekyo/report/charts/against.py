"""Charts of one thing against another: a comparison, and a correlation with 3DMark."""

import math
from collections.abc import Iterator

from mangekyo.names import api_title
from mangekyo.report.charts.bars import MOST_BARS, Bar, bars, ratios
from mangekyo.report.charts.curves import Axes, log_axis
from mangekyo.report.charts.panel import Panel
from mangekyo.report.charts.style import GREY, OTHER_COLOURS, VERDICT_COLOURS
from mangekyo.report.subject import Subject, grouped
from mangekyo.report.terminal import number
from mangekyo.results.comparison import Change
from mangekyo.results.explanation import change_text
from mangekyo.text import printable

_HEIGHT = 360


def comparison(subject: Subject) -> Iterator[Panel]:
    compared = subject.comparison
    if not compared or not compared.rows:
        return
    band = compared.threshold / 100
    families = grouped(compared.rows, lambda row: (row.baseline, row.family))
    # One scale for all, set by the ratios, so that a wild interval flattens nothing.
    furthest = max(-math.log(1 - band), 0.01, *(abs(math.log(row.ratio)) for row in compared.rows))
    widest = max(abs(math.log(end)) for row in compared.rows for end in row.interval)
    reach = math.exp(1.08 * max(furthest, min(widest, 2 * furthest)))
    for (baseline, family), rows in families.items():
        if len(rows) > MOST_BARS:
            rows.sort(key=lambda row: -abs(math.log(row.ratio)))
        # What all the rows share is said once. The sides label the lines, or else the APIs do.
        sides = list(dict.fromkeys(row.side for row in rows))
        apis = list(dict.fromkeys(api_title(row.backend) for row in rows))
        about = f"{sides[0]} against {baseline}" if len(sides) == 1 else f"Against {baseline}"
        if len(apis) == 1 and apis[0] not in ("unknown", baseline, *sides):
            about += f" · {apis[0]}"
        shown = []
        for row in rows:
            api = api_title(row.backend)
            label = row.side if sides[1:] else api if apis[1:] else ""
            title = row.title if sides[1:] and apis[1:] else row.title.replace(api, "")
            test = " ".join(word for word in title.split() if word not in family.split())
            shown.append(_ratio(row, test, label))
        yield Panel(family, about, ratios(shown, reach, band))


def _ratio(row: Change, test: str, label: str) -> Bar:
    low, high = map(change_text, row.interval)
    return Bar(
        test,
        label,
        row.ratio,
        change_text(row.ratio),
        VERDICT_COLOURS[row.verdict],
        aside=row.verdict,
        interval=row.interval,
        tip=f"{number(row.a)} to {number(row.b)} {row.unit}, between {low} and {high}",
    )


def correlation(subject: Subject) -> Iterator[Panel]:
    related = subject.correlation
    if not related:
        return
    shown = [
        Bar(row.gpu, label, ratio, f"{ratio:.2f}x", colour, tip=number(figure))
        for row in related.rows
        for label, ratio, figure, colour in (
            (related.workload, row.our_ratio, row.ours, OTHER_COLOURS[0]),
            ("3DMark", row.their_ratio, row.theirs, GREY),
        )
    ]
    tests = f"{related.ours} and {related.test}"
    yield Panel(f"Multiples of {related.baseline}", tests, bars(shown))

    ends = [bar.value for bar in shown]
    ends = [min(ends) / 1.5, max(ends) * 1.5]
    axes = Axes(
        log_axis("x", f"3DMark {related.test}", *ends), log_axis("y", related.workload, *ends), []
    )
    agreement = {"type": "line", "color": GREY, "strokeDash": [4, 4], "strokeWidth": 1}
    axes.add(({"x": end, "y": end} for end in ends), agreement)
    gpus = [
        {
            "x": row.their_ratio,
            "y": row.our_ratio,
            "text": printable(row.gpu),
            "tip": f"{printable(row.gpu)}\n{row.deviation:+.1%} from 3DMark",
        }
        for row in sorted(related.rows, key=lambda row: -abs(row.deviation))
    ]
    axes.add(gpus, {"type": "circle", "size": 70, "opacity": 1, "color": OTHER_COLOURS[0]})
    axes.name_points(gpus, _HEIGHT)
    fit = "" if related.r_squared is None else f"R² {related.r_squared:.3f} · "
    yield Panel("Agreement", f"{fit}on the dashed line, both rate a GPU alike", axes.spec(_HEIGHT))
