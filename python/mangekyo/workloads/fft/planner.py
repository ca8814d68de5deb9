"""Turns a transform into passes, each of which reads the data once and writes it once.

An axis that fits in a group takes one pass. A longer one is decimated in frequency, and its last
pass puts the digits in order. A length with a large prime factor becomes a convolution, by
Bluestein's method. Leading axes that fit in shared memory together share a pass.
The inverse is the adjoint: the same passes, backwards.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from mangekyo.fft_names import is_smooth
from mangekyo.workloads.fft.factors import convolution_length, fewest
from mangekyo.workloads.fft.style import Style

SIGNAL = "signal"
TILE = "tile"
"""Shared memory, in place of a buffer."""
LOW = "low"
"""The digit of an axis that later passes will transform."""
_AXES = ("x", "y", "z", "batch")


@dataclass(frozen=True)
class Transform:
    sides: tuple[int, ...]
    """The contiguous axis, two more, and the batch."""
    double: bool = False
    real: bool = False
    padded: bool = False
    """The upper half of each axis is zero."""
    ordered: bool = True

    @property
    def points(self) -> int:
        return math.prod(self.sides[:3])

    @property
    def point_bytes(self) -> int:
        return 16 if self.double else 8

    @property
    def filled(self) -> tuple[int, ...]:
        """The sides of the part of the signal that is not padding."""
        halves = [-(-side // 2) for side in self.sides[:3]]
        return (*halves, self.sides[3]) if self.padded else self.sides

    @property
    def spectrum(self) -> tuple[int, ...]:
        return (self.sides[0] // 2 + 1, *self.sides[1:]) if self.real else self.sides


@dataclass(frozen=True)
class End:
    """Where a step reads or writes. A point's place is its index along the whole axis."""

    buffer: str
    size: int
    """In elements."""
    offsets: dict[str, int]
    """What each digit of a line's number adds to the address, if it is of another axis."""
    places: dict[str, int]
    """What it adds to the place, if it is of this one."""
    step: int
    """From one point of a line to the next, in places."""
    stride: int
    """From one place to the next, in elements."""
    extent: int | None = None
    """Places from here on read as zero, and are not written."""
    twist: int = 0
    """Point i is turned by i times the low digit, in units of one turn over this."""
    chirp: int = 0
    """Points are multiplied by the chirp of this length."""
    real: bool = False
    mirror: int = 0
    """Only the lower half of a real signal's spectrum of this length is stored."""

    def distance(self, digit: str) -> int:
        return self.offsets.get(digit, 0) + self.places.get(digit, 0) * self.stride


class Filter(NamedTuple):
    """The spectrum of a chirp, in the order that passes of these lengths leave."""

    chirp: int
    lengths: tuple[int, ...]


@dataclass(frozen=True)
class Step:
    """A transform of each of many lines."""

    length: int
    digits: dict[str, int]
    """The range of each digit of a line's number, the fastest first."""
    source: End
    target: End
    sign: int = -1
    filter: Filter | None = None
    """The line is multiplied by this, and then transformed back."""
    adjoint: bool = False
    """Chirps and filters are conjugated."""
    scale: float = 1.0

    @property
    def lines(self) -> int:
        return math.prod(self.digits.values())

    def backwards(self) -> "Step":
        sign = self.sign if self.filter else -self.sign
        return replace(self, source=self.target, target=self.source, sign=sign, adjoint=True)


@dataclass(frozen=True)
class Trip:
    """One pass. Several steps hand their points on through shared memory."""

    steps: tuple[Step, ...]
    blocks: int | None = None
    """For several steps: the planes or volumes, of which each group takes one."""

    @property
    def source(self) -> End:
        return self.steps[0].source

    @property
    def target(self) -> End:
        return self.steps[-1].target

    def backwards(self) -> "Trip":
        return Trip(tuple(step.backwards() for step in reversed(self.steps)), self.blocks)

    def reading(self, buffer: str, scale: float = 1.0) -> "Trip":
        """It writes each line where it was read if it can, and else to the other work buffer."""
        source, target, steps = self.source, self.target, list(self.steps)
        alike = (source.size, source.step, source.real) == (target.size, target.step, target.real)
        other = "back" if buffer == "front" else "front"
        target = replace(target, buffer=buffer if alike and buffer != SIGNAL else other)
        steps[0] = replace(steps[0], source=replace(source, buffer=buffer))
        steps[-1] = replace(steps[-1], target=target, scale=scale)
        return Trip(tuple(steps), self.blocks)


class Planner:
    def __init__(self, transform: Transform, style: Style) -> None:
        self._transform, self._style = transform, style
        self.scrambled: dict[int, tuple[int, ...]] = {}
        """For each axis that is left out of order, the lengths of its passes."""
        self.forward: list[Trip] = []
        for trip in self._trips():
            at = self.forward[-1].target.buffer if self.forward else SIGNAL
            self.forward.append(trip.reading(at))
        *self.inverse, last = (trip.backwards() for trip in reversed(self.forward))
        # The signal is never written, so every frame does the same work on the same numbers.
        self.inverse.append(last.reading(last.source.buffer, scale=1 / transform.points))

    def _trips(self) -> list[Trip]:
        axes = [axis for axis in range(3) if axis == 0 or self._transform.sides[axis] > 1]
        steps = [self._axis(axis) for axis in axes]
        for count in range(len(axes) if self._style.joins_axes else 0, 1, -1):
            if first := self._joined(steps[:count], axes[count - 1] + 1):
                return [first, *(Trip((step,)) for each in steps[count:] for step in each)]
        return [Trip((step,)) for each in steps for step in each]

    def _joined(self, axes: list[list[Step]], rank: int) -> Trip | None:
        """One pass for the first `rank` axes, if they fit in shared memory."""
        width, *others = self._transform.spectrum[:rank]
        sides = [width | 1, *others]  # an odd pitch spreads a column over the banks
        size, blocks = math.prod(sides), math.prod(self._transform.filled[rank:])
        steps = [step for each in axes for step in each]
        points = max(size, *(step.length * step.lines // blocks for step in steps))
        worth_a_group = blocks == 1 or size >= self._style.least_tile // 8
        if len(steps) > len(axes) or not (worth_a_group and self._style.holds(points)):
            return None

        def inside(end: End) -> End:
            offsets = {name: math.prod(sides[:at]) for at, name in enumerate(_AXES[:rank])}
            [own] = offsets.keys() - end.offsets
            stride = offsets.pop(own)
            return replace(end, buffer=TILE, size=size, offsets=offsets, stride=stride)

        steps[1:] = [replace(step, source=inside(step.source)) for step in steps[1:]]
        steps[:-1] = [replace(step, target=inside(step.target)) for step in steps[:-1]]
        return Trip(tuple(steps), blocks)

    def _lengths(self, axis: int, length: int, ordered: bool) -> tuple[int, ...]:
        style = self._style
        contiguous = math.prod(self._transform.spectrum[:axis]) == 1
        if length <= (style.longest_row if contiguous else style.longest_column):
            return (length,)
        last = style.longest_last_row if contiguous and not ordered else None
        return fewest(length, style.longest_factor, last)

    def _axis(self, axis: int) -> list[Step]:
        transform = self._transform
        length, filled = transform.sides[axis], transform.filled[axis]
        real = transform.real and axis == 0
        if is_smooth(length):
            lengths = self._lengths(axis, length, transform.ordered)
            steps = list(self._decimate(axis, lengths, transform.ordered))
            chirp = 0
            if not transform.ordered:
                self.scrambled[axis] = lengths
        else:
            lengths = self._lengths(axis, convolution_length(length), ordered=False)
            *down, middle = self._decimate(axis, lengths, ordered=False)
            up = [step.backwards() for step in reversed(down)]
            steps = [*down, replace(middle, filter=Filter(length, lengths)), *up]
            steps, chirp = [replace(step, adjoint=False) for step in steps], length

        stored = transform.spectrum[axis]
        source = self._laid_out(steps[0].source, axis, length)
        source = replace(source, extent=filled, chirp=chirp, real=real)
        steps[0] = replace(steps[0], source=source)
        target = self._laid_out(steps[-1].target, axis, stored)
        target = replace(target, extent=length, chirp=chirp, mirror=length * real)
        steps[-1] = replace(steps[-1], target=target)
        return steps

    def _laid_out(self, end: End, axis: int, length: int) -> End:
        """The same points, in an array that has this length along the axis."""
        sides = list(self._transform.spectrum)
        sides[axis] = length
        offsets = {name: math.prod(sides[:at]) for at, name in enumerate(_AXES)}
        stride = offsets.pop(_AXES[axis])
        return replace(end, size=math.prod(sides), offsets=offsets, stride=stride)

    def _decimate(self, axis: int, lengths: tuple[int, ...], ordered: bool) -> Iterator[Step]:
        transform = self._transform
        # Lines that hold only padding are left out.
        counts = (*transform.spectrum[:axis], 1, *transform.filled[axis + 1 :])
        for at, length in enumerate(lengths):
            low = math.prod(lengths[at + 1 :])
            done = {f"k{each}": lengths[each] for each in range(at)}
            places = {f"k{each}": math.prod(lengths[each + 1 :]) for each in range(at)}
            source = End("", 0, {}, {LOW: 1, **places}, low, 0)
            source = self._laid_out(source, axis, math.prod(lengths))
            target = replace(source, twist=length * low) if low > 1 else source
            if ordered and at and low == 1:
                places = {f"k{each}": math.prod(lengths[:each]) for each in range(at)}
                target = replace(source, places=places, step=math.prod(lengths[:at]))
            digits = {LOW: low, **done, **dict(zip(_AXES, counts, strict=True))}
            names = sorted((name for name in digits if digits[name] > 1), key=target.distance)
            yield Step(length, {name: digits[name] for name in names}, source, target)
