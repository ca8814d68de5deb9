"""`mangekyo check`."""

from typing import TYPE_CHECKING, Any

import click

from mangekyo.cli.health_options import health_options
from mangekyo.cli.output import console, note, print_json
from mangekyo.cli.progress import progress_bar, terminate_as_interrupt
from mangekyo.errors import StoreError, UsageError

if TYPE_CHECKING:
    from mangekyo.api.check import CheckProgress
    from mangekyo.results.health import Check, Verdict


@click.command()
@click.option("--expect-gpus", metavar="N", help="Fail a machine that has fewer cards.")
@click.option("--baseline", metavar="RUN", help="Hold speeds to a good card's run or check file.")
@click.option(
    "--skip",
    metavar="TEST[,TEST]",
    help="memory, bandwidth, flops, link, throttling, ecc or twins.",
)
@click.option("-o", "--output", metavar="FOLDER", help="Also write the JSON here, or to a .json.")
@click.option("--junit", metavar="FILE", help="Also write JUnit XML.")
@click.option("--node", metavar="NAME", help="This machine's name in a fleet (default: its own).")
@click.option("--fleet", metavar="FOLDER", help="Test nothing: summarise the checks in a folder.")
@click.option("--expect-nodes", metavar="LIST", help="With --fleet: gpu[001-500], or a file.")
@health_options
def command(
    fleet: str | None, expect_nodes: str | None, as_json: bool, no_save: bool, **options: Any
) -> None:
    """Say whether each GPU is healthy, and why.

    It tests every API's answers, the memory, the speeds, the PCIe link, throttling and ECC. The
    exit code is 0 for PASS, 1 for FAIL and 3 for UNKNOWN.

    \b
    Examples:
      mangekyo check
      mangekyo check --expect-gpus 8 --output /shared/accept
      mangekyo check --fleet /shared/accept --expect-nodes 'gpu[001-500]'
    """
    from mangekyo.results.health import EXIT_CODES

    if fleet is not None:
        verdict = _summarise(fleet, expect_nodes, as_json, options)
    elif expect_nodes is not None:
        raise UsageError("--expect-nodes needs --fleet")
    else:
        verdict = _check(as_json, options | {"save": not no_save})
    click.get_current_context().exit(EXIT_CODES[verdict])


def _check(as_json: bool, options: dict[str, Any]) -> "Verdict":
    from mangekyo.api.check import check

    checks: list[Check] = []
    with terminate_as_interrupt():
        try:
            with progress_bar() as show:

                def on_progress(progress: "CheckProgress") -> None:
                    checks[:] = [progress.check]
                    show(progress.done, progress.total, progress.doing)

                done = check(on_progress=on_progress, **options)
        except (KeyboardInterrupt, StoreError):
            if checks:
                _show(checks[0], as_json)
            raise
    _show(done, as_json)
    return done.verdict


def _show(check: "Check", as_json: bool) -> None:
    if as_json:
        print_json(check)
    else:
        from mangekyo.report.health_tables import check_table
        from mangekyo.results import store

        console().print(check_table(check))
        if (saved := store.path_of(check.id)) and saved.is_file():
            note(f"Its measurements are saved as {check.id}.")


def _summarise(
    folder: str, expect_nodes: str | None, as_json: bool, options: dict[str, Any]
) -> "Verdict":
    from mangekyo.api.check import check_fleet

    taken = {name: options.pop(name) for name in ("expect_gpus", "junit")}
    if other := next((name for name, value in options.items() if value is not None), None):
        raise UsageError(f"--fleet clashes with --{other}: it only reads what nodes have written")
    fleet = check_fleet(folder, expect_nodes=expect_nodes, **taken)
    if as_json:
        print_json(fleet)
    else:
        from mangekyo.report.health_tables import fleet_table

        console().print(fleet_table(fleet))
    return fleet.verdict
