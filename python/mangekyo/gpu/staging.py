"""Moves bytes between NumPy and any buffer, through one block of pinned memory."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.buffer import Allocation, Buffer
from mangekyo.gpu.commands import Copy, Pass
from mangekyo.gpu.frames import Frames

if TYPE_CHECKING:
    from mangekyo.gpu.device import Device

_BLOCK_BYTES = 8 << 20
_BYTE = np.dtype(np.uint8)


def _bytes(allocation: Allocation, offset: int, size: int) -> Buffer:
    return Buffer(allocation, _BYTE, size, offset)


class Staging:
    def __init__(self, gpu: "Device") -> None:
        self._gpu = gpu
        self._block = Allocation(gpu, "staging", _BLOCK_BYTES, "pinned")

    def write(self, buffer: Buffer, data: NDArray[np.uint8]) -> None:
        if buffer.allocation.mappable:
            self._gpu.core.write(buffer.allocation.handle, buffer.offset, data)
            return
        buffer.range()  # a first use may fill the buffer through this same block
        for place, pairs in self._loads([buffer]):
            self._gpu.core.write(self._block.handle, 0, data[place])
            self._copy([Copy(staged, far) for far, staged in pairs])

    def read(self, ranges: Sequence[Buffer], out: NDArray[np.uint8]) -> None:
        """`ranges` are of one allocation."""
        if ranges and ranges[0].allocation.mappable:
            at = 0
            for each in ranges:
                self._gpu.core.read(each.allocation.handle, each.offset, out[at : at + each.nbytes])
                at += each.nbytes
            return
        for place, pairs in self._loads(ranges):
            self._copy([Copy(far, staged) for far, staged in pairs])
            self._gpu.core.read(self._block.handle, 0, out[place])

    def _loads(
        self, ranges: Sequence[Buffer]
    ) -> Iterator[tuple[slice, list[tuple[Buffer, Buffer]]]]:
        """Each filling of the block: its place among all the bytes, and what goes where in it."""
        pairs, start, used = [], 0, 0
        for each in ranges:
            done = 0
            while done < each.nbytes:
                size = min(each.nbytes - done, _BLOCK_BYTES - used)
                far = _bytes(each.allocation, each.offset + done, size)
                pairs.append((far, _bytes(self._block, used, size)))
                done, used = done + size, used + size
                if used == _BLOCK_BYTES:
                    yield slice(start, start + used), pairs
                    pairs, start, used = [], start + used, 0
        if pairs:
            yield slice(start, start + used), pairs

    def _copy(self, copies: list[Copy]) -> None:
        with Frames(self._gpu, [[[Pass("staging", copies)]]], timestamps=False) as frames:
            frames.run()
