"""Charts as PNG and SVG, and the script that draws them in a browser. Both come from vl-convert."""

from textwrap import wrap
from types import ModuleType

from mangekyo.errors import Unsupported
from mangekyo.report.charts.panel import Chart
from mangekyo.report.charts.style import Spec, Theme, config
from mangekyo.text import printable

FORMATS = ("png", "svg")


def _converter() -> ModuleType:
    try:
        import vl_convert
    except ImportError:
        raise Unsupported(
            "charts need the vl-convert-python package, which has no build for Windows on ARM: "
            "use an x64 Python there, or `mangekyo report --no-charts`"
        ) from None
    return vl_convert


def whole(chart: Chart, caption: str, theme: Theme) -> Spec:
    """The panels in a grid, under the chart's title."""
    count = len(chart.panels)
    columns = min(count, chart.columns)
    width = {1: 640, 2: 420}.get(columns, 290)
    letters = width // 6 + 10
    abouts = [wrap(panel.about, letters) for panel in chart.panels]
    lines = max(map(len, abouts))  # for all, so that the titles are level
    panels = [
        panel.spec
        | {
            "width": width,
            "title": {
                "text": wrap(panel.title, letters * 5 // 6),
                "subtitle": about + [""] * (lines - len(about)),
            },
        }
        for panel, about in zip(chart.panels, abouts, strict=True)
    ]
    caption = printable(caption)  # A control code in any text makes vl-convert abort.
    subtitle = [line for text in (caption, chart.about) for line in wrap(text, letters * columns)]
    own = dict.fromkeys(("color", "shape", "stroke", "strokeDash"), "independent")
    return {
        "title": {
            "text": chart.title,
            "subtitle": subtitle,
            "fontSize": 22,
            "subtitleFontSize": 12.5,
            "subtitleLineHeight": 18,
            "subtitlePadding": 8,
            "offset": 26,
        },
        "params": [{"name": "room", "value": width}],
        "concat": panels,
        "columns": columns,
        "spacing": {"row": 30, "column": 44},
        "padding": 28,
        "resolve": {"scale": own},
        "config": config(theme),
    }


def picture(chart: Chart, caption: str, theme: Theme, format: str, scale: float = 2) -> bytes:
    spec, converter = whole(chart, caption, theme), _converter()
    if format == "svg":
        return str(converter.vegalite_to_svg(spec, allowed_base_urls=[])).encode()
    return bytes(converter.vegalite_to_png(spec, scale=scale, allowed_base_urls=[]))


def library_version() -> str:
    return str(_converter().__version__)


def library() -> bytes:
    """Vega, Vega-Lite and Vega-Embed. Bundling them takes a second or two."""
    credit = "/*! Vega, Vega-Lite and Vega-Embed: BSD-3-Clause, UW Interactive Data Lab */\n"
    return (credit + str(_converter().javascript_bundle())).encode()
