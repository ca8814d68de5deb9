"""Other tools' results."""

import os
from pathlib import Path
from typing import NamedTuple

from mangekyo.errors import UsageError
from mangekyo.results import store
from mangekyo.results.document import Run
from mangekyo.results.importers import phoronix, read_file
from mangekyo.results.reader import read_run


class Imported(NamedTuple):
    run: Run
    is_new: bool


def import_file(path: str | os.PathLike[str], *, label: str | None = None) -> list[Run]:
    """Store the results in another tool's file, and return them as runs.

    Results that are already stored are not stored again, though they take a new `label`.
    """
    return [imported.run for imported in store_file(Path(path), label)]


def store_file(path: Path, label: str | None) -> list[Imported]:
    """As `import_file`, and tells which runs are new."""
    runs = {run.id: run for run in read_file(path)}.values()
    return [_store(run, _label(run, label, len(runs))) for run in runs]


def _label(run: Run, given: str | None, runs: int) -> str | None:
    if not given or not given.strip():
        return None
    # The systems of one Phoronix file have only their labels to tell them apart.
    return f"{given}: {run.label}" if run.source == phoronix.SOURCE and runs > 1 else given


def _store(run: Run, label: str | None) -> Imported:
    saved = store.path_of(run.id)
    stored = None
    if saved and saved.exists():
        try:
            stored = read_run(saved)
        except UsageError as error:
            raise UsageError(f"{error}. Move it away to import this run again.") from error
    run = stored or run
    if stored is None or (label and label != run.label):
        run.label = label or run.label
        store.save(run)
    return Imported(run, stored is None)
