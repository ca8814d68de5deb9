"""What `import` stored, file by file."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column

from mangekyo.report.terminal import figures, table, text, words
from mangekyo.results.document import Run
from mangekyo.results.likeness import gpu_model
from mangekyo.text import counted

SHOWN = 12
"""How many of a file's runs are listed."""

_GPUS_NAMED = 2


def import_table(files: Sequence[tuple[str, Sequence[tuple[Run, bool]]]]) -> Group:
    """Each file comes with its runs, and whether each is new."""
    parts = [part for name, runs in files for part in _file(name, runs)]
    return Group(*parts, text("Other tools' results are not verified by Mangekyo.", "dim"))


def _file(name: str, imported: Sequence[tuple[Run, bool]]) -> Iterator[RenderableType]:
    runs = [run for run, _ in imported]
    new = sum(is_new for _, is_new in imported)
    outcome = [f"{counted(new, 'run')} stored"] if new else []
    outcome += [f"{counted(len(runs) - new, 'run')} already stored"] if new < len(runs) else []
    yield text(f"{name}: {runs[0].source}, {', '.join(outcome)}", "bold")

    labelled = any(run.label for run in runs)
    columns = [Column("Run", no_wrap=True), words("Label"), words("GPU"), figures("Results")]
    listed = table(*(column for column in columns if labelled or column is not columns[1]))
    for run in runs[:SHOWN]:
        label = [text(run.label)] if labelled else []
        listed.add_row(text(run.id), *label, text(_gpus(run)), _tally(run))
    yield Padding(listed, (0, 0, 0, 2), expand=False)
    if len(runs) > SHOWN:
        yield text(f"  {len(runs) - SHOWN:,} more: `mangekyo results list` shows them.", "dim")
    assumed = {row.device.details.get("assumed") for run in runs for row in run.results}
    for guess in assumed - {None}:
        yield text(f"  The file does not name the tested GPU: it is taken to be {guess}.", "yellow")
    yield text("")


def _gpus(run: Run) -> str:
    names = list(dict.fromkeys(gpu_model(row.device) for row in run.results))
    return ", ".join(names) if len(names) <= _GPUS_NAMED else counted(len(names), "GPU")


def _tally(run: Run) -> str:
    statuses = Counter(row.status for row in run.results)
    ok = f"{statuses.pop('ok', 0):,} ok"
    return "\n".join([ok, *(f"{count:,} {status}" for status, count in statuses.items())])
