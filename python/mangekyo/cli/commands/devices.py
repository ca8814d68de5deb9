"""`mangekyo devices`."""

import click

from mangekyo.cli.output import console, json_option, note, print_json


@click.command()
@json_option
def command(as_json: bool) -> None:
    """List each GPU once, with the APIs that reach it.

    \b
    Example:
      mangekyo devices --json
    """
    import msgspec

    from mangekyo.api.devices import inventory
    from mangekyo.gpu.identity import driver_of

    found = inventory()
    if as_json:
        gpus = msgspec.to_builtins(found.gpus)
        for gpu, built in zip(found.gpus, gpus, strict=True):
            for adapter, fields in zip(gpu.adapters, built["adapters"], strict=True):
                fields["driver"] = driver_of(adapter)
        print_json(gpus)
        for reason in found.missing.values():
            note(reason)
    else:
        from mangekyo.cli.listings import devices_table

        console().print(devices_table(found))
    if not found.gpus:
        click.get_current_context().exit(3)
