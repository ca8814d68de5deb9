"""Additive points, as shaders/points.h draws them, and their check."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.commands import Draw, Pass
from mangekyo.gpu.device import Device
from mangekyo.gpu.kernel import Kernel, Raster
from mangekyo.gpu.random import random_at
from mangekyo.names import choose
from mangekyo.quantities import parse_count
from mangekyo.workloads.base import Picture
from mangekyo.workloads.checks import Indices, between, fragments

BACKGROUND = (0.04, 0.08, 0.14, 1.0)
PRESETS = {"light": 2**16, "medium": 2**20, "heavy": 2**22, "ultra": 2**24, "extreme": 2**24}
DRAWN_WHOLE = 2**20
"""The CPU draws up to this many points. Of more, it checks a sample and the API's count."""

_DITHER_SEED = 77
_SLOW, _FAST = np.array([0.10, 0.36, 1.0], "f4"), np.array([1.0, 0.20, 0.08], "f4")
# How far float32 arithmetic can move a point, in units of the picture's height, and its level.
_PLACE_ERROR, _LEVEL_ERROR = 2e-5, 1e-4

Floats = NDArray[np.floating[Any]]


def parse_particles(text: str) -> int:
    if text[:1].isalpha():
        return PRESETS[choose("count or preset for --particles", text, PRESETS)]
    return parse_count(text, "--particles")


class Points:
    """`light` is the mean level that the points add to the whole picture."""

    def __init__(self, gpu: Device, source: str | Path, count: int, light: float) -> None:
        self._count, (self._width, self._height) = count, gpu.resolution
        self._side = 2 if gpu.has("point_size") and min(gpu.resolution) > 1 else 1
        self._gain = min(light * min(gpu.resolution) ** 2 / (count * self._side**2), 160.0)
        self._shader: Kernel = gpu.shader(
            source, defines={"POINT_SIDE": self._side}, raster=Raster(points=True, additive=True)
        )

    def draw(self, count: int, first: int, **arguments: Any) -> Draw:
        view = (self._width, self._height, self._gain, 0)
        return self._shader.draw(count, view=view, first=first % 2**32, **arguments)

    @staticmethod
    def render(draws: Sequence[Draw]) -> Pass:
        return Pass("render", draws, clear=BACKGROUND)

    def check(self, picture: Picture, at: Indices, x: Floats, y: Floats, heat: Floats) -> None:
        """Checks the picture against the points at these indices, which may be all."""
        fragments(picture, self._count * self._side**2)
        low, high = self._bounds(at, x, y, heat)
        background = np.round(np.array(BACKGROUND[:3], "f4") * 255)
        low = np.minimum(background + low, 255) - 1
        high = background + high + 1 if len(at) == self._count else np.array(255.0)
        between("the picture", picture.pixels[..., :3], low, high)

    def _bounds(self, at: Indices, x: Floats, y: Floats, heat: Floats) -> tuple[Floats, Floats]:
        """The least and the most that the points add to each pixel."""
        width, height, side = self._width, self._height, self._side
        half = min(width, height) / 2
        margin = _PLACE_ERROR * 2 * half
        across, down = width / 2 + half * x, height / 2 - half * y
        inside = (across >= 0) & (across < width - side + 1)
        inside &= (down >= 0) & (down < height - side + 1)
        sure = (np.abs(across - np.round(across)) > margin) & (
            np.abs(down - np.round(down)) > margin
        )
        near = (across > -1) & (across < width) & (down > -1) & (down < height)
        column = np.clip(across, 0, width - 1).astype(np.int64)
        cells = np.clip(down, 0, height - 1).astype(np.int64) * width + column
        dither = random_at(at, _DITHER_SEED) - 1
        low, high = np.empty((2, height, width, 3), np.float32)
        for channel in range(3):
            level = self._gain * (_SLOW[channel] + (_FAST - _SLOW)[channel] * heat) + dither
            slack = _LEVEL_ERROR * (1 + self._gain)
            least = np.floor(np.maximum(level - slack, 0)) * (inside & sure)
            doubt = np.floor(level + slack) * near - least
            doubted = np.flatnonzero(doubt)
            low[..., channel] = self._spread(cells, least, range(side))
            high[..., channel] = low[..., channel] + self._spread(
                cells[doubted], doubt[doubted], range(-1, side + 1)
            )
        return low, high

    def _spread(self, cells: Indices, levels: Floats, offsets: range) -> Floats:
        """Adds each level to a square of pixels at these offsets from its cell."""
        width, height = self._width, self._height
        sums = np.bincount(cells, levels, width * height).astype(np.float32).reshape(height, width)
        padded = np.pad(sums, 2)
        rows = sum(padded[2 - offset : 2 - offset + height] for offset in offsets)
        return np.asarray(sum(np.asarray(rows)[:, 2 - o : 2 - o + width] for o in offsets))
