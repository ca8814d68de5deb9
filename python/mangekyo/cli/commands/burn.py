"""`mangekyo burn`."""

from typing import TYPE_CHECKING, Any

import click

from mangekyo.cli.health_options import health_options
from mangekyo.cli.output import console, note, print_json
from mangekyo.cli.progress import terminate_as_interrupt
from mangekyo.errors import StoreError

if TYPE_CHECKING:
    from mangekyo.api.burn import BurnProgress
    from mangekyo.results.document import Run


@click.command()
@click.option("--time", metavar="TIME", help="How long to burn: 90, 10m or 8h (default 60s).")
@click.option(
    "--load",
    metavar="LOAD",
    help="compute, matrix, memory or plasma (default: matrix if the GPU has it, else compute).",
)
@click.option("--max-temp", metavar="CELSIUS", help="Stop a GPU that gets this hot (default 90).")
@health_options
def command(as_json: bool, no_save: bool, **options: Any) -> None:
    """Load every GPU at once, and check each frame's results.

    A GPU fails if it computes wrongly, overheats, hangs, dies or lags its twins, and the others go
    on. Ctrl-C saves what there is.

    \b
    Examples:
      mangekyo burn --time 10m
      mangekyo burn --time 1h --load memory --gpu 0 --max-temp 85
    """
    from mangekyo.api.burn import burn
    from mangekyo.cli.burn_view import burn_view
    from mangekyo.report.health_tables import burn_verdict
    from mangekyo.results.health import EXIT_CODES, worst

    runs: list[Run] = []
    with terminate_as_interrupt():
        try:
            with burn_view() as show:

                def on_progress(progress: "BurnProgress") -> None:
                    runs[:] = [progress.run]
                    show(progress)

                run = burn(on_progress=on_progress, save=not no_save, **options)
        except (KeyboardInterrupt, StoreError) as error:
            if runs and runs[0].results:
                _show(runs[0], as_json, saved=not no_save and not isinstance(error, StoreError))
            raise
    _show(run, as_json, saved=not no_save)
    click.get_current_context().exit(EXIT_CODES[worst(map(burn_verdict, run.results))])


def _show(run: "Run", as_json: bool, saved: bool) -> None:
    from mangekyo.report.health_tables import burn_table

    if as_json:
        print_json(run)
        return
    console().print(burn_table(run))
    if saved:
        note(f"Saved as {run.id}.")
