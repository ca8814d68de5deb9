"""Keeps each submission far from the 2 s at which an operating system resets the GPU."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mangekyo.errors import TooSlow
from mangekyo.gpu.commands import Barrier, Command, Launch, Pass
from mangekyo.gpu.frames import Frame, Frames

if TYPE_CHECKING:
    from mangekyo.gpu.device import Device

SUBMISSION_SECONDS = 0.25
_FIRST_SHARE = 4096
_GROWTH = 16
# A shorter slice is too small a part of the device's work to give up on.
_TELLING_SECONDS = 0.1
# Nor is a frame given up on before this share of the patience has gone: a driver may compile twice.
_TELLING_SHARE = 0.01


class _Stretch:
    """Neighbouring commands of one kernel, or copies, and the barriers among them."""

    def __init__(self, key: object) -> None:
        self.key = key
        self.commands: list[Command] = []
        self.units = 0

    def slice(self, start: int, stop: int) -> list[Command]:
        chosen: list[Command] = []
        at = 0
        for command in self.commands:
            if isinstance(command, Barrier):
                chosen += [command] * (start < at <= stop)
                continue
            low, high = max(start - at, 0), min(stop - at, command.units)
            if high - low == command.units:
                chosen.append(command)
            elif low < high:
                chosen += command.slice(low, high)
            at += command.units
        return chosen


def _stretches(each: Pass) -> list[_Stretch]:
    stretches: list[_Stretch] = []
    for command in each.commands:
        if not isinstance(command, Barrier):
            key = command.kernel if isinstance(command, Launch) else "copy"
            if not stretches or stretches[-1].key != key:
                stretches.append(_Stretch(key))
            stretches[-1].units += command.units
        if stretches:
            stretches[-1].commands.append(command)
    return stretches


class Pacer:
    """Learns what a frame costs by running it once, in slices that start tiny and grow.

    The slices add up to exactly the frame, so a kernel with state is one step further afterwards.
    """

    def __init__(self, gpu: "Device") -> None:
        self._gpu = gpu
        self._unit_seconds: dict[object, float] = {}
        self._largest: dict[object, int] = {}

    def run(self, passes: Sequence[Pass], number: int = 0, patience: float = float("inf")) -> None:
        """Raises TooSlow as soon as a pass is seen to need more than `patience` seconds."""
        for each in passes:
            if each.clear is not None:
                self._time(replace(each, commands=[]), number)
            for stretch in _stretches(each):
                self._run_stretch(each.name, stretch, number, patience)

    def _run_stretch(self, name: str, stretch: _Stretch, number: int, patience: float) -> None:
        key, done, spent = stretch.key, 0, 0.0
        while done < stretch.units:
            known = key in self._largest
            step = self._largest[key] * _GROWTH if known else stretch.units // _FIRST_SHARE
            if known:
                step = min(step, int(SUBMISSION_SECONDS / self._unit_seconds[key]))
            step = max(1, min(step, stretch.units - done))
            seconds = self._time(Pass(name, stretch.slice(done, done + step)), number)
            done += step
            self._largest[key] = max(step, self._largest.get(key, 0))
            # Overheads, and a driver's compile at first use, only ever add to a time.
            unit = min(seconds / step, self._unit_seconds.get(key, seconds))
            self._unit_seconds[key] = unit
            spent += seconds * known
            telling = seconds > _TELLING_SECONDS and spent > _TELLING_SHARE * patience
            if telling and unit * stretch.units > patience:
                raise TooSlow(
                    f"a frame would take about {unit * stretch.units:.0f} s on this device, "
                    f"and the limit is {patience:.0f} s"
                )

    def _time(self, each: Pass, number: int) -> float:
        with Frames(self._gpu, [[[each]]], timestamps=False) as frames:
            return frames.run(first=number).seconds

    def split(self, passes: Sequence[Pass]) -> Frame:
        """A frame that has been run, as submissions that are each short enough."""
        submissions: list[list[Pass]] = [[]]
        filled = 0.0
        for each in passes:
            for piece, seconds in self._pieces(each):
                if submissions[-1] and filled + seconds > SUBMISSION_SECONDS:
                    submissions.append([])
                    filled = 0.0
                submissions[-1].append(piece)
                filled += seconds
        return submissions

    def _pieces(self, each: Pass) -> Iterator[tuple[Pass, float]]:
        commands: list[Command] = []
        seconds = 0.0
        for stretch in _stretches(each):
            unit, done = self._unit_seconds.get(stretch.key, 0.0), 0
            while done < stretch.units:
                step = stretch.units - done
                if seconds + step * unit > SUBMISSION_SECONDS:
                    if commands:
                        yield replace(each, commands=commands), seconds
                        each, commands, seconds = replace(each, clear=None), [], 0.0
                    step = max(1, min(step, int(SUBMISSION_SECONDS / unit)))
                commands += stretch.slice(done, done + step)
                seconds += step * unit
                done += step
        yield replace(each, commands=commands), seconds
