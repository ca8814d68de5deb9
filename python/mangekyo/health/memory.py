"""The pattern test of a GPU's memory, inside a worker."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mangekyo.errors import DriverError, TooLarge, Unsupported, WrongResult
from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.device import Device
from mangekyo.gpu.facts import Adapter
from mangekyo.gpu.random import random_bits
from mangekyo.gpu.room import host_room
from mangekyo.health.wording import bad_words
from mangekyo.measure.runner import Runner
from mangekyo.measure.statistics import rounded
from mangekyo.names import api_title
from mangekyo.results.health import BadWord, MemoryTest
from mangekyo.workloads.base import GB_PER_S, Plan, Probe
from mangekyo.workloads.checks import Indices, equal, sample

if TYPE_CHECKING:
    from mangekyo.measure.serve import Context

VIDEO_SHARE = 0.95
"""Of free video memory. The driver needs some of the rest."""
HOST_SHARE = 0.5
"""Of what the host can spare, for a GPU that uses the host's memory."""
SOFTWARE_BYTES = 2**26

_ONES = 0xFFFFFFFF
_WALKING = [0x01010101 << bit for bit in range(8)]
# Seed, mask and inversion, as shaders/patterns.kernel reads them. Each is followed by its inverse.
# Solid, chequered and walking bits find stuck and coupled cells; hashed ones, wrong addressing.
PATTERNS = np.array(
    [
        (seed, mask, bits ^ inverse, 0)
        for seed, mask, bits in [(0, 0, bits) for bits in (0, 0x55555555, *_WALKING)]
        + [(seed, _ONES, 0) for seed in range(6)]
        for inverse in (0, _ONES)
    ],
    np.uint32,
)

_CELL = np.dtype((np.uint32, 4))
_LANES = np.array([1, 0x9E3779B1, 0x85EBCA6B, 0xC2B2AE35], np.uint32)
_CHUNK_BYTES, _LEAST_CHUNK_BYTES = 2**30, 2**24
_SLOTS = 1024
_EXAMPLES = 32


class Patterns:
    """Fills most of the memory. Each frame checks one pattern and writes the next."""

    unit = GB_PER_S

    def __init__(self, gpu: Device) -> None:
        self.free_bytes, wanted = _extent(gpu)
        defines: dict[str, int | str] = {
            "THREADS": min(256, gpu.limits.max_group_threads),
            "PATTERNS": f"{len(PATTERNS)}u",
            "SLOTS": f"{_SLOTS}u",
        }
        start, sweep = (
            gpu.kernel("patterns", entry, defines, needs=["atomics"])
            for entry in ("start", "sweep")
        )
        table = gpu.array(PATTERNS, "patterns")
        self._tallies = gpu.array(np.zeros(_SLOTS, np.uint32), "tallies")
        self._faults = gpu.array(np.zeros(_SLOTS, _CELL), "faults")
        self._faults.range()  # the log takes its memory while there is some
        self._tallies.range()
        self._chunks = _allocate(gpu, wanted)
        self.nbytes = sum(chunk.nbytes for chunk in self._chunks)
        each = [
            {"cells": chunk, "count": len(chunk), "chunk": at, "patterns": table}
            for at, chunk in enumerate(self._chunks)
        ]
        gpu.run(start.dispatch(len(c), **a) for c, a in zip(self._chunks, each, strict=True))
        frame = [
            sweep.dispatch(len(chunk), tallies=self._tallies, faults=self._faults, **arguments)
            for chunk, arguments in zip(self._chunks, each, strict=True)
        ]
        self.plan = Plan(frame, 2 * self.nbytes, self._prove)

    def log(self) -> tuple[int, list[BadWord]]:
        """How many words were wrong, and some of them."""
        tallies = self._tallies.read()
        if not tallies.any():
            return 0, []
        starts = np.cumsum([0, *(chunk.nbytes for chunk in self._chunks)]).tolist()
        examples = [
            BadWord(
                address=starts[place // 4] + _CELL.itemsize * cell + 4 * (place % 4),
                expected=expected,
                found=found,
                bits=[bit for bit in range(32) if (expected ^ found) >> bit & 1],
            )
            for cell, place, expected, found in self._faults.read()[tallies > 0].tolist()
            if place // 4 < len(self._chunks) and expected != found  # the log too may be damaged
        ]
        examples.sort(key=lambda word: word.address)
        return int(tallies.sum(dtype=np.uint64)), examples[:_EXAMPLES]

    def errors(self, frames: int) -> tuple[int, str]:
        count, examples = self.log()
        return count, bad_words(count, examples)

    def _prove(self, probe: Probe) -> None:
        """An empty log counts only if the patterns are there, and a planted error is found."""
        for number, chunk in enumerate(self._chunks):
            at = sample(len(chunk), runs=8, length=4)
            equal("the pattern read back", chunk.take(at), _content(number, at, probe.frames))
        last = self._chunks[-1][-1:]
        last.write(last.read() ^ np.array([0, 0, 0, 1], np.uint32))
        probe.step()
        if not self._tallies.read().any():
            raise WrongResult("the GPU missed a bit that was flipped to try it")


def _content(chunk: int, cells: Indices, number: int) -> NDArray[np.uint32]:
    seed, mask, inverse, _ = PATTERNS[number % len(PATTERNS)].tolist()
    seed += number - number % len(PATTERNS) + chunk * 0x01000193
    words = random_bits(cells, seed)[:, None] * _LANES
    return np.asarray(words & np.uint32(mask) ^ np.uint32(inverse), np.uint32)


def _extent(gpu: Device) -> tuple[int | None, int]:
    """The free video memory, if the GPU has any of its own, and the bytes to test."""
    kind = gpu.adapter.kind
    if kind in ("software", "integrated"):
        spare = int(HOST_SHARE * host_room())
        return None, min(spare, SOFTWARE_BYTES) if kind == "software" else spare
    free = gpu.limits.free_bytes or gpu.adapter.memory_bytes
    if not free:
        raise Unsupported(f"{api_title(gpu.adapter.backend)} does not tell the memory's size")
    return free, int(VIDEO_SHARE * free)


def _allocate(gpu: Device, wanted: int) -> list[Buffer]:
    """As much of `wanted` as the driver gives, in chunks that shrink when it refuses one."""
    chunks: list[Buffer] = []
    size = min(_CHUNK_BYTES, gpu.limits.max_binding, gpu.limits.max_allocation)
    while cells := min(size, wanted) // _CELL.itemsize:
        chunk = None
        try:
            chunk = gpu.empty(cells, _CELL, "cells")
            chunk.range()
        except (TooLarge, DriverError):
            if chunk:
                gpu.free(chunk)
            if (size := min(size, wanted) // 2) >= _LEAST_CHUNK_BYTES:
                continue
            if chunks:
                break
            raise
        chunks.append(chunk)
        wanted -= chunk.nbytes
    return chunks


def sweep_memory(context: "Context", adapter: Adapter) -> MemoryTest:
    """Runs every pattern once."""
    gpu = context.device(adapter)
    patterns = Patterns(gpu)
    with Runner(gpu, patterns.plan, flights=2) as runner:
        runner.first_frames(patience=float("inf"))
        timings = runner.whole(len(PATTERNS) - runner.frames)[0]
        errors, examples = patterns.log()
        if not errors:
            patterns.plan.check(runner)
    return MemoryTest(
        backend=adapter.backend,
        tested_bytes=patterns.nbytes,
        free_bytes=patterns.free_bytes,
        patterns=len(PATTERNS),
        gb_per_s=rounded(GB_PER_S.score(patterns.plan.work * len(timings), timings.seconds), 4),
        errors=errors,
        examples=examples,
    )
