"""`mangekyo workloads`."""

import click

from mangekyo.cli.output import console, json_option, print_json


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List the workloads, with their variants and sizes.

    \b
    Example:
      mangekyo workloads
    """
    from mangekyo.api.devices import list_workloads

    if as_json:
        print_json(list_workloads())
    else:
        from mangekyo.cli.listings import workloads_table

        console().print(workloads_table(list_workloads()))
