"""Where commands print: results to stdout, progress and notes to stderr."""

from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.console import Console

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")


def console(*, stderr: bool = False) -> "Console":
    """A console that prints strings as they are, so that a label is never read as markup."""
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(document: object) -> None:
    """Print as UTF-8, whatever the locale."""
    import msgspec

    click.echo(msgspec.json.format(msgspec.json.encode(document)))


def note(text: str) -> None:
    click.echo(text, err=True)
