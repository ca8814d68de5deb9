"""Turns a transform into passes, each of which reads the data once and writes it once.

An axis that fits in a group takes one pass. A longer one is decimated in frequency, and its last
pass puts the digits in order. A length with a large prime factor becomes a convolution, by
Bluestein's method. The inverse is the adjoint: the same passes, backwards.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from mangekyo.fft_names import is_smooth
from mangekyo.workloads.fft.factors import convolution_length, fewest
from mangekyo.workloads.fft.style import Style

SIGNAL = "signal"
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
    """Where a pass reads or writes. A point's place is its index along the whole axis."""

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
    """One pass: a transform of each of many lines."""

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


def _other(buffer: str) -> str:
    return "back" if buffer == "front" else "front"


class Planner:
    def __init__(self, transform: Transform, style: Style) -> None:
        self._transform, self._style = transform, style
        self.scrambled: dict[int, tuple[int, ...]] = {}
        """For each axis that is left out of order, the lengths of its passes."""
        axes = [axis for axis in range(3) if axis == 0 or transform.sides[axis] > 1]
        steps = [step for axis in axes for step in self._axis(axis)]
        self.forward: list[Step] = []
        at = SIGNAL
        for step in steps:
            to = at if at != SIGNAL and _can_stay(step) else _other(at)
            source, target = replace(step.source, buffer=at), replace(step.target, buffer=to)
            self.forward.append(replace(step, source=source, target=target))
            at = to
        *self.inverse, last = (step.backwards() for step in reversed(self.forward))
        # The signal is never written, so every frame does the same work on the same numbers.
        to = last.source.buffer if _can_stay(last) else _other(last.source.buffer)
        target = replace(last.target, buffer=to)
        self.inverse.append(replace(last, target=target, scale=1 / transform.points))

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


def _can_stay(step: Step) -> bool:
    """Whether each line is written where it was read."""
    source, target = step.source, step.target
    alike = (source.size, source.step) == (target.size, target.step)
    return alike and source.real == target.real
