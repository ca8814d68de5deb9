"""Hands frames to the C++ loop, and takes its times back."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from mangekyo import _core
from mangekyo.gpu.commands import Command, Copy, Dispatch, Draw, Launch, Pass

if TYPE_CHECKING:
    from mangekyo.gpu.device import Device

Submission = Sequence[Pass]
Frame = Sequence[Submission]
Times = NDArray[np.float64]

_POLL_NS = 500_000


@dataclass(frozen=True)
class Timings:
    """Milliseconds, one value a frame. A GPU time that was not valid is NaN."""

    compute: Times
    render: Times
    total: Times
    """From the start of the frame's first pass to the end of its last."""
    record: Times
    submit: Times
    wait: Times
    present: Times
    seconds: float
    """The host's time for all the frames."""
    samples: int
    """Fragments that the last frame drew, if they were counted."""

    def __len__(self) -> int:
        return len(self.total)


class Frames:
    """A cycle of frames, ready to run. Frame number n is `cycle[n % len(cycle)]`."""

    def __init__(
        self,
        gpu: "Device",
        cycle: Sequence[Frame],
        *,
        flights: int = 1,
        timestamps: bool = True,
        count_samples: bool = False,
    ) -> None:
        self._gpu = gpu
        self._count_samples = count_samples
        self._indices: dict[object, int] = {}
        self._programs: list[_core.Program] = []
        self._renders = [np.array([p.renders for s in frame for p in s]) for frame in cycle]
        self.draws = any(renders.any() for renders in self._renders)
        lowered = [[[self._pass(p) for p in submission] for submission in f] for f in cycle]
        target = gpu.target() if self.draws else None
        self._handle = gpu.core.create_loop(self._programs, lowered, target, flights, timestamps)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._gpu.core.release(self._handle)

    def run(
        self, count: int = 1, *, first: int = 0, host_clock: bool = False, present: bool = False
    ) -> Timings:
        """Runs `count` frames, and returns when the GPU has finished them.

        With `host_clock`, each submission is waited for and its time stands for each of its passes.
        """
        window = self._gpu.window
        size = window.size() if present and window else (0, 0)
        poll_ns = 0 if self._gpu.adapter.kind == "software" else _POLL_NS
        with self._gpu.rest.working():
            cpu, passes = self._gpu.core.run(self._handle, first, count, host_clock, poll_ns, size)
        self._gpu.raise_messages()
        compute, render, total = self._gpu_times(passes, first)
        return Timings(
            compute,
            render,
            total,
            record=cpu["record"] / 1e6,
            submit=cpu["submit"] / 1e6,
            wait=cpu["wait"] / 1e6,
            present=cpu["present"] / 1e6,
            seconds=float(cpu["finished"].max(initial=0)) / 1e9,
            samples=int(passes["samples"][-1:].sum()),
        )

    def _gpu_times(self, passes: NDArray[Any], first: int) -> Times:
        times = np.empty((3, len(passes)))
        for place, renders in enumerate(self._renders):
            turn = slice((place - first) % len(self._renders), None, len(self._renders))
            begin, end = (passes[edge][turn, : len(renders)] for edge in ("begin_ns", "end_ns"))
            spans = np.where(end >= begin, end - begin, np.nan)
            times[:, turn] = (
                spans[:, ~renders].sum(axis=1),
                spans[:, renders].sum(axis=1),
                end[:, -1] - begin[:, 0],
            )
        return times / 1e6

    def _pass(self, each: Pass) -> _core.Pass:
        counted = self._count_samples and each.renders
        return _core.Pass(
            each.name,
            [lowered for command in each.commands for lowered in self._commands(command)],
            each.renders,
            each.clear,
            counted,
            1 if counted else each.threads,
        )

    def _commands(
        self, command: Command
    ) -> Iterator[_core.Dispatch | _core.Draw | _core.Copy | _core.Barrier]:
        match command:
            case Dispatch():
                for part in self._within_limits(command):
                    yield _core.Dispatch(self._program(part), part.base, part.params, part.counts)
            case Draw():
                program = self._program(command)
                yield _core.Draw(program, command.base, command.params, command.counts)
            case Copy():
                yield _core.Copy(
                    command.source.range(), command.destination.range(), command.overlap
                )
            case _:
                yield _core.Barrier()

    def _within_limits(self, dispatch: Dispatch) -> Iterator[Dispatch]:
        axes = [
            [(start, min(step, count - start)) for start in range(0, count, step)]
            for count, step in zip(dispatch.counts, self._gpu.limits.max_groups, strict=True)
        ]
        for box in itertools.product(*axes):
            yield dispatch.part(*zip(*box, strict=True))

    def _program(self, launch: Launch) -> int:
        key = (launch.kernel, launch.bindings)
        if key not in self._indices:
            self._indices[key] = len(self._programs)
            ranges = [binding.range() for binding in launch.bindings]
            self._programs.append(_core.Program(launch.kernel.handle, ranges))
        return self._indices[key]
