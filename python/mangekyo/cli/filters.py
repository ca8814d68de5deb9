"""Options that the commands on saved runs share."""

from collections.abc import Callable
from typing import Any

import click

metric_option = click.option(
    "--metric",
    default="score",
    metavar="score|fps|compute|render|total|cpu",
    help="The figure to use: the score (default), the frame rate, or a GPU or CPU time.",
)

_ROWS = (
    click.option("--gpu", metavar="NAME[,..]", help="Only GPUs with this in their name."),
    click.option("--backend", "--api", metavar="API[,..]", help="Only these APIs."),
    click.option("--workload", metavar="W[,..]", help="Only these workloads."),
)
_RUNS = (
    click.option("--label", metavar="TEXT", help="Only runs with this label; * is any text."),
    click.option("--since", metavar="WHEN", help="From 2027-01-04, 2027-01-04T18:00, or 7d ago."),
    click.option("--until", metavar="WHEN", help="Up to and including this date or time."),
)


def row_filters[Command: Callable[..., Any]](command: Command) -> Command:
    for option in reversed(_ROWS):
        command = option(command)
    return command


def run_filters[Command: Callable[..., Any]](command: Command) -> Command:
    for option in reversed(_RUNS):
        command = option(command)
    return row_filters(command)
