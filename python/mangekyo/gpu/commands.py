"""What a frame is made of. A command can be cut into slices, so that long work can be split."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from mangekyo.gpu.buffer import Buffer, Texture
    from mangekyo.gpu.kernel import Kernel

Triple = tuple[int, int, int]
Colour = tuple[float, float, float, float]

_COPY_UNIT_BYTES = 1 << 16


def boxes(counts: Sequence[int], start: int, stop: int) -> Iterator[tuple[list[int], list[int]]]:
    """Corners and sides that cover a grid's cells `start` to `stop`, the first axis fastest."""
    *inner, _ = counts
    layer = math.prod(inner)
    while start < stop:
        level, within = divmod(start, layer)
        whole = 0 if within else (stop - start) // layer
        if whole:
            yield [0] * len(inner) + [level], [*inner, whole]
            start += whole * layer
        else:
            end = min(layer, within + stop - start)
            for corner, sides in boxes(inner, within, end):
                yield [*corner, level], [*sides, 1]
            start += end - within


@dataclass(frozen=True, slots=True)
class Launch:
    kernel: "Kernel"
    bindings: "tuple[Buffer | Texture, ...]"
    params: bytes
    counts: Triple
    base: Triple = (0, 0, 0)

    def part(self, corner: Sequence[int], sides: Sequence[int]) -> Self:
        x, y, z = (base + offset for base, offset in zip(self.base, corner, strict=True))
        return replace(self, base=(x, y, z), counts=(sides[0], sides[1], sides[2]))


class Dispatch(Launch):
    """`counts` and `base` are in groups."""

    __slots__ = ()

    @property
    def units(self) -> int:
        return math.prod(self.counts)

    def slice(self, start: int, stop: int) -> "list[Command]":
        return [self.part(*box) for box in boxes(self.counts, start, stop)]


class WholeDispatch(Dispatch):
    """Of a kernel that does not add `base` to its indices, and so cannot be cut."""

    __slots__ = ()

    @property
    def units(self) -> int:
        return 1

    def slice(self, start: int, stop: int) -> "list[Command]":
        return [self]


class Draw(Launch):
    """`counts` and `base` are vertices, instances and rows of the target."""

    __slots__ = ()

    @property
    def _axis(self) -> int:
        """What can be cut without changing the picture."""
        return 1 if self.counts[1] > 1 else 0 if self.kernel.points else 2

    @property
    def units(self) -> int:
        return self.counts[self._axis]

    def slice(self, start: int, stop: int) -> "list[Command]":
        corner, sides = [0, 0, 0], list(self.counts)
        corner[self._axis], sides[self._axis] = start, stop - start
        return [self.part(corner, sides)]


@dataclass(frozen=True, slots=True)
class Copy:
    source: "Buffer"
    destination: "Buffer"
    overlap: bool = False
    """Asks APIs with in-order queues to run it beside its neighbours, up to the next barrier."""

    @property
    def units(self) -> int:
        return -(-self.source.nbytes // _COPY_UNIT_BYTES)

    def slice(self, start: int, stop: int) -> "list[Command]":
        words = slice(start * _COPY_UNIT_BYTES // 4, stop * _COPY_UNIT_BYTES // 4)
        source, destination = (end.view("u4")[words] for end in (self.source, self.destination))
        return [Copy(source, destination, self.overlap)]


@dataclass(frozen=True, slots=True)
class Barrier:
    """Later commands see what earlier ones wrote. Without one, a pass's commands may overlap."""


Command = Dispatch | Draw | Copy | Barrier


@dataclass(frozen=True)
class Pass:
    """Commands that are timed together. A pass follows all earlier work, and sees what it wrote."""

    name: str
    commands: Sequence[Command]
    clear: Colour | None = None
    """Clears the target before the draws."""
    threads: int = 1
    """Records the draws on this many threads at once."""

    @property
    def renders(self) -> bool:
        return self.clear is not None or any(isinstance(c, Draw) for c in self.commands[:1])
