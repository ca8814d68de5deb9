"""The page about one run, or several."""

from collections.abc import Iterator
from itertools import islice

from mangekyo.report.charts import charts_of
from mangekyo.report.charts.style import colour_of
from mangekyo.report.page import background, tables
from mangekyo.report.page.findings import findings, some
from mangekyo.report.page.model import Page, Section, Tile
from mangekyo.report.page.of_fleet import fleet_page, fleet_title
from mangekyo.report.subject import SIDE_BY_SIDE, Subject
from mangekyo.report.terminal import number
from mangekyo.text import counted

_MOST_TILES = 8


def page_of(subject: Subject, *, charts: bool = True) -> Page:
    drawn = {chart.name: chart for chart in charts_of(subject)[0]} if charts else {}
    if subject.fleet:
        return fleet_page(subject.fleet, drawn.get("fleet"))
    sections = []
    if subject.comparison:
        chart = drawn.pop("comparison", None)
        compared = tables.comparison_tables(subject.comparison)
        sections.append(Section("Comparison", chart.about if chart else "", chart, compared))
    if subject.points:
        newest = "The newest row of each test, GPU and API." * (len(subject.runs) > SIDE_BY_SIDE)
        sections.append(Section("Results", newest, tables=[tables.results_table(subject)]))
    sections += [Section(chart.title, chart.about, chart) for chart in drawn.values()]
    if len(subject.runs) > 1:
        sections.append(Section("Runs", tables=[tables.runs_table(subject)]))
    if systems := background.systems(subject):
        sections.append(Section("System", facts=systems))
    sections.append(Section("Method", paragraphs=background.method(subject)))
    tiles = [] if subject.several_systems else list(islice(_tiles(subject), _MOST_TILES))
    return Page(title_of(subject), caption_of(subject), findings(subject), tiles, sections)


def title_of(subject: Subject) -> str:
    if subject.fleet:
        return fleet_title(subject.fleet)
    if subject.comparison and len(sides := subject.comparison.sides) == 2:
        return f"{sides[1].name} against {sides[0].name}"
    gpus = list(dict.fromkeys(point.gpu for point in subject.points))
    if not gpus and subject.correlation:
        gpus = [row.gpu for row in subject.correlation.rows]
    return counted(len(gpus), "GPU") if gpus[2:] else some(gpus or ["Results"])


def caption_of(subject: Subject) -> str:
    runs = subject.runs
    if len(runs) == 1:
        [run] = runs
        parts = (run.label, f"{run.started:%Y-%m-%d %H:%M %Z}", run.system.os, f"run {run.id}")
        return " · ".join(part for part in parts if part and part != "unknown")
    if not runs:
        return ""
    days = sorted({f"{run.started:%Y-%m-%d}" for run in runs})
    return f"{counted(len(runs), 'run')} · {' to '.join(dict.fromkeys(days[:1] + days[-1:]))}"


def _tiles(subject: Subject) -> Iterator[Tile]:
    for key, points in subject.tests.items():
        ours = [point for point in points if not point.row.library] or points
        best = max(ours, key=lambda point: point.merit)
        row = best.row
        about = best.way + (f" · {row.limit.share:.0%} of limit" if row.limit else "")
        yield Tile(subject.titles[key], number(best.score), row.unit, about, colour_of(row))
