"""A burn while it runs: a table that redraws on a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Group
from rich.live import Live

from mangekyo.cli.output import console, note
from mangekyo.report.terminal import figures, number, table, text, words
from mangekyo.text import printable

if TYPE_CHECKING:
    from mangekyo.api.burn import BurnProgress
    from mangekyo.health.burner import Burning

_DRAW_SECONDS = 0.5
_LOG_LINES = 10
_LOG_SECONDS = (1, 60)


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}".removeprefix("0:")


def _cells(gpu: "Burning") -> dict[str, str]:
    readings = {
        "Heat": (gpu.celsius, "°C"),
        "Power": (gpu.watts, "W"),
        "Clock": (gpu.core_mhz, "MHz"),
    }
    return {
        "Speed": f"{number(gpu.speed)} {gpu.unit}" if gpu.speed else "",
        **{
            name: f"{value:.0f} {unit}" if value else "" for name, (value, unit) in readings.items()
        },
    }


def _table(progress: "BurnProgress") -> Group:
    names = ("Speed", "Heat", "Power", "Clock", "Errors", "")
    shown = table(words("GPU"), *map(figures, names))
    for gpu in progress.gpus:
        well = gpu.state in ("starting", "burning", "done") and not gpu.errors
        cells = (f"{gpu.gpu}: {gpu.name}", *_cells(gpu).values(), f"{gpu.errors:,}", gpu.state)
        shown.add_row(*map(text, cells), style=None if well else "red")
    burned = max(gpu.seconds for gpu in progress.gpus)
    footer = f"{_clock(burned)} of {_clock(progress.seconds)}. Ctrl-C stops and saves."
    return Group(shown, text(footer, "dim"))


def _log(progress: "BurnProgress") -> None:
    for gpu in progress.gpus:
        facts = [gpu.state, *filter(None, _cells(gpu).values()), f"errors: {gpu.errors:,}"]
        note(printable(f"{_clock(gpu.seconds)} GPU {gpu.gpu}: {', '.join(facts)}"))


@contextmanager
def burn_view() -> "Iterator[Callable[[BurnProgress], None]]":
    terminal, due = sys.stderr.isatty(), 0.0
    live = Live(console=console(stderr=True), transient=True, auto_refresh=False)

    def show(progress: "BurnProgress") -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        if terminal:
            live.start()
            live.update(_table(progress), refresh=True)
            due = time.monotonic() + _DRAW_SECONDS
        elif any(gpu.speed for gpu in progress.gpus):
            _log(progress)
            least, most = _LOG_SECONDS
            due = time.monotonic() + min(max(progress.seconds / _LOG_LINES, least), most)

    try:
        yield show
    finally:
        live.stop()
