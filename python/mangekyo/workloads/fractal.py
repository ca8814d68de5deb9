"""Escape-time fractals, as compute kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.device import Device
from mangekyo.workloads.base import Plan, Setup
from mangekyo.workloads.images import ImageWorkload, Rays, Reals, Scene, image_plan

ITERATIONS = 256
MARCHES = 48

_JULIA = complex(np.complex64(-0.3905408702 - 0.5867879073j))
_BULB_ITERATIONS = 6


def _orbits(start: NDArray[Any], c: NDArray[Any], limit: int) -> Reals:
    ends, counts = start.copy(), np.full(len(start), limit)
    live, z = np.arange(len(start)), start
    for count in range(limit):
        if (out := z.real**2 + z.imag**2 > 4).any():
            ends[live[out]], counts[live[out]] = z[out], count
            live, z, c = live[~out], z[~out], c[~out]
        z = z * z + c
    ends[live] = z
    return np.column_stack([counts, ends.real + ends.imag])


def _mandelbrot(rays: Rays, limit: int) -> Reals:
    c = rays.across + 1j * rays.up + rays.nudge
    return _orbits(c, c, limit)


def _julia(rays: Rays, limit: int) -> Reals:
    return _orbits(rays.across + 1j * rays.up, _JULIA + rays.nudge, limit)


def _distance_to_bulb(plane: NDArray[Any], height: Reals) -> tuple[Reals, Reals]:
    """A point is x + iy and z. Gives the distance, and the length of the orbit."""
    w, z = plane.copy(), height.copy()
    slope, count, radius = np.ones(len(z)), np.zeros(len(z)), np.sqrt(abs(w) ** 2 + z * z)
    for _ in range(_BULB_ITERATIONS):
        live = np.flatnonzero(radius < 2)
        slope[live] = 8 * radius[live] ** 7 * slope[live] + 1
        level = np.sqrt(abs(w[live]) ** 2 + 1e-20)
        down = (z[live] + 1j * level) ** 8
        w[live] = down.imag * (w[live] / level) ** 8 + plane[live]
        z[live] = down.real + height[live]
        radius[live] = np.sqrt(abs(w[live]) ** 2 + z[live] ** 2)
        count[live] += 1
    return 0.5 * np.log(radius) * radius / slope, count


def _mandelbulb(rays: Rays, limit: int) -> Reals:
    plane = rays.across + rays.nudge + 1j * (0.6 * rays.up - 1)
    height = 0.8 * rays.up + 0.75
    counts, depths, live = np.zeros(len(plane)), np.zeros(len(plane)), np.arange(len(plane))
    for _ in range(limit):
        depth = depths[live] + rays.nudge[live]
        distance, count = _distance_to_bulb(plane[live] + 0.8j * depth, height[live] - 0.6 * depth)
        counts[live] += count
        clear = distance >= 0.002
        depths[live] = depth + distance * clear
        live = live[clear & (depths[live] <= 2.5)]
    return np.column_stack([counts, depths])


SCENES = {
    name: Scene(
        "fractal", name, centre, span, limit, reference, channels=2, tolerance=0.01, flops=flops
    )
    for name, centre, span, limit, reference, flops in (
        ("mandelbrot", -0.7 + 0j, (3.0, 2.4), ITERATIONS, _mandelbrot, 9),
        ("julia", 0j, (3.0, 2.2), ITERATIONS, _julia, 9),
        ("mandelbulb", 0j, (2.4, 2.4), MARCHES, _mandelbulb, 55),
    )
}


class Fractal(ImageWorkload):
    """Escape-time fractals, whose threads stop at different times."""

    suite = "compute"
    variants = tuple(SCENES)

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        return image_plan(gpu, setup, SCENES[str(setup.variant)], {})
