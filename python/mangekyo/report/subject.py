"""What a report or a chart is about: runs, with their rows named and grouped."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from mangekyo.fft_names import BATCH
from mangekyo.names import api_title
from mangekyo.results.comparison import Comparison
from mangekyo.results.correlation import Correlation
from mangekyo.results.document import Result, Run
from mangekyo.results.fleet import Fleet
from mangekyo.results.likeness import SETTINGS, TestKey, gpu_title, key_of
from mangekyo.results.metrics import METRICS
from mangekyo.results.titles import run_titles, test_titles

SIDE_BY_SIDE = 8
"""Of more runs than this, each GPU shows its newest figures, and the rest is history."""

_LADDERS = ("gemm", "conv", "reduce")
_OTHER_WORK = ("NN", "NT", "TN", "TT")
"""Variants of a ladder's workload that choose a layout, and so are no rungs."""
_SHAPE = re.compile(r"[1-9]\d{0,14}(x[1-9]\d{0,14}){0,3}")
_NOT_THE_TEST = ("backend", "gpu", "index", "driver", "mode", "library")


def grouped[T, K: Hashable](items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


class Point(NamedTuple):
    """A row, with where it came from."""

    row: Result
    run: Run
    gpu: str
    system: str
    """The GPU, or the run where several have that GPU."""
    key: TestKey
    """Without the library, so that a vendor's routine stands beside the kernel."""
    score: float
    """0 if the row has none that may be compared."""

    @property
    def way(self) -> str:
        """The API, or the library that ran in its place. Another tool's file may name neither."""
        row = self.row
        return row.library or ("" if row.backend == "unknown" else api_title(row.backend))

    @property
    def merit(self) -> float:
        """The score, such that more is better."""
        return 1 / self.score if self.row.lower_is_better and self.score else self.score


class Sweep(NamedTuple):
    """One test at several sizes."""

    param: str
    points: list[Point]

    def size(self, point: Point) -> int:
        return math.prod(_sides(point.row, self.param)[0])


@dataclass
class Subject:
    runs: Sequence[Run]
    comparison: Comparison | None = None
    correlation: Correlation | None = None
    fleet: Fleet | None = None
    obstacles: dict[str, str] = field(default_factory=dict)
    """Why there is no `comparison` or `correlation`, where one was tried."""

    @cached_property
    def every_point(self) -> list[Point]:
        """In the order of the runs."""
        names = [_gpu_names(run) for run in self.runs]
        uses = Counter(name for each in names for name in set(each))
        apart = len(self.runs) <= SIDE_BY_SIDE and max(uses.values(), default=0) > 1
        titles = run_titles(self.runs) if apart else [""] * len(self.runs)
        value = METRICS["score"].value
        return [
            Point(
                row,
                run,
                gpu,
                gpu if title in ("", gpu) else title if len(uses) == 1 else f"{title}: {gpu}",
                key_of(row)._replace(library=None),
                value(row) or 0.0,
            )
            for run, gpus, title in zip(self.runs, names, titles, strict=True)
            for row, gpu in zip(run.results, gpus, strict=True)
        ]

    @cached_property
    def points(self) -> list[Point]:
        """Every row of a few runs. Of many, the newest of each test, GPU and API."""
        if len(self.runs) <= SIDE_BY_SIDE:
            return self.every_point
        newest = [max(each, key=lambda p: p.run.started) for each in self.histories]
        return sorted(
            newest, key=lambda p: (p.run.source != "mangekyo", -p.run.started.timestamp())
        )

    @cached_property
    def histories(self) -> list[list[Point]]:
        """The rows of each test, GPU and API."""
        return list(grouped(self.every_point, lambda p: (p.key, p.gpu, p.way)).values())

    @cached_property
    def scored(self) -> list[Point]:
        return [point for point in self.points if point.score]

    @cached_property
    def titles(self) -> dict[TestKey, str]:
        rows = {point.key: point.row for point in self.points}
        names = test_titles(list(rows.values()), lambda fact: fact not in _NOT_THE_TEST)
        return dict(zip(rows, names, strict=True))

    @cached_property
    def several_systems(self) -> bool:
        return len({point.system for point in self.points}) > 1

    @cached_property
    def sweeps(self) -> list[Sweep]:
        families = grouped(self.scored, lambda point: point.key._replace(params=()))
        return [sweep for family in families.values() for sweep in _sweeps(family)]

    @cached_property
    def ladders(self) -> list[list[Point]]:
        """Tests that ran as several rungs, each a faster way to do the same work."""
        alike = (point for point in self.scored if point.row.variant not in _OTHER_WORK)
        tests = grouped(alike, lambda point: point.key._replace(variant=None))
        return [
            points
            for key, points in tests.items()
            if len(rungs := {point.row.variant for point in points if not point.row.library}) > 1
            and (key.workload in _LADDERS or "naive" in rungs)
        ]

    @cached_property
    def tests(self) -> dict[TestKey, list[Point]]:
        """The tests with a score. A sweep counts by its largest size, a ladder by its last rung."""
        lesser: set[TestKey] = set()
        for sweep in self.sweeps:
            keys = {point.key for point in sweep.points}
            if len(keys) > 2:
                lesser |= keys - {max(sweep.points, key=sweep.size).key}
        for points in self.ladders:
            lesser |= set(list(dict.fromkeys(point.key for point in points))[:-1])
        return grouped((p for p in self.scored if p.key not in lesser), lambda point: point.key)

    def name(self, point: Point) -> str:
        """A row in a sentence."""
        where = f" ({point.system})" if self.several_systems else ""
        return " on ".join(filter(None, (self.titles[point.key], point.way))) + where


def _gpu_names(run: Run) -> list[str]:
    """For each row. Software drivers each name the CPU in their own way, so the first counts."""
    names: dict[object, str] = {}
    keys = [
        row.device.name if row.device.index is None else row.device.index for row in run.results
    ]
    for key, row in zip(keys, run.results, strict=True):
        if key not in names:
            name = gpu_title(row.device, run.system)
            names[key] = run.label or run.id if name == "unknown" else name
    twins = Counter(names.values())
    return [f"{names[key]} #{key}" if twins[names[key]] > 1 else names[key] for key in keys]


def _sides(row: Result, param: str) -> tuple[list[int], list[int]]:
    """Of a count or a shape: those that make up the size, and then a convolution's filter."""
    text = str(row.params.get(param, ""))
    sides = list(map(int, text.split("x"))) if _SHAPE.fullmatch(text) else []
    return (sides[:2], sides[2:]) if row.workload == "conv" else (sides, [])


def _sweeps(family: list[Point]) -> Iterator[Sweep]:
    values = grouped({param for point in family for param in point.key.params}, lambda p: p[0])
    for name in sorted(values):
        if name not in (*SETTINGS, BATCH, "occurrence") and len(values[name]) > 1:
            yield from _sweeps_of(name, [p for p in family if _sides(p.row, name)[0]])


def _sweeps_of(name: str, sized: list[Point]) -> Iterator[Sweep]:
    def rest(point: Point) -> Hashable:
        sides, fixed = _sides(point.row, name)
        # A transform's batch shrinks as its size grows.
        others = (param for param in point.key.params if param[0] not in (name, BATCH))
        return len(sides), *fixed, *others

    for points in grouped(sized, rest).values():
        sweep = Sweep(name, points)
        lines = grouped(points, lambda point: (point.system, point.way)).values()
        fewest = 3 if points[0].row.workload == "conv" else 2  # It has two standard pictures.
        if any(len(set(map(sweep.size, line))) >= fewest for line in lines):
            yield sweep
