"""A page as HTML: one file that needs nothing else, or a part of the dashboard."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

import msgspec
from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from mangekyo.report.charts.style import OF_THE_PAGE, config
from mangekyo.report.page.model import Page
from mangekyo.text import printable

LOADER = PackageLoader(__package__)


def _as_text(value: object) -> object:
    return printable(value) if type(value) is str else value


def _json(value: object) -> Markup:
    """For a script element, which only `<` could end."""
    return Markup(msgspec.json.encode(value).decode().replace("<", "\\u003c"))


@cache
def environment(*more: PackageLoader) -> Environment:
    made = Environment(
        loader=ChoiceLoader([*more, LOADER]),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters["json"] = _json
    made.globals["chart_config"] = config(OF_THE_PAGE)
    return made


@cache
def asset(name: str) -> str:
    return (files(__package__) / "templates" / name).read_text(encoding="utf-8")


def as_html(page: Page, theme: str, library: str) -> bytes:
    """`library` draws the charts. The page's policy lets no other script run, and nothing load."""
    scripts = [Markup(script) for script in (library, asset("page.js")) if script]
    hashes = [b64encode(sha256(script.encode()).digest()).decode() for script in scripts]
    template = environment().get_template("report.html")
    style = Markup(asset("page.css"))
    return template.render(
        page=page, theme=theme, style=style, scripts=scripts, hashes=hashes
    ).encode()
