"""Timing a script's own kernels."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

from mangekyo.errors import UsageError
from mangekyo.gpu.commands import Command
from mangekyo.gpu.device import Device
from mangekyo.measure.options import Seconds, budget_of
from mangekyo.measure.runner import Runner
from mangekyo.measure.sampler import Sampler
from mangekyo.measure.statistics import half_width, rounded
from mangekyo.workloads.base import Plan


class Timing(NamedTuple):
    ms: float
    """The median."""
    ci95: tuple[float, float]
    runs: int
    """How often the commands ran, warm-up included."""
    clock: Literal["gpu", "host"]

    def __str__(self) -> str:
        return f"{self.ms:.4g} ms \u00b1{100 * (self.ci95[1] / self.ms - 1):.2g}%"


def time(gpu: Device, commands: Command | Iterable[Command], *, seconds: Seconds = None) -> Timing:
    """Runs commands again and again, as `bench` runs a frame. It does not check their output."""
    frame = list(commands) if isinstance(commands, Iterable) else [commands]
    if not frame:
        raise UsageError("there is no command to time")
    budget = budget_of({"time": seconds})
    with Runner(gpu, Plan(frame, 1, lambda probe: None), flights=2) as runner:
        sampler = Sampler(runner.whole, runner.first_frames(math.inf).seconds)
        sampler.warm_up(None, gpu.rest.owed())
        tally = sampler.sample(budget)
    ms, reach = tally.samples().median, math.exp(half_width(tally.rounds))
    interval = rounded(ms / reach), rounded(ms * reach)
    return Timing(ms, interval, runner.frames, "host" if runner.host_clock else "gpu")
