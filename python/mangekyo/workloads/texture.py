"""Memory bandwidth through the texture units."""

import math

import numpy as np

from mangekyo.errors import TooLarge, Unsupported
from mangekyo.gpu.commands import Command
from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_at
from mangekyo.quantities import parse_bytes
from mangekyo.workloads.arrays import REALS, ceil_div, group_threads, laps_for
from mangekyo.workloads.base import GB_PER_S, Plan, Probe, Setup, Size, Workload
from mangekyo.workloads.checks import close, roundoff
from mangekyo.workloads.grids import parse_rectangle

TEXEL_BYTES = 16
SQUARE = 64
TILE = 4096
"""A larger image is cut into textures of this side, which all come from one array on the host."""
MOST_TILES = 1024


class Texture(Workload):
    """Samples each texel of an image of four floats."""

    suite = "compute"
    unit = GB_PER_S
    ladder = ((8192, 4096), (4096, 2048), (1024, 1024))

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        if nbytes := parse_bytes(text):
            texels = ceil_div(nbytes, TEXEL_BYTES)
            width = 1 << math.ceil(math.log2(texels) / 2)
            return [(width, ceil_div(texels, width))]
        return [parse_rectangle(text, "WxH")]

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        gpu.require("textures", "shared_memory")
        if gpu.memory == "host":
            raise Unsupported("a texture cannot be placed in host memory")
        (width, height), threads = setup.size, group_threads(gpu)
        nbytes = TEXEL_BYTES * width * height
        gpu.room.require(nbytes, "device")
        kernel = gpu.kernel("texture", None, REALS["fp32"].defines | {"THREADS": threads})
        laps = laps_for(gpu, TEXEL_BYTES * max(width, SQUARE) * max(height, SQUARE))
        side = min(TILE, gpu.limits.max_image_size)
        if (tiles := ceil_div(width, side) * ceil_div(height, side)) > MOST_TILES:
            raise TooLarge(f"needs {tiles:,} textures, and the limit is {MOST_TILES:,}")
        # A texel is its row's number times its column's, so each square's sum is a product too.
        rows = random_at(np.arange(min(height, side)), 1)
        columns = random_at(np.arange(4 * min(width, side)), 2).reshape(-1, 4)
        texels = np.multiply.outer(rows, columns)

        frame: list[Command] = []
        outputs, expected = [], []
        for high in (min(side, height - top) for top in range(0, height, side)):
            for wide in (min(side, width - left) for left in range(0, width, side)):
                down, across = (
                    np.add.reduceat(each, np.arange(0, len(each), SQUARE), dtype=np.float64)
                    for each in (rows[:high], columns[:wide].sum(axis=1, dtype=np.float64))
                )
                expected.append(np.outer(down, across).ravel())
                outputs.append(gpu.empty(laps * len(expected[-1]), np.float32, "sums"))
                frame.append(
                    kernel.dispatch_groups(
                        (len(across), len(down), laps),
                        picture=gpu.texture(texels[:high, :wide]),
                        sums=outputs[-1],
                        width=wide,
                        height=high,
                        across=len(across),
                        down=len(down),
                        texel_x=1 / wide,
                        texel_y=1 / high,
                    )
                )
        error = (SQUARE**2 // threads + threads // 16 + 20) * roundoff()

        def check(probe: Probe) -> None:
            for sums, wanted in zip(outputs, expected, strict=True):
                close("a square's sum", sums.read().reshape(laps, -1), wanted, error * wanted)

        return Plan(
            frame,
            laps * nbytes,
            check,
            outputs=outputs,
            bound="memory",
            flops=laps * nbytes / 4,
            traffic=laps * nbytes,
            tuning={"threads": threads, "laps": laps},
        )
