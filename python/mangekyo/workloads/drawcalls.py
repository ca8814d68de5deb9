"""What a draw costs the CPU."""

import numpy as np

from mangekyo.errors import TooLarge
from mangekyo.gpu.commands import Pass
from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_bits
from mangekyo.workloads.base import Params, Plan, Probe, Setup, Unit, Workload
from mangekyo.workloads.checks import close, fragments
from mangekyo.workloads.points import BACKGROUND

MOST_DRAWS = 2**20
THREADS = {"single": 1, "threaded": 4}


class DrawCalls(Workload):
    """Many tiny draws, each with its own constants."""

    unit = Unit("Mdraw/s", 1e6)
    ladder = (2**14, 2**12)
    variants = tuple(THREADS)
    draws = "always"

    def params(self, setup: Setup) -> Params:
        return super().params(setup) | {"threads": THREADS[str(setup.variant)]}

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        count, threads = setup.count, THREADS[str(setup.variant)]
        if threads > 1:
            gpu.require("threads")
        if count > MOST_DRAWS:
            raise TooLarge(f"needs {count:,} draws a frame, and the limit is {MOST_DRAWS:,}")
        shader, (width, height) = gpu.shader("drawcalls"), gpu.resolution
        index = np.arange(count)
        pixel = index * max(width * height // count, 1) % (width * height)
        lefts, tops = 2 * (pixel % width) / width - 1, 1 - 2 * (pixel // width) / height
        colours = random_bits(index, 1) | np.uint32(0xFF000000)
        draws = [
            shader.draw(4, box=(left, top, 2 / width, 2 / height), levels=levels)
            for left, top, levels in zip(
                lefts.tolist(), tops.tolist(), colours.tolist(), strict=True
            )
        ]

        def check(probe: Probe) -> None:
            expected = np.tile(
                np.round(255 * np.array(BACKGROUND)).astype("u1"), (height * width, 1)
            )
            shown = slice(-width * height, None)  # a later draw covers an earlier one
            expected[pixel[shown]] = colours[shown].view(np.uint8).reshape(-1, 4)
            # The timed frame's own picture, since fragments are counted on one thread.
            got = gpu.picture().reshape(-1, 4)
            differ = got.view(np.uint32)[:, 0] != expected.view(np.uint32)[:, 0]
            close("the picture", got[differ], expected[differ], 1)
            fragments(probe.draw(), count)

        frame = [Pass("render", draws, clear=BACKGROUND, threads=threads)]
        return Plan(frame, count, check, timed="cpu")
