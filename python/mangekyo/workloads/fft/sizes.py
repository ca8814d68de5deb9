"""The shapes of each family: a few by default, and those of VkFFT's suite in a sweep."""

import math

from mangekyo.workloads.base import Size

SWEEP = "sweep"
_BATCH_BYTES = 2**30
_BATCH_SHRINKS = (1, 8, 1024)


def _shapes(text: str) -> list[Size]:
    return [tuple(map(int, shape.split("x"))) for shape in text.split()]


def _doubling(side: int, axes: int, most_points: int) -> list[Size]:
    """From a square or a cube, each side doubles in turn."""
    steps = range((most_points // side**axes).bit_length())
    return [tuple(side << (n + axes - 1 - axis) // axes for axis in range(axes)) for n in steps]


_LINES: list[Size] = [(2**power,) for power in range(3, 28)]
_SQUARES, _CUBES = _doubling(64, 2, 2**27), _doubling(16, 3, 2**27)
_VIDEO = _shapes("720x480 1280x720 1920x1080 2560x1440 3840x2160 7680x4320")
_OBLONGS = _shapes(
    "32x32 1024x256 4096x1024 16384x16384 32768x64 65536x64 131072x64 262144x64 1048576x64 "
    "4194304x64"
)
_SLABS = _shapes("512x256x64 1024x1024x64 4096x256x32 2048x256x256 4096x4096x8")
_SMALL_PRIMES = [number for number in range(17, 98) if all(number % d for d in range(2, 10))]
_PRIMES = (179, 283, 419, 547, 661, 811, 947, 1087, 1229, 1381, 1523, 2909, 4241, 6841, 7727)

SWEEPS: dict[str, list[Size]] = {
    "1d": _LINES,
    "unordered": _LINES,
    "2d": _SQUARES + _OBLONGS,
    "3d": _CUBES + _SLABS,
    "padded": _SQUARES + _CUBES + _VIDEO,
    "r2c": _doubling(64, 2, 2**24) + _VIDEO + _doubling(32, 3, 2**24) + _SLABS[:4],
    "mixed": _VIDEO,
    "bluestein": [(p, p) for p in (*_SMALL_PRIMES, *_PRIMES)] + [(p, p, p) for p in _SMALL_PRIMES],
}

DEFAULTS = {
    family: [_shapes(ladder) for ladder in ladders]
    for family, ladders in {
        "1d": ["64", "4096", "1048576 65536"],
        "unordered": ["262144 16384", "16777216 1048576 131072"],
        "2d": ["1024x1024 64x64", "8192x8192 2048x2048 256x256"],
        "3d": ["128x128x128 16x16x16", "512x512x512 256x256x128 64x32x32"],
        "padded": ["4096x4096 1024x1024 256x256", "256x256x256 128x128x64 32x32x32"],
        "r2c": ["4096x4096 1024x1024 256x256", "256x256x256 128x128x64 32x32x32"],
        "mixed": ["1920x1080 240x135", "7680x4320 2560x1440 360x240"],
        "bluestein": ["97x97x97 17x17x17", "2909x2909 947x947 97x97"],
    }.items()
}
"""Each is a ladder: the standard shape, then those for lesser devices."""


def with_batch(shape: Size, point_bytes: int) -> Size:
    """Three sides and the standard batch: 1 GiB of one-dimensional transforms, or one of others."""
    sides = (*shape, 1, 1)[:3]
    is_line = math.prod(sides[1:]) == 1
    return (*sides, max(1, _BATCH_BYTES // (point_bytes * sides[0])) if is_line else 1)


def smaller_batches(size: Size) -> list[Size]:
    return list(dict.fromkeys((*size[:3], max(1, size[3] // by)) for by in _BATCH_SHRINKS))
