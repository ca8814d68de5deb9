"""Buffers and textures."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from mangekyo import _core
from mangekyo.errors import UsageError

if TYPE_CHECKING:
    from mangekyo.gpu.device import Device

Memory = Literal["device", "host", "pinned", "pageable"]


class Allocation:
    """Memory that is asked of the driver at first use, when all of a plan's needs are known."""

    def __init__(self, gpu: "Device", name: str, nbytes: int, memory: Memory) -> None:
        self.gpu, self.name, self.nbytes, self.memory = gpu, name, nbytes, memory
        self.fill: Callable[[], None] | None = None
        self._handle: int | None = None
        self._freed = False

    @property
    def mappable(self) -> bool:
        return self.memory in ("pinned", "pageable")

    @property
    def handle(self) -> int:
        if self._freed:
            raise UsageError(f"the buffer {self.name} was freed")
        if self._handle is None:
            memory = _core.Memory.__members__[self.memory]
            self._handle = self.gpu.core.create_buffer(self.name, self.nbytes, memory)
            if self.fill:
                self.fill()
        return self._handle

    def free(self) -> None:
        if self._handle is not None and not self._freed:
            self.gpu.core.release(self._handle)
        self._freed = True


@dataclass(frozen=True)
class Buffer:
    """An array in a device's reach, or a range of one. Slices and views share its memory."""

    allocation: Allocation
    dtype: np.dtype[Any]
    count: int
    offset: int = 0

    def __len__(self) -> int:
        return self.count

    @property
    def nbytes(self) -> int:
        return self.count * self.dtype.itemsize

    def __getitem__(self, elements: slice) -> "Buffer":
        chosen = range(self.count)[elements]
        if chosen.step != 1:
            raise UsageError("a buffer's slice cannot have a step")
        offset = self.offset + chosen.start * self.dtype.itemsize
        return replace(self, count=len(chosen), offset=offset)

    def view(self, dtype: DTypeLike) -> "Buffer":
        other = np.dtype(dtype)
        return replace(self, dtype=other, count=self.nbytes // other.itemsize)

    def parts(self) -> Iterator[tuple[int, "Buffer"]]:
        """Slices that a kernel can bind, each with the index of its first element."""
        for start, count in self.allocation.gpu.spans(self.count, self.dtype.itemsize):
            yield start, self[start : start + count]

    def range(self) -> tuple[int, int, int]:
        return self.allocation.handle, self.offset, self.nbytes

    def write(self, values: ArrayLike) -> None:
        array = np.ascontiguousarray(values, self.dtype.base)
        if array.nbytes != self.nbytes:
            raise UsageError(f"{array.nbytes:,} bytes cannot fill a buffer of {self.nbytes:,}")
        self.allocation.gpu.staging.write(self, array.reshape(-1).view(np.uint8))

    def read(self) -> NDArray[Any]:
        return self._gather([self])

    def take(self, indices: NDArray[np.integer[Any]]) -> NDArray[Any]:
        """The elements at these indices. Only they cross the bus, a copy for each run of them."""
        if len(indices) and not 0 <= indices.min() <= indices.max() < self.count:
            raise UsageError(f"an index lies outside the buffer's {self.count:,} elements")
        firsts = np.flatnonzero(np.diff(indices.astype(np.int64), prepend=-2) != 1)
        lengths = np.diff(firsts, append=len(indices))
        size = self.dtype.itemsize
        return self._gather(
            [
                Buffer(self.allocation, self.dtype, length, self.offset + start * size)
                for start, length in zip(indices[firsts].tolist(), lengths.tolist(), strict=True)
            ]
        )

    def _gather(self, ranges: "list[Buffer]") -> NDArray[Any]:
        values = np.empty(sum(map(len, ranges)), self.dtype)
        self.allocation.gpu.staging.read(ranges, values.reshape(-1).view(np.uint8))
        return values


@dataclass(frozen=True)
class Pieces:
    """An array of any length, as buffers that a kernel can bind."""

    buffers: list[Buffer]

    def __iter__(self) -> Iterator[tuple[int, Buffer]]:
        """Each buffer, with the index of its first element."""
        return zip(accumulate(map(len, self.buffers), initial=0), self.buffers, strict=False)

    def read(self) -> NDArray[Any]:
        return np.concatenate([buffer.read() for buffer in self.buffers])

    def take(self, indices: NDArray[np.integer[Any]]) -> NDArray[Any]:
        """The elements at these indices, which ascend."""
        return np.concatenate(
            [
                buffer.take(indices[(start <= indices) & (indices < start + len(buffer))] - start)
                for start, buffer in self
            ]
        )


@dataclass(frozen=True)
class Texture:
    """Four floats a texel."""

    handle: int
    width: int
    height: int

    def range(self) -> tuple[int, int, int]:
        return self.handle, 0, 0
