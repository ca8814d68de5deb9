"""The options that `check` and `burn` share."""

from collections.abc import Callable
from typing import Any

import click

from mangekyo.cli.output import json_option

_OPTIONS = (
    click.option(
        "--gpu", metavar="GPU[,GPU]", help="Indices, names or PCI addresses (default: every card)."
    ),
    click.option("--backend", metavar="API[,API]", help="Use only these APIs."),
    click.option("--driver", metavar="NAME", help="Use only this driver, such as radv."),
    click.option("--timeout", metavar="SECONDS", help="No progress for this long is a hang (30)."),
    click.option("--label", metavar="TEXT", help="A name for the saved run."),
    json_option,
    click.option("--no-save", is_flag=True, help="Leave the run out of the history."),
)


def health_options[F: Callable[..., Any]](command: F) -> F:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
