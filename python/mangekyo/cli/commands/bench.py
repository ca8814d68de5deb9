"""`mangekyo bench`."""

from typing import TYPE_CHECKING, Any

import click

from mangekyo.cli.output import console, json_option, note, print_json
from mangekyo.cli.progress import progress_bar, terminate_as_interrupt
from mangekyo.errors import StoreError

if TYPE_CHECKING:
    from mangekyo.api.bench import Progress
    from mangekyo.results.document import Run


@click.command()
@click.option(
    "--workload", metavar="W[,W]", help="Names, a suite (core, compute, all) or your own .py file."
)
@click.option("--variant", metavar="V[,V]", help="Variants of the workloads, or all.")
@click.option(
    "--backend", metavar="API[,API]", help="vulkan, dx12, dx11, opengl, metal, cuda or opencl."
)
@click.option("--gpu", metavar="GPU[,GPU]", help="An index, part of a name, a PCI address, or all.")
@click.option("--driver", metavar="NAME", help="One of a card's drivers, such as radv.")
@click.option("--warp", is_flag=True, help="Direct3D's software driver.")
@click.option("--run-all", is_flag=True, help="Every GPU through every API.")
@click.option("--particles", metavar="N[,N]", help="A count, or light, medium, heavy or ultra.")
@click.option("--bodies", metavar="N[,N]", help="The bodies of nbody.")
@click.option("--iter", metavar="N[,N]", help="Iterations for each pixel.")
@click.option("--precision", metavar="P[,P]", help="fp32, fp16, fp64 or int32.")
@click.option("--size", metavar="S[,S]", help="A count, bytes (512MiB), WxH or MxNxK.")
@click.option("--headless", is_flag=True, help="Compute only: draw nothing.")
@click.option("--window", is_flag=True, help="Show the picture in a window.")
@click.option("--vsync", is_flag=True, help="With --window, wait for the display.")
@click.option("--flights", metavar="N[,N]", help="Frames in flight, 1 to 16 (default 2).")
@click.option("--host-memory", is_flag=True, help="Keep buffers in system memory.")
@click.option("--resolution", metavar="WxH", help="The picture's size (default 1280x720).")
@click.option("--time", metavar="SECONDS", help="Sample each row for this long.")
@click.option("--benchmark", metavar="FRAMES", help="Sample this many frames (5 at least).")
@click.option("--warmup", metavar="SECONDS", help="Warm up for this long, not until steady.")
@click.option("--repeat", metavar="N", help="Measure in N fresh processes.")
@click.option("--timeout", metavar="SECONDS", help="Give up after no progress (default 30).")
@click.option("--screenshot", metavar="PNG", help="Save each row's picture.")
@click.option("--capture", metavar="FRAME|5s", help="Capture a frame with RenderDoc.")
@click.option("--multi-gpu", metavar="afr|sfr", help="Two GPUs alternate frames, or split each.")
@click.option("--vendor", is_flag=True, help="Add the vendor's routines, such as cuBLAS.")
@click.option("--like", metavar="RUN", help="Repeat that run's cases and sizes.")
@click.option("--label", metavar="TEXT", help="A name for the run.")
@json_option
@click.option("--no-save", is_flag=True, help="Leave the run out of the history.")
@click.option("--dry-run", is_flag=True, help="List the cases and estimate the time.")
def command(as_json: bool, no_save: bool, dry_run: bool, **options: Any) -> None:
    """Measure a GPU through each API, and check what it computed.

    A comma list is a sweep. Counts take 65536, 64k or 16M, and times take 3, 3s or 10m.

    \b
    Examples:
      mangekyo bench
      mangekyo bench --workload stream --particles 1M,16M --backend vulkan --label new-driver
    """
    if dry_run:
        _show_cases(options, as_json)
        return
    from mangekyo.api.bench import bench

    runs: list[Run] = []
    with terminate_as_interrupt():
        try:
            with progress_bar() as show:

                def on_progress(progress: "Progress") -> None:
                    runs[:] = [progress.run]
                    show(progress.done, progress.total, progress.doing)

                run = bench(on_progress=on_progress, save=not no_save, **options)
        except (KeyboardInterrupt, StoreError):
            if runs and runs[0].results:
                _show(runs[0], as_json)
            raise
    _show(run, as_json)
    if not no_save and not as_json:
        note(f"Saved as {run.id}.")
    statuses = {row.status for row in run.results}
    failed = statuses - {"ok", "unsupported"}
    click.get_current_context().exit(1 if failed else 0 if "ok" in statuses else 3)


def _show(run: "Run", as_json: bool) -> None:
    if as_json:
        print_json(run)
    else:
        from mangekyo.report.run_table import run_table

        console().print(run_table(run))


def _show_cases(options: dict[str, Any], as_json: bool) -> None:
    from mangekyo.api.bench import dry_run

    planned = dry_run(**options)
    if as_json:
        fields = ("workload", "variant", "library", "backend", "mode", "device", "params", "reason")
        cases = [{name: getattr(row, name) for name in fields} for row in planned.cases]
        print_json({"cases": cases, "seconds": round(planned.seconds, 1)})
    else:
        from mangekyo.report.run_table import cases_table

        console().print(cases_table(planned.cases, planned.seconds))
