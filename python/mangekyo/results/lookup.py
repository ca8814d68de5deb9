"""Finding the run that a user means: by id, label, `latest` or file."""

import logging
import os
import re
from functools import cached_property
from pathlib import Path

from mangekyo.errors import UsageError
from mangekyo.results import store
from mangekyo.results.document import Run
from mangekyo.results.reader import NotARun, read_run, read_runs
from mangekyo.results.store import Entry

RunLike = Run | str | os.PathLike[str]

_LATEST = re.compile(r"latest(?:~(\d{1,9}))?", re.IGNORECASE)
_NAMED_IN_A_MESSAGE = 5
_log = logging.getLogger(__name__)


class Lookup:
    """Resolves names against one listing of the store, made only if a name needs it."""

    @cached_property
    def entries(self) -> list[Entry]:
        return store.entries()

    def load(self, name: RunLike) -> Run:
        """The one run that `name` means."""
        found = self.load_all(name)
        if len(found) > 1:
            raise UsageError(f"{name} holds {len(found)} runs: `mangekyo import` it, and name one")
        return found[0]

    def load_all(self, name: RunLike) -> list[Run]:
        """The run that `name` means, or every run in a file. A label means its newest run."""
        if isinstance(name, Run):
            return [name]
        if not isinstance(name, str) or (file_name(name) and Path(name).suffix):
            return _read_file(Path(name))
        if (saved := store.path_of(name)) and saved.is_file():
            return [read_run(saved)]
        found = self.find(name)
        if not found:
            if os.path.exists(name):  # noqa: PTH110
                return _read_file(Path(name))
            raise self.unknown(name)
        if len(found) > 1:
            _log.warning("%d runs have the label %r: using the newest", len(found), name)
        return [found[0].read()]

    def find(self, name: str) -> list[Entry]:
        """The stored runs that `name` means, newest first. Only a label can mean several."""
        name = name.strip()
        if not name:
            return []
        if latest := _LATEST.fullmatch(name):
            back = int(latest[1] or 0)
            return self.entries[back : back + 1]
        folded = name.casefold()
        return (
            [e for e in self.entries if e.head.id == name]
            or [e for e in self.entries if e.head.label == name]
            or [e for e in self.entries if (e.head.label or "").strip().casefold() == folded]
            or self._by_part_of_id(folded)
        )

    def _by_part_of_id(self, part: str) -> list[Entry]:
        # Ids begin with the time, so the letters after the last dash are the short way to name one.
        found = [
            entry
            for entry in self.entries
            if entry.head.id.casefold().startswith(part)
            or (len(part) >= 6 and entry.head.id.rpartition("-")[2].startswith(part))
        ]
        if len(found) > 1:
            some = ", ".join(entry.head.id for entry in found[:_NAMED_IN_A_MESSAGE])
            raise UsageError(
                f"{part!r} fits {len(found)} runs, such as {some}: type more of the id"
            )
        return found

    def unknown(self, name: str) -> UsageError:
        if not self.entries:
            return UsageError(
                f"no run or file {name!r}, and no runs are saved in {store.folder()}: "
                "make one with `mangekyo bench`"
            )
        return UsageError(
            f"no run or file {name!r}: give an id or a label from `mangekyo results list`, "
            "`latest`, or a file"
        )


def file_name(name: RunLike) -> str | None:
    """The last part of a name that is a file's."""
    # Unlike Path's, these checks answer False for a label too long to be a file's name.
    return None if isinstance(name, Run) or not os.path.isfile(name) else Path(name).name  # noqa: PTH113


def _read_file(path: Path) -> list[Run]:
    try:
        runs = read_runs(path)
    except NotARun:
        from mangekyo.results.importers import read_file

        return read_file(path)
    if not runs:
        raise UsageError(f"{path} holds no runs")
    return runs
