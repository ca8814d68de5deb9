"""The look of every chart, as Vega-Lite configuration."""

from typing import Any, NamedTuple

from mangekyo.results.document import Result

Spec = dict[str, Any]

GREY = "#8b95a7"
API_COLOURS = {
    "vulkan": "#ec4d52",
    "dx12": "#4087f7",
    "dx11": "#30ad70",
    "opengl": "#f5921e",
    "metal": "#a66bee",
    "cuda": "#17b5c7",
    "opencl": "#b9b433",
}
OTHER_COLOURS = ("#6f8dff", "#e873b4", GREY, "#2fbf9b", "#d9a53a", "#a98a6b", "#5fb7e8", "#c586f0")
VERDICT_COLOURS = {"faster": "#2fbf7b", "slower": "#f0565b", "same": GREY, "unclear": "#d9a53a"}
SHAPES = (
    "circle",
    "square",
    "triangle-up",
    "diamond",
    "triangle-down",
    "cross",
    "triangle-right",
    "triangle-left",
)
DASHES = ([1, 0], [6, 3], [2, 3], [8, 3, 2, 3])
FONT = "Inter, Segoe UI, Helvetica Neue, Arial, Liberation Sans, sans-serif"
MUTED = 0.66
"""The opacity of what is less important. Greys come from the ink, so one colour makes a theme."""


class Theme(NamedTuple):
    ink: str
    paper: str
    faint: str = GREY


THEMES = {"dark": Theme("#e8ebf2", "#12161f"), "light": Theme("#171c26", "#ffffff", "#5b6678")}
OF_THE_PAGE = Theme("currentColor", "transparent")


def colour_of(row: Result) -> str:
    return GREY if row.library else API_COLOURS.get(row.backend, OTHER_COLOURS[0])


def config(theme: Theme) -> Spec:
    ink = theme.ink
    return {
        "aria": False,
        "background": theme.paper,
        "font": FONT,
        "view": {"stroke": None},
        "text": {"color": ink, "fontSize": 12},
        "rule": {"color": ink},
        "tick": {"color": ink},
        "bar": {"color": ink},
        "title": {
            "color": ink,
            "subtitleColor": theme.faint,
            "anchor": "start",
            "frame": "bounds",
            "fontSize": 14,
            "fontWeight": 600,
            "subtitleFontSize": 11.5,
            "subtitlePadding": 5,
            "offset": 10,
        },
        "axis": {
            "domain": False,
            "ticks": False,
            "gridColor": ink,
            "gridOpacity": 0.09,
            "labelColor": ink,
            "labelOpacity": MUTED,
            "labelFontSize": 11,
            "labelPadding": 7,
            "labelOverlap": "greedy",
            "labelSeparation": 8,
            "titleColor": ink,
            "titleOpacity": MUTED,
            "titleFontSize": 11,
            "titleFontWeight": 400,
            "titlePadding": 8,
            "titleLimit": 280,
        },
        "legend": {
            "orient": "bottom",
            "title": None,
            "offset": 10,
            "labelColor": ink,
            "labelFontSize": 11.5,
            "labelLimit": 250,
            "symbolOpacity": 1,
            "symbolSize": 70,
            "columnPadding": 12,
        },
    }
