"""What workloads share that compute an image by branching, chaotic arithmetic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangekyo.errors import TooLarge, Unsupported, UsageError
from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.commands import Command
from mangekyo.gpu.device import Device
from mangekyo.quantities import parse_shape
from mangekyo.workloads.base import Plan, Probe, Setup, Size, Unit, Workload
from mangekyo.workloads.checks import Indices, close, equal, roundoff, sample
from mangekyo.workloads.tuning import size_class, tune

MAX_SIDE = 2**16

Reals = NDArray[np.float64]

_GROUPS = [{"wide": wide, "high": high} for wide, high in ((8, 8), (8, 16), (16, 16), (4, 16))]
_NUDGES = 4 * roundoff() * np.array([0, 1, -1])
_PIXELS_A_STRAY = 500


@dataclass(frozen=True)
class Rays:
    """Pixels for a reference to compute, each several times."""

    pixel: Indices
    across: Reals
    up: Reals
    """With `across`, the place of the pixel's centre."""
    pitch: float
    nudge: Reals
    """To be added to the state at each step, as a GPU's roundings might."""


@dataclass(frozen=True)
class Scene:
    """A kernel that writes a count and then other floats for each pixel, and its reference."""

    file: str
    entry: str | None
    centre: complex
    span: tuple[float, float]
    """The least width and height that the image shows."""
    limit: int
    reference: Callable[[Rays, int], Reals]
    """Takes the limit, and gives a row for each ray."""
    channels: int
    tolerance: float
    flops: int
    """For each one of the count."""
    samples: int = 1
    """In a pixel."""


class ImageWorkload(Workload):
    unit = Unit("Msample/s", 1e6)
    ladder = ((3840, 2160), (1920, 1080), (320, 180))

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        form = "WxH, or one side for both (1920x1080)"
        sides = parse_shape(text, "--size", form)
        if len(sides) == 3:
            raise UsageError(f"--size takes {form}, not {text!r}")
        return [sides * 2 if len(sides) == 1 else sides]


def image_plan(
    gpu: Device, setup: Setup, scene: Scene, /, defines: Mapping[str, str], **buffers: Buffer
) -> Plan:
    width, height = setup.size
    if max(width, height) > MAX_SIDE:
        raise TooLarge(f"a side is {max(width, height):,}, and the limit is {MAX_SIDE:,}")
    results = gpu.empty(width * height, ("f4", scene.channels), "results")
    pitch = float(np.float32(max(scene.span[0] / width, scene.span[1] / height)))
    corner = complex(np.complex64(scene.centre + complex(1 - width, height - 1) * pitch / 2))
    view = (corner.real, corner.imag, pitch, -pitch)
    arguments = {"view": view, "width": width, "height": height, "limit": scene.limit, **buffers}

    def frame(choice: dict[str, int]) -> list[Command]:
        group = {name.upper(): f"{side}u" for name, side in choice.items()}
        kernel = gpu.kernel(scene.file, scene.entry, {**defines, **group})
        return [kernel.dispatch((width, height), results=results, **arguments)]

    def check(probe: Probe) -> None:
        at = sample(width * height, runs=512, length=4)
        pixel, nudge = np.tile(at, len(_NUDGES)), np.repeat(_NUDGES, len(at))
        across, up = corner.real + pixel % width * pitch, corner.imag - pixel // width * pitch
        copies = scene.reference(Rays(pixel, across, up, pitch, nudge), scene.limit)
        _compare(results.take(at), copies.reshape(len(_NUDGES), len(at), -1), scene.tolerance)
        # The arithmetic depends on the picture, so the roofline takes it from this sample.
        plan.flops = scene.flops * float(copies[:, 0].mean()) * width * height

    key = (scene.file, scene.entry, size_class(width, height))
    tuning, commands = tune(gpu, key, _GROUPS, frame)
    work = width * height * scene.samples
    plan = Plan(commands, work, check, outputs=[results], traffic=results.nbytes, tuning=tuning)
    return plan


def _compare(got: NDArray[Any], copies: Reals, tolerance: float) -> None:
    """Only pixels whose copies agree can be checked: in the others, a rounding decides a branch.

    The nudges miss a few such pixels, so one in 500 may stray. None may be NaN.
    """
    equal("finite results", np.isfinite(got), True)
    steady = (np.ptp(copies, axis=0) < tolerance / 2).all(axis=1)
    if not steady.any():
        raise Unsupported("no pixel of so small an image is steady enough to check")
    got, expected = got[steady], copies[0, steady]
    strays = np.count_nonzero((abs(got - expected) > tolerance).any(axis=1))
    if strays > round(len(got) / _PIXELS_A_STRAY):
        close("the image", got, expected, tolerance)
