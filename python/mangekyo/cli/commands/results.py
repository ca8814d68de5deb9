"""`mangekyo results`."""

import sys
from itertools import islice
from typing import Any

import click

from mangekyo.cli.filters import metric_option, row_filters, run_filters
from mangekyo.cli.output import console, json_option, note, print_json
from mangekyo.errors import UsageError
from mangekyo.text import counted, printable

LISTED = 20


@click.group()
def command() -> None:
    """List, show, rank, export and delete saved runs.

    A run is an id or the start of one, a label, latest, latest~1, or a file.

    \b
    Example:
      mangekyo results list --gpu h100 --since 7d
    """


def _note_none(filters: dict[str, Any]) -> None:
    if any(filters.values()):
        note("No saved run matches.")
    else:
        note("No runs are saved yet: make one with `mangekyo bench`.")


@command.command("list")
@run_filters
@click.option(
    "--limit",
    type=click.IntRange(1, sys.maxsize - 1),
    metavar="N",
    help=f"Only the newest N (default: {LISTED} in a table, all in JSON).",
)
@click.option("--all", "everything", is_flag=True, help="Show every run.")
@json_option
def list_(limit: int | None, everything: bool, as_json: bool, **filters: Any) -> None:
    """List saved runs, newest first.

    \b
    Example:
      mangekyo results list --backend vulkan --label 'mesa-*'
    """
    from mangekyo.api.history import listing

    found = listing(**filters)
    if as_json:
        print_json([entry.head for entry in islice(found, limit)])
        return
    shown = list(islice(found, limit or (None if everything else LISTED)))
    if not shown:
        _note_none(filters)
        return

    from mangekyo.report.history_table import history_table
    from mangekyo.results.store import read_each

    console().print(history_table(read_each(shown)))
    if limit is None and next(found, None):
        note(f"These are the newest {LISTED}: --limit N or --all shows more.")


@command.command()
@click.argument("run", default="latest")
@row_filters
@json_option
def show(run: str, as_json: bool, **filters: Any) -> None:
    """Show one run's results; by default, the latest.

    \b
    Example:
      mangekyo results show old-driver --workload stream
    """
    from mangekyo.api.history import load, runs

    found = runs(load(run), **filters)
    if not found:
        raise UsageError(f"no row of {run!r} matches the filters")
    if as_json:
        print_json(found[0])
        return

    from mangekyo.report.history_table import run_heading
    from mangekyo.report.import_table import imported_run_table
    from mangekyo.report.run_table import run_table

    table = run_table if found[0].source == "mangekyo" else imported_run_table
    console().print(run_heading(found[0]), table(found[0]))


@command.command()
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@metric_option
@click.option("--baseline", metavar="GPU", help="The GPU that counts as 100% (default: the best).")
@click.option("--per", metavar="cu|bandwidth|tflops|watt|price", help="Divide each figure by this.")
@click.option("--specs", metavar="FILE.csv", help="Columns: gpu, and any that --per takes.")
@run_filters
@json_option
def rank(runs: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Rank GPUs, test by test, by their newest figures.

    \b
    Example:
      mangekyo results rank --workload nbody --per price --specs cards.csv
    """
    from mangekyo.api import history

    ranking = history.rank(*runs, **options)
    if as_json:
        print_json(ranking)
    elif not ranking.boards:
        note("No saved result matches, so there is nothing to rank.")
    else:
        from mangekyo.report.history_table import rank_table

        console().print(rank_table(ranking))


@command.command()
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@click.option("-o", "--output", metavar="FILE", help="Its suffix gives the format.")
@click.option("--format", metavar="csv|json|md|xml", help="The format; without -o it is printed.")
@run_filters
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
def export(
    runs: tuple[str, ...], output: str | None, format: str | None, as_json: bool, **filters: Any
) -> None:
    """Write runs as CSV, JSON, Markdown or Phoronix XML.

    By default it writes all runs.

    \b
    Example:
      mangekyo results export latest -o results.csv
    """
    from mangekyo.api import history

    if as_json and (format or "json").casefold() != "json":
        raise UsageError(f"--json clashes with --format {format}: give one")
    format = "json" if as_json else format
    if output is None:
        for piece in history.exported(*runs, format=format or "csv", **filters):
            click.echo(piece, nl=False)
    else:
        path = history.export(*runs, output=output, format=format, **filters)
        note(f"Wrote {printable(str(path))}")


@command.command()
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@run_filters
@click.option("--all", "everything", is_flag=True, help="Every saved run.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Only name what would be removed.")
@json_option
def delete(runs: tuple[str, ...], yes: bool, dry_run: bool, as_json: bool, **choice: Any) -> None:
    """Delete whole runs. It names them first, and asks on a terminal.

    Where it cannot ask, anything but runs named one by one needs --yes.

    \b
    Example:
      mangekyo results delete --label scratch --until 2w
    """
    from mangekyo.api.history import deletable
    from mangekyo.results.store import remove

    doomed = deletable(*runs, **choice)
    heads = [entry.head for entry in doomed]
    if not doomed:
        _note_none(choice)
    for head in heads:
        line = f"{head.id}  {head.started.astimezone():%Y-%m-%d %H:%M}  {head.label or ''}"
        click.echo(printable(line.rstrip()), err=as_json)
    count = counted(len(doomed), "run")
    if doomed and dry_run:
        note(f"Would delete {count}.")
    elif doomed:
        if not yes and sys.stdin.isatty():
            click.confirm(f"Delete {count}?", abort=True, err=True)
        elif not yes and len(doomed) > len(runs):
            raise UsageError(f"there is no terminal to ask on: add --yes to delete {count}")
        for entry in doomed:
            remove(entry)
        note(f"Deleted {count}.")
    if as_json:
        print_json(heads)
