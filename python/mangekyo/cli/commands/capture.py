"""`mangekyo capture`."""

from typing import Any

import click

from mangekyo.cli.output import console, json_option, print_json


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--workload", metavar="W[,W]", help="What to capture (default stream).")
@click.option("--backend", metavar="API[,API]", help="vulkan, dx12, dx11 or opengl.")
@click.option("--gpu", metavar="GPU", help="An index, part of a name, or a PCI address.")
@json_option
def command(files: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Count one frame's API calls with RenderDoc.

    It captures a frame on each graphics API, or reads .rdc files and Chrome JSON exports.

    \b
    Examples:
      mangekyo capture
      mangekyo capture vulkan.chrome.json dx12.chrome.json
    """
    from mangekyo.api.capture import capture
    from mangekyo.report.trace_table import trace_table

    traces = capture(*files, **options)
    if as_json:
        print_json(traces)
    else:
        console().print(trace_table(traces))
