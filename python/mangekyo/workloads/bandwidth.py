"""Memory bandwidth, and at small sizes each cache's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.buffer import Buffer, Pieces
from mangekyo.gpu.commands import Command
from mangekyo.gpu.device import Device
from mangekyo.gpu.dialect import Defines
from mangekyo.gpu.kernel import Kernel
from mangekyo.gpu.random import random_at
from mangekyo.gpu.vendor import as_cupy, cupy_for
from mangekyo.workloads.arrays import (
    LAP_STEP,
    MIB,
    PACK_BYTES,
    REALS,
    Real,
    ceil_div,
    chance_margin,
    group_threads,
    laps_for,
    only_piece,
    parse_elements,
)
from mangekyo.workloads.base import GB_PER_S, Plan, Probe, Setup, Size, Workload
from mangekyo.workloads.checks import Indices, close, equal, roundoff, sample
from mangekyo.workloads.tuning import size_class, tune

SCALE = 0.40625
CANDIDATES = [{"threads": threads} for threads in (256, 512, 1024, 128)]
TURNS = LAP_STEP

_SEEDS = {"a": 1, "b": 2, "c": 3}
_WRITTEN = {
    4: np.array([1.4142135, -2.7182817, 0.5772157, -31.415926], "f4"),
    2: np.array([1.4142135623730951, -2.718281828459045]),
}

Values = NDArray[np.float64]


class _Operation(NamedTuple):
    inputs: str
    crossings: int
    """How often an array's worth of bytes crosses the bus."""
    flops: int


_OPERATIONS = {
    "read": _Operation("a", 1, 1),
    "write": _Operation("", 1, 1),
    "copy": _Operation("a", 2, 0),
    "add": _Operation("ab", 3, 1),
    "triad": _Operation("ab", 3, 2),
    "axpy": _Operation("a", 3, 2),
    "dot": _Operation("ab", 2, 2),
}
_LIBRARIES: dict[str | None, str] = {"copy": "cudaMemcpy", "add": "CuPy"}


class Bandwidth(Workload):
    """Reads, writes and combines arrays far larger than any cache."""

    suite = "compute"
    unit = GB_PER_S
    ladder = (1024 * MIB, 512 * MIB, 256 * MIB, 64 * MIB, 16 * MIB)
    """In bytes of one array."""
    variants = tuple(_OPERATIONS)
    precisions = ("fp32", "fp64")

    def ladders(self, variant: str | None, precision: str | None) -> list[list[Size]]:
        return [[(nbytes // REALS[precision].dtype.itemsize,) for nbytes in self.ladder]]

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        return [(parse_elements(text, REALS[precision].dtype.itemsize),)]

    def library(self, variant: str | None) -> str | None:
        return _LIBRARIES.get(variant)

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        variant, real = str(setup.variant), REALS[setup.precision]
        gpu.require(*real.needs)
        packs, threads = ceil_div(setup.count, real.lanes), group_threads(gpu)
        once = variant == "axpy" or setup.library
        laps = 1 if once else laps_for(gpu, max(packs, threads) * PACK_BYTES)
        case = _Case(gpu, variant, real, packs, threads, laps)
        plan = _routine(case) if setup.library else _tuned(case)

        operation, elements = _OPERATIONS[variant], setup.count * laps
        plan.work = plan.traffic = operation.crossings * real.dtype.itemsize * elements
        plan.flops, plan.bound = operation.flops * elements, "memory"
        return plan


def array_kernel(gpu: Device, entry: str, variant: str, real: Real, threads: int) -> Kernel:
    own: Defines = {"THREADS": threads, "TURNS": f"{TURNS}u", "VALUE": f"{variant}_at(i)"}
    needs = (*real.needs, "shared_memory") if entry == "gather" else real.needs
    return gpu.kernel("bandwidth", entry, {**real.defines, **own}, needs=needs)


@dataclass(frozen=True)
class _Case:
    gpu: Device
    variant: str
    real: Real
    packs: int
    threads: int
    laps: int
    arrays: dict[str, Pieces] = field(default_factory=dict)
    """Shared by the candidates of a search."""

    def kernel(self, entry: str) -> Kernel:
        return array_kernel(self.gpu, entry, self.variant, self.real, self.threads)

    def array(self, name: str, filled: bool = True) -> Pieces:
        if name not in self.arrays:
            seed = _SEEDS[name] if filled else None
            self.arrays[name] = self.gpu.pieces(self.packs, self.real.pack, name, seed)
        return self.arrays[name]

    def pieces(self, **outputs: Pieces) -> list[tuple[int, int, dict[str, Buffer]]]:
        """Each piece's first pack, its length, and its part of each array."""
        arrays = {name: self.array(name) for name in _OPERATIONS[self.variant].inputs} | outputs
        return [
            (first, count, {name: array.buffers[at] for name, array in arrays.items()})
            for at, (first, count) in enumerate(self.gpu.spans(self.packs, PACK_BYTES))
        ]

    def tiles(self, count: int) -> int:
        """Without laps, empty tiles fill up the last group."""
        tiles = ceil_div(count, self.threads)
        return tiles if self.laps > 1 else ceil_div(tiles, TURNS) * TURNS

    def places(self, count: int) -> Indices:
        """The first pack of the tile that each group takes in each turn."""
        tiles = self.tiles(count)
        return np.tile(self.threads * np.arange(tiles), self.laps).reshape(-1, TURNS)

    def values(self, at: Indices) -> Values:
        if self.variant == "write":
            return np.asarray(random_at(at, 3)[..., None].astype("f8") * _WRITTEN[self.real.lanes])
        a = self.real.packs_at(at, _SEEDS["a"])
        if "b" not in _OPERATIONS[self.variant].inputs:
            return a
        b = self.real.packs_at(at, _SEEDS["b"])
        return a * b if self.variant == "dot" else a + b * (SCALE if self.variant == "triad" else 1)

    def close(self, what: str, got: NDArray[Any], expected: Values, roundings: int) -> None:
        close(what, got, expected, roundings * roundoff(self.real.dtype) * np.abs(expected))

    def check_stored(self, c: Pieces) -> None:
        at = sample(self.packs)
        self.close("c", c.take(at), self.values(at), 0 if self.variant == "copy" else 2)


def _routine(case: _Case) -> Plan:
    c, cupy = case.array("c", filled=False), cupy_for(case.gpu)
    out, *inputs = (
        as_cupy(only_piece(case.gpu, array).view(case.real.dtype))
        for array in (c, *map(case.array, _OPERATIONS[case.variant].inputs))
    )
    copies = case.variant == "copy"
    routine = partial(cupy.copyto, out, *inputs) if copies else partial(cupy.add, *inputs, out)
    return Plan([], 0, lambda _: case.check_stored(c), outputs=c.buffers, routine=routine)


def _tuned(case: _Case) -> Plan:
    build = {"read": _gather, "dot": _gather, "axpy": _update}.get(case.variant, _store)

    def frame(sizes: Mapping[str, int]) -> Sequence[Command]:
        return build(replace(case, threads=sizes["threads"])).cycle()[0][0].commands

    if case.laps == 1:
        key = ("bandwidth", case.variant, case.real.lanes, size_class(case.packs))
        case = replace(case, threads=tune(case.gpu, key, CANDIDATES, frame)[0]["threads"])
    if case.variant == "axpy":  # the search has moved its state
        for part in case.arrays.pop("c").buffers:
            case.gpu.free(part)
    return replace(build(case), tuning={"threads": case.threads, "laps": case.laps})


def _store(case: _Case) -> Plan:
    kernel = case.kernel("store" if case.laps == 1 else "store_laps")
    c = case.array("c", filled=False)
    pieces = case.pieces(c=c)
    receipts: list[Buffer] = []
    frame: list[Command] = []
    for first, count, arrays in pieces:
        given = {"count": count, "first": first % 2**32, "scale": SCALE, **arrays}
        if case.laps == 1:
            frame.append(kernel.dispatch(count, **given))
            continue
        groups = case.tiles(count) * case.laps // TURNS
        receipts.append(sums := case.gpu.empty(groups, case.real.dtype, "receipts"))
        frame.append(kernel.dispatch_groups(groups, tiles=case.tiles(count), sums=sums, **given))

    def check(probe: Probe) -> None:
        case.check_stored(c)
        for each in receipts:
            firsts = case.values(np.arange(0, case.packs, case.threads))[:, 0]
            expected = firsts[case.places(case.packs) // case.threads].sum(axis=1)
            case.close("the laps' receipts", each.read(), expected, 2 * TURNS)

    return Plan(frame, 0, check, outputs=[*c.buffers, *receipts])


def _update(case: _Case) -> Plan:
    """The scale changes sign each frame, so that the values neither grow nor stall."""
    kernel, c = case.kernel("update"), case.array("c")
    pieces = case.pieces(c=c)
    counters = [case.gpu.array(np.zeros(1, np.uint32), "frames") for _ in pieces]

    def frame(scale: float) -> list[Command]:
        return [
            kernel.dispatch(count, count=count, scale=scale, frames=counter, **arrays)
            for (_, count, arrays), counter in zip(pieces, counters, strict=True)
        ]

    def check(probe: Probe) -> None:
        at = sample(case.packs)
        before, step = c.take(at), SCALE * case.values(at)
        probe.step()
        after, odd = c.take(at), probe.frames % 2
        equal("frames counted", [each.read() for each in counters], probe.frames % 2**32)
        case.close("c", after, before + (step if odd else -step), 4)
        start = case.real.packs_at(at, _SEEDS["c"])
        case.close("c after all frames", after, start + odd * step, 4 * probe.frames)

    return Plan(frame(SCALE), 0, check, odd_frame=frame(-SCALE))


def _gather(case: _Case) -> Plan:
    kernel, pieces = case.kernel("gather"), case.pieces()
    sums = [
        case.gpu.empty(case.tiles(count) * case.laps // TURNS, case.real.dtype, "sums")
        for _, count, _ in pieces
    ]
    frame = [
        kernel.dispatch_groups(len(out), count=count, tiles=case.tiles(count), sums=out, **arrays)
        for (_, count, arrays), out in zip(pieces, sums, strict=True)
    ]
    mean, spread = (2.25, 3) if case.variant == "dot" else (1.5, 1)

    def check(probe: Probe) -> None:
        for (first, count, _), out in zip(pieces, sums, strict=True):
            got, places = out.read(), case.places(count)
            some = sample(len(got), runs=14, length=1)
            at = places[some, :, None] + np.arange(case.threads)
            expected = (case.values(first + at).sum(axis=-1) * (at < count)).sum(axis=(1, 2))
            case.close("a group's sum", got[some], expected, TURNS + case.threads // 16 + 20)
            # All the others must be likely. With laps, a term may come in every turn.
            terms = case.real.lanes * np.clip(count - places, 0, case.threads).sum(axis=1)
            repeats = ceil_div(TURNS, case.tiles(count))
            close("a group's sum", got, mean * terms, chance_margin(spread, repeats * terms))

    return Plan(frame, 0, check, outputs=sums)
