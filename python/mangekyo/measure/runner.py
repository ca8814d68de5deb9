"""Runs one plan's frames in order, with a clock that can be trusted."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from mangekyo.gpu.commands import Pass
from mangekyo.gpu.device import Device
from mangekyo.gpu.frames import Frames, Timings
from mangekyo.gpu.pacing import Pacer
from mangekyo.gpu.vendor import time_routine
from mangekyo.measure.statistics import Times
from mangekyo.workloads.base import Picture, Plan

_SPOILED = 0xFFFFFFFF  # NaN, at any precision
_TELLING_MS = 2.0
_TITLE_SECONDS = 0.25


class Runner(ExitStack):
    """Also the Probe that the plan's check gets. Leaving it frees its frames."""

    def __init__(self, gpu: Device, plan: Plan, flights: int) -> None:
        super().__init__()
        self._gpu, self._plan, self._flights = gpu, plan, flights
        self._cycle = plan.cycle()
        self._pacer = Pacer(gpu)
        self._built: dict[object, Frames] = {}
        self._titled = 0.0
        self.frames = 0
        self.figures: dict[str, float] = {}
        self.picture: Picture | None = None
        self.draws = any(each.renders for each in self._cycle[0])
        # Between draws, lavapipe stamps a compute pass rightly in some frames and not in others,
        # so no trial frame shows that a software driver's stamps can be trusted there.
        mixed = self.draws and not all(each.renders for each in self._cycle[0])
        self.host_clock = not gpu.has("timestamps") or (mixed and gpu.adapter.kind == "software")
        self.title = ""
        self.still_alive: Callable[[], None] = lambda: None

    def first_frames(self, patience: float) -> Timings:
        """Learns what a frame costs, chooses the clock, and gives one whole frame's times."""
        if self._plan.routine:
            self._plan.routine()
        else:
            self._pacer.run(self._cycle[0], 0, patience)
        self.frames = 1
        timings = self.whole(1)[0]
        if not self.host_clock and not self._plan.routine and self._plan.timed != "round_trip":
            # The CPU's side of an early frame may be slow, so the timestamps get three chances.
            for _ in range(3):
                if self._plausible(timings):
                    break
                timings = self.whole(1)[0]
            else:
                self.host_clock = True
                timings = self.whole(1)[0]
        for output in self._plan.outputs:
            self._gpu.fill(output, _SPOILED)
        return timings

    def _plausible(self, timings: Timings) -> bool:
        """Whether one frame's timestamps agree with the host's clock."""
        host = 1e3 * timings.seconds
        passes = {each.renders for each in self._cycle[0]}
        parts = [("render" if renders else "compute") for renders in passes]
        stamped = [getattr(timings, part)[0] for part in parts]
        if not (min(stamped) > 0 and timings.total[0] <= 1.05 * host + 0.05):
            return False
        if self._plan.timed == "cpu" or host - timings.present[0] < _TELLING_MS:
            return True
        if self._gpu.adapter.kind != "software" and sum(stamped) > 0.8 * host:
            return True
        # Some drivers stamp a pass before they run it.
        self.host_clock = True
        waited = self._run(1, draw=True, present=False)[0]
        self.host_clock = False
        return all(
            time > (getattr(waited, part)[0] - _TELLING_MS) / 2
            for part, time in zip(parts, stamped, strict=True)
        )

    def _frames(self, keep: Callable[[Pass], bool], key: str, **settings: bool) -> Frames:
        if (key, self.host_clock) not in self._built:
            cycle = [self._split([each for each in frame if keep(each)]) for frame in self._cycle]
            flights = 1 if self._plan.timed == "round_trip" else self._flights
            frames = Frames(self._gpu, cycle, flights=flights, **settings)
            self._built[key, self.host_clock] = self.enter_context(frames)
        return self._built[key, self.host_clock]

    def _split(self, passes: Sequence[Pass]) -> Sequence[Sequence[Pass]]:
        frame = self._pacer.split(passes)
        return [[each] for passes in frame for each in passes] if self.host_clock else frame

    def _run(self, count: int, *, draw: bool, present: bool = True) -> tuple[Timings, Times]:
        timed = self._plan.timed
        if self._plan.routine:
            with self._gpu.rest.working():
                timings = time_routine(self._plan.routine, count)
        else:
            frames = self._frames(
                lambda each: draw or not each.renders,
                "whole" if draw or not self.draws else "compute",
                timestamps=timed != "round_trip",
            )
            timings = frames.run(
                count, first=self.frames, host_clock=self.host_clock, present=draw and present
            )
        self.frames += len(timings)
        self._attend(timings, draw)
        if timed == "cpu":
            return timings, timings.record + timings.submit
        if timed == "round_trip":
            return timings, timings.record + timings.submit + timings.wait
        return timings, getattr(timings, timed)

    def _attend(self, timings: Timings, drew: bool) -> None:
        if window := self._gpu.window:
            if drew and self.draws and time.monotonic() - self._titled > _TITLE_SECONDS:
                self._titled = time.monotonic()
                window.set_title(f"{self.title}: {len(timings) / timings.seconds:,.0f} frames/s")
            window.attend(self.still_alive)

    def window_closed(self) -> bool:
        return bool(self._gpu.window and self._gpu.window.closed)

    def whole(self, count: int) -> tuple[Timings, Times]:
        return self._run(count, draw=True)

    def compute_only(self, count: int) -> tuple[Timings, Times]:
        return self._run(count, draw=False)

    def step(self) -> None:
        self.compute_only(1)

    def draw(self) -> Picture:
        counts = self._gpu.has("sample_counts")
        last = self._cycle[(self.frames - 1) % len(self._cycle)]
        drawing = self._pacer.split([each for each in last if each.renders])
        with Frames(self._gpu, [drawing], count_samples=counts) as frames:
            fragments = frames.run().samples
        self.picture = Picture(self._gpu.picture(), fragments if counts else None)
        return self.picture
