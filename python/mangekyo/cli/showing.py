"""Options that `plot` and `report` share."""

from typing import TYPE_CHECKING, Any

import click

from mangekyo.cli.filters import metric_option, run_filters
from mangekyo.cli.stacking import stacked
from mangekyo.errors import UsageError

if TYPE_CHECKING:
    from mangekyo.api.reports import Shown

showing_options = stacked(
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
    click.option("--fleet", metavar="FOLDER", help="Show the checks in a folder, as `check` does."),
    click.option("--expect-nodes", metavar="LIST", help="With --fleet: gpu[001-500], or a file."),
    click.option("--expect-gpus", metavar="N", help="With --fleet: the cards a node should have."),
)


def take_shown(options: dict[str, Any]) -> "list[Shown]":
    """Removes from the options the runs or the fleet, and returns them."""
    runs, fleet = options.pop("runs"), options.pop("fleet")
    expected = {name: options.pop(name) for name in ("expect_nodes", "expect_gpus")}
    if fleet is None:
        if any(expected.values()):
            raise UsageError("--expect-nodes and --expect-gpus need --fleet")
        return list(runs)
    from mangekyo.api.check import check_fleet

    return [*runs, check_fleet(fleet, **expected)]
