"""The look that the history's and the comparison's tables share."""

import math

from rich import box
from rich.table import Column, Table
from rich.text import Text

from mangekyo.text import printable


def text(content: str | None, style: str = "") -> Text:
    return Text(printable(content or ""), style)


def words(header: str) -> Column:
    """A column that wraps, and is never cut short."""
    return Column(text(header), overflow="fold")


def figures(header: str) -> Column:
    return Column(text(header), justify="right", no_wrap=True)


def table(*columns: Column) -> Table:
    return Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )


def number(value: float) -> str:
    """Four significant digits, with no exponent."""
    decimals = 3 - math.floor(math.log10(abs(value))) if value else 0
    return f"{value:,.{min(max(decimals, 0), 9)}f}"
