"""Checks, burns and fleets, for a terminal of 80 columns."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from mangekyo.names import api_title
from mangekyo.quantities import bytes_text, seconds_text
from mangekyo.report.terminal import figures, number, table, text, words
from mangekyo.results.document import DeviceInfo, Result, Run, Sensors
from mangekyo.results.fleet import Fleet
from mangekyo.results.health import Check, Finding, Outcome, Verdict, worst
from mangekyo.results.likeness import gpu_model
from mangekyo.text import counted

MOST_LINES = 40
"""Of each list in a fleet's summary."""

_STYLES = {"PASS": "bold green", "FAIL": "bold red", "UNKNOWN": "bold yellow"}
_AFTER = "_after_s"


def _verdict(outcome: Outcome) -> Text:
    return text(outcome, _STYLES.get(outcome, "dim"))


def _heading(verdict: Verdict, device: DeviceInfo) -> Text:
    return _verdict(verdict) + text(f"  {device.index}: {gpu_model(device)}", "bold")


def _grid(*columns: Column) -> Table:
    return Table.grid(*columns, padding=(0, 2))


def _indented(content: RenderableType) -> Padding:
    return Padding(content, (0, 0, 0, 2), expand=False)


def _findings(findings: Sequence[Finding]) -> Padding:
    grid = _grid(Column(no_wrap=True, width=10), Column(no_wrap=True, width=7), words(""))
    for each in findings:
        style = "" if each.verdict in _STYLES else "dim"
        grid.add_row(text(each.test, style), _verdict(each.verdict), text(each.reason, style))
    return _indented(grid)


def check_table(check: Check) -> Group:
    parts: list[RenderableType] = []
    for gpu in check.gpus:
        device = gpu.device
        about = ["software, on the CPU: no card was tested"]
        if device.kind != "software":
            about = [device.pci or "", f"serial {gpu.serial or 'not told'}"]
            about += [bytes_text(device.memory_bytes)] if device.memory_bytes else []
            about += [device.driver]
        parts += [
            _heading(gpu.verdict, device),
            _indented(text(", ".join(filter(None, about)), "dim")),
        ]
        parts += [_findings(gpu.findings), text("")]
    if check.findings:
        heading = _verdict(worst(each.verdict for each in check.findings))
        parts += [heading + text("  This machine", "bold"), _findings(check.findings), text("")]
    passed = sum(gpu.verdict == "PASS" for gpu in check.gpus)
    summary = f"  {check.host}: {passed} of {counted(len(check.gpus), 'GPU')} passed"
    ending = "stopped after" if check.interrupted else "in"
    return Group(
        *parts,
        _verdict(check.verdict) + text(f"{summary}, {ending} {seconds_text(check.seconds)}."),
    )


def burn_verdict(row: Result) -> Verdict:
    return "PASS" if row.status == "ok" else "UNKNOWN" if row.status == "unsupported" else "FAIL"


def burn_table(run: Run) -> Group:
    parts: list[RenderableType] = []
    for row in run.results:
        grid = _grid(Column(no_wrap=True), words(""))
        for name, value in _burn_facts(row):
            grid.add_row(text(name), text(value, "red" * (name == "cause")))
        where = text(f"  {row.device.pci or row.device.kind}", "dim")
        parts += [_heading(burn_verdict(row), row.device) + where, _indented(grid), text("")]
    passed = sum(row.status == "ok" for row in run.results)
    early = ", until the burn was stopped" * run.interrupted
    return Group(*parts, text(f"{passed} of {counted(len(run.results), 'GPU')} passed{early}."))


def _burn_facts(row: Result) -> Iterator[tuple[str, str]]:
    known, sensors = row.figures, row.sensors or Sensors()
    if row.reason:
        yield "cause", row.reason
    lasted = f" for {seconds_text(known['seconds'])}" if "seconds" in known else ""
    yield "load", f"{row.variant} on {api_title(row.backend)}{lasted}"
    if row.score:
        yield "speed", f"{number(row.score)} {row.unit}"
    if row.samples:
        yield "stability", f"{known['stability']:.1%} (the worst interval over the best)"
        yield "errors", f"{known['errors']:,.0f} in {counted(row.samples.frames, 'frame')}"
    if sensors.max_celsius:
        yield "hottest", f"{sensors.max_celsius:.0f} °C"
    if sensors.mean_watts:
        share = f", {known['power_share']:.0%} of its limit" if "power_share" in known else ""
        yield "power", f"{sensors.mean_watts:.0f} W{share}"
    if row.sensors:
        causes = [
            f"by {name.removesuffix(_AFTER).replace('_', ' ')} after {seconds_text(seconds)}"
            for name, seconds in known.items()
            if name.endswith(_AFTER)
        ]
        yield "throttled", ", ".join(causes) or "not seen"
    for note in row.notes + ["another process used the GPU"] * sensors.shared:
        yield "note", note


def fleet_table(fleet: Fleet) -> Group:
    parts: list[RenderableType] = []
    for group in fleet.groups[:MOST_LINES]:
        names = ("GPUs", "Median", "Deviation", "Least", "Outlier under")
        spreads = table(words("Figure"), *map(figures, names))
        for each in group.spreads:
            spreads.add_row(
                text(f"{each.figure}, {each.unit}"),
                f"{each.count:,}",
                number(each.median),
                f"{each.deviation / each.median:.1%}",
                number(each.min),
                "too few" if each.limit is None else number(max(each.limit, 0)),
            )
        parts.append(text(group.name, "bold") + text(f"  {counted(group.gpus, 'GPU')}", "dim"))
        parts += [*[spreads] * bool(group.spreads), text("")]
    outliers = table(
        *map(words, ("Host", "GPU", "Serial", "Figure")), figures("Value"), figures("Of median")
    )
    for o in fleet.outliers[:MOST_LINES]:
        outliers.add_row(
            *map(text, (o.host, o.gpu, o.serial, o.figure)), number(o.value), f"{o.share:.0%}"
        )
    problems = table(
        words("Host"), *(Column(n, no_wrap=True) for n in ("GPU", "Test", "")), words("Reason")
    )
    for p in fleet.problems[:MOST_LINES]:
        problems.add_row(*map(text, (p.host, p.gpu, p.test)), _verdict(p.verdict), text(p.reason))
    parts += _section("Outliers", fleet.outliers, outliers)
    parts += _section("Found by the nodes' own checks", fleet.problems, problems)
    parts += _section("Never reported", fleet.missing, text(", ".join(fleet.missing[:MOST_LINES])))
    unreadable = Group(*map(text, fleet.unreadable[:MOST_LINES]))
    parts += _section("Unreadable files", fleet.unreadable, unreadable)
    nodes = counted(fleet.nodes, "node")
    if fleet.expected:
        nodes += f" reported ({fleet.expected:,} expected)"
    tally = "".join(f", {count:,} {name}" for name, count in sorted(fleet.verdicts.items()))
    return Group(
        *parts, _verdict(fleet.verdict) + text(f"  {counted(fleet.gpus, 'GPU')} in {nodes}{tally}.")
    )


def _section(
    title: str, items: Sequence[object], shown: RenderableType
) -> Iterator[RenderableType]:
    if items:
        yield text(title, "bold") + text(f"  {len(items):,}", "dim")
        yield shown
        if len(items) > MOST_LINES:
            yield text(f"and {len(items) - MOST_LINES:,} more, which --json lists", "dim")
        yield text("")
