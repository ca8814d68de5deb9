"""The options that `check` and `burn` share."""

import click

from mangekyo.cli.output import json_option
from mangekyo.cli.stacking import stacked

health_options = stacked(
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
