"""Other tools' results for a terminal: what `import` stored, and one run's figures."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Column

from mangekyo.names import api_title
from mangekyo.report.figures import error_bar
from mangekyo.report.terminal import figures, number, table, text, words
from mangekyo.results.document import Result, Run
from mangekyo.results.likeness import gpu_model
from mangekyo.results.titles import test_titles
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


def imported_run_table(run: Run) -> Group:
    """A line a row, since other tools have many tests and few facts about each."""
    origin = f"{run.source} {run.source_version or ''}".strip()
    heading = text(f"{run.label}  " if run.label else "", "bold")
    parts: list[RenderableType] = [heading + text(f"{origin}, not verified by Mangekyo", "dim")]
    devices = defaultdict(list)
    for row in run.results:
        devices[row.device.name, row.device.index, row.backend, row.device.driver].append(row)
    for (name, index, backend, driver), rows in devices.items():
        facts = (name if index is None else f"{name} #{index}", api_title(backend), driver)
        known = [fact for fact in facts if fact != "unknown"]
        parts += [text(""), *[text(", ".join(known), "bold")] * bool(known), *_figures(rows)]
    return Group(*parts)


def _figures(rows: Sequence[Result]) -> Iterator[RenderableType]:
    listed = table(words("Test"), figures("Score"), words("Unit"), words(""))
    reasons: dict[str, None] = {}
    titles = test_titles(rows)
    if len({row.workload for row in rows}) == 1 and all(row.variant for row in rows) and rows[1:]:
        titles = [title.removeprefix(f"{rows[0].workload} ") for title in titles]
    for row, title in zip(rows, titles, strict=True):
        if row.score is None:
            outcome = row.reason if row.status == "ok" else row.status
            listed.add_row(text(title), text((outcome or "")[:12]))
            if row.status not in ("ok", "unsupported") and row.reason:
                reasons[f"{title}: {row.reason}"] = None
        else:
            unit = row.unit + " (lower is better)" * row.lower_is_better
            listed.add_row(text(title), number(row.score), text(unit), text(_spread(row), "dim"))
    yield listed
    yield from (text(reason, "yellow") for reason in reasons)
    yield from (text(note, "dim") for note in dict.fromkeys(n for r in rows for n in r.notes))


def _spread(row: Result) -> str:
    if row.repeats and row.repeats.standard_error is not None:
        return f"SE {number(row.repeats.standard_error)}, N = {row.repeats.n}"
    if row.fps and row.unit != "fps":
        return f"{number(row.fps)} frames/s"
    return f"±{error_bar(row)}" if row.ci95 else ""
