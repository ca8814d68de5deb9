"""Matrix multiplication on the ordinary arithmetic units."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangekyo.errors import TooLarge, UsageError
from mangekyo.gpu import cublas
from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.commands import Command
from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_at
from mangekyo.quantities import parse_shape
from mangekyo.workloads.base import GFLOP_PER_S, NEEDS, Plan, Probe, Setup, Size, Workload
from mangekyo.workloads.checks import Indices, close, roundoff
from mangekyo.workloads.products import checked_lines, crossings, products
from mangekyo.workloads.tuning import require_shared, size_class, tune

MAX_DEPTH = 2**20
"""The most that K may be: in a longer sum, float32 rounds whole terms away."""
MAX_ELEMENTS = 2**31 - 1

_SCALE = 0.5
_REALS = {"fp32": ("float", "float4", np.float32), "fp64": ("double", "double2", np.float64)}
_TRANSPOSED = {"NN": (False, False), "NT": (False, True), "TN": (True, False), "TT": (True, True)}
# In 16-byte packs: a group's tile of C, and a thread's part of it. Then the depth of a step.
_BLOCKS = [
    (16, 16, 2, 2, 8),
    (32, 32, 2, 4, 8),
    (32, 32, 4, 2, 8),
    (32, 64, 2, 4, 8),
    (32, 32, 2, 2, 16),
    (32, 32, 4, 2, 16),
    (32, 32, 4, 4, 8),
    (16, 32, 2, 2, 16),
    (16, 16, 1, 1, 16),
    (8, 8, 1, 1, 32),
]
_MOST_SUMS = 128
"""Registers for a thread's part of C."""


class Gemm(Workload):
    """C = A x B, from a plain loop up to tiles in shared memory and registers."""

    suite = "compute"
    unit = GFLOP_PER_S
    ladder = tuple((side, side, side) for side in (4096, 2048, 1024, 384))
    variants = ("naive", "tiled", "blocked", *_TRANSPOSED)
    default_variants = ("blocked",)
    precisions = tuple(_REALS)

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        form = "MxNxK, or one side for all three (4096, 1000x37x513)"
        sides = parse_shape(text, "--size", form)
        if len(sides) == 2:
            raise UsageError(f"--size takes {form}, not {text!r}")
        return [sides * 3 if len(sides) == 1 else sides]

    def library(self, variant: str | None) -> str | None:
        return "cuBLAS"

    def problem(self, variant: str | None) -> object:
        return _TRANSPOSED.get(str(variant), _TRANSPOSED["NN"])

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        (m, n, k), variant, precision = setup.size, str(setup.variant), str(setup.precision)
        dtype, transposed = _REALS[precision][2], _TRANSPOSED.get(variant, (False, False))
        gpu.require(*NEEDS.get(precision, ()))
        a = gpu.random(m * k, dtype, seed=1, name="A")
        b = gpu.random(k * n, dtype, seed=2, name="B")
        c = gpu.empty(m * n, dtype, "C")
        if k > MAX_DEPTH:
            raise TooLarge(f"K is {k:,}, and the limit is {MAX_DEPTH:,}")
        if (most := max(map(len, (a, b, c)))) > MAX_ELEMENTS:
            raise TooLarge(f"a matrix has {most:,} elements, and the limit is {MAX_ELEMENTS:,}")

        def operand(seed: int, side: int, along_k: bool, lines: Indices) -> NDArray[Any]:
            apart, along = (k, 1) if along_k else (1, side)
            return random_at(lines[:, None] * apart + np.arange(k) * along, seed, dtype)

        def check(probe: Probe) -> None:
            rows, columns = checked_lines(m, k), checked_lines(n, k)
            left = operand(1, m, not transposed[0], rows)
            right = operand(2, n, transposed[1], columns)
            expected = _SCALE * products(left, right)
            # The roundings of a sum grow as the root of its length, on the CPU too.
            tolerance = (2 + 2 * math.sqrt(k)) * roundoff(dtype) * expected
            close("the product", crossings(c, n, rows, columns), expected, tolerance)

        work = 2 * m * n * k
        traffic = a.nbytes + b.nbytes + c.nbytes
        plan = Plan([], work, check, outputs=[c], bound=precision, flops=work, traffic=traffic)
        if setup.library:
            plan.routine = cublas.gemm(precision, (m, n, k), a, b, c, transposed, _SCALE)
            if precision == "fp64":
                plan.bound = plan.flops = (
                    None  # cuBLAS may use the matrix units, with a higher peak
                )
        else:
            plan.tuning, plan.frame = _tuned(gpu, setup, transposed, {"a": a, "b": b, "c": c})
        return plan


def _tuned(
    gpu: Device, setup: Setup, transposed: tuple[bool, bool], matrices: dict[str, Buffer]
) -> tuple[dict[str, int], list[Command]]:
    (m, n, k), precision = setup.size, str(setup.precision)
    real, pack, dtype = _REALS[precision]
    lanes, needs = 16 // np.dtype(dtype).itemsize, NEEDS.get(precision, ())
    arguments = {**matrices, "m": m, "n": n, "k": k, "scale": _SCALE}
    types: dict[str, int | str] = {"REAL": real, "PACK": pack}
    types |= dict.fromkeys(("A_ITEM", "B_ITEM", "C_ITEM"), real)

    def square(choice: dict[str, int]) -> list[Command]:
        side, tiled = choice["side"], setup.variant == "tiled"
        require_shared(gpu, tiled * 2 * side**2 * 16 // lanes)
        defines = types | {"SIDE": f"{side}u"}
        wanted = (*needs, "shared_memory") if tiled else needs
        kernel = gpu.kernel("gemm", setup.variant, defines, needs=wanted)
        return [kernel.dispatch((n, m), **arguments)]

    # A matrix is read or written in packs where each of its rows starts on one.
    layout = {"A_ALONG_K": not transposed[0], "B_ALONG_K": transposed[1]}
    layout["A_PACKED"] = transposed[0] and m % lanes == 0
    layout["B_PACKED"] = not transposed[1] and n % lanes == 0
    layout["C_PACKED"] = n % lanes == 0

    def blocked(choice: dict[str, int]) -> list[Command]:
        high, wide, rows, columns = (
            choice[name] // lanes for name in ("tile_m", "tile_n", "thread_m", "thread_n")
        )
        require_shared(gpu, 2 * choice["depth"] * (high + wide + 2) * 16)
        counts = {"A_PACKS": high, "B_PACKS": wide, "ROWS": rows, "COLUMNS": columns}
        counts |= {"DEPTH": choice["depth"], "THREADS": high // rows * wide // columns}
        defines = types | {name: f"{count}u" for name, count in counts.items()}
        defines |= {name: 1 for name, holds in layout.items() if holds}
        defines |= {f"{name}_ITEM": pack for name in "ABC" if layout[f"{name}_PACKED"]}
        kernel = gpu.kernel("gemm", "blocked", defines, needs=(*needs, "shared_memory"))
        groups = (-(-n // choice["tile_n"]), -(-m // choice["tile_m"]))
        return [kernel.dispatch_groups(groups, **arguments)]

    if setup.variant in ("naive", "tiled"):
        candidates, frame = [{"side": side} for side in (16, 32, 8)], square
    else:
        candidates, frame = _blocks(lanes), blocked
    key = ("gemm", setup.variant == "tiled", precision, layout, size_class(m, n, k))
    choice, commands = tune(gpu, key, candidates, frame)
    return choice, list(commands)


def _blocks(lanes: int) -> list[dict[str, int]]:
    names = ("tile_m", "tile_n", "thread_m", "thread_n")
    return [
        {name: packs * lanes for name, packs in zip(names, sides, strict=True)} | {"depth": depth}
        for *sides, depth in _BLOCKS
        if sides[2] * lanes * sides[3] * 4 <= _MOST_SUMS
    ]
