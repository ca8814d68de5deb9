#!/usr/bin/env python3
"""Measures how often `compare` is wrong on this machine, and the noise behind its floors.

    tools/verdict_rates.py collect runs.json --seconds 300 --slow vulkan
    tools/verdict_rates.py report runs.json

`collect` makes default runs. With --slow, each is followed by a run of the workloads below, for
which this file is the workload file. `report` compares every run with every other.
"""

import math
import random
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from statistics import fmean, stdev
from typing import ClassVar

import click
import msgspec
from msgspec.structs import replace

import mangekyo
from mangekyo.gpu.device import Device
from mangekyo.measure.rows import merge_repeats
from mangekyo.results import noise
from mangekyo.results.document import Result, Run
from mangekyo.results.metrics import METRICS
from mangekyo.results.reader import read_runs
from mangekyo.results.titles import test_name
from mangekyo.workloads.base import Plan, Setup, Workload
from mangekyo.workloads.stream import Stream
from mangekyo.workloads.stress import Stress
from mangekyo.workloads.synthpeak import SynthPeak

REPEAT = 5
DRAWS = 100


def slowed(kind: type[Workload], percent: int) -> type[Workload]:
    """The workload with a kernel that does so much more work than it gets credit for."""

    class Slowed(kind):
        name = f"{kind.name}+{percent}"
        default_variants: ClassVar = kind.variants[:1]

        def plan(self, gpu: Device, setup: Setup) -> Plan:
            count = round(setup.count * (1 + percent / 100))
            plan = super().plan(gpu, Setup((count,), setup.variant, draws=setup.draws))
            plan.work *= setup.count / count
            return plan

    return Slowed


STREAM_1, STREAM_5 = slowed(Stream, 1), slowed(Stream, 5)
PEAK_1, PEAK_5 = slowed(SynthPeak, 1), slowed(SynthPeak, 5)
STRESS_1, STRESS_5 = slowed(Stress, 1), slowed(Stress, 5)


class Brief(Stream):
    """A pass of a few microseconds, whose time is mostly its launch."""

    ladder = (2**16,)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--seconds", type=float, required=True, help="Start no run that would end later.")
@click.option("--slow", metavar="API", help="Also measure slowed kernels, through this API.")
def collect(file: Path, seconds: float, slow: str | None) -> None:
    runs: list[Run] = []
    end, took = time.monotonic() + seconds, 0.0
    while (began := time.monotonic()) + took < end:
        runs.append(mangekyo.bench(label="default", save=False))
        if slow:
            runs.append(mangekyo.bench(workload=__file__, backend=slow, label="slow", save=False))
        file.write_bytes(msgspec.json.encode(runs))
        took = time.monotonic() - began


@main.command()
@click.argument("file", type=click.Path(path_type=Path))
def report(file: Path) -> None:
    runs = read_runs(file)
    usual, slow = ([run for run in runs if run.label == label] for label in ("default", "slow"))
    print(f"{len(usual)} default runs on {usual[0].results[0].device.name}\n")
    print(f"{'Deviation between processes, %':<32}", *(f"{name:>8}" for name in METRICS), "  floor")
    for rows in (*by_test(usual), *by_test(slow)):
        show_noise(rows, usual[0])
    print()
    for metric in METRICS:
        alarms = [
            mangekyo.compare(a, b, metric=metric).regressed for a, b in permutations(usual, 2)
        ]
        show_rate(f"a rerun fails --fail-on-regression --metric {metric}", alarms)
    # Neighbouring runs stand for one run's repeats, so a slow drift counts against the verdict.
    blocks = {at: merged(usual[at : at + REPEAT]) for at in range(len(usual) - REPEAT + 1)}
    pairs = [(blocks[a], blocks[b]) for a, b in permutations(blocks, 2) if abs(a - b) >= REPEAT]
    if pairs:
        alarms = [mangekyo.compare(*pair).regressed for pair in pairs]
        show_rate(f"a rerun fails --fail-on-regression, --repeat {REPEAT}", alarms)
    for rows in by_test(slow):
        show_catches(rows, usual)


def by_test(runs: Sequence[Run]) -> Iterator[tuple[Result, ...]]:
    """Each test's row in every run."""
    tests = defaultdict(list)
    for row in (row for run in runs for row in run.results if row.score):
        tests[test_name(row), row.backend].append(row)
    return map(tuple, tests.values())


def merged(runs: Sequence[Run]) -> Run:
    """What `bench --repeat` makes of the same processes."""
    return replace(runs[0], results=[merge_repeats(rows) for rows in by_test(runs)])


def show_noise(rows: Sequence[Result], run: Run) -> None:
    cells = []
    for metric in METRICS.values():
        logs = [math.log(value) for row in rows if (value := metric.value(row))]
        cells.append(f"{100 * stdev(logs):8.3f}" if len(logs) > 1 else f"{'-':>8}")
    floor = noise.Noise(run, METRICS["score"]).floor(rows[0]).deviation
    print(f"{f'{test_name(rows[0])} {rows[0].backend}':<32}", *cells, f"{100 * floor:7.2f}")


def show_rate(what: str, outcomes: Sequence[bool]) -> None:
    print(f"{what:<72}{sum(outcomes):>4} of {len(outcomes)}")


def show_catches(rows: Sequence[Result], usual: Sequence[Run]) -> None:
    workload, _, percent = rows[0].workload.partition("+")
    if not percent:
        return
    rows = [replace(row, workload=workload) for row in rows]
    if percent == "5":
        how, found = "", [with_row(run, row, 2) for run in usual for row in rows]
    elif min(len(rows), len(usual)) >= REPEAT:
        how, draw = f", --repeat {REPEAT} --threshold 0.5", random.Random(0).sample
        found = [
            with_row(merged(draw(usual, REPEAT)), merge_repeats(draw(rows, REPEAT)), 0.5)
            for _ in range(DRAWS)
        ]
    else:
        return
    change = fmean(ratio for ratio, _ in found) - 1
    what = f"{test_name(rows[0])} slowed by {percent}% ({change:+.2%}) is caught{how}"
    show_rate(what, [verdict == "slower" for _, verdict in found])


def with_row(run: Run, row: Result, threshold: float) -> tuple[float, str]:
    """The ratio and verdict of one changed row, among all the rows of a default run."""
    test = (row.workload, row.variant, row.backend)
    rows = [row if (r.workload, r.variant, r.backend) == test else r for r in run.results]
    changes = mangekyo.compare(run, replace(run, results=rows), threshold=threshold).rows
    return next((c.ratio, c.verdict) for c in changes if (c.workload, c.variant, c.backend) == test)


if __name__ == "__main__":
    main()
