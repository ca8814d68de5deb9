"""What a long command does while it runs."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mangekyo.cli.output import console
from mangekyo.text import printable


@contextmanager
def progress_bar() -> Iterator[Callable[[float, float, str], None]]:
    """Takes what is done, the total and a title. It is drawn only when called, between rows."""
    if not sys.stderr.isatty():
        yield lambda done, total, title: None
        return
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    columns = (BarColumn(30), MofNCompleteColumn(), TextColumn("{task.description}", markup=False))
    with Progress(
        *columns, console=console(stderr=True), transient=True, auto_refresh=False
    ) as bar:
        task = bar.add_task("looking for GPUs", total=None)
        yield lambda done, total, title: bar.update(
            task, completed=done, total=total, description=printable(title), refresh=True
        )


@contextmanager
def terminate_as_interrupt() -> Iterator[None]:
    """A scheduler's SIGTERM, and Ctrl-Break on Windows, end a command as Ctrl-C does."""
    names = [
        getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)
    ]
    before = {name: signal.signal(name, signal.default_int_handler) for name in names}
    try:
        yield
    finally:
        for name, handler in before.items():
            signal.signal(name, handler)
