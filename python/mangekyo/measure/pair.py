"""Two GPUs on one test. The second sends its pixels through the host, and the first composes."""

import math
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from statistics import median

import numpy as np
from numpy.typing import NDArray

from mangekyo.errors import Unsupported
from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.commands import Copy, Pass
from mangekyo.gpu.device import Device
from mangekyo.gpu.frames import Frames, Timings
from mangekyo.gpu.pacing import Pacer
from mangekyo.measure.statistics import Times
from mangekyo.workloads.base import Plan, Setup
from mangekyo.workloads.sharing import BLACK, Part, Portion, Shareable, Sharing, show

Pixels = NDArray[np.uint8]

_COPY_TRIALS = 9


def pixels_of(gpu: Device, canvas: Buffer | None) -> Pixels:
    """Height x width x RGBA, from a buffer or else from the target."""
    if canvas is None:
        return gpu.picture()
    return canvas.read().view(np.uint8).reshape(*reversed(gpu.resolution), 4)


def _passes(part: Part) -> list[Pass]:
    return Plan(part.frame, 0, lambda probe: None).cycle()[0]


class Pair(ExitStack):
    """Runs in rounds. In each, both GPUs make `depth` frames at once, on a thread each.

    The second GPU starts its next round while the first composes this one.
    """

    def __init__(
        self, first: Device, second: Device, setup: Setup, sharing: Sharing, flights: int
    ) -> None:
        super().__init__()
        self._first, self._second, self._setup, self._sharing = first, second, setup, sharing
        self._depth = math.ceil(flights / 2) if sharing == "afr" else 1
        self._shown = 2 * self._depth if sharing == "afr" else 1
        self._rounds = 0

    def prepare(self, workload: Shareable, patience: float) -> None:
        first, second, count = self._first, self._second, math.prod(self._first.resolution)
        portions = [Portion(self._sharing, is_second) for is_second in (False, True)]
        ours, theirs = (
            workload.part(gpu, self._setup, portion)
            for gpu, portion in zip((first, second), portions, strict=True)
        )
        self._canvas = first.empty(count, np.uint32, "canvas")
        sent = len(theirs.pixels) if theirs.pixels else count
        self._inboxes = self._boxes(first, sent, "inbox")
        if ours.pixels and theirs.pixels:
            kept = [first.empty(len(ours.pixels), np.uint32, "kept") for _ in self._inboxes]
            self._outboxes = self._boxes(second, sent, "outbox")
            cycles = [
                _stored(ours, ours.pixels, kept),
                _stored(theirs, theirs.pixels, self._outboxes),
            ]
            composing = self._placed(kept)
        elif self._setup.draws:
            self._outboxes = []
            unlit = [replace(p, clear=p.clear and BLACK) for p in _passes(theirs)]
            cycles = [[_passes(ours)], [unlit]]
            fetch = Pass("compose", [Copy(self._inboxes[0], self._canvas)])
            composing = [[fetch, show(first, self._canvas, add=True)]]
        else:
            raise Unsupported("its two halves meet in the picture, so it must draw")
        self._ours = self._paced(first, cycles[0], patience)
        self._theirs = self._paced(second, cycles[1], patience)
        self._composer = self._paced(first, composing, patience)
        self._thread = self.enter_context(ThreadPoolExecutor(1))
        self._rounds = 1

    def _boxes(self, gpu: Device, count: int, name: str) -> list[Buffer]:
        return [gpu.empty(count, np.uint32, name, "pinned") for _ in range(self._depth)]

    def _placed(self, kept: Sequence[Buffer]) -> list[list[Pass]]:
        """A frame for each picture of a round, which puts its pixels on the canvas."""
        canvas = self._canvas
        if self._sharing == "afr":
            turns = zip(kept, self._inboxes, strict=True)
            copies = [[Copy(pixels, canvas)] for turn in turns for pixels in turn]
        else:
            edge = len(kept[0])
            copies = [[Copy(kept[0], canvas[:edge]), Copy(self._inboxes[0], canvas[edge:])]]
        drawing = [show(self._first, canvas)] if self._setup.draws else []
        return [[Pass("compose", each), *drawing] for each in copies]

    def _paced(self, gpu: Device, cycle: list[list[Pass]], patience: float) -> Frames:
        """Runs the first frame, to learn how its submissions must be cut."""
        pacer = Pacer(gpu)
        pacer.run(cycle[0], 0, patience)
        split = [pacer.split(frame) for frame in cycle]
        return self.enter_context(Frames(gpu, split, flights=len(cycle), timestamps=False))

    @property
    def frames(self) -> int:
        """How many have been composed."""
        return self._rounds * self._shown

    def _make_theirs(self, round_: int) -> list[NDArray[np.uint32]]:
        self._theirs.run(self._depth, first=round_ * self._depth)
        return self._collect()

    def _collect(self) -> list[NDArray[np.uint32]]:
        if self._outboxes:
            return [outbox.read() for outbox in self._outboxes]
        return [self._second.picture().view(np.uint32)]

    def _deliver(self, parcels: Sequence[NDArray[np.uint32]]) -> None:
        for inbox, parcel in zip(self._inboxes, parcels, strict=True):
            inbox.write(parcel)

    def run(self, count: int) -> tuple[Timings, Times]:
        """At least `count` frames, in whole rounds, timed by the host from one to the next."""
        rounds = math.ceil(count / self._shown)
        last, began = self._rounds + rounds - 1, time.perf_counter()
        theirs = self._thread.submit(self._make_theirs, self._rounds)
        while self._rounds <= last:
            self._ours.run(self._depth, first=self._rounds * self._depth)
            parcels = theirs.result()
            if self._rounds < last:
                theirs = self._thread.submit(self._make_theirs, self._rounds + 1)
            self._deliver(parcels)
            self._composer.run(self._shown)
            self._rounds += 1
        # A mean, since rounds that overlap lend each other time.
        seconds, frames = time.perf_counter() - began, rounds * self._shown
        periods, unknown = np.full(frames, 1e3 * seconds / frames), np.full(frames, np.nan)
        parts = dict.fromkeys(
            ("compute", "render", "total", "record", "submit", "wait", "present"), unknown
        )
        return Timings(**parts, seconds=seconds, samples=0), periods

    def pictures(self) -> dict[int, Pixels]:
        """Runs a round, and gives each of its composed pictures by its frame's number."""
        self._ours.run(self._depth, first=self._rounds * self._depth)
        self._deliver(self._make_theirs(self._rounds))
        pictures = {}
        for at in range(self._shown):
            self._composer.run(first=at)
            pictures[self.frames + at] = pixels_of(
                self._first, None if self._setup.draws else self._canvas
            )
        self._rounds += 1
        return pictures

    def copy_cost(self) -> tuple[int, float]:
        """The bytes that cross for one of the second GPU's frames, and their milliseconds alone."""
        inbox = self._inboxes[0]
        arrive = Copy(inbox, self._canvas[: len(inbox)])
        with ExitStack() as stack:

            def copier(gpu: Device, copy: Copy) -> Frames:
                return stack.enter_context(
                    Frames(gpu, [[[Pass("copy", [copy])]]], timestamps=False)
                )

            legs = [copier(self._first, arrive)]
            if self._outboxes:
                source = self._second.empty(len(inbox), np.uint32, "source")
                legs.append(copier(self._second, Copy(source, self._outboxes[0])))
            times = []
            for _ in range(_COPY_TRIALS):
                began = time.perf_counter()
                self._deliver(self._collect())
                for leg in legs:
                    leg.run(self._depth)
                times.append((time.perf_counter() - began) / self._depth)
        return inbox.nbytes, 1e3 * median(times)


def _stored(part: Part, pixels: Buffer, places: Sequence[Buffer]) -> list[list[Pass]]:
    """A cycle of the part's frames, each of which leaves its pixels in a place of its own."""
    return [[*_passes(part), Pass("store", [Copy(pixels, place)])] for place in places]
