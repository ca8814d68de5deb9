"""Leaderboards: for each test, the GPUs that have run it, best first."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from msgspec import Struct

from mangekyo.errors import UsageError
from mangekyo.results.document import Result, Run, Scalar
from mangekyo.results.gpu_names import model_words, pick
from mangekyo.results.likeness import TestKey, gpu_title
from mangekyo.results.metrics import Metric
from mangekyo.results.specs import Specs
from mangekyo.results.titles import test_titles

PER = {"cu": "CU", "bandwidth": "GB/s", "tflops": "TFLOP/s", "watt": "W", "price": "unit of price"}
"""What `per` takes, and the unit of each."""


class Place(Struct, kw_only=True):
    """One GPU's newest figure through one API."""

    gpu: str
    backend: str
    driver: str
    run: str
    verified: bool
    figure: float
    per: float | None
    """How much the GPU has of what `Ranking.per` names."""
    value: float | None
    """What is ranked: the figure, over `per` if asked (a time is multiplied). None if unknown."""
    ratio: float | None = None
    """Against the board's baseline. Above 1 is better."""


class Board(Struct, kw_only=True):
    title: str
    workload: str
    variant: str | None
    params: dict[str, Scalar]
    unit: str
    """Of each place's figure."""
    lower_is_better: bool
    baseline: str | None
    """The GPU whose best place has the ratio 1. None if the chosen one has no place here."""
    places: list[Place]


class Ranking(Struct, kw_only=True):
    metric: str
    per: str | None
    boards: list[Board]


class _Entrant(NamedTuple):
    row: Result
    gpu: str
    run: str
    figure: float


def rank(
    runs: Iterable[Run], metric: Metric, baseline: str | None, per: str | None, specs: Specs
) -> Ranking:
    """`runs` come newest first, and a GPU's first figure stands: its best ever would be luck."""
    tests: dict[TestKey, dict[Hashable, _Entrant]] = defaultdict(dict)
    for run in runs:
        for row in run.results:
            if figure := metric.value(row):
                gpu = gpu_title(row.device, run.system)
                # A file that names no GPU may be from any, so it stands for itself.
                gpu = f"unknown ({run.label or run.id})" if gpu == "unknown" else gpu
                entrant = _Entrant(row, gpu, run.id, figure)
                tests[metric.key(row)].setdefault((gpu, row.backend), entrant)
    fields = [list(entrants.values()) for entrants in tests.values()]
    names = sorted({entrant.gpu for field in fields for entrant in field})
    if baseline is not None and names:
        baseline = baseline if baseline in names else pick(baseline, names, "--baseline")
    titles = test_titles(
        [field[0].row for field in fields],
        lambda fact: fact not in ("backend", "gpu", "index", "driver"),
    )
    boards = [
        _board(title, field, metric, baseline, per, specs)
        for title, field in zip(titles, fields, strict=True)
    ]
    if per and boards and not any(place.per for board in boards for place in board.places):
        raise UsageError(
            f"no GPU's {per} is known: give it with --specs FILE.csv, with the columns `gpu,{per}` "
            f"and a line for each GPU, such as {names[0]!r}"
        )
    return Ranking(metric=metric.name, per=per, boards=boards)


def _board(
    title: str,
    field: list[_Entrant],
    metric: Metric,
    baseline: str | None,
    per: str | None,
    specs: Specs,
) -> Board:
    first = field[0].row
    lower = metric.lower_is_better(first)
    places = []
    for row, gpu, run, figure in field:
        amount = specs.get(model_words(gpu)) or _reported(row, per) if per else None
        scaled = amount and (figure * amount if lower else figure / amount)
        places.append(
            Place(
                gpu=gpu,
                backend=row.backend,
                driver=row.device.driver,
                run=run,
                verified=row.verified,
                figure=figure,
                per=amount,
                value=scaled if per else figure,
            )
        )
    places.sort(key=lambda p: (not p.value, (p.value or p.figure) * (1 if lower else -1)))
    base = next((p for p in places if p.value and baseline in (None, p.gpu)), None)
    for place in places:
        if base and base.value and place.value:
            place.ratio = metric.ratio(first, base.value, place.value)
    return Board(
        title=title,
        workload=first.workload,
        variant=first.variant,
        params=first.params,
        unit=metric.unit(first),
        lower_is_better=lower,
        baseline=base.gpu if base else None,
        places=places,
    )


def _reported(row: Result, per: str) -> float | None:
    device = row.device
    reported = {
        "cu": device.compute_units,
        "bandwidth": device.peak_gb_per_s,
        "tflops": device.peak_fp32_gflops and device.peak_fp32_gflops / 1000,
        "watt": row.sensors.mean_watts if row.sensors else None,
    }
    return reported.get(per) or None
