"""Options that `plot` and `report` share."""

import click

from mangekyo.cli.filters import Command, metric_option, run_filters

_OPTIONS = (
    click.argument("runs", nargs=-1, metavar="[RUN]..."),
    click.option("--all", "everything", is_flag=True, help="Every saved run."),
    click.option(
        "--theme", default="dark", metavar="dark|light", help="The colours (default dark)."
    ),
    click.option(
        "--by", metavar="WHAT", help="Compare by backend, gpu and so on, as `compare` does."
    ),
    metric_option,
    run_filters,
)


def showing_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
