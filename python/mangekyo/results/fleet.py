"""Many nodes' checks as one summary: what failed, what lags its like, and who never reported."""

import logging
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import NormalDist, median
from typing import NamedTuple

from msgspec import Struct

from mangekyo.errors import UsageError
from mangekyo.results.health import (
    Check,
    Finding,
    GpuCheck,
    NotACheck,
    Outcome,
    Verdict,
    count_cards,
    place_of,
    read_check,
    worst,
)
from mangekyo.results.hosts import Hosts, absent, hosts_in
from mangekyo.results.likeness import gpu_title
from mangekyo.text import printable

EXPECTED_FILE = "expected-nodes.txt"
"""In a fleet's folder, it lists the nodes that should report."""
LEAST_LAG = 0.05
"""A GPU within this share of the median is never an outlier, however alike the others are."""
MOST_LAG = 0.4
"""One further below it always is, however much the others differ."""
LEAST_PEERS = 3

_FALSE_ALARM = 0.001
_SIGMA_PER_MAD = 1 / NormalDist().inv_cdf(0.75)
_BINS = 60
_log = logging.getLogger(__name__)


class Spread(Struct, kw_only=True):
    """One figure over a group of like GPUs."""

    figure: str
    test: str
    unit: str
    count: int
    median: float
    deviation: float
    """The standard deviation that the median absolute deviation implies."""
    min: float
    max: float
    limit: float | None
    """Anything under this is an outlier. None where the GPUs are too few to tell."""
    histogram: list[int]
    """Counts in equal bins from `min` to `max`."""


class Group(Struct, kw_only=True):
    """GPUs of one model, with as much memory and as many compute units."""

    name: str
    gpus: int
    spreads: list[Spread]


class Outlier(Struct, kw_only=True):
    host: str
    gpu: str
    """The PCI address, or else the GPU's number."""
    serial: str | None
    group: str
    figure: str
    value: float
    unit: str
    share: float
    """Of the group's median."""


class Problem(Struct, kw_only=True):
    """A test that a node's own check failed, or could not make."""

    host: str
    gpu: str | None
    """As in Outlier. None for the whole node."""
    serial: str | None
    test: str
    verdict: Outcome
    reason: str


class Fleet(Struct, kw_only=True):
    verdict: Verdict
    nodes: int
    gpus: int
    verdicts: dict[Verdict, int]
    """How many of the nodes that reported have each. A node with an outlier fails."""
    groups: list[Group]
    outliers: list[Outlier]
    """The slowest first."""
    problems: list[Problem]
    """Failures first."""
    expected: int | None
    missing: list[str]
    """Expected nodes that never reported."""
    unreadable: list[str]
    """What is wrong with each file that could not be read."""


class _Member(NamedTuple):
    host: str
    gpu: GpuCheck


def read_fleet(
    folder: Path, expect_nodes: Hosts | None = None, expect_gpus: int | None = None
) -> Fleet:
    """Summarises the checks in a folder and below it."""
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder: give the one that `check --output` wrote to")
    if expect_nodes is None and (folder / EXPECTED_FILE).is_file():
        expect_nodes = folder / EXPECTED_FILE
    expected = None if expect_nodes is None else hosts_in(expect_nodes)
    checks, unreadable = [], []
    for path in folder.rglob("*.json"):
        if path.name.startswith("."):  # what macOS leaves beside a copied file
            continue
        try:
            checks.append(read_check(path))
        except NotACheck as error:
            _log.warning("Skipped: %s", printable(str(error)))
        except UsageError as error:
            unreadable.append(str(error))
    if not checks and not unreadable and not expected:
        raise UsageError(f"{folder} holds no checks: run `mangekyo check --output` into it")
    return summarise(checks, expected, expect_gpus, sorted(unreadable))


def summarise(
    checks: Iterable[Check],
    expected: Sequence[str] | None = None,
    expect_gpus: int | None = None,
    unreadable: Sequence[str] = (),
) -> Fleet:
    """Only the newest check of each host counts."""
    newest = {check.host: check for check in sorted(checks, key=lambda c: (c.host, c.started))}
    groups, outliers = [], []
    for name, members in _grouped(newest.values()).items():
        spreads = []
        for spread, lagging in _spreads(name, members):
            spreads.append(spread)
            outliers += lagging
        groups.append(Group(name=name, gpus=len(members), spreads=spreads))
    problems = [each for check in newest.values() for each in _problems(check, expect_gpus)]
    failed = {each.host for each in outliers} | {p.host for p in problems if p.verdict == "FAIL"}
    verdicts = Counter[Verdict]("FAIL" if h in failed else c.verdict for h, c in newest.items())
    missing = absent(expected or (), newest)
    outcomes: list[Outcome] = [*verdicts]
    if missing or unreadable:
        outcomes.append("FAIL" if missing else "UNKNOWN")
    return Fleet(
        verdict=worst(outcomes),
        nodes=len(newest),
        gpus=sum(group.gpus for group in groups),
        verdicts=dict(verdicts),
        groups=sorted(groups, key=lambda group: (-group.gpus, group.name)),
        outliers=sorted(outliers, key=lambda each: each.share),
        problems=sorted(problems, key=lambda each: each.verdict != "FAIL"),
        expected=len(expected) if expected else None,
        missing=missing,
        unreadable=list(unreadable),
    )


def _problems(check: Check, expect_gpus: int | None) -> Iterator[Problem]:
    of_node = list(check.findings)
    if expect_gpus:
        of_node = [each for each in of_node if each.test != "gpus"]
        of_node.append(count_cards([gpu.device.kind for gpu in check.gpus], expect_gpus))
    sources: list[tuple[GpuCheck | None, list[Finding]]] = [(None, of_node)]
    for gpu, findings in sources + [(gpu, gpu.findings) for gpu in check.gpus]:
        for each in findings:
            if each.verdict in ("FAIL", "UNKNOWN"):
                yield Problem(
                    host=check.host,
                    gpu=place_of(gpu.device) if gpu else None,
                    serial=gpu.serial if gpu else None,
                    test=each.test,
                    verdict=each.verdict,
                    reason=each.reason,
                )


def _grouped(checks: Iterable[Check]) -> dict[str, list[_Member]]:
    """Cards sold under one name may differ in memory, and MIG slices in compute units too."""
    models: dict[str, dict[str, list[_Member]]] = defaultdict(lambda: defaultdict(list))
    for check in checks:
        for gpu in check.gpus:
            device, build = gpu.device, ""
            if device.kind == "discrete" and device.memory_bytes:
                build += f", {device.memory_bytes / 2**30:.0f} GiB"
            if device.compute_units:
                build += f", {device.compute_units} units"
            models[gpu_title(device, check.system)][build].append(_Member(check.host, gpu))
    groups: dict[str, list[_Member]] = defaultdict(list)
    for model, builds in models.items():
        # A card too rare to have peers is held to its model's usual build: it may have lost units.
        usual = max(builds, key=lambda build: len(builds[build]))
        common = len(builds[usual]) >= LEAST_PEERS
        for build, members in builds.items():
            rare = common and len(members) < LEAST_PEERS
            groups[model + (usual if rare else build)] += members
    return groups


def _spreads(group: str, members: list[_Member]) -> Iterator[tuple[Spread, list[Outlier]]]:
    tests: dict[tuple[str, str, str], list[tuple[float, _Member]]] = defaultdict(list)
    for member in members:
        for name, figure in member.gpu.figures.items():
            if 0 < figure.value < math.inf:
                tests[name, figure.test, figure.unit].append((figure.value, member))
    for (name, test, unit), measured in tests.items():
        spread = _spread(name, test, unit, [value for value, _ in measured])
        outliers = [
            Outlier(
                host=host,
                gpu=place_of(gpu.device),
                serial=gpu.serial,
                group=group,
                figure=name,
                value=value,
                unit=unit,
                share=round(value / spread.median, 4),
            )
            for value, (host, gpu) in measured
            if value < (spread.limit or 0)
        ]
        yield spread, outliers


def _spread(name: str, test: str, unit: str, values: list[float]) -> Spread:
    count, middle, low, high = len(values), median(values), min(values), max(values)
    deviation = _SIGMA_PER_MAD * median(abs(value - middle) for value in values)
    # So far out that healthy GPUs give one false outlier in a thousand groups, whatever their
    # number. A few GPUs tell their own deviation poorly, which the second factor allows for.
    reach = -NormalDist().inv_cdf(_FALSE_ALARM / count) * (1 + 8 / count)
    limit = middle - min(max(reach * deviation, LEAST_LAG * middle), MOST_LAG * middle)
    bins = Counter(min(int((v - low) / (high - low or 1) * _BINS), _BINS - 1) for v in values)
    return Spread(
        figure=name,
        test=test,
        unit=unit,
        count=count,
        median=middle,
        deviation=deviation,
        min=low,
        max=high,
        limit=limit if count >= LEAST_PEERS else None,
        histogram=[bins[at] for at in range(_BINS)],
    )
