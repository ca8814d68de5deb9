"""How an FFT row is named, so that Mangekyo's rows and those of a VkFFT log line up."""

from collections.abc import Sequence
from math import prod

WORKLOAD = "fft"
VERSION = 1
UNIT = "KiB/ms"
"""The buffer's size at fp32, over the time of one forward and one inverse transform."""
BATCH = "batch"
"""A param of Mangekyo's own rows alone. The score is a rate, so tools compare at any batch."""
RADICES = (2, 3, 5, 7, 11, 13)


def family(
    shape: Sequence[int], *, real: bool = False, padded: bool = False, reordered: bool = True
) -> str:
    """The row's variant. It follows from the transform, so no case belongs to two families."""
    if real:
        return "r2c"
    if padded:
        return "padded"
    if not reordered:
        return "unordered"
    if prod(shape).bit_count() == 1:
        return f"{len(_axes(shape))}d"
    return "mixed" if is_smooth(prod(shape)) else "bluestein"


def is_smooth(number: int) -> bool:
    """Whether it is a product of the radices."""
    for radix in RADICES:
        while number > 1 and number % radix == 0:
            number //= radix
    return number == 1


def params(shape: Sequence[int], precision: str) -> dict[str, bool | int | float | str]:
    """The row's params. `shape` begins with the contiguous axis, and leaves out the batch."""
    return {"size": "x".join(map(str, _axes(shape))), "precision": precision}


def _axes(shape: Sequence[int]) -> list[int]:
    axes = list(shape)
    while len(axes) > 1 and axes[-1] == 1:
        axes.pop()
    return axes
