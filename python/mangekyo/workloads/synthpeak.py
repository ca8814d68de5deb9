"""The arithmetic peak."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_at
from mangekyo.workloads.base import GFLOP_PER_S, NEEDS, Plan, Probe, Setup, Unit, Workload
from mangekyo.workloads.checks import close, equal, roundoff, sample

STEPS = 1920
"""The most that fp16 counts exactly, in whole legs."""
PAIRS = 4

_LEG = 64
_ROWS = 1024
_TYPES = {"fp32": "float", "fp16": "float", "fp64": "double", "int32": "uint"}
_DTYPES = {"float": np.float32, "double": np.float64, "uint": np.uint32}
# x += a * y, then y += b * x. The floats turn slowly. In fp16, x - y walks in exact steps.
_FACTORS = {"fp32": (0.0234375, -0.0234375), "fp16": (2, -2), "int32": (0x9E3779B1, 0x85EBCA6B)}
_FACTORS["fp64"] = _FACTORS["fp32"]


class SynthPeak(Workload):
    """Independent multiply-add chains in registers."""

    suite = "core"
    unit = GFLOP_PER_S
    ladder = (2**23, 2**20, 2**14)
    variants = ("fp32", "fp16", "fp64", "int32")

    def unit_of(self, setup: Setup) -> Unit:
        return Unit("GIOP/s", 1e9) if setup.variant == "int32" else self.unit

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        precision, count = str(setup.variant), setup.count
        type_, whole = _TYPES[precision], precision == "int32"
        needs = NEEDS.get(precision, ())
        defines: dict[str, int | str] = {
            "SEED": type_,
            "RESULT": type_,
            "ROWS": f"{_ROWS}u",
            "LEG": f"STEP{_LEG}",
            "THREADS": min(256, gpu.limits.max_group_threads),
        }
        kernel = gpu.kernel(
            "synthpeak", None, defines | ({"WHOLE": 1} if whole else {}), needs=needs
        )
        seeds = _seeds(precision)
        table = gpu.array(seeds.ravel(), "seeds")
        results = gpu.pieces(count, seeds.dtype, "results")
        factors = dict(
            zip(("whole_a", "whole_b") if whole else "ab", _FACTORS[precision], strict=True)
        )
        constants = {"a": 0, "b": 0, "whole_a": 0, "whole_b": 0, "legs": STEPS // _LEG} | factors
        frame = [
            kernel.dispatch(len(part), seeds=table, results=part, count=len(part), **constants)
            for _, part in results
        ]

        def check(probe: Probe) -> None:
            at = sample(count)
            got, expected = results.take(at), _reference(seeds, precision)[at % _ROWS]
            if precision in ("fp16", "int32"):
                equal("the chains' sum", got, expected)
            else:
                # A rotation neither shrinks nor grows an error. Each value is under 3 in size.
                close("the chains' sum", got, expected, 3 * 2 * PAIRS * STEPS * roundoff(got.dtype))

        work = 2 * len(seeds) * STEPS * count
        traffic = count * seeds.itemsize
        return Plan(
            frame,
            work,
            check,
            outputs=results.buffers,
            bound=precision,
            flops=work,
            traffic=traffic,
        )


def _seeds(precision: str) -> NDArray[Any]:
    """A column for each thread: its x values, then its y values."""
    if precision != "fp16":
        dtype = _DTYPES[_TYPES[precision]]
        return random_at(np.arange(2 * PAIRS * _ROWS), 1, dtype).reshape(-1, _ROWS)
    bits = random_at(np.arange(2 * PAIRS * _ROWS), 1, np.uint32).reshape(-1, _ROWS)
    x, scale = STEPS - 100.0 + bits % 200, 0.5 ** (bits >> 30)
    return np.concatenate([x * scale, (1 - x) * scale]).astype(np.float32)


def _reference(seeds: NDArray[Any], precision: str) -> NDArray[Any]:
    a, b = _FACTORS[precision]
    dtype = np.uint32 if precision == "int32" else np.float64
    step = np.array([[1, 0], [b, 1]], dtype) @ np.array([[1, a], [0, 1]], dtype)
    sums = seeds.astype(dtype).reshape(2, -1, _ROWS).sum(axis=1, dtype=dtype)
    x, y = np.linalg.matrix_power(step, STEPS) @ sums
    return np.asarray(x - y)
