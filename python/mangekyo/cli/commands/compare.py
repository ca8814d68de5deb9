"""`mangekyo compare`."""

from typing import Any

import click

from mangekyo.cli.filters import metric_option, row_filters
from mangekyo.cli.output import console, json_option, print_json


def _percent(text: str) -> float:
    try:
        return float(text.strip().removesuffix("%"))
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a percentage such as 2 or 0.5") from None


@click.command()
@click.argument("runs", nargs=-1, metavar="A B...")
@metric_option
@click.option(
    "--by",
    metavar="WHAT",
    help="Set one backend, gpu, mode, flights, memory, size, variant or library against another.",
)
@click.option("--baseline", metavar="NAME", help="The run or side to measure against.")
@click.option(
    "--threshold",
    default="2",
    type=_percent,
    metavar="PERCENT",
    help="The smallest change that matters (default 2).",
)
@click.option("--fail-on-regression", is_flag=True, help="Exit 1 if a row is slower or lost.")
@click.option("--allow-missing", is_flag=True, help="A row that B lacks is no regression.")
@row_filters
@click.option("--all", "every_row", is_flag=True, help="Show every row, not only the largest.")
@json_option
def command(
    runs: tuple[str, ...], fail_on_regression: bool, every_row: bool, as_json: bool, **options: Any
) -> None:
    """Say whether B is faster or slower than A, test by test.

    A run is an id or the start of one, a label, latest, latest~1, or a file.

    \b
    Examples:
      mangekyo compare old-driver new-driver --fail-on-regression
      mangekyo compare latest --by backend
    """
    from mangekyo.api.compare import compare

    comparison = compare(*runs, **options)
    if as_json:
        print_json(comparison)
    else:
        from mangekyo.report.compare_table import compare_table

        console().print(compare_table(comparison, every_row=every_row))
    if fail_on_regression and comparison.regressed:
        click.get_current_context().exit(1)
