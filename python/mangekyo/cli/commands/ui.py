"""`mangekyo ui`."""

from contextlib import suppress

import click

from mangekyo.cli.output import note
from mangekyo.cli.progress import terminate_as_interrupt


@click.command()
@click.option("--port", type=int, metavar="N", help="Default 8642. If taken, a free one is used.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--theme", default="dark", metavar="dark|light", help="The colours (default dark).")
def command(port: int | None, no_browser: bool, theme: str) -> None:
    """Open a dashboard in the browser.

    There you can measure, watch, compare, import and export. It listens on 127.0.0.1 only, at an
    address that is new at each start.

    \b
    Examples:
      mangekyo ui
      ssh -t -L 8642:127.0.0.1:8642 gpu-node mangekyo ui
    """
    from mangekyo.ui.server import HOST, PORT, Dashboard

    wanted = PORT if port is None else port
    with terminate_as_interrupt(), suppress(KeyboardInterrupt), Dashboard(wanted, theme) as served:
        if wanted not in (0, served.port):
            note(f"Port {wanted} is not free, so this is on {served.port}.")
        click.echo(served.url)
        if no_browser or not served.open_browser():
            tunnel = f"ssh -L {served.port}:{HOST}:{served.port} THIS-MACHINE"
            note(f"Open that address in a browser. From another machine, first run: {tunnel}")
        note("Ctrl-C ends the dashboard.")
        served.wait()
