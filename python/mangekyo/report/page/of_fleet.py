"""The page about a fleet's checks."""

from collections.abc import Iterator

from mangekyo.report.charts.panel import Chart
from mangekyo.report.page.findings import some
from mangekyo.report.page.model import Cell, Finding, Page, Section, Table, Tile, Tone, table
from mangekyo.report.terminal import number
from mangekyo.results.fleet import LEAST_LAG, LEAST_PEERS, Fleet
from mangekyo.text import counted

_TONES: dict[str, Tone] = {"PASS": "good", "FAIL": "bad", "UNKNOWN": "warn"}
_METHOD = (
    "Each node ran Mangekyo's check, and its newest check counts. GPUs of one model, with as much "
    "memory and as many compute units, make a group.",
    f"An outlier is at least {LEAST_LAG:.0%} under its group's median, and further under it than "
    f"the group's own spread explains. That takes {LEAST_PEERS} GPUs or more. A node with an "
    "outlier fails, and so does the fleet if an expected node never reported.",
)


def fleet_title(fleet: Fleet) -> str:
    return f"{counted(fleet.gpus, 'GPU')} in {counted(fleet.nodes, 'node')}"


def fleet_page(fleet: Fleet, chart: Chart | None) -> Page:
    counts = {
        "Passed": fleet.verdicts.get("PASS", 0),
        "Failed": fleet.verdicts.get("FAIL", 0),
        "Unknown": fleet.verdicts.get("UNKNOWN", 0),
        **({"Never reported": len(fleet.missing)} if fleet.expected else {}),
    }
    tiles = [Tile(name, f"{n:,}", "node" + "s" * (n != 1), "", "") for name, n in counts.items()]
    sections = [Section(title, tables=[each]) for title, each in _tables(fleet) if each.lines]
    sections += [Section(chart.title, chart.about, chart)] if chart else []
    sections.append(Section("Method", paragraphs=_METHOD))
    caption = some([group.name for group in fleet.groups], "; ") if fleet.groups else ""
    return Page(fleet_title(fleet), caption, list(_findings(fleet)), tiles, sections)


def _findings(fleet: Fleet) -> Iterator[Finding]:
    nodes = counted(fleet.nodes + len(fleet.missing), "node")
    passed = f"{fleet.verdicts.get('PASS', 0):,} of {nodes} passed"
    yield Finding(f"{fleet.verdict}: {passed}.", _TONES[fleet.verdict])
    if fleet.outliers:
        gpus, worst = {(each.host, each.gpu) for each in fleet.outliers}, fleet.outliers[0]
        slowest = f"{worst.gpu} in {worst.host}, at {worst.share:.0%} of the median {worst.figure}"
        yield Finding(f"{counted(len(gpus), 'GPU')} lagged: the slowest is {slowest}.", "bad")
    for verdict, did in (("FAIL", "failed a test"), ("UNKNOWN", "could not make a test")):
        if problems := [each for each in fleet.problems if each.verdict == verdict]:
            hosts = list(dict.fromkeys(each.host for each in problems))
            first = f"The first, {problems[0].test}: {problems[0].reason[:200]}"
            said = f"{counted(len(hosts), 'node')} {did}: {some(hosts)}. {first.rstrip('.')}."
            yield Finding(said, _TONES[verdict])
    if fleet.missing:
        missing = counted(len(fleet.missing), "node")
        yield Finding(f"{missing} never reported: {some(fleet.missing)}.", "bad")
    if fleet.unreadable:
        yield Finding(f"{counted(len(fleet.unreadable), 'file')} could not be read.", "warn")


def _place(host: str, gpu: str | None, serial: str | None) -> dict[str, Cell]:
    return {"Host": Cell(host), "GPU": Cell(gpu or ""), "Serial": Cell(serial or "")}


def _tables(fleet: Fleet) -> Iterator[tuple[str, Table]]:
    outliers = (
        _place(each.host, each.gpu, each.serial)
        | {
            "Figure": Cell(each.figure),
            "Value": Cell(number(each.value), each.value, each.unit),
            "Of median": Cell(f"{each.share:.0%}", each.share, tone="bad"),
        }
        for each in fleet.outliers
    )
    yield "Outliers", table(outliers, len(fleet.outliers))
    problems = (
        _place(each.host, each.gpu, each.serial)
        | {
            "Test": Cell(each.test),
            "Verdict": Cell(each.verdict, tone=_TONES[each.verdict]),
            "Notes": Cell(each.reason),
        }
        for each in fleet.problems
    )
    yield "Found by the nodes", table(problems, len(fleet.problems))
    yield "Never reported", table(({"Host": Cell(h)} for h in fleet.missing), len(fleet.missing))
    unreadable = ({"Notes": Cell(why)} for why in fleet.unreadable)
    yield "Unreadable files", table(unreadable, len(fleet.unreadable))
    spreads = [
        {
            "Group": Cell(group.name),
            "Figure": Cell(each.figure),
            "GPUs": Cell(f"{each.count:,}", each.count),
            "Median": Cell(number(each.median), each.median, each.unit),
            "Deviation": Cell(f"{each.deviation / each.median:.1%}", each.deviation / each.median),
            "Least": Cell(number(each.min), each.min),
            "Most": Cell(number(each.max), each.max),
            "Outlier under": Cell("too few")
            if each.limit is None
            else Cell(number(max(each.limit, 0)), each.limit),
        }
        for group in fleet.groups
        for each in group.spreads
    ]
    yield "Speeds", table(spreads, len(spreads))
