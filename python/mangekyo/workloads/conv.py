"""A square filter over an image."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangekyo.errors import TooLarge, UsageError
from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.commands import Command
from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_at, random_bits
from mangekyo.gpu.vendor import as_cupy
from mangekyo.quantities import parse_shape
from mangekyo.workloads.base import Plan, Probe, Setup, Size, Unit, Workload
from mangekyo.workloads.checks import close, roundoff, sample
from mangekyo.workloads.tuning import require_shared, size_class, tune

FILTERS = (3, 7, 11)
MAX_TAPS = 15
MAX_PIXELS = 2**31

_IMAGES = (((1920, 1080), (480, 270)), ((4096, 2160), (1024, 540)))
_TILES = [{"wide": wide, "high": high} for wide, high in ((32, 8), (32, 16), (32, 32), (16, 8))]
_BLOCKS = [
    {"wide": wide, "high": high, "rows": rows}
    for wide, high, rows in ((16, 8, 2), (32, 4, 4), (32, 8, 4), (16, 8, 4), (32, 4, 8), (32, 8, 2))
]


class Conv(Workload):
    """A 2-D convolution, from a plain loop up to blocks of pixels in registers."""

    suite = "compute"
    unit = Unit("Gpixel/s", 1e9)
    ladder = tuple((*image, FILTERS[-1]) for image in _IMAGES[-1])
    variants = ("naive", "shared", "constant", "separable", "blocked")
    default_variants = ("blocked",)

    def ladders(self, variant: str | None, precision: str | None) -> list[list[Size]]:
        return [[(*image, taps) for image in images] for images in _IMAGES for taps in FILTERS]

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        form = f"WxH, or WxHxF for one filter, odd and at most {MAX_TAPS} wide (1920x1080x7)"
        sides = parse_shape(text, "--size", form)
        width, height, *taps = sides * 2 if len(sides) == 1 else sides
        if taps and (taps[0] % 2 == 0 or taps[0] > MAX_TAPS):
            raise UsageError(f"--size takes {form}, not {text!r}")
        return [(width, height, each) for each in taps or FILTERS]

    def library(self, variant: str | None) -> str | None:
        return "CuPy"

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        width, height, taps = setup.size
        pitch = -(-width // 4) * 4
        image, result = (gpu.empty(pitch * height, name=name) for name in ("image", "result"))
        if len(image) > MAX_PIXELS:
            raise TooLarge(f"the image has {len(image):,} pixels, and the limit is {MAX_PIXELS:,}")
        # With so few bits, the products are exact, and every variant has the same filter.
        across, down = ((64 + random_bits(np.arange(taps), seed) % 64) / 1024 for seed in (2, 3))
        weights = np.outer(down, across).astype(np.float32)
        given = gpu.array(weights.ravel(), "weights")
        tables = {"WEIGHTS": weights, "WEIGHTS_ACROSS": across, "WEIGHTS_DOWN": down}
        defines = {name: _literals(table) for name, table in tables.items()}
        defines |= {"TAPS": f"{taps}u", "ITEM": "float"}
        shape = {"width": width, "height": height, "pitch": pitch}
        start = gpu.kernel("conv", "start", defines).dispatch(
            (pitch, height), result=image, **shape
        )
        image.allocation.fill = lambda: gpu.run([start])

        def check(probe: Probe) -> None:
            y, x = _checked_pixels(width, height)
            reach = np.arange(taps) - taps // 2
            ys, xs = y[:, None, None] + reach[:, None], x[:, None, None] + reach
            inside = (ys >= 0) & (ys < height) & (xs >= 0) & (xs < width)
            expected = np.sum(random_at(ys * pitch + xs, 1) * inside * weights, (1, 2), np.float64)
            tolerance = (taps**2 + 1) * roundoff() * expected
            close("the filtered image", result.take(y * pitch + x), expected, tolerance)

        pixels, separable = width * height, setup.variant == "separable" and not setup.library
        flops = 2 * pixels * (2 * taps if separable else taps**2)
        plan = Plan([], pixels, check, outputs=[result], flops=flops, traffic=8 * pixels)
        if setup.library:
            plan.routine = _cupy_routine(image, given, result, (height, pitch), taps)
            return plan
        arguments: dict[str, Any] = {"image": image, "result": result, **shape}
        if setup.variant in ("naive", "shared", "constant"):
            arguments["given_weights"] = given
        plan.tuning, plan.frame = tune(
            gpu,
            ("conv", setup.variant, taps, size_class(width, height)),
            _BLOCKS if setup.variant == "blocked" else _TILES,
            lambda choice: [_dispatch(gpu, setup, choice, defines, arguments)],
        )
        return plan


def _literals(table: Any) -> str:
    return ", ".join(f"{value:.9e}f" for value in table.ravel())


def _dispatch(
    gpu: Device,
    setup: Setup,
    choice: dict[str, int],
    defines: dict[str, str],
    arguments: dict[str, Any],
) -> Command:
    (width, height, taps), variant = setup.size, str(setup.variant)
    wide, high, rows = choice["wide"], choice["high"], choice.get("rows", 1)
    defines = defines | {name.upper(): f"{count}u" for name, count in choice.items()}
    if variant == "naive":
        return gpu.kernel("conv", variant, defines).dispatch((width, height), **arguments)
    if variant == "blocked":
        require_shared(gpu, 16 * ((wide + 4) * (high * rows + taps - 1) + wide * high))
        defines["ITEM"], width, height = "float4", -(-width // 4), -(-height // rows)
    else:
        require_shared(gpu, 4 * (2 * wide + taps - 1) * (high + taps - 1))
    if variant in ("shared", "constant"):
        defines |= {"CONSTANT_WEIGHTS": "1"} if variant == "constant" else {}
        variant = "tiled"
    kernel = gpu.kernel("conv", variant, defines, needs=["shared_memory"])
    return kernel.dispatch((width, height), **arguments)


def _checked_pixels(width: int, height: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Rows and columns: all over the image, and on each of its edges."""
    xs, ys = (sample(side, runs=32, length=1) for side in (width, height))
    edges = [xs, xs + (height - 1) * width, ys * width, ys * width + width - 1]
    at = np.unique(np.concatenate([sample(width * height, runs=512, length=8), *edges]))
    return at // width, at % width


def _cupy_routine(
    image: Buffer, weights: Buffer, result: Buffer, shape: tuple[int, int], taps: int
) -> Callable[[], object]:
    source, target = as_cupy(image, *shape), as_cupy(result, *shape)
    table = as_cupy(weights, taps, taps)
    from cupyx.scipy.ndimage import correlate

    return lambda: correlate(source, table, target, mode="constant")
