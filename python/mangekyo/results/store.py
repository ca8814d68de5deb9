"""The store: one JSON file a run, with no index and no lock, so that stores merge by copying."""

import logging
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct

from mangekyo.errors import StoreError, UsageError
from mangekyo.home import home, write_whole
from mangekyo.results.document import Result, Run
from mangekyo.results.reader import Head, RowName, read_head, read_row_names, read_run
from mangekyo.text import printable

CHECKED_WHOLE = 200
"""A store of up to this many runs is read whole when listed, which finds damage anywhere."""

_FILE_NAME = re.compile(r"\w[\w.+-]{0,199}")
_log = logging.getLogger(__name__)


class Entry(Struct, gc=False):
    """A run in the history, whose rows may not have been read yet."""

    head: Head
    files: list[str]
    """Its file, then any copies. Empty for a run in another tool's file, which is never written."""
    run: Run | None = None

    def read(self) -> Run:
        return self.run or read_run(Path(self.files[0]))


def folder() -> Path:
    return home() / "runs"


def other_tools_file() -> Path:
    """Where the C++ `gpu_benchmark`, which shares the home folder, keeps its own results."""
    return home() / "results.json"


def path_of(run_id: str) -> Path | None:
    """Where a run of this id is saved. None for text that is no file name."""
    return folder() / f"{run_id}.json" if _FILE_NAME.fullmatch(run_id) else None


def save(run: Run) -> Path:
    """Write the run, replacing an earlier state of it."""
    path = path_of(run.id)
    if path is None:
        raise UsageError(f"cannot save a run with the id {run.id!r}: use letters, digits and -")
    try:
        write_whole(path, msgspec.json.encode(run))
    except OSError as error:
        raise StoreError(
            f"cannot save the run in {folder()}: {error.strerror}. "
            "Set MANGEKYO_HOME to a folder that you can write."
        ) from error
    return path


def entries() -> list[Entry]:
    """Every run once, newest first. A file that cannot be read is named and skipped."""
    files = _files()
    found: dict[str, Entry] = {}
    for file in files:
        try:
            head = Head.of(read_run(Path(file))) if len(files) <= CHECKED_WHOLE else read_head(file)
        except UsageError as error:
            _skip(error)
            continue
        if (entry := found.get(head.id)) is None:
            found[head.id] = Entry(head, [file])
        elif Path(file) == path_of(head.id):
            found[head.id] = Entry(head, [file, *entry.files])
        else:
            entry.files.append(file)
    for run in _other_tools_runs():
        found.setdefault(run.id, Entry(Head.of(run), [], run))
    return sorted(found.values(), key=lambda e: (e.head.started, e.head.id), reverse=True)


def read_each(chosen: Iterable[Entry]) -> Iterator[Run]:
    """The runs one at a time, so that a long history need not fit in memory."""
    for entry in chosen:
        try:
            yield entry.read()
        except UsageError as error:
            _skip(error)


def row_names(entry: Entry) -> Sequence[RowName | Result]:
    try:
        return entry.run.results if entry.run else read_row_names(Path(entry.files[0]))
    except UsageError as error:
        _skip(error)
        return []


def remove(entry: Entry) -> None:
    for file in entry.files:
        try:
            Path(file).unlink(missing_ok=True)
        except OSError as error:
            raise StoreError(f"cannot delete {file}: {error.strerror}") from error


def _other_tools_runs() -> list[Run]:
    if not other_tools_file().is_file():
        return []
    from mangekyo.results.importers.gpu_benchmark import read_history

    try:
        return read_history(other_tools_file())
    except UsageError as error:
        _skip(error)
        return []


def _files() -> list[str]:
    try:
        with os.scandir(folder()) as listing:
            # Dot files are saves in progress, or what macOS leaves beside a copied file.
            return sorted(
                item.path
                for item in listing
                if item.name.endswith(".json") and not item.name.startswith(".") and item.is_file()
            )
    except FileNotFoundError:
        return []
    except OSError as error:
        raise StoreError(f"cannot read the runs in {folder()}: {error.strerror}") from error


def _skip(error: UsageError) -> None:
    _log.warning("Skipped: %s", printable(str(error)))
