"""Runs frames until they are steady, and then in rounds until their time is known."""

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from mangekyo.errors import DriverError
from mangekyo.gpu.frames import Timings
from mangekyo.measure.options import Budget
from mangekyo.measure.statistics import (
    SERIES_POINTS,
    Times,
    half_width,
    median,
    rounded,
    thinned,
)
from mangekyo.results.document import Samples

ROUNDS = 5
ROUND_SECONDS = 0.02
DEFAULT_SECONDS = 0.4
TIGHT = 0.001
"""Sampling ends early when the interval reaches no further than this share of the score."""

_MOST_ROUNDS = 50
_BATCH_SECONDS = 0.05
_KEPT_A_BATCH = 512
_KEPT_A_ROUND = 4096
_STEADY = 0.005
_LEAST_WARMUP, _MOST_WARMUP = 0.04, 0.3
_PARTS = ("compute", "render", "total", "record", "submit", "wait", "present")


@dataclass
class Tally:
    """Frames' times. It keeps a bounded sample, however many frames there are."""

    frames: int = 0
    seconds: float = 0.0
    invalid: int = 0
    least: float = math.inf
    most: float = 0.0
    sum: float = 0.0
    rounds: list[float] = field(default_factory=list)
    periods: list[float] = field(default_factory=list)
    """Milliseconds from one frame to the next, for each round."""
    kept: dict[str, list[Times]] = field(default_factory=dict)

    def add_round(self, batches: Iterator[tuple[Timings, Times]]) -> None:
        parts: dict[str, Times] = {}
        frames, seconds = 0, 0.0
        for timings, scored in batches:
            valid = scored[scored > 0]
            self.invalid += len(scored) - len(valid)
            self.least = valid.min(initial=self.least)
            self.most = valid.max(initial=self.most)
            self.sum += valid.sum()
            frames, seconds = frames + len(scored), seconds + timings.seconds
            fresh = {"scored": valid} | {part: getattr(timings, part) for part in _PARTS}
            for part, times in fresh.items():
                earlier = thinned(parts.get(part, times[:0]), _KEPT_A_ROUND)
                parts[part] = np.concatenate([earlier, thinned(times, _KEPT_A_BATCH)])
        self.frames, self.seconds = self.frames + frames, self.seconds + seconds
        self.periods.append(1e3 * seconds / frames)
        if typical := median(parts["scored"]):
            self.rounds.append(typical)
        for part, times in parts.items():
            self.kept.setdefault(part, []).append(times)

    def median(self, part: str) -> float | None:
        return median(np.concatenate(self.kept[part]))

    def samples(self) -> Samples:
        times = np.concatenate(self.kept["scored"])
        middle, p95, p99 = map(rounded, np.percentile(times, [50, 95, 99]))
        return Samples(
            frames=self.frames,
            seconds=rounded(self.seconds, 4),
            min=rounded(self.least),
            median=middle,
            mean=rounded(self.sum / (self.frames - self.invalid)),
            p95=p95,
            p99=p99,
            max=rounded(self.most),
            rounds=self.rounds,
            series=[rounded(each, 5) for each in thinned(times, SERIES_POINTS)],
        )


class Sampler:
    """`run` runs that many frames, and gives their timings and each one's scored time."""

    def __init__(
        self,
        run: Callable[[int], tuple[Timings, Times]],
        period: float,
        hurry: Callable[[], bool] = lambda: False,
    ) -> None:
        self._run, self._hurry = run, hurry
        self._period = max(period, 1e-3)  # a guess, until frames have run

    def _frames_in(self, seconds: float) -> int:
        return max(1, round(seconds / self._period))

    def _batches(self, frames: int) -> Iterator[tuple[Timings, Times]]:
        """Short calls, between which a window takes its events."""
        while frames > 0:
            timings, scored = self._run(min(frames, max(2, self._frames_in(_BATCH_SECONDS))))
            self._period = max(timings.seconds / len(timings), 1e-7)
            frames = 0 if self._hurry() else frames - len(timings)
            yield timings, scored

    def warm_up(self, seconds: float | None, owed: float = 0) -> None:
        """For the time given, or else for the time `owed` and until two stretches agree."""
        began, last = time.perf_counter(), math.nan
        least, most = max(owed, _LEAST_WARMUP), owed + _MOST_WARMUP
        if seconds is not None:
            least = most = seconds
        while time.perf_counter() - began < most and not self._hurry():
            batches = self._batches(self._frames_in(ROUND_SECONDS * 0.75))
            now = median(np.concatenate([scored for _, scored in batches])) or math.nan
            if abs(now - last) < _STEADY * now and time.perf_counter() - began >= least:
                return
            last = now

    def rounds(self, count: int, frames: int = 1) -> Tally:
        tally = Tally()
        for _ in range(count):
            tally.add_round(self._batches(frames))
        return tally

    def sample(self, budget: Budget) -> Tally:
        tally = Tally()
        for frames in self._schedule(budget, tally):
            if self._hurry():
                break
            tally.add_round(self._batches(frames))
        for _ in range(2 * ROUNDS):  # makes up for rounds with no valid time
            if len(tally.rounds) >= ROUNDS:
                return tally
            tally.add_round(self._batches(self._frames_in(ROUND_SECONDS)))
        raise DriverError("the driver gave too few valid times")

    def _schedule(self, budget: Budget, tally: Tally) -> Iterator[int]:
        """The frames of each round."""
        if budget.frames:
            count = max(ROUNDS, min(budget.frames // 20, _MOST_ROUNDS))
            total = max(budget.frames, ROUNDS)
            yield from (total * (at + 1) // count - total * at // count for at in range(count))
        elif budget.seconds:
            count = max(ROUNDS, min(int(budget.seconds / 0.1), _MOST_ROUNDS))
            for left in range(count, 0, -1):
                if tally.seconds < budget.seconds:
                    yield self._frames_in((budget.seconds - tally.seconds) / left)
        else:
            while tally.seconds < DEFAULT_SECONDS and (
                len(tally.rounds) < ROUNDS or half_width(tally.rounds) > TIGHT
            ):
                yield self._frames_in(ROUND_SECONDS)
