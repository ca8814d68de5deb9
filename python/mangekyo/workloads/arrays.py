"""What the workloads that stream through arrays share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mangekyo.errors import UsageError
from mangekyo.gpu.buffer import Buffer, Pieces
from mangekyo.gpu.device import Device
from mangekyo.gpu.facts import Feature
from mangekyo.gpu.random import random_at
from mangekyo.quantities import parse_bytes, parse_count
from mangekyo.workloads.base import NEEDS

PACK_BYTES = 16
MIB = 2**20
LAP_STEP = 16
"""Laps are 1, or a multiple of this."""
LAPPED_BELOW = 256 * MIB
LAPPED_BYTES = {False: 2048 * MIB, True: 16 * MIB}
"""What the laps add up to, by whether the driver is a software one."""


class Real(NamedTuple):
    """A precision, as shaders/real.h needs it."""

    dtype: np.dtype[Any]
    defines: dict[str, int | str]
    needs: tuple[Feature, ...]

    @property
    def lanes(self) -> int:
        return PACK_BYTES // self.dtype.itemsize

    @property
    def pack(self) -> np.dtype[Any]:
        return np.dtype((self.dtype, self.lanes))

    def packs_at(self, indices: NDArray[np.int64], seed: int) -> NDArray[np.float64]:
        """What a random array of packs holds at these indices, with the lanes as the last axis."""
        scalars = indices[..., None] * self.lanes + np.arange(self.lanes)
        return random_at(scalars, seed, self.dtype).astype(np.float64)


REALS: dict[str | None, Real] = {
    "fp32": Real(np.dtype("f4"), {"REAL": "float", "PACK": "float4"}, ()),
    "fp64": Real(np.dtype("f8"), {"REAL": "double", "PACK": "double2"}, NEEDS["fp64"]),
}


def ceil_div(count: int, step: int) -> int:
    return -(-count // step)


def group_threads(gpu: Device, wanted: int = 256) -> int:
    """The largest power of two, up to `wanted`, that the device allows in a group."""
    return 1 << (min(wanted, gpu.limits.max_group_threads).bit_length() - 1)


def parse_elements(text: str, itemsize: int) -> int:
    """A count of elements, or the whole elements that hold a number of bytes."""
    if nbytes := parse_bytes(text):
        return ceil_div(nbytes, itemsize)
    try:
        return parse_count(text, "--size")
    except UsageError:
        raise UsageError(
            f"--size takes a count (65536, 16M) or bytes (512MiB), from 1 to 2^48, not {text!r}"
        ) from None


def padded(count: int, step: int) -> int:
    """A row's length, rounded up so that rows start on a memory line, unless it is too short."""
    return count if count < 8 * step else ceil_div(count, step) * step


def laps_for(gpu: Device, nbytes: int) -> int:
    """A frame crosses a small array many times, or the launch would be all that is timed."""
    if nbytes >= min(LAPPED_BELOW, gpu.piece_bytes):
        return 1
    laps = LAPPED_BYTES[gpu.adapter.kind == "software"] // nbytes
    return ceil_div(laps, LAP_STEP) * LAP_STEP if laps >= LAP_STEP // 2 else 1


def chance_margin(spread: float, terms: ArrayLike) -> NDArray[np.float64]:
    """How far a sum of independent terms, each within `spread`, can stray from its mean.

    By Hoeffding's bound, it goes further less than once in 10^17 times.
    """
    return np.asarray(4.5 * spread * np.sqrt(np.asarray(terms)))


def only_piece(gpu: Device, array: Pieces) -> Buffer:
    """For a vendor's routine, which takes one address."""
    gpu.require_piece(sum(part.nbytes for part in array.buffers), "the routine's array")
    return array.buffers[0]
