"""A picture that depends on nothing but the frame's number: for burn-in, and for two GPUs."""

import math

import numpy as np
from numpy.typing import NDArray

from mangekyo.errors import WrongResult
from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.commands import Command, Dispatch, Pass
from mangekyo.gpu.device import Device
from mangekyo.quantities import parse_count
from mangekyo.workloads.base import Plan, Probe, Setup, Size, Unit
from mangekyo.workloads.checks import Indices, close, equal, roundoff, sample
from mangekyo.workloads.sharing import Part, Portion, Shareable, show

MAX_STEPS = 20_000
"""Beyond this, a step is too short for float32 to add it well."""

_DRIFT = 0.35
_SPAN = 2.0
_MULTIPLIER, _INCREMENT = 0x2C9277B5, 0xAC564B05

Floats = NDArray[np.float64]


class Plasma(Shareable):
    """A full-screen plasma with a fixed count of steps for every pixel."""

    unit = Unit("Gpixel-step/s", 1e9)
    size_option = "iter"
    ladder = (1000, 250, 8)
    draws = "optional"
    stateless = True

    def __init__(self, pace: int = 1) -> None:
        """With a `pace` of 0, every frame is the same."""
        self._pace = pace

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        return [(parse_count(text, "--iter", MAX_STEPS),)]

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        count, steps = math.prod(gpu.resolution), setup.count
        pixels, paint = _paint(gpu, steps, range(count), self._pace, 0)
        frame: list[Command | Pass] = [paint, show(gpu, pixels)] if setup.draws else [paint]

        def check(probe: Probe) -> None:
            got = pixels.read().view(np.uint8).reshape(-1, 4)
            moment = (probe.frames - 1) * self._pace % 2**32
            equal("steps counted", got[:, 3], _tallies(count, steps, moment))
            at = sample(count, runs=512, length=1)
            expected, slack = _colours(at, gpu.resolution, steps, moment)
            if np.median(slack) > 8:
                raise WrongResult("too few pixels are steady enough to check")
            close("the colours", got[at, :3], expected, slack)
            if setup.draws:
                equal("the picture", probe.draw().pixels.reshape(-1, 4), got)

        return Plan(frame, count * steps, check, outputs=[pixels])

    def part(self, gpu: Device, setup: Setup, portion: Portion) -> Part:
        pace, start = (2, int(portion.second)) if portion.sharing == "afr" else (1, 0)
        pixels, paint = _paint(gpu, setup.count, portion.of(math.prod(gpu.resolution)), pace, start)
        return Part([paint], pixels)


def _view(resolution: tuple[int, int], steps: int) -> list[float]:
    width, height = resolution
    view = np.array([width / 2, height / 2, 1.8 * _SPAN / max(width, 1.8 * height), _DRIFT / steps])
    return [float(each) for each in view.astype(np.float32)]


def _paint(
    gpu: Device, steps: int, places: range, pace: int, start: int
) -> tuple[Buffer, Dispatch]:
    gpu.require_piece(4 * len(places), "the picture")
    pixels = gpu.empty(len(places), np.uint32, "pixels")
    kernel = gpu.kernel("plasma", None, {"THREADS": min(256, gpu.limits.max_group_threads)})
    return pixels, kernel.dispatch(
        len(places),
        pixels=pixels,
        view=_view(gpu.resolution, steps),
        width=gpu.resolution[0],
        first=places.start,
        count=len(places),
        steps=steps,
        pace=pace,
        start=start,
    )


def _tallies(count: int, steps: int, moment: int) -> NDArray[np.uint32]:
    """Every pixel's alpha: the recurrence's steps make up one multiplication and one addition."""
    step = np.array([[_MULTIPLIER, _INCREMENT], [0, 1]], np.uint32)
    factor, term = np.linalg.matrix_power(step, steps)[0]
    seeds = np.arange(count, dtype=np.uint32) * np.uint32(0x9E3779B1) + np.uint32(moment)
    return np.asarray((seeds * factor + term) >> 24, np.uint32)


def _wave(turns: Floats) -> Floats:
    part = turns - np.rint(turns)
    return np.asarray(part * (8 - 16 * np.abs(part)))


def _colours(
    at: Indices, resolution: tuple[int, int], steps: int, moment: int
) -> tuple[Floats, Floats]:
    """These pixels' levels, and how far float32's roundings can move each."""
    middle_x, middle_y, pitch, stride = _view(resolution, steps)
    phase = moment % 1024 / 1024
    # Two more paths start a whole journey's roundings away, to see what the flow makes of them.
    nudge = 8 * roundoff() * math.sqrt(steps)
    x = (at % resolution[0] - middle_x) * pitch + nudge * np.array([[0], [1], [0]])
    y = (middle_y - at // resolution[0]) * pitch + nudge * np.array([[0], [0], [1]])
    for _ in range(steps):
        x += stride * (_wave(y + phase) + 0.4 * _wave(2.25 * y - phase))
        y += stride * (_wave(x - phase) + 0.4 * _wave(1.75 * x + phase))
    hue = (0.35 * x + 0.25 * y + 0.15 * _wave(0.5 * (x - y)) + phase)[..., None]
    glow = (0.75 + 0.25 * _wave(1.5 * y + 0.5 * x))[..., None]
    shades = np.array([0.55, 0.35, 0.6]) + np.array([0.45, 0.33, 0.38]) * _wave(
        hue + np.array([0, 0.15, 0.4])
    )
    moved = (np.abs(x - x[0]) + np.abs(y - y[0])).sum(axis=0)
    # A level changes by under 255 x 8 as a path's end moves by 1.
    return 255 * (glow * shades)[0], 1 + 255 * 8 * moved[:, None]
