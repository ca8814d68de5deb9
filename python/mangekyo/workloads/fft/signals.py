"""The signal that is transformed, and the check of what becomes of it.

A point is a product of hashed factors: one for its place along each axis, and one for its place in
the batch. So any point of the spectrum is a product of short transforms, and a check of 2^27 points
takes no longer than one of a few thousand. Along a long axis each digit of the place has a factor.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mangekyo.errors import WrongResult
from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_bits
from mangekyo.workloads.checks import Indices, close, roundoff, sample
from mangekyo.workloads.fft.planner import Transform
from mangekyo.workloads.fft.tables import Complexes, roots

_LONGEST_WHOLE = 2**17
_DIGIT_BITS = 6
_SEEDS_AN_AXIS = 8


def number_types(double: bool) -> dict[str, int | str]:
    real = "double" if double else "float"
    return {"REAL": real, "COMPLEX": f"{real}2"}


def _digits(transform: Transform, axis: int) -> int:
    side = transform.sides[axis]
    return 1 if axis == 3 or side <= _LONGEST_WHOLE else -(-side.bit_length() // _DIGIT_BITS)


def fill(gpu: Device, transform: Transform, signal: Buffer) -> None:
    types = number_types(transform.double)
    element = {
        "IS_REAL": int(transform.real),
        "POINT": types["REAL" if transform.real else "COMPLEX"],
    }
    kernel = gpu.kernel("fft_signal", None, types | element, needs=["fp64"] * transform.double)
    launch = kernel.dispatch(
        len(signal),
        signal=signal,
        sides=transform.sides,
        filled=transform.filled,
        digits=[_digits(transform, axis) for axis in range(4)],
    )
    gpu.run([launch])


def _factors(transform: Transform, axis: int, digit: int, values: ArrayLike) -> Complexes:
    def part(offset: int) -> NDArray[np.float32]:
        bits = random_bits(2 * np.asarray(values) + offset, _SEEDS_AN_AXIS * axis + digit)
        return (bits & 0x807FFFFF | 0x3F000000).view(np.float32)

    return np.asarray(part(0) + np.complex128(0 if transform.real else 1j) * part(1))


def _along(transform: Transform, axis: int, places: Indices) -> Complexes:
    """The axis's factor of the signal."""
    product = (places < transform.filled[axis]).astype(np.complex128)
    digits = _digits(transform, axis)
    for digit in range(digits):
        value = (places >> _DIGIT_BITS * digit) % 2**_DIGIT_BITS if digits > 1 else places
        product *= _factors(transform, axis, digit, value)
    return product


def _spectrum_along(transform: Transform, axis: int, frequencies: Indices) -> Complexes:
    side, digits = transform.sides[axis], _digits(transform, axis)
    if digits == 1:
        return np.fft.fft(_along(transform, axis, np.arange(side)))[frequencies]
    # The sums over all values of the digits so far, and over those below the axis's end.
    whole: Complexes = np.ones(len(frequencies), np.complex128)
    partial = np.zeros_like(whole)
    values = np.arange(2**_DIGIT_BITS)
    for digit in range(digits):
        shift = _DIGIT_BITS * digit
        turns = roots(np.outer((frequencies << shift) % side, values), side)
        terms = turns * _factors(transform, axis, digit, values)
        end = (transform.filled[axis] >> shift) % len(values)
        partial = whole * terms[:, :end].sum(axis=1) + partial * terms[:, end]
        whole = whole * terms.sum(axis=1)
    return partial


def _sampled(sides: tuple[int, ...]) -> list[Indices]:
    """The places along each axis."""
    return list(np.unravel_index(sample(math.prod(sides), length=8), sides, order="F"))


def _take(buffer: Buffer, places: list[Indices], sides: tuple[int, ...]) -> NDArray[Any]:
    return buffer.take(np.asarray(np.ravel_multi_index(places, sides, order="F")))


def check_spectrum(
    transform: Transform, spectrum: Buffer, scrambled: Mapping[int, tuple[int, ...]]
) -> float:
    places = _sampled(transform.spectrum)
    expected = _along(transform, 3, places[3])
    for axis, frequencies in enumerate(places[:3]):
        if lengths := scrambled.get(axis):
            digits = np.unravel_index(frequencies, lengths)
            frequencies = np.asarray(np.ravel_multi_index(digits, lengths, order="F"))
        expected *= _spectrum_along(transform, axis, frequencies)
    return _error("the spectrum", transform, _take(spectrum, places, transform.spectrum), expected)


def check_result(transform: Transform, result: Buffer, gain: int) -> float:
    places = _sampled(transform.filled)
    expected = np.prod([_along(transform, axis, at) for axis, at in enumerate(places)], axis=0)
    return _error(
        "the round trip", transform, _take(result, places, transform.sides), gain * expected
    )


def _error(what: str, transform: Transform, got: NDArray[Any], expected: Complexes) -> float:
    """The error's norm over that of the values.

    An FFT's worst case grows by a few roundings with each doubling of its size, and its usual error
    only as the root of that. So one rounding a doubling is ample, with 8 for the signal and chirps.
    """
    limit = (8 + math.log2(transform.points)) * roundoff("f8" if transform.double else "f4")
    typical = math.sqrt(np.mean(np.abs(expected) ** 2))
    # A butterfly spreads the error of a large value over its small neighbours.
    close(what, got + 0j, expected, limit * (np.abs(expected) + 16 * typical))
    error = math.sqrt(np.mean(np.abs(got - expected) ** 2)) / typical
    if not error <= limit:
        raise WrongResult(f"{what}: the error's norm is {error:.2g}, and the limit is {limit:.2g}")
    return error
