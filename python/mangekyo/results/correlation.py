"""Our scores against 3DMark's, across GPUs."""

import re
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from mangekyo.errors import UsageError
from mangekyo.names import choose
from mangekyo.results.document import Result, Run, Scalar
from mangekyo.results.gpu_names import model_words, pick
from mangekyo.results.importers import gpu_benchmark, threedmark
from mangekyo.results.likeness import TestKey, gpu_model
from mangekyo.results.metrics import METRICS, Metric

FEWEST_FOR_A_FIT = 3
"""A line passes through any two points, so they show nothing."""

_OUR_SOURCES = ("mangekyo", gpu_benchmark.SOURCE)
# 3DMark draws, so of tests that equally many GPUs ran, those that draw come first.
_WORKLOAD_ORDER = ("render3d", "stress", "stream")
_TEST_ORDER = ("Time Spy", "Steel Nomad", "Fire Strike")

Model = tuple[str, ...]


class GpuScores(Struct, kw_only=True):
    gpu: str
    backend: str
    """The API that gave the GPU's best figure."""
    ours: float
    theirs: float
    our_ratio: float
    """How many times better than the baseline GPU."""
    their_ratio: float
    deviation: float
    """Our ratio over theirs, less one."""


class Correlation(Struct, kw_only=True):
    ours: str
    """Our test, in words."""
    workload: str
    variant: str | None
    params: dict[str, Scalar]
    metric: str
    unit: str
    test: str
    """3DMark's test."""
    baseline: str
    rows: list[GpuScores]
    r_squared: float | None
    rank_correlation: float | None
    unmatched_ours: list[str]
    """GPUs whose name fits none with a 3DMark score."""
    unmatched_theirs: list[str]
    left_out: list[str]
    """GPUs known to both sides, which lack one of these two tests."""
    other_tests: list[str]


class _Best(NamedTuple):
    figure: float
    row: Result


Scores = dict[Model, _Best]


def correlate(
    runs: Iterable[Run],
    metric: Metric,
    *,
    baseline: str | None = None,
    workload: str | None = None,
    test: str | None = None,
    exclude: Sequence[str] = (),
    alias: Iterable[tuple[str, str]] = (),
) -> Correlation:
    """Of the tests that the options leave, those that the most GPUs share are set side by side."""
    pool = _Pool(runs, metric)
    if not pool.theirs:
        raise UsageError(
            "there are no 3DMark graphics scores: add some with "
            "`mangekyo import FILE.3dmark-result`, or from a 3dmark_scores.json"
        )
    if not pool.ours:
        raise UsageError(
            f"no result on a hardware GPU has a {metric.title}: make one with `mangekyo bench`"
        )
    for name, other in alias:
        pool.join(name, other)
    for name in exclude:
        pool.drop(name)
    key, title = _choose_tests(pool, workload, test)
    ours, theirs = pool.ours[key], pool.theirs[title]
    shared = sorted(ours.keys() & theirs.keys(), key=lambda gpu: (-theirs[gpu].figure, gpu))
    unmatched_ours = pool.titles(pool.our_gpus() - pool.their_gpus())
    unmatched_theirs = pool.titles(pool.their_gpus() - pool.our_gpus())
    if not shared:
        raise UsageError(
            f"no GPU has both a {key.workload} result and a 3DMark {title} score.\n"
            f"  Ours: {', '.join(pool.titles(ours))}\n"
            f"  3DMark: {', '.join(pool.titles(theirs))}\n"
            "If two of these names mean one GPU, add --alias 'OURS=THEIRS'."
        )
    base = _baseline(pool, shared, baseline)
    rows = [
        _scores(pool.names[gpu], ours[gpu], theirs[gpu], ours[base], theirs[base], metric)
        for gpu in shared
    ]
    our_ratios, their_ratios = [r.our_ratio for r in rows], [r.their_ratio for r in rows]
    linear = _pearson(our_ratios, their_ratios)
    return Correlation(
        ours=_describe(key),
        workload=key.workload,
        variant=key.variant,
        params=dict(key.params),
        metric=metric.name,
        unit=metric.unit(ours[base].row),
        test=title,
        baseline=pool.names[base],
        rows=rows,
        r_squared=None if linear is None else min(linear**2, 1.0),
        rank_correlation=_pearson(_ranks(our_ratios), _ranks(their_ratios)),
        unmatched_ours=unmatched_ours,
        unmatched_theirs=unmatched_theirs,
        left_out=pool.titles((pool.our_gpus() & pool.their_gpus()) - set(shared)),
        other_tests=sorted(
            name
            for name, scores in pool.theirs.items()
            if name != title and scores.keys() & ours.keys()
        ),
    )


class _Pool:
    """Each GPU's best figure in each of our tests, and in each of 3DMark's."""

    def __init__(self, runs: Iterable[Run], metric: Metric) -> None:
        self.metric = metric
        self.ours: dict[TestKey, Scores] = defaultdict(dict)
        self.theirs: dict[str, Scores] = defaultdict(dict)
        self.names: dict[Model, str] = {}
        self.joined: dict[Model, Model] = {}
        self.suggested_baseline = ""
        for run in runs:
            if run.source in (*_OUR_SOURCES, threedmark.SOURCE):
                self._add(run)

    def _add(self, run: Run) -> None:
        if not self.suggested_baseline:
            self.suggested_baseline = str(run.system.details.get("baseline", ""))
        for row in run.results:
            # A software device is as fast as its CPU, which 3DMark's name for it does not give.
            if row.device.kind == "software" or row.library:
                continue
            if run.source != threedmark.SOURCE:
                if figure := self.metric.value(row):
                    best = _Best(figure, row)
                    self._keep(self.ours[self.metric.key(row)], self._model(row), best)
            elif (title := threedmark.graphics_test(row)) and (
                figure := METRICS["score"].value(row)
            ):
                self._keep(self.theirs[title], self._model(row), _Best(figure, row))

    def _model(self, row: Result) -> Model:
        model = model_words(row.device.name)
        self.names.setdefault(model, re.sub(r" #\d+$", "", gpu_model(row.device)))
        return model

    def _keep(self, scores: Scores, gpu: Model, new: _Best) -> None:
        metric = METRICS["score"] if new.row.workload == threedmark.WORKLOAD else self.metric
        if gpu not in scores or metric.ratio(new.row, scores[gpu].figure, new.figure) > 1:
            scores[gpu] = new

    def _all_scores(self) -> list[Scores]:
        return [*self.ours.values(), *self.theirs.values()]

    def find(self, typed: str, option: str) -> Model:
        model = model_words(pick(typed, self.names.values(), option))
        while model in self.joined:
            model = self.joined[model]
        return model

    def join(self, name: str, other: str) -> None:
        kept, merged = self.find(name, "--alias"), self.find(other, "--alias")
        if kept != merged:
            self.joined[merged] = kept
            for scores in self._all_scores():
                if merged in scores:
                    self._keep(scores, kept, scores.pop(merged))

    def drop(self, name: str) -> None:
        gpu = self.find(name, "--exclude")
        for scores in self._all_scores():
            scores.pop(gpu, None)

    def our_gpus(self) -> set[Model]:
        return {gpu for scores in self.ours.values() for gpu in scores}

    def their_gpus(self) -> set[Model]:
        return {gpu for scores in self.theirs.values() for gpu in scores}

    def titles(self, gpus: Iterable[Model]) -> list[str]:
        return sorted(self.names[gpu] for gpu in gpus)


def _choose_tests(pool: _Pool, workload: str | None, test: str | None) -> tuple[TestKey, str]:
    keys, titles = list(pool.ours), list(pool.theirs)
    if workload is not None:
        workload, _, variant = workload.partition("/")
        workload = choose("workload", workload, sorted({key.workload for key in keys}))
        keys = [key for key in keys if key.workload == workload]
        if variant:
            variant = choose("variant", variant, sorted({key.variant or "" for key in keys}))
            keys = [key for key in keys if key.variant == variant]
    if test is not None:
        titles = [title for title in titles if _letters(title) == _letters(test)]
        titles = titles or [choose("3DMark test", test, sorted(pool.theirs))]

    def preference(pair: tuple[TestKey, str]) -> tuple[int, bool, int, int, str]:
        key, title = pair
        return (
            -len(pool.ours[key].keys() & pool.theirs[title].keys()),
            key.version == gpu_benchmark.WORKLOAD_VERSION,
            _place(key.workload, _WORKLOAD_ORDER),
            _place(title, _TEST_ORDER),
            repr(pair),
        )

    return min(((key, title) for key in keys for title in titles), key=preference)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))


def _place(name: str, order: Sequence[str]) -> int:
    return order.index(name) if name in order else len(order)


def _baseline(pool: _Pool, shared: list[Model], typed: str | None) -> Model:
    if typed is None:
        suggested = model_words(pool.suggested_baseline)
        suggested = pool.joined.get(suggested, suggested)
        return suggested if suggested in shared else shared[len(shared) // 2]
    gpu = pool.find(typed, "--baseline")
    if gpu not in shared:
        valid = ", ".join(pool.titles(shared))
        raise UsageError(f"--baseline {typed!r} lacks one of the two scores: choose from {valid}")
    return gpu


def _scores(
    name: str, ours: _Best, theirs: _Best, our_base: _Best, their_base: _Best, metric: Metric
) -> GpuScores:
    our_ratio = metric.ratio(ours.row, our_base.figure, ours.figure)
    their_ratio = theirs.figure / their_base.figure
    return GpuScores(
        gpu=name,
        backend=ours.row.backend,
        ours=ours.figure,
        theirs=theirs.figure,
        our_ratio=our_ratio,
        their_ratio=their_ratio,
        deviation=our_ratio / their_ratio - 1,
    )


def _pearson(xs: Sequence[float], ys: Sequence[float]) -> float | None:
    if len(xs) < FEWEST_FOR_A_FIT or len(set(xs)) == 1 or len(set(ys)) == 1:
        return None
    return statistics.correlation(xs, ys)


def _ranks(values: Sequence[float]) -> list[float]:
    """Equal values share the mean of their places."""
    ordered = sorted(values)
    return [ordered.index(value) + (ordered.count(value) - 1) / 2 for value in values]


def _describe(key: TestKey) -> str:
    name = "/".join(filter(None, (key.workload, key.variant)))
    if key.version == gpu_benchmark.WORKLOAD_VERSION:
        name = f"gpu_benchmark's {name}"
    settings = [
        setting if value is True else f"{setting} {value}"
        for setting, value in key.params
        if value is not False
    ]
    settings += [key.mode] if key.mode and key.mode not in settings else []
    return f"{name} ({', '.join(settings)})" if settings else name
