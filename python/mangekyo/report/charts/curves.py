"""Panels with two axes: series of points, told apart by colour, shape and dash."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple

from mangekyo.names import API_TITLES
from mangekyo.report.charts.panel import CHARACTER, field, layer, legend, log_ticks
from mangekyo.report.charts.style import DASHES, MUTED, OTHER_COLOURS, SHAPES, Spec, colour_of
from mangekyo.report.subject import Point, grouped
from mangekyo.text import printable

HEIGHT = 190

_MOST_SERIES = 16
_NARROWEST = 290
_LONGEST_NAME = 130
_MOST_NAMES = 60
_RISES = (0, 14, -14, -26, 26, -38, -50, -62, -74, -86)


class Series(NamedTuple):
    name: str
    colour: str
    shape: str
    dash: list[int]
    points: list[Point]


def series_of(points: Iterable[Point], whose: Callable[[Point], str]) -> list[Series]:
    """One for each API of each owner."""
    lines = list(grouped(points, lambda point: (whose(point), point.way)).items())[:_MOST_SERIES]
    owners = list(dict.fromkeys(owner for (owner, _), _ in lines))
    one_way = len({way for (_, way), _ in lines}) == 1 < len(owners)
    colours = {way: colour_of(own[0].row) for (_, way), own in lines}
    if len(set(colours.values())) < len(colours):  # as two libraries would be
        others = [way for way in colours if way not in API_TITLES.values()]
        colours |= zip(others, OTHER_COLOURS, strict=False)
    return [
        Series(
            printable(
                ", ".join(filter(None, (way * (not one_way), owner * (len(owners) > 1)))) or owner
            ),
            OTHER_COLOURS[at % len(OTHER_COLOURS)] if one_way else colours[way],
            SHAPES[(at + at // len(SHAPES)) % len(SHAPES)],
            DASHES[owners.index(owner) % len(DASHES)],
            own,
        )
        for at, ((owner, way), own) in enumerate(lines)
    ]


def left_out(points: Sequence[Point], series: Sequence[Series]) -> str:
    """For a panel's subtitle."""
    full = sum(len(each.points) for each in series) < len(points)
    return f" · only the first {len(series)} curves" if full else ""


class Axes:
    """Layers that share two scales. Each datum has `x` and `y`, and most a `series`."""

    def __init__(self, x: Spec, y: Spec, series: Sequence[Series]) -> None:
        self._x, self._y, self._series = x, y, series
        self._layers: list[Spec] = []

    def _by_series(self, what: str, shown: bool) -> Spec:
        names = [each.name for each in self._series]
        scale = {"domain": names, "range": [getattr(each, what) for each in self._series]}
        if shown:
            return field("series", "nominal", scale=scale, legend=legend(names))
        # Legends of one domain are merged, and then one that is hidden would hide them all.
        scale["domain"] = list(range(len(names)))
        return field("number", "nominal", scale=scale, legend=None)

    def add(self, data: Iterable[Spec], mark: Spec, **encoding: Spec) -> None:
        if "stroke" in encoding:
            numbers = {each.name: at for at, each in enumerate(self._series)}
            data = (datum | {"number": numbers[datum["series"]]} for datum in data)
        self._layers += layer(data, mark, **{"x": self._x, "y": self._y} | encoding)

    def lines(self, data: Iterable[Spec], **style: object) -> None:
        self.add(
            data,
            {"type": "line", "strokeWidth": 1.75, "strokeJoin": "round", **style},
            stroke=self._by_series("colour", False),
            strokeDash=self._by_series("dash", False),
        )

    def marks(self, data: Iterable[Spec], hollow: bool = False, size: int = 46) -> None:
        mark = {"type": "point", "filled": True, "size": size, "opacity": 1}
        encoding = {
            "color": self._by_series("colour", True),
            "shape": self._by_series("shape", True),
        }
        if hollow:
            mark |= {"fillOpacity": 0, "strokeWidth": 1.4, "size": 1.5 * size}
            encoding["stroke"] = self._by_series("colour", False)
        self.add(data, mark, **encoding)

    def intervals(self, data: Iterable[Spec]) -> None:
        """From `y` to `end`."""
        mark = {"type": "rule", "opacity": 0.6, "clip": True}
        self.add(data, mark, y2={"field": "end"}, stroke=self._by_series("colour", False))

    def words(self, data: Iterable[Spec], **style: object) -> None:
        mark = {"type": "text", "fontSize": 10.5, "opacity": MUTED, "limit": _LONGEST_NAME, **style}
        self.add(data, mark, text=field("text", "nominal"))

    def name_points(self, data: Iterable[Spec], height: int, avoid: Sequence[float] = ()) -> None:
        """On log scales. Each `text` goes where even a phone has room, or is left out.

        `avoid` holds the heights of level lines.
        """
        points = [
            (_along(self._x, d["x"]) * _NARROWEST, _along(self._y, d["y"]) * height, d)
            for d in data
        ]
        taken = [(up, across - 3, across + 3) for across, up, _ in points]
        taken += [(_along(self._y, y) * height, 0, _NARROWEST) for y in avoid]
        sides: dict[int, list[Spec]] = {1: [], -1: []}
        leaders = []
        for across, up, datum in points[:_MOST_NAMES]:
            length = min(0.82 * CHARACTER * len(datum["text"]), _LONGEST_NAME)
            for rise, side in product(_RISES, sides):
                x, y = across + side * abs(rise) / 4, up + rise
                start, end = sorted((x + 7 * side, x + (7 + length) * side))
                clear = all(
                    abs(y - at) > 11 or start > to or end < since for at, since, to in taken
                )
                if clear and 0 <= start < end <= _NARROWEST and 5 < y < height - 5:
                    taken.append((y, start, end))
                    place = {"x": _at(self._x, x / _NARROWEST), "y": _at(self._y, y / height)}
                    sides[side].append(place | {"text": datum["text"]})
                    leaders += [place | {"x2": datum["x"], "y2": datum["y"]}] * bool(rise)
                    break
        self.add(leaders, {"type": "rule", "opacity": 0.3}, x2={"field": "x2"}, y2={"field": "y2"})
        self.words(sides[1], align="left", dx=7)
        self.words(sides[-1], align="right", dx=-7)

    def boundary(self, x: float, text: str, *, before: bool, level: int = 0) -> None:
        """An upright line, with words before or after it."""
        upright = {"type": "rule", "strokeDash": [3, 3], "opacity": 0.4}
        self._layers += layer([{"x": x}], upright, x=self._x)
        mark = {
            "type": "text",
            "fontSize": 10.5,
            "opacity": MUTED,
            "limit": 130,
            "align": "right" if before else "left",
            "dx": -5 if before else 5,
        }
        words = [{"x": x, "text": printable(text)}]
        height = {"value": HEIGHT - 10 - 13 * level}
        self._layers += layer(words, mark, x=self._x, y=height, text=field("text", "nominal"))

    def spec(self, height: int = HEIGHT) -> Spec:
        return {"height": height, "layer": self._layers}


def axis(name: str, title: str | None, scale: Spec | None = None, **style: object) -> Spec:
    style = {"title": title and printable(title), "tickCount": 5, **style}
    return field(name, scale=scale or {}, axis=style)


def log_axis(name: str, title: str | None, low: float, high: float) -> Spec:
    scale = {"type": "log", "domain": [low, high], "nice": False}
    return axis(name, title, scale, values=log_ticks(low, high), format=",~r", tickCount=20)


def _along(scaled: Spec, value: float) -> float:
    """From 0 to 1, on a log axis."""
    low, high = scaled["scale"]["domain"]
    return math.log(value / low) / math.log(high / low)


def _at(scaled: Spec, share: float) -> float:
    low, high = scaled["scale"]["domain"]
    return float(low * (high / low) ** share)
