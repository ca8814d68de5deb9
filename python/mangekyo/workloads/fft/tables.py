"""The constants that kernels look up. They are computed in double precision, and rounded once."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mangekyo.workloads.fft.planner import Filter

Complexes = NDArray[np.complex128]


def roots(powers: ArrayLike, order: int) -> Complexes:
    """exp(-2 pi i power / order). The power is reduced as an integer, so no precision is lost."""
    nearest = (np.asarray(powers, np.int64) + order // 2) % order - order // 2
    return np.asarray(np.exp(-2j * np.pi * (nearest / order)))


def twiddles(count: int, step: int, order: int) -> Complexes:
    return roots(np.arange(count) * step, order)


def chirp(length: int) -> Complexes:
    return roots(np.arange(length) ** 2, 2 * length)


def chirp_spectrum(of: Filter) -> Complexes:
    """It includes the scale of the transform back."""
    size, taps = math.prod(of.lengths), chirp(of.chirp).conj()
    wrapped = np.zeros(size, np.complex128)
    wrapped[: of.chirp], wrapped[size - of.chirp + 1 :] = taps, taps[:0:-1]
    return np.fft.fft(wrapped, norm="forward").reshape(of.lengths[::-1]).T.ravel()


class Tables:
    """All of a transform's tables, end to end."""

    def __init__(self) -> None:
        self._starts: dict[object, int] = {}
        self._tables: list[Complexes] = [np.ones(1, np.complex128)]

    def start(self, make: Callable[..., Complexes], *arguments: object) -> int:
        if (make, arguments) not in self._starts:
            self._starts[make, arguments] = sum(map(len, self._tables))
            self._tables.append(make(*arguments))
        return self._starts[make, arguments]

    def joined(self, dtype: Any) -> NDArray[Any]:
        return np.concatenate(self._tables, dtype=dtype)
