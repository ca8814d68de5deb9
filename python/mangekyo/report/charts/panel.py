"""A chart is a row of panels, and a panel is one Vega-Lite view.

A page lays panels out to fit its width, and a picture puts them in a grid. Other people's text
goes into data, titles and scale domains only: never into an expression or a field's name.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mangekyo.report.charts.style import Spec

CHARACTER = 7.0
"""About how many pixels a letter takes."""


class Panel(NamedTuple):
    title: str
    about: str
    spec: Spec


class Chart(NamedTuple):
    name: str
    title: str
    about: str
    columns: int
    """How many panels stand side by side, where there is room."""
    panels: list[Panel]


def field(name: str, kind: str = "quantitative", **more: object) -> Spec:
    return {"field": name, "type": kind, **more}


def as_given(name: str) -> Spec:
    """A channel whose values are in the data."""
    return field(name, "nominal", scale=None)


def layer(values: Iterable[Spec], mark: Spec, **encoding: Spec) -> list[Spec]:
    """One layer, or none without data. A `tip` in the data shows on hover."""
    data = list(values)
    if data and "tip" in data[0]:
        encoding["tooltip"] = field("tip", "nominal")
    return [{"data": {"values": data}, "mark": mark, "encoding": encoding}] if data else []


def legend(names: Sequence[str]) -> Spec:
    """As many columns as fit. Whoever lays the panel out gives its width as the param `room`."""
    widest = max(map(len, names)) * CHARACTER + 22
    return {"columns": {"expr": f"max(1, floor(room / {widest}))"}}


def log_ticks(low: float, high: float) -> list[float]:
    """Powers of ten, with 2 and 5 times those over a short range."""
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = (1, 2, 5) if high < 200 * low else (1,)
    return [tick for p in powers for step in steps if low <= (tick := step * 10.0**p) <= high]
