"""Memory bandwidth, as a matrix times a vector uses it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.buffer import Buffer, Pieces
from mangekyo.gpu.commands import Barrier, Command
from mangekyo.gpu.device import Device
from mangekyo.gpu.dialect import Defines
from mangekyo.gpu.kernel import Kernel
from mangekyo.gpu.random import random_at
from mangekyo.gpu.vendor import as_cupy
from mangekyo.quantities import parse_bytes
from mangekyo.workloads.arrays import (
    PACK_BYTES,
    REALS,
    Real,
    ceil_div,
    chance_margin,
    only_piece,
    padded,
)
from mangekyo.workloads.base import GB_PER_S, Plan, Probe, Setup, Size, Workload
from mangekyo.workloads.checks import Indices, close, roundoff, sample
from mangekyo.workloads.grids import parse_rectangle
from mangekyo.workloads.tuning import size_class, tune

TURNS = 8
MOST_ROUNDS = 8
CANDIDATES = [
    {"threads": threads, "groups": groups, "lanes": lanes}
    for threads, groups, lanes in (
        (256, 4096, 64),
        (256, 4096, 256),
        (256, 16384, 32),
        (128, 8192, 128),
    )
]
"""A long sum is cut into stretches until there are about `groups` groups. In the transposed
product, a group is up to `lanes` threads across."""

_CHECKED_TERMS = 2**19
_MATRIX_SEED, _VECTOR_SEED = 1, 2


class Gemv(Workload):
    """A matrix, or its transpose, times a vector."""

    suite = "compute"
    unit = GB_PER_S
    ladder = ((16384, 16384), (8192, 16384), (4096, 4096), (2048, 2048))
    variants = ("N", "T")
    rival_variants = False
    precisions = ("fp32", "fp64")

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        if nbytes := parse_bytes(text):
            return [(max(1, math.isqrt(nbytes // REALS[precision].dtype.itemsize)),) * 2]
        return [parse_rectangle(text, "MxN")]

    def library(self, variant: str | None) -> str | None:
        return "cuBLAS"

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        (rows, columns), real = setup.size, REALS[setup.precision]
        gpu.require("shared_memory", *real.needs)
        transposed, pitch = setup.variant == "T", padded(ceil_div(columns, real.lanes), 2)
        inner, outer = (rows, columns) if transposed else (columns, rows)
        gpu.room.require(rows * pitch * PACK_BYTES, gpu.memory)
        gpu.require_piece(max(pitch * PACK_BYTES, rows * real.dtype.itemsize), "a vector")
        step = gpu.piece_bytes // (pitch * PACK_BYTES)
        matrix = Pieces(
            [
                gpu.random(
                    min(step, rows - first) * pitch,
                    real.pack,
                    seed=_MATRIX_SEED,
                    first=first * pitch * real.lanes,
                )
                for first in range(0, rows, step)
            ]
        )
        packs = (pitch, ceil_div(rows, real.lanes))
        x = gpu.random(packs[transposed], real.pack, seed=_VECTOR_SEED, name="x").view(real.dtype)
        y = gpu.empty(packs[not transposed], real.pack, "y").view(real.dtype)
        if len(x) > inner:
            x[inner:].write(np.zeros(len(x) - inner))

        def sums(at: Indices, terms: Indices) -> NDArray[np.float64]:
            row, column = (terms, at[:, None]) if transposed else (at[:, None], terms)
            entries = random_at(row * pitch * real.lanes + column, _MATRIX_SEED, real.dtype)
            weights = random_at(terms, _VECTOR_SEED, real.dtype).astype(np.float64)
            return np.asarray((entries * weights).sum(axis=1))

        def check(probe: Probe) -> None:
            got = y[:outer].read()
            at = sample(outer, runs=max(_CHECKED_TERMS // inner, 1), length=1)
            starts = range(0, inner, _CHECKED_TERMS)
            expected = sum(sums(at, np.arange(s, min(s + _CHECKED_TERMS, inner))) for s in starts)
            # The kernel's sums are short and then a tree. A library's order is unknown.
            roundings = 2 * MOST_ROUNDS * TURNS + (math.sqrt(inner) if setup.library else 0)
            error = min(roundings, inner + 1) * roundoff(real.dtype)
            close("y", got[at], expected, error * expected)
            mean = 1.5 * x.read().sum(dtype=np.float64)
            close("y", got, mean, chance_margin(2, inner) + error * mean)

        work = (rows * columns + rows + columns) * real.dtype.itemsize
        plan = Plan([], work, check, outputs=[y], bound="memory", traffic=work)
        plan.flops = 2 * rows * columns
        if setup.library:
            plan.routine = _routine(only_piece(gpu, matrix), x, y, rows, transposed)
        else:
            way = _Product.down if transposed else _Product.along
            plan.tuning, plan.frame = tune(
                gpu,
                ("gemv", transposed, real.lanes, size_class(rows, columns)),
                CANDIDATES,
                lambda sizes: way(_Product(gpu, real, matrix, pitch, x, y, **sizes)),
            )
        return plan


def _lane_bits(wanted: int, most: int) -> int:
    return (min(wanted, most) - 1).bit_length()


def _stretches(rounds: int, most: int) -> tuple[int, int]:
    """The rounds in each stretch of a sum, and how many stretches that makes.

    There are more than `most` only where a stretch would be too long to sum accurately.
    """
    wanted = max(ceil_div(rounds, MOST_ROUNDS), min(most, rounds))
    each = ceil_div(rounds, wanted)
    return each, ceil_div(rounds, each)


@dataclass(frozen=True)
class _Product:
    gpu: Device
    real: Real
    matrix: Pieces
    pitch: int
    x: Buffer
    y: Buffer
    threads: int
    groups: int
    lanes: int

    def _kernel(self, entry: str, weight: str = "REAL(1.0f)") -> Kernel:
        own: Defines = {"THREADS": self.threads, "TURNS": f"{TURNS}u", "WEIGHT": weight}
        return self.gpu.kernel("gemv", entry, {**self.real.defines, **own}, needs=self.real.needs)

    def _partial(self, stretches: int) -> Buffer:
        """Room for each stretch's results."""
        if stretches == 1:
            return self.y
        return self.gpu.empty(stretches * len(self.y), self.real.dtype, "stretches")

    def along(self) -> list[Command]:
        pitch, bits = self.pitch, _lane_bits(ceil_div(self.pitch, TURNS), self.threads)
        groups = [ceil_div(len(a) // pitch, self.threads >> bits) for a in self.matrix.buffers]
        rounds, stretches = _stretches(ceil_div(pitch, TURNS << bits), self.groups // sum(groups))
        out = self._partial(stretches)
        given = {"x": self.x, "y": out, "pitch": pitch, "out_pitch": len(self.y), "rounds": rounds}
        frame: list[Command] = [
            self._kernel("along").dispatch_groups(
                (count, stretches),
                a=a,
                rows=len(a) // pitch,
                first=first // pitch,
                lane_bits=bits,
                **given,
            )
            for (first, a), count in zip(self.matrix, groups, strict=True)
        ]
        return frame + self._fold(out)

    def down(self) -> list[Command]:
        kernel = self._kernel("down", "weights[params.first + at]")
        return self._down(kernel, self.matrix, weights=self.x)

    def _fold(self, partial: Buffer) -> list[Command]:
        if partial is self.y:
            return []
        return [
            Barrier(),
            *self._down(self._kernel("down"), Pieces([partial.view(self.real.pack)])),
        ]

    def _down(self, kernel: Kernel, matrix: Pieces, **weights: Buffer) -> list[Command]:
        pitch = len(self.y) // self.real.lanes
        # A fold is small, so it wants many groups and one pass.
        bits = _lane_bits(pitch, min(self.lanes if weights else 8, self.threads))
        across, a_round = ceil_div(pitch, 1 << bits), TURNS * (self.threads >> bits)
        heights = [len(a) // pitch for a in matrix.buffers]
        rounds, _ = _stretches(
            ceil_div(sum(heights), a_round), self.groups // across if weights else 1
        )
        stretches = [ceil_div(rows, rounds * a_round) for rows in heights]
        out = self._partial(sum(stretches))
        given = {"y_packs": out, "pitch": pitch, "lane_bits": bits, "rounds": rounds, **weights}
        frame: list[Command] = [
            kernel.dispatch_groups(
                (across, stretches[at]),
                a=a,
                rows=heights[at],
                first=first // pitch,
                out_first=sum(stretches[:at]),
                **given,
            )
            for at, (first, a) in enumerate(matrix)
        ]
        return frame + self._fold(out)


def _routine(
    matrix: Buffer, x: Buffer, y: Buffer, rows: int, transposed: bool
) -> Callable[[], object]:
    a = as_cupy(matrix.view(x.dtype)).reshape(rows, -1)
    x, y = (x[:rows], y) if transposed else (x, y[:rows])
    arguments = ("T" if transposed else "N", 1, a, as_cupy(x), 0, as_cupy(y))
    gemv = import_module("cupy.cublas").gemv
    return lambda: gemv(*arguments)
