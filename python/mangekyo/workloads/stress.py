"""Arithmetic in the fragment stage."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangekyo.errors import WrongResult
from mangekyo.gpu.commands import Pass
from mangekyo.gpu.device import Device
from mangekyo.quantities import parse_count
from mangekyo.workloads.base import Plan, Probe, Setup, Size, Unit, Workload
from mangekyo.workloads.checks import close, fragments, roundoff, sample

MAX_ITERATIONS = 1_000_000
"""Beyond this, float32's roundings blur the end of an orbit."""

_C = complex(np.complex64(-0.3905408702 - 0.5867879073j))
_FIXED = complex(np.complex64(-0.3686844390 - 0.3377451471j))
_DRAWING, _BLOCK = 48, 32
_DISC = 0.12


class Stress(Workload):
    """A full-screen fractal with a fixed count of iterations for every pixel."""

    suite = "core"
    unit = Unit("G-iter/s", 1e9)
    size_option = "iter"
    ladder = (2000, 500, 100)
    draws = "always"

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        return [(parse_count(text, "--iter", MAX_ITERATIONS),)]

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        iterations, (width, height) = setup.count, gpu.resolution
        pitch = float(np.float32(max(2.15 / height, 3.0 / width)))
        drawing = min(iterations, _DRAWING)
        blocks, rest = divmod(iterations - drawing, _BLOCK)
        draw = gpu.shader("stress").draw(
            3, view=(width / 2, height / 2, pitch, 0), drawing=drawing, blocks=blocks, rest=rest
        )

        def check(probe: Probe) -> None:
            picture = probe.draw()
            fragments(picture, width * height)
            at = sample(width * height, runs=2048, length=1)
            start = (at % width + 0.5 - width / 2 + 1j * (height / 2 - at // width - 0.5)) * pitch
            steady, expected = _reference(start, drawing, iterations - drawing)
            if np.count_nonzero(steady) < len(at) // 2:
                raise WrongResult("too few pixels are steady enough to check")
            drift = 255 * 3 * (iterations**0.5 * 4 * roundoff())
            got = picture.pixels.reshape(-1, 4)[at[steady]]
            close("the picture", got, 255 * np.clip(expected[steady], 0, 1), 2.5 + drift)

        frame = [Pass("render", [draw], clear=(0, 0, 0, 0))]
        return Plan(frame, width * height * iterations, check, timed="render")


def _reference(
    start: NDArray[Any], drawing: int, rest: int
) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Which pixels a rounding cannot change, and each pixel's colour."""
    nudges = 8 * roundoff() * np.array([[0], [1], [1j], [-1], [-1j]])
    z = start + nudges
    escape, nearest = np.full(z.shape, -1.0), np.ones(z.shape)
    for i in range(drawing):
        z = z * z + _C + nudges
        square = np.abs(z - _FIXED) ** 2
        nearest = np.minimum(nearest, square)
        out = square > 4096
        escape[out] = i + 5 - np.log2(np.log2(square[out]))
        z[out] = _FIXED + z[out] * _DISC / np.sqrt(square[out])
    z = _FIXED + (z - _FIXED) * _DISC / np.sqrt(np.abs(z - _FIXED) ** 2 + 0.001)
    steady = (np.abs(z - z[0]).max(axis=0) < 3e-4) & (np.ptp(escape, axis=0) < 0.01)
    steady &= np.ptp(np.sqrt(nearest), axis=0) < 1e-4

    z, escape, nearest = z[0], escape[0, :, None], nearest[0, :, None]
    for _ in range(rest):
        z *= z
        z += _C
    end = (z - _FIXED)[:, None]
    glow = np.minimum(escape**2 / 400, 1)
    outside = np.array([0.04, 0.08, 0.14]) + _palette(0.72 + 0.011 * escape) * glow
    inside = _palette(3.2 * np.sqrt(nearest)) * (0.8 + 1.4 * end.imag)
    return steady, np.hstack([np.where(escape < 0, inside, outside), 0.5 + 3 * end.real])


def _palette(phase: NDArray[np.float64]) -> NDArray[np.float64]:
    waves: NDArray[np.float64] = np.cos(2 * np.pi * (phase + np.array([0, 0.12, 0.3])))
    return np.asarray(waves * [0.5, 0.4, 0.42] + [0.5, 0.42, 0.55])
