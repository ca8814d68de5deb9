"""The rasteriser."""

import numpy as np

from mangekyo.errors import WrongResult
from mangekyo.gpu.commands import Pass
from mangekyo.gpu.device import Device
from mangekyo.gpu.kernel import Raster
from mangekyo.workloads._raster import match_squares, nearest_squares
from mangekyo.workloads.base import Plan, Probe, Setup, Size, Unit, Workload
from mangekyo.workloads.points import BACKGROUND, parse_particles

BILLBOARD = np.dtype([("position", "f4", 3), ("colour", "u4")])

_FOCUS = 3.5
_HALF_WIDTH = 0.00714  # 3 pixels across, at the planet's centre in 1280x720
_ROLL = np.array([[0.96, -0.28, 0], [0.28, 0.96, 0], [0, 0, 1]], "f4")
_CAMERA = _ROLL @ np.array([[1, 0, 0], [0, 0.936, 0.352], [0, -0.352, 0.936]], "f4")
_DISTANCE = 6
_AT_ONCE = 2**21


class Render3d(Workload):
    """Instanced billboards with perspective and a depth test."""

    suite = "core"
    unit = Unit("MQuad/s", 1e6)
    size_option = "particles"
    ladder = (2**20, 2**18, 2**16)
    draws = "always"

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        return [(parse_particles(text),)]

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        width, height = gpu.resolution
        billboards = gpu.pieces(setup.count, BILLBOARD, "billboards")
        shader = gpu.shader("render3d", raster=Raster(depth_test=True))
        start = gpu.kernel("render3d")
        gpu.run(
            start.dispatch(len(part), made=part, count=len(part), first=first % 2**32)
            for first, part in billboards
        )
        focus = _FOCUS * min(height, width / 1.75)
        lens = (focus / width, focus / height, _HALF_WIDTH, 0)
        draws = [shader.draw(4, len(part), billboards=part, lens=lens) for _, part in billboards]

        def check(probe: Probe) -> None:
            pixels = probe.draw().pixels
            # An edge is snapped to the rasteriser's grid, after float32's own error.
            margin = 2.0**-gpu.limits.subpixel_bits + 4e-6 * max(width, height)
            depth = np.full((height, width), np.inf, np.float32)
            squares = []
            for _, part in billboards:
                for at in range(0, len(part), _AT_ONCE):
                    each = part[at : at + _AT_ONCE].read()
                    x, y, z = _CAMERA @ each["position"].T
                    scale = focus / 2 / (z + _DISTANCE)
                    places = (width / 2 + x * scale, height / 2 - y * scale, _HALF_WIDTH * scale, z)
                    squares.append((np.stack(places), each["colour"].copy()))
                    nearest_squares(squares[-1][0], margin, depth)
            background = np.round(np.array(BACKGROUND, "f4") * 255)
            good = np.isinf(depth) & (np.abs(pixels - background) <= 1).all(axis=2)
            for placed, colours in squares:
                match_squares(placed, colours, margin, depth, pixels, good.view(np.uint8))
            if wrong := good.size - np.count_nonzero(good):
                raise WrongResult(
                    f"the picture: {wrong:,} pixels do not show the nearest billboard"
                )

        frame = [Pass("render", draws, clear=BACKGROUND)]
        return Plan(frame, setup.count, check, timed="render")
