"""Panels of labelled lines: bars, stacked bars and intervals."""

from collections.abc import Iterator, Sequence
from textwrap import wrap
from typing import NamedTuple

from mangekyo.report.charts.panel import CHARACTER, as_given, field, layer, legend
from mangekyo.report.charts.style import MUTED, OTHER_COLOURS, Spec
from mangekyo.text import printable

MOST_BARS = 40

_LINE = 23
_BAR = 13
_WIDEST_LABEL = 128
_WIDEST_HEADING = 325
_HEADING_LETTERS = 44
_Y = field("line", "ordinal", axis=None)


class Bar(NamedTuple):
    heading: str
    """Of the group that it is in."""
    label: str
    value: float
    text: str
    colour: str = ""
    aside: str = ""
    interval: tuple[float, float] | None = None
    limit: float | None = None
    parts: Sequence[float] = ()
    tip: str = ""


def _without_lone_headings(bars: Sequence[Bar]) -> Sequence[Bar]:
    """Where each heading has one bar, and the labels say nothing, short headings become labels."""
    lone = len({bar.heading for bar in bars}) == len(bars) > 1
    short = all(len(bar.heading) * CHARACTER < _WIDEST_LABEL for bar in bars)
    if lone and short and not any(bar.label for bar in bars):
        return [bar._replace(heading="", label=bar.heading) for bar in bars]
    return bars


class _Lines:
    """Gives each bar a line, under its heading, with its words at both ends."""

    def __init__(self, bars: Sequence[Bar]) -> None:
        bars = _without_lone_headings(bars)
        self.bars: dict[int, Bar] = {}
        self._headings: list[Spec] = []
        heading = ""
        for bar in bars[:MOST_BARS]:
            if bar.heading != heading:
                heading = bar.heading
                for text in wrap(printable(heading), _HEADING_LETTERS, max_lines=3):
                    self._headings.append({"line": len(self), "text": text})
            self.bars[len(self)] = bar
        if len(bars) > MOST_BARS:
            more = f"and {len(bars) - MOST_BARS:,} more"
            self._headings.append({"line": len(self), "text": more})

    def __len__(self) -> int:
        return len(self.bars) + len(self._headings)

    def data(self) -> Iterator[tuple[Bar, Spec]]:
        for line, bar in self.bars.items():
            tip = "\n".join(map(printable, filter(None, (bar.heading, bar.label, bar.tip))))
            yield bar, {"line": line, "value": bar.value, "colour": bar.colour, "tip": tip}

    def _width(self, part: str) -> float:
        return max(len(getattr(bar, part)) for bar in self.bars.values()) * CHARACTER

    def _words(self, part: str, x: object, **style: object) -> list[Spec]:
        texts = ({"line": n, "text": printable(getattr(b, part))} for n, b in self.bars.items())
        return self._text([text for text in texts if text["text"]], x, **style)

    def _text(self, texts: list[Spec], x: object, **style: object) -> list[Spec]:
        mark = {"type": "text", "align": "left", **style}
        return layer(texts, mark, y=_Y, x={"value": x}, text=field("text", "nominal"))

    def spec(self, layers: list[Spec]) -> Spec:
        left = min(self._width("label") + 4, _WIDEST_LABEL) + 8
        right = self._width("text") + 14
        aside = right + self._width("aside") + 13
        return {
            "height": _LINE * len(self),
            "layer": [
                *layers,
                *self._text(
                    self._headings, 0, dx=-left, dy=2, opacity=MUTED, limit=_WIDEST_HEADING
                ),
                *self._words("label", 0, dx=-left, limit=_WIDEST_LABEL),
                *self._words("text", "width", dx=right, align="right", fontWeight=600),
                *self._words("aside", "width", dx=aside, align="right", opacity=MUTED),
            ],
        }


def _error_bars(lines: _Lines, x: Spec, colour: Spec) -> list[Spec]:
    """Held within the scale, which one wild interval should not stretch."""
    low, high = x["scale"]["domain"]
    spans = [
        each | {"value": max(bar.interval[0], low), "end": min(bar.interval[1], high)}
        for bar, each in lines.data()
        if bar.interval
    ]
    ends = [span | {"value": span[end]} for span in spans for end in ("value", "end")]
    rule, cap = {"type": "rule", "strokeWidth": 1.5}, {"type": "tick", "size": 7, "thickness": 1.5}
    return [
        *layer(spans, rule, y=_Y, x=x, x2={"field": "end"}, **colour),
        *layer(ends, cap | {"opacity": 1}, y=_Y, x=x, **colour),
    ]


def bars(shown: Sequence[Bar], top: float = 0) -> Spec:
    """From zero, on a faint track that ends at the limit if there is one."""
    lines = _Lines(shown)
    for bar in lines.bars.values():
        top = max(top, bar.limit or 0, bar.value, min((bar.interval or [0])[-1], 1.5 * bar.value))
    x = field("value", axis=None, stack=None, scale={"domain": [0, top], "nice": False})
    mark = {"type": "bar", "size": _BAR, "cornerRadius": 2.5}
    data = list(lines.data())
    limits = [each | {"value": bar.limit} for bar, each in data if bar.limit]
    tracks = (each | {"value": bar.limit or top} for bar, each in data)
    return lines.spec(
        [
            *layer(tracks, mark | {"opacity": 0.07}, y=_Y, x=x),
            *layer((each for _, each in data), mark, y=_Y, x=x, color=as_given("colour")),
            *layer(limits, {"type": "tick", "size": 19, "opacity": 0.45}, y=_Y, x=x),
            *_error_bars(lines, x, {}),
        ]
    )


def stacked(shown: Sequence[Bar], parts: Sequence[str]) -> Spec:
    """The parts come in the legend's order, and differ in thickness as well as colour."""
    lines = _Lines(shown)
    top = max(sum(bar.parts) for bar in lines.bars.values())
    x = field("value", axis=None, stack=None, scale={"domain": [0, top], "nice": False})
    scale = {"domain": list(parts), "range": OTHER_COLOURS[: len(parts)]}
    colour = field("part", "nominal", scale=scale, legend=legend(parts))
    layers = []
    for at, part in enumerate(parts):
        pieces = [
            each | {"value": sum(bar.parts[:at]), "end": sum(bar.parts[: at + 1]), "part": part}
            for bar, each in lines.data()
            if bar.parts[at]
        ]
        mark = {"type": "bar", "size": _BAR + 1 - 4 * at, "cornerRadius": 1.5}
        layers += layer(pieces, mark, y=_Y, x=x, x2={"field": "end"}, color=colour)
    return lines.spec(layers)


def ratios(shown: Sequence[Bar], reach: float, band: float) -> Spec:
    """Points on a log scale from 1/`reach` to `reach`, with a band of no change around 1."""
    lines = _Lines(shown)
    x = field(
        "value", axis=None, scale={"type": "log", "domain": [1 / reach, reach], "nice": False}
    )
    data = [each for _, each in lines.data()]
    colour = {"color": as_given("colour")}

    def across(low: float, high: float, mark: Spec) -> list[Spec]:
        spans = (each | {"value": low, "end": high} for each in data)
        return layer(spans, mark, y=_Y, x=x, x2={"field": "end"})

    middles = (each | {"value": 1} for each in data)
    return lines.spec(
        [
            *across(1 / reach, reach, {"type": "rule", "opacity": 0.1}),
            *across(1 - band, 1 + band, {"type": "bar", "size": _LINE, "opacity": 0.09}),
            *layer(middles, {"type": "tick", "size": _LINE, "opacity": 0.4}, y=_Y, x=x),
            *_error_bars(lines, x, colour),
            *layer(data, {"type": "circle", "size": 60, "opacity": 1}, y=_Y, x=x, **colour),
        ]
    )
