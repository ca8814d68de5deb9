"""What `burn` runs inside a worker: frames without pause, each of them checked on the GPU."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mangekyo.errors import CompileError, TooLarge, Unsupported, WrongResult
from mangekyo.gpu.commands import Copy, Pass
from mangekyo.gpu.device import Device
from mangekyo.gpu.facts import Adapter
from mangekyo.health.memory import Patterns
from mangekyo.measure.cases import Test, tests_of
from mangekyo.measure.options import Options
from mangekyo.measure.runner import Runner
from mangekyo.measure.sampler import Sampler
from mangekyo.text import counted
from mangekyo.workloads.base import Params, Probe, Unit
from mangekyo.workloads.plasma import Plasma

if TYPE_CHECKING:
    from mangekyo.measure.serve import Context

INTERVAL_SECONDS = 1.0

_WORKLOADS: dict[str, Options] = {
    "compute": {"workload": "gemm"},
    "matrix": {"workload": "matrix", "variant": "fp16"},
    "plasma": {"workload": "plasma"},
}
_LEAST_INTERVALS = 5
_LONGEST_FRAME_SECONDS = 0.5
_SLOTS = 1024


class Began(NamedTuple):
    load: str
    unit: Unit
    work: float
    params: Params
    reduced: bool


class Interval(NamedTuple):
    frames: int
    seconds: float
    errors: int
    """Wrong words since the start."""
    about: str


class Audited:
    """A workload whose output the CPU checks once. The GPU then holds every frame's to that."""

    def __init__(self, gpu: Device, test: Test, rung: int) -> None:
        gpu.require("atomics")
        setup = test.setup(rung)
        workload = Plasma(pace=0) if test.name == "plasma" else test.workload
        plan = workload.plan(gpu, setup)
        with Runner(gpu, plan, flights=1) as runner:
            last = rung + 1 == len(test.ladder)
            runner.first_frames(float("inf") if last else _LONGEST_FRAME_SECONDS)
            runner.step()
            plan.check(runner)
        parts = [part for each in plan.outputs for _, part in each.view(np.uint32).parts()]
        assert parts, f"{test.name} names no outputs"
        goldens = [gpu.empty(len(part), np.uint32, "golden") for part in parts]
        gpu.run(map(Copy, parts, goldens))
        self._launches = len(parts)
        self._tallies = gpu.array(np.zeros(1 + _SLOTS, np.uint32), "tallies")
        defines: dict[str, int | str] = {
            "THREADS": min(256, gpu.limits.max_group_threads),
            "SLOTS": f"{_SLOTS}u",
        }
        audit = gpu.kernel("audit", None, defines, needs=["atomics"])
        audits = [
            audit.dispatch(
                len(part), words=part, golden=golden, tallies=self._tallies, count=len(part)
            )
            for part, golden in zip(parts, goldens, strict=True)
        ]
        self.unit, self.params = workload.unit_of(setup), workload.params(setup)
        self.plan = replace(
            plan, frame=[*plan.frame, Pass("audit", audits)], outputs=(), check=self._count_frames
        )

    def errors(self, frames: int) -> tuple[int, str]:
        tallies = self._tallies.read()
        if wrong := int(tallies[1:].sum(dtype=np.uint64)):
            return wrong, f"{counted(wrong, 'wrong word')} in {counted(frames, 'frame')}"
        if skipped := (frames * self._launches - int(tallies[0])) % 2**32:
            return skipped, f"the GPU skipped work in {counted(frames, 'frame')}"
        return 0, ""

    def _count_frames(self, probe: Probe) -> None:
        count, about = self.errors(probe.frames)
        if count:
            raise WrongResult(about)


def _prepare(gpu: Device, name: str) -> tuple[Audited | Patterns, Began]:
    gpu.reset()
    if name == "memory":
        patterns = Patterns(gpu)
        return patterns, Began(name, patterns.unit, patterns.plan.work, {}, False)
    test = tests_of(_WORKLOADS[name])[0]
    rung = len(test.ladder) - 1 if gpu.adapter.kind == "software" else 0
    while True:
        try:
            load = Audited(gpu, test, rung)
            return load, Began(name, load.unit, load.plan.work, load.params, rung > 0)
        except TooLarge:
            if (rung := rung + 1) == len(test.ladder):
                raise
            gpu.reset()


def _first_that_runs(gpu: Device, names: Sequence[str]) -> tuple[Audited | Patterns, Began]:
    try:
        return _prepare(gpu, names[0])
    except (Unsupported, CompileError):  # neither is the hardware's fault
        if len(names) == 1:
            raise
        return _first_that_runs(gpu, names[1:])


def burn_load(context: "Context", adapter: Adapter, names: Sequence[str], seconds: float) -> None:
    """Runs the first of these loads that the device can. Emits Began, then each Interval."""
    gpu = context.device(adapter)
    load, began = _first_that_runs(gpu, names)
    span = min(INTERVAL_SECONDS, seconds / _LEAST_INTERVALS)
    with Runner(gpu, load.plan, flights=2) as runner:
        period = runner.first_frames(float("inf")).seconds
        Sampler(runner.whole, period).warm_up(seconds=gpu.rest.owed())
        context.emit(began)
        start = last = time.perf_counter()
        errors, intervals = 0, 0
        while last - start < seconds - span / 2 or intervals < 2:
            frames = 0
            while (left := last + span - time.perf_counter()) > period / 2 or not frames:
                # Halves, so that a GPU which has slowed down overruns the interval by little.
                timings = runner.whole(max(1, int(min(left, span / 2) / period)))[0]
                frames, period = frames + len(timings), timings.seconds / len(timings)
            errors, about = load.errors(runner.frames)
            before, last, intervals = last, time.perf_counter(), intervals + 1
            context.emit(Interval(frames, last - before, errors, about))
        if not errors:
            load.plan.check(runner)
