from pathlib import Path

import click

from mangekyo.cli.output import console, json_option, note, print_json
from mangekyo.errors import UsageError


@click.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--label", metavar="TEXT", help="A name to find and compare the runs by.")
@json_option
@click.pass_context
def command(ctx: click.Context, files: tuple[str, ...], label: str | None, as_json: bool) -> None:
    """Store other tools' results beside Mangekyo's.

    Reads 3DMark results, Phoronix Test Suite XML, VkFFT suite logs, clpeak (text, XML, JSON),
    vkpeak, and gpu_benchmark's results.json and 3dmark_scores.json. The format is told by content.

    \b
    Example:
      mangekyo import vkfft-old.txt --label old
      mangekyo import vkfft-new.txt --label new
      mangekyo compare old new
    """
    from mangekyo.api.importing import store_file
    from mangekyo.text import printable

    imported = []
    for file in files:
        try:
            imported.append((file, store_file(Path(file), label)))
        except UsageError as error:
            note(f"Error: {printable(str(error))}")
    if as_json:
        print_json(list({one.run.id: one.run for _, runs in imported for one in runs}.values()))
    elif imported:
        from mangekyo.report.import_table import import_table

        console().print(import_table(imported))
    if len(imported) < len(files):
        ctx.exit(UsageError.exit_code)
