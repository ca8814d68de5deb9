"""One run's results, for a terminal of 80 columns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column
from rich.text import Text

from mangekyo.names import api_title
from mangekyo.quantities import seconds_text
from mangekyo.report.figures import best_shares, error_bar, milliseconds, remarks, size_text
from mangekyo.report.health_tables import burn_table
from mangekyo.report.terminal import figures, number, table, text, words
from mangekyo.results.document import FrameTimes, Result, Run
from mangekyo.results.likeness import gpu_model, key_of
from mangekyo.results.titles import params_text, test_name
from mangekyo.text import counted

_COLUMNS = {
    "Score": 9,
    "±95%": 6,
    "Best": 5,
    "Limit": 6,
    "Compute": 8,
    "Render": 7,
    "Sync": 7,
    "Frames/s": 9,
}
_API_WIDTH = 12
_BOUND = {"gpu": "GPU", "cpu": "CPU", "balanced": "balanced", "present": "present"}


def run_table(run: Run) -> Group:
    if {row.workload for row in run.results} == {"burn"}:
        return burn_table(run)
    parts: list[RenderableType] = []
    if run.label or run.source != "mangekyo":
        origin = "" if run.source == "mangekyo" else f"  {run.source}, not verified by Mangekyo"
        parts.append(text(run.label or run.id, "bold") + text(origin, "dim"))
    gpus: dict[object, list[Result]] = defaultdict(list)
    for row in run.results:
        device = row.device
        gpus[gpu_model(device) if device.index is None else device.index].append(row)
    for rows in gpus.values():
        parts += _gpu(rows, several=len(gpus) > 1)
    if not run.results:
        parts.append(text("The run has no rows."))
    if run.interrupted:
        parts.append(text("The run was stopped before its end.", "yellow"))
    return Group(*parts)


def _gpu(rows: Sequence[Result], several: bool) -> Iterator[RenderableType]:
    device = rows[0].device
    index = f"{device.index}: " if several and device.index is not None else ""
    kind = {"software": "software, on the CPU", "unknown": ""}.get(device.kind, device.kind)
    about = ", ".join(filter(None, (kind, device.pci)))
    yield text(index + gpu_model(device), "bold") + text(f"  {about}", "dim")
    drivers: dict[str, dict[str, None]] = defaultdict(dict)
    for row in rows:
        if row.device.driver:
            layer = f" through {row.device.layer}" if row.device.layer else ""
            drivers[row.device.driver + layer][api_title(row.backend)] = None
    for driver, apis in drivers.items():
        yield text(f"{', '.join(apis)}: {driver}", "dim")

    known = {"Limit": any(row.limit for row in rows)}
    known |= dict.fromkeys(("Compute", "Render", "Sync", "Frames/s"), any(row.ms for row in rows))
    columns = {name: width for name, width in _COLUMNS.items() if known.get(name, True)}
    yield text("")
    header = "".join(name.rjust(width) for name, width in columns.items())
    yield text(" " * (_API_WIDTH + 1) + header + " Bound" * known["Sync"], "bold")
    tests: dict[object, list[Result]] = defaultdict(list)
    for row in rows:
        tests[key_of(row)].append(row)
    shares = dict(zip(map(id, rows), best_shares(rows), strict=True))
    for group in tests.values():
        yield from _test(group, columns, shares)
    yield text("")
    yield from _notes(rows, known["Sync"])
    if several:
        yield text("")


def _test(
    rows: Sequence[Result], columns: dict[str, int], shares: dict[int, float | None]
) -> Iterator[RenderableType]:
    first = rows[0]
    name = " ".join(filter(None, (test_name(first), first.library)))
    about = [size_text(first), first.unit + " (lower is better)" * first.lower_is_better]
    about += ["reduced"] * first.reduced
    yield text(name, "bold") + text("  " + ", ".join(filter(None, about)), "dim")
    twice = len({(row.backend, row.mode) for row in rows}) < len(rows)
    for row in rows:
        api = text(f" {api_title(row.backend):<{_API_WIDTH}}")
        if row.score is None:
            style = "dim" if row.status == "unsupported" else "bold red"
            status, reason = text(row.status, style), row.reason or ""
            if "\n" not in reason and len(reason) + len(row.status) < 78 - _API_WIDTH:
                yield api + status + text(f": {reason}" if reason else "", "dim")
            else:
                yield api + status
                lines = Group(*(text(line) for line in reason.splitlines()[:12]))
                yield Padding(lines, (0, 0, 0, 3), expand=False)
            continue
        cells = _cells(row, shares[id(row)])
        line = api + Text.assemble(
            *((f" {cells[n]}".rjust(w), "bold" * (n == "Score")) for n, w in columns.items())
        )
        yield line + text(f" {_BOUND[row.bottleneck]}" if row.bottleneck else "")
        if row.repeats and row.repeats.standard_error is not None:
            spread = f"standard error {number(row.repeats.standard_error)}, N = {row.repeats.n}"
            yield text(f"   {spread}", "dim")
        if twice and row.device.driver:
            yield text(f"   {row.device.driver}", "dim")
    if errors := [row.figures["error"] for row in rows if "error" in row.figures]:
        rates = [row.roofline.gflops for row in rows if row.roofline]
        rate = f", up to {number(max(rates))} GFLOP/s" if rates else ""
        yield text(f"   relative error at most {max(errors):.1e}{rate}", "dim")


def _cells(row: Result, share: float | None) -> dict[str, str]:
    assert row.score is not None
    ms = row.ms or FrameTimes()
    return {
        "Score": number(row.score),
        "±95%": error_bar(row),
        "Best": f"{share:.0%}" if share else "",
        "Limit": f"{row.limit.share:.0%}" if row.limit else "",
        "Compute": milliseconds(ms.compute),
        "Render": milliseconds(ms.render),
        "Sync": milliseconds(ms.sync),
        "Frames/s": (f"{row.fps:,.0f}" if row.fps >= 100 else f"{row.fps:.3g}") if row.fps else "",
    }


def _notes(rows: Sequence[Result], has_times: bool) -> Iterator[RenderableType]:
    scored = [row for row in rows if row.score is not None]
    about: dict[str, list[Result]] = defaultdict(list)
    for row in scored:
        for remark in remarks(row):
            about[remark].append(row)
    for remark, those in about.items():
        yield text(f"{_which(those, scored)}: {remark}.", "yellow")
    if scored:
        legend = ["Every score is verified."] * all(row.verified for row in scored)
        legend += ["Times are ms a frame."] * has_times
        legend += ["Limit: of the hardware's peak."] * any(row.limit for row in rows)
        yield text(" ".join(legend), "dim")


def _which(some: Sequence[Result], among: Sequence[Result]) -> str:
    """Names rows as briefly as is exact."""
    if len(some) == len(among) > 1:
        return "All rows"
    tests: dict[str, list[str]] = defaultdict(list)
    for name in dict.fromkeys(map(test_name, some)):
        these, every = (
            dict.fromkeys(api_title(row.backend) for row in rows if test_name(row) == name)
            for rows in (some, among)
        )
        tests["" if these == every else f" on {', '.join(these)}"].append(name)
    return "; ".join(", ".join(names) + apis for apis, names in tests.items())


def cases_table(cases: Sequence[Result], seconds: float) -> Group:
    listed = table(
        Column("Test"), words("Settings"), words("GPU"), Column("API", no_wrap=True), figures("")
    )
    for row in cases:
        listed.add_row(
            text(" ".join(filter(None, (test_name(row), row.library)))),
            text(size_text(row) or params_text(row.params)),
            text(f"{row.device.index}: {gpu_model(row.device)}"),
            api_title(row.backend),
            "unsupported" if row.reason else "reduced" * row.reduced,
        )
    return Group(listed, text(f"{counted(len(cases), 'case')}, about {seconds_text(seconds)}."))
