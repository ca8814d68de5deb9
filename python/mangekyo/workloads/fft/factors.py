"""Cutting a length into the lengths of passes, and those into radices."""

import itertools
import math
from functools import cache

from mangekyo.fft_names import RADICES


@cache
def balanced(number: int, limits: tuple[int, ...]) -> tuple[int, ...] | None:
    """A factor within each limit, all as far below them as can be. None if there are no such."""
    if len(limits) == 1:
        return (number,) if number <= limits[0] else None
    if number > math.prod(limits):
        return None
    ways = [
        (first, *rest)
        for first in range(min(number, limits[0]), 0, -1)
        if number % first == 0 and (rest := balanced(number // first, limits[1:]))
    ]
    return min(
        ways,
        key=lambda way: sorted((a / b for a, b in zip(way, limits, strict=True)), reverse=True),
        default=None,
    )


def fewest(number: int, limit: int, last_limit: int | None = None) -> tuple[int, ...]:
    """The fewest factors of a smooth number. A prime factor may pass the limit."""
    limit = max([limit, *(prime for prime in RADICES if number % prime == 0)])
    ways = (
        balanced(number, (*[limit] * n, max(last_limit or 0, limit))) for n in itertools.count()
    )
    return next(filter(None, ways))


def convolution_length(length: int) -> int:
    """The cheapest length at which a cyclic convolution can stand for a transform."""
    least = 2 * length - 1
    odd_parts = (1, 3, 5, 7, 9, 15, 21, 25, 27, 45, 49)
    lengths = [odd << ((least - 1) // odd).bit_length() for odd in odd_parts]
    return min(lengths, key=lambda each: each * (1 + len(fewest(each, 16))))
