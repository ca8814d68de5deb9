"""The counter hash of shaders/random.h, so that a check can repeat any input from its index."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


def _scramble(bits: NDArray[np.uint32]) -> NDArray[np.uint32]:
    bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
    return np.asarray(bits ^ (bits >> 16), np.uint32)


def random_bits(indices: ArrayLike, seed: int) -> NDArray[np.uint32]:
    offset = np.uint32((seed + 1) * 0x9E3779B9 % 2**32)
    return _scramble(_scramble(np.atleast_1d(indices).astype(np.uint32)) + offset)


def random_at(indices: ArrayLike, seed: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
    """What `Device.random` puts at these indices: any 32 bits, or a float from 1 up to 2."""
    dtype = np.dtype(dtype)
    if dtype == np.float64:
        low = 2 * np.atleast_1d(indices).astype(np.uint32)
        high = (random_bits(low + 1, seed) >> 12 | 0x3FF00000).astype(np.uint64)
        return (high << 32 | random_bits(low, seed)).view(dtype)
    bits = random_bits(indices, seed)
    return (bits >> 9 | 0x3F800000 if dtype == np.float32 else bits).view(dtype)
