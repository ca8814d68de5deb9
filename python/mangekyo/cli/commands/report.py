"""`mangekyo report`."""

from typing import Any

import click

from mangekyo.cli.output import note
from mangekyo.cli.showing import showing_options, take_shown
from mangekyo.text import printable


@click.command()
@click.option(
    "-o", "--output", default="report.html", metavar="FILE", help=".html or .md (report.html)."
)
@click.option("--no-charts", is_flag=True, help="Only words and tables: small enough to paste.")
@showing_options
def command(no_charts: bool, **options: Any) -> None:
    """Write one file to share, with findings, tables and charts.

    It works offline. By default it is about the latest run. Given two, it leads with their
    comparison.

    \b
    Examples:
      mangekyo report -o h100.html
      mangekyo report old-driver new-driver -o change.md --no-charts
    """
    from mangekyo.api.reports import write_report

    shown = take_shown(options)
    path = write_report(*shown, charts=not no_charts, **options)
    note(f"Wrote {printable(str(path))}")
