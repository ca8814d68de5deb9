"""`mangekyo plot`."""

from typing import Any

import click

from mangekyo.cli.output import note
from mangekyo.cli.showing import showing_options, take_shown
from mangekyo.errors import Unsupported
from mangekyo.text import printable


@click.command()
@click.option("-o", "--output", default="charts", metavar="FOLDER", help="Where (default charts).")
@click.option(
    "--chart",
    metavar="NAME[,..]",
    help="Only these: comparison, scores, frame-rates, passes, cpu-overhead, scaling, ladders, "
    "roofline, frame-times, history, correlation, fleet.",
)
@click.option("--format", default="png", metavar="png|svg", help="One, or both (default png).")
@showing_options
def command(**options: Any) -> None:
    """Draw each chart that the runs support.

    By default they are of the latest run. It says which it skipped, and why.

    \b
    Examples:
      mangekyo plot -o charts
      mangekyo plot --all --chart history --format svg --theme light
    """
    from mangekyo.api.reports import plot

    shown = take_shown(options)
    plots = plot(*shown, **options)
    for path in plots.files:
        click.echo(printable(str(path)))
    for name, why in plots.skipped.items():
        note(f"Skipped {name}: {printable(why)}")
    if not plots.files:
        raise Unsupported("these runs support none of the charts, so nothing was drawn")
