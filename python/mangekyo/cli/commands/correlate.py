import click

from mangekyo.cli.output import console, json_option, note, print_json
from mangekyo.errors import UsageError
from mangekyo.text import printable


@click.command("correlate")
@click.argument("runs", metavar="[RUN]...", nargs=-1)
@click.option("--baseline", metavar="GPU", help="The GPU that both sides are normalised to.")
@click.option("--workload", metavar="NAME[/VARIANT]", help="Our test.")
@click.option("--test", metavar="NAME", help="3DMark's test, such as 'Time Spy' or fireStrike.")
@click.option(
    "--metric",
    default="score",
    metavar="NAME",
    help="Our figure: score (the default), fps, compute, render, total or cpu.",
)
@click.option("--exclude", metavar="GPU[,GPU]", multiple=True, help="GPUs to leave out.")
@click.option("--alias", metavar="A=B", multiple=True, help="Two names for one GPU. Repeatable.")
@click.option("--plot", "folder", metavar="FOLDER", help="Also draw the bars and the scatter.")
@json_option
def command(
    runs: tuple[str, ...],
    baseline: str | None,
    workload: str | None,
    test: str | None,
    metric: str,
    exclude: tuple[str, ...],
    alias: tuple[str, ...],
    folder: str | None,
    as_json: bool,
) -> None:
    """Set our scores against 3DMark's, across GPUs.

    Uses the whole history, or the runs named. Each GPU counts with its best API. Without
    --workload and --test, the two tests are those that the most GPUs share.

    \b
    Example:
      mangekyo import *.3dmark-result
      mangekyo correlate --test "Time Spy" --baseline "RX 580"
    """
    from mangekyo.api.correlate import correlate

    correlation = correlate(
        *runs,
        baseline=baseline,
        workload=workload,
        test=test,
        metric=metric,
        exclude=[name for names in exclude for name in names.split(",") if name.strip()],
        alias=[_pair(text) for text in alias],
    )
    if folder is not None:
        from mangekyo.api.reports import plot

        [path] = plot(correlation, output=folder, chart="correlation").files
        note(f"Wrote {printable(str(path))}")
    if as_json:
        print_json(correlation)
    else:
        from mangekyo.report.correlation_table import correlation_table

        console().print(correlation_table(correlation))


def _pair(text: str) -> tuple[str, str]:
    name, _, other = text.partition("=")
    if not name.strip() or not other.strip():
        raise UsageError(f"--alias {text!r} needs two names, as in --alias 'HD 5700=HD 5770'")
    return name, other
