"""What a burn remembers of one GPU. It takes as much memory after a week as after a minute."""

import math

import numpy as np

from mangekyo.gpu.sensors import Reading
from mangekyo.health.loads import Began, Interval
from mangekyo.measure.rows import summary
from mangekyo.measure.statistics import SERIES_POINTS, rounded
from mangekyo.results.document import Samples, Sensors


class Thinned[T]:
    """Evenly spaced items of a stream of any length."""

    def __init__(self) -> None:
        self.kept: list[T] = []
        self._seen, self._stride = 0, 1

    def add(self, item: T) -> None:
        if self._seen % self._stride == 0:
            self.kept.append(item)
            if len(self.kept) > SERIES_POINTS:
                self.kept, self._stride = self.kept[::2], 2 * self._stride
        self._seen += 1


class Speeds:
    def __init__(self, began: Began) -> None:
        self.began = began
        self.frames, self.seconds = 0, 0.0
        self.last: Interval | None = None
        self._least, self._most = math.inf, 0.0
        self._periods = Thinned[float]()

    def add(self, interval: Interval) -> None:
        period = 1e3 * interval.seconds / interval.frames
        self.frames, self.seconds = self.frames + interval.frames, self.seconds + interval.seconds
        self._least, self._most = min(self._least, period), max(self._most, period)
        self._periods.add(period)
        self.last = interval

    def score(self, frames: int, seconds: float) -> float:
        return rounded(self.began.unit.score(self.began.work * frames, seconds))

    @property
    def stability(self) -> float:
        """The worst interval's speed over the best one's."""
        return rounded(self._least / self._most, 4)

    def samples(self) -> Samples:
        """Of each interval's milliseconds a frame."""
        series = [rounded(period) for period in self._periods.kept]
        middle, p95, p99 = map(rounded, np.percentile(series, [50, 95, 99]))
        return Samples(
            frames=self.frames,
            seconds=rounded(self.seconds, 4),
            min=rounded(self._least),
            median=middle,
            mean=rounded(1e3 * self.seconds / self.frames),
            p95=p95,
            p99=p99,
            max=rounded(self._most),
            rounds=series,
            series=series,
        )


class Vitals:
    def __init__(self) -> None:
        self.last: Reading | None = None
        self.hottest: float | None = None
        self.tells_throttling = False
        self.throttled_after: dict[str, float] = {}
        """For each cause, the seconds into the burn at which it first held the clocks down."""
        self._start = 0.0
        self._joules, self._metered = 0.0, 0.0
        self._shared = False
        self._readings = Thinned[Reading]()

    def add(self, reading: Reading) -> None:
        if self.last is None:
            self._start = reading.seconds
        elif reading.watts:
            self._metered += reading.seconds - self.last.seconds
            self._joules += reading.watts * (reading.seconds - self.last.seconds)
        self.last = reading
        self.hottest = max(filter(None, (self.hottest, reading.celsius)), default=None)
        self.tells_throttling |= reading.tells_throttling
        self._shared |= reading.shared
        for cause in reading.throttled:
            self.throttled_after.setdefault(cause, round(reading.seconds - self._start, 1))
        self._readings.add(reading)

    def sensors(self) -> Sensors | None:
        if not self._readings.kept:
            return None
        sensors = summary(self._readings.kept)
        sensors.max_celsius, sensors.throttled = self.hottest, sorted(self.throttled_after)
        sensors.shared = self._shared
        if self._metered:
            sensors.mean_watts = rounded(self._joules / self._metered, 4)
        return sensors
