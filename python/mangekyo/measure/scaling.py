"""Measures two GPUs against one, and holds their composed pictures to its own."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mangekyo.errors import Unsupported, WrongResult
from mangekyo.gpu.device import Device
from mangekyo.gpu.frames import Timings
from mangekyo.measure.cases import Test
from mangekyo.measure.options import Budget
from mangekyo.measure.pair import Pair, Pixels, pixels_of
from mangekyo.measure.runner import Runner
from mangekyo.measure.sampler import Sampler, Tally
from mangekyo.measure.statistics import Times, rounded
from mangekyo.quantities import bytes_text
from mangekyo.workloads.base import Plan, Setup
from mangekyo.workloads.sharing import Shareable

_FIRST_FRAMES = 9
"""The most that a Runner takes to start, so that one GPU never begins ahead of the pair."""
_UNLIKE_SHARE = 0.01
"""Of the pixels, which unlike GPUs' roundings may change."""


class Scaling(NamedTuple):
    plan: Plan
    """One GPU's."""
    tally: Tally
    picture: Pixels
    figures: dict[str, float]
    note: str


def _sampled(
    run: Callable[[int], tuple[Timings, Times]], period: float, budget: Budget, *gpus: Device
) -> Tally:
    sampler = Sampler(run, period)
    sampler.warm_up(budget.warmup, max(gpu.rest.owed() for gpu in gpus))
    return sampler.sample(budget)


def measure_scaling(
    first: Device, second: Device, test: Test, setup: Setup, budget: Budget, patience: float
) -> Scaling:
    workload = test.workload
    assert test.multi_gpu
    assert isinstance(workload, Shareable)
    if min(test.resolution[0] * test.resolution[1], 2 if workload.stateless else setup.count) < 2:
        raise Unsupported("there is too little to share between two GPUs")
    try:
        for gpu in (first, second):
            gpu.reset(test.resolution, test.memory)
        with Pair(first, second, setup, test.multi_gpu, test.flights) as pair:
            pair.prepare(workload, patience)
            timings = pair.run(_FIRST_FRAMES)[0]
            both = _sampled(pair.run, timings.seconds / len(timings), budget, first, second)
            pictures = pair.pictures()
            nbytes, copy_ms = pair.copy_cost()
    finally:
        second.reset()

    first.reset(test.resolution, test.memory)
    plan = workload.plan(first, setup)
    alike = all(
        getattr(first.adapter, fact) == getattr(second.adapter, fact)
        for fact in ("name", "driver_name", "driver_version")
    )
    with Runner(first, plan, test.flights) as runner:
        period = runner.first_frames(patience).seconds
        for number, composed in pictures.items():
            if workload.stateless:
                runner.frames = number
            elif number > runner.frames:
                runner.compute_only(number - runner.frames)
            runner.whole(1)
            _match(composed, pixels_of(first, None if setup.draws else plan.outputs[0]), alike)
        one = _sampled(runner.whole, period, budget, first)
        plan.check(runner)

    one_ms, both_ms = float(np.median(one.periods)), both.samples().median
    scaling = one_ms / both_ms
    figures = {
        "scaling": scaling,
        "one_gpu": workload.unit_of(setup).score(plan.work, one_ms / 1e3),
        "copy_ms": copy_ms,
    }
    note = (
        f"with {second.adapter.name}, {scaling:.2f} times one GPU's speed over whole "
        "frames; "
        f"a copy of {bytes_text(nbytes)} between them takes {copy_ms:.3g} ms"
    )
    figures = {name: rounded(value, 4) for name, value in figures.items()}
    return Scaling(plan, both, composed, figures | {"copy_bytes": nbytes}, note)


def _match(composed: Pixels, alone: Pixels, alike: bool) -> None:
    apart = np.abs(composed.astype(np.int16) - alone).max(axis=2)
    differing = int(np.count_nonzero(apart > (0 if alike else 2)))
    if differing > (0 if alike else _UNLIKE_SHARE * apart.size):
        raise WrongResult(
            f"the composed picture differs from one GPU's in {differing:,} of {apart.size:,} pixels"
        )
