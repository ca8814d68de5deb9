"""Writes a pass as a kernel in the dialect, on top of shaders/fft.h."""

import itertools
from pathlib import Path
from typing import NamedTuple

from mangekyo.gpu.dialect import Source
from mangekyo.workloads.fft import tables
from mangekyo.workloads.fft.butterflies import Code
from mangekyo.workloads.fft.planner import LOW, TILE, End, Trip
from mangekyo.workloads.fft.tiling import Stage, Tiling

Values = list[list[str]]
"""A thread's points: for each of its butterflies, those of each leg."""


class Seat(NamedTuple):
    """One butterfly of a thread. A thread with none left repeats the last, and writes nothing."""

    line: str
    butterfly: str
    conditions: list[str]


def _guarded(conditions: list[str], statements: list[str]) -> list[str]:
    if not conditions or not statements:
        return statements
    return [f"if ({' && '.join(conditions)}) {{", *statements, "}"]


class Writer:
    def __init__(
        self, trip: Trip, tilings: list[Tiling], constants: tables.Tables, double: bool
    ) -> None:
        self._trip, self._tilings, self._tables = trip, tilings, constants
        self._step, self._tiling = trip.steps[0], tilings[0]
        self._code = Code(double)
        self._slots = 0

    def source(self) -> Source:
        trip = self._trip
        for self._step, self._tiling in zip(trip.steps, self._tilings, strict=True):  # noqa: B020
            self._write_step()
        lines = [
            '#include "fft.h"',
            f"buffer ro {'REAL' if trip.source.real else 'COMPLEX'} source;",
            f"buffer rw {'REAL' if trip.target.real else 'COMPLEX'} target;",
            f"shared {'REAL' if self._tiling.split else 'COMPLEX'} tile[{self._slots}];",
            f"kernel transform({self._tiling.threads}) {{",
            *self._code.lines,
            "}",
        ]
        return Source("\n".join(lines), Path("fft" + "x".join(str(s.length) for s in trip.steps)))

    def _write_step(self) -> None:
        step, tiling = self._step, self._tiling
        self._code.lines += ["BARRIER;"] * (step.source.buffer == TILE)
        there, *back = tiling.legs
        values = [self._load(there[0], seat) for seat in self._seats(there[0])]
        values = self._transform(values, there, step.sign)
        if back:
            seats = zip(self._seats(there[-1]), values, strict=True)
            values = [self._filter(there[-1], seat, each) for seat, each in seats]
            values = self._transform(values, back[0], -step.sign)
        last = tiling.legs[-1][-1]
        if step.target.buffer == TILE:
            self._reuse_tile(step.target.size)
        for seat, each in zip(self._seats(last), values, strict=True):
            self._store(last, seat, each)

    def _reuse_tile(self, slots: int) -> None:
        self._code.lines += ["BARRIER;"] * bool(self._slots)
        self._slots = max(self._slots, slots)

    # Indices

    def _uint(self, expression: str) -> str:
        return self._code.let("uint", expression)

    def _seats(self, stage: Stage) -> list[Seat]:
        tiling = self._tiling
        count = tiling.length // stage.radix
        fast, total = tiling.lines if stage.across else count, tiling.lines * count
        seats = []
        for first in range(0, total, tiling.threads):
            spare = first + tiling.threads > total
            if spare or (first % fast and fast % tiling.threads) or tiling.threads % fast * first:
                number = f"LOCAL_X + {first}u"
                number = self._uint(f"min({number}, {total - 1}u)" if spare else number)
                low, high = f"{number} % {fast}u", f"{number} / {fast}u"
            else:  # a thread's butterflies are a constant apart
                low = f"LOCAL_X % {fast}u + {first % fast}u"
                high = f"LOCAL_X / {fast}u + {first // fast}u"
            low, high = self._uint(low), self._uint(high)
            conditions = [f"LOCAL_X < {total - first}u"] * spare
            seats.append(Seat(*((low, high) if stage.across else (high, low)), conditions))
        return seats

    def _line(self, seat: Seat) -> tuple[dict[str, str], list[str]]:
        """The digits of a line's number, and the condition that there is such a line."""
        step, lines = self._step, self._tiling.lines
        rest, conditions = self._uint(f"line_number({lines}u, {seat.line})"), []
        if step.lines % lines:
            conditions = [f"{rest} < {step.lines}u"]
            rest = self._uint(f"min({rest}, {step.lines - 1}u)")
        digits = {}
        for at, (name, count) in enumerate(step.digits.items(), 1):
            digits[name] = rest
            if at < len(step.digits):
                digits[name], rest = (self._uint(f"{rest} {op} {count}u") for op in "%/")
        return digits, conditions

    def _origin(self, end: End, seat: Seat) -> tuple[str, str]:
        """The address of place 0, and the place of the butterfly's first point.

        They are signed, which lets a compiler fold a constant that is added into the access.
        """
        digits = self._line(seat)[0]
        offsets, places = (
            [f"{digits[name]} * {weight}u" for name, weight in weights.items() if name in digits]
            for weights in (end.offsets, end.places)
        )
        return (
            self._code.let("int", f"int({' + '.join(offsets) or '0u'})"),
            self._code.let(
                "int", f"int({' + '.join([*places, f'{seat.butterfly} * {end.step}u'])})"
            ),
        )

    def _points(
        self, end: End, stage: Stage, seat: Seat, extent: int | None
    ) -> list[tuple[str, str, list[str]]]:
        """Each point's place, address and condition, up to the last that can lie in the extent."""
        base, place = self._origin(end, seat)
        first = self._code.let("int", f"{base} + {place} * {end.stride}")
        span = self._tiling.length // stage.radix * end.step
        extent = extent or span * stage.radix
        return [
            (
                f"{place} + {ahead}",
                f"{first} + {ahead * end.stride}",
                [f"{place} < {extent - ahead}"] * (ahead + span > extent),
            )
            for ahead in range(0, min(extent, span * stage.radix), span)
        ]

    # Device memory

    def _load(self, stage: Stage, seat: Seat) -> list[str]:
        code, end = self._code, self._step.source
        name = {TILE: "tile", self._trip.target.buffer: "target"}.get(end.buffer, "source")
        zero = f"COMPLEX({code.number(0)}, {code.number(0)})"
        values = []
        for place, address, conditions in self._points(end, stage, seat, end.extent):
            if end.mirror:
                base = self._origin(end, seat)[0]
                stored = f"{name}[{base} + min({place}, {end.mirror} - ({place}))]"
                read = f"conjugate_if({stored}, {place} > {end.mirror // 2})"
            elif end.real:
                read = f"COMPLEX({name}[{address}], {code.number(0)})"
            else:
                read = f"{name}[{address}]"
            value = code.fresh(
                "COMPLEX", f"{conditions[0]} ? {read} : {zero}" if conditions else read
            )
            values.append(self._chirped(end, value, place))
        values += [code.value(zero)] * (stage.radix - len(values))
        return self._twisted(end, stage, seat, values)

    def _store(self, stage: Stage, seat: Seat, values: list[str]) -> None:
        code, step, end = self._code, self._step, self._step.target
        points = self._points(end, stage, seat, end.mirror // 2 + 1 if end.mirror else end.extent)
        values = self._twisted(end, stage, seat, values)
        name, statements = "tile" if end.buffer == TILE else "target", []
        for value, (place, address, conditions) in zip(values, points, strict=False):
            result = self._chirped(end, value, place) + ".x" * end.real
            if step.scale != 1:
                result += f" * {code.number(step.scale)}"
            statements += _guarded(conditions, [f"{name}[{address}] = {result};"])
        code.lines += _guarded(seat.conditions + self._line(seat)[1], statements)

    def _chirped(self, end: End, value: str, place: str) -> str:
        if not end.chirp:
            return value
        start = self._tables.start(tables.chirp, end.chirp)
        factor = f"table[{start} + min({place}, {end.chirp - 1})]"
        return self._code.times(value, factor, self._step.adjoint)

    def _filter(self, stage: Stage, seat: Seat, values: list[str]) -> list[str]:
        step = self._step
        start = self._tables.start(tables.chirp_spectrum, step.filter)
        points = self._points(step.source, stage, seat, None)
        return [
            self._code.times(value, f"table[{place} + {start}]", step.adjoint)
            for value, (place, _, _) in zip(values, points, strict=True)
        ]

    def _twisted(self, end: End, stage: Stage, seat: Seat, values: list[str]) -> list[str]:
        if not end.twist:
            return values
        bits = (end.twist.bit_length() + 1) // 2
        fine = self._tables.start(tables.twiddles, 1 << bits, 1, end.twist)
        coarse = self._tables.start(tables.twiddles, (end.twist >> bits) + 1, 1 << bits, end.twist)
        low, count = self._line(seat)[0][LOW], self._tiling.length // stage.radix

        def root(power: str) -> str:
            return self._code.value(f"root({low} * {power}, {bits}u, {fine}u, {coarse}u)")

        first = root(seat.butterfly) if count > 1 else None
        return self._code.twiddled(values, first, lambda j: root(f"{j * count}u"), self._step.sign)

    # Stages

    def _transform(self, values: Values, stages: tuple[Stage, ...], sign: int) -> Values:
        for at, stage in enumerate(stages):
            if at:
                values = self._exchange(values, stages[at - 1], stage)
            seats = zip(self._seats(stage), values, strict=True)
            values = [self._butterfly(stage, seat, each, sign) for seat, each in seats]
        return values

    def _butterfly(self, stage: Stage, seat: Seat, values: list[str], sign: int) -> list[str]:
        def power(j: int) -> str:
            start = self._tables.start(tables.twiddles, stage.done, j, stage.done * stage.radix)
            index = self._code.let("int", f"int({seat.butterfly} % {stage.done}u)")
            return self._code.value(f"table[{index} + {start}]")

        if stage.done > 1:
            values = self._code.twiddled(values, None, power, sign)
        return self._code.butterfly(values, sign)

    def _exchange(self, values: Values, writer: Stage, reader: Stage) -> Values:
        code, tiling = self._code, self._tiling
        parts, gap, pitch = tiling.exchange(writer, reader)
        block = writer.done * writer.radix
        blocks, legs = tiling.length // block // parts, reader.radix // parts

        def slot(seat: Seat, run: int) -> str:
            within = f"{seat.butterfly} / {run}u" + f" % {blocks}u" * (parts > 1)
            ahead = f"{within} * {block + gap}u + {seat.butterfly} % {run}u"
            return code.let("int", f"int({seat.line} * {pitch}u + {ahead})")

        writers = [(seat, slot(seat, writer.done)) for seat in self._seats(writer)]
        readers = [slot(seat, block) for seat in self._seats(reader)]
        members = (".x", ".y") if tiling.split else ("",)
        read: Values = [[] for _ in readers]
        for member, part in itertools.product(members, range(parts)):
            self._reuse_tile(tiling.lines * pitch)
            for (seat, first), each in zip(writers, values, strict=True):
                mine = [f"{seat.butterfly} / {writer.done * blocks}u == {part}u"] * (parts > 1)
                writes = [
                    f"tile[{first} + {j * writer.done}] = {value}{member};"
                    for j, value in enumerate(each)
                ]
                code.lines += _guarded(seat.conditions + mine, writes)
            code.lines.append("BARRIER;")
            apart = blocks // legs * (block + gap)
            for first, got in zip(readers, read, strict=True):
                type_ = "REAL" if member else "COMPLEX"
                got += [code.fresh(type_, f"tile[{first} + {j * apart}]") for j in range(legs)]
        if not tiling.split:
            return read
        return [
            [
                code.value(f"COMPLEX({x}, {y})")
                for x, y in zip(got, got[reader.radix :], strict=False)
            ]
            for got in read
        ]
