"""The figures that `--metric` picks from a row."""

import math
from dataclasses import dataclass

from mangekyo.names import choose
from mangekyo.results.document import Result
from mangekyo.results.likeness import TestKey, key_of


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    across_modes: bool
    """One pass does the same work in every mode. A whole frame does not."""

    def value(self, row: Result) -> float | None:
        """The row's figure, or None if it has none that may be compared."""
        if row.status != "ok" or row.captured:
            return None
        holder = row if self.name in ("score", "fps") else row.ms
        figure: float | None = getattr(holder, self.name, None)
        return figure if figure is not None and 0 < figure < math.inf else None

    def unit(self, row: Result) -> str:
        return {"score": row.unit, "fps": "frames/s"}.get(self.name, "ms")

    def lower_is_better(self, row: Result) -> bool:
        return row.lower_is_better if self.name == "score" else self.name != "fps"

    def ratio(self, row: Result, baseline: float, other: float) -> float:
        """How many times better `other` is than `baseline`, both being figures of this test."""
        return baseline / other if self.lower_is_better(row) else other / baseline

    def key(self, row: Result) -> TestKey:
        """Two rows' figures compare only if their keys are equal."""
        return key_of(row, across_modes=self.across_modes)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("score", "score", across_modes=True),
        Metric("fps", "frame rate", across_modes=False),
        Metric("compute", "compute time", across_modes=True),
        Metric("render", "render time", across_modes=True),
        Metric("total", "GPU time", across_modes=False),
        Metric("cpu", "CPU time", across_modes=False),
    )
}


def metric_named(name: str) -> Metric:
    return METRICS[choose("metric", name, METRICS)]
