"""Choosing runs and rows by GPU, API, workload, label and date."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from fnmatch import fnmatchcase
from typing import TypedDict, Unpack

from msgspec.structs import replace

from mangekyo.errors import UsageError
from mangekyo.names import api_title
from mangekyo.results import store
from mangekyo.results.document import Result, Run
from mangekyo.results.lookup import Lookup, RunLike
from mangekyo.results.reader import Head, RowName
from mangekyo.results.store import Entry

Names = str | Sequence[str] | None
When = str | date | None

_AGO = re.compile(r"(\d{1,4})\s*([hdw])", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 7 * 24}


class RowFilters(TypedDict, total=False):
    """Each takes a name, a list or a comma list, in any letter case."""

    gpu: Names
    """Part of the GPU's name."""
    backend: Names
    workload: Names


class Filters(RowFilters, total=False):
    label: str | None
    """The whole label, in which `*` stands for any text."""
    since: When
    """A date, a time, or a span back from now: `2027-01-04`, `2027-01-04T18:00`, `7d`."""
    until: When


class Filter:
    """What must all hold for a run, or a row, to be chosen."""

    def __init__(self, **given: Unpack[Filters]) -> None:
        if unknown := given.keys() - Filters.__annotations__.keys():
            valid = ", ".join(Filters.__annotations__)
            raise UsageError(f"unknown filter {min(unknown)!r}: choose from {valid}")
        self._gpus = _names(given.get("gpu"))
        self._backends = _names(given.get("backend"))
        self._workloads = _names(given.get("workload"))
        self._label = (given.get("label") or "").strip().casefold().replace("[", "[[]")
        self._since = _moment("since", given.get("since"), time.min)
        self._until = _moment("until", given.get("until"), time.max)
        if self._since and self._until and self._since > self._until:
            raise UsageError("--since is later than --until, so no run can match")
        self.needs_rows = bool(self._gpus or self._backends or self._workloads)
        self.is_empty = not (self.needs_rows or self._label or self._since or self._until)

    def takes_run(self, run: Head | Run) -> bool:
        return (
            (not self._label or fnmatchcase((run.label or "").strip().casefold(), self._label))
            and (self._since is None or run.started >= self._since)
            and (self._until is None or run.started <= self._until)
        )

    def takes_row(self, row: Result | RowName) -> bool:
        return (
            (not self._workloads or row.workload.casefold() in self._workloads)
            and (
                not self._backends
                or row.backend.casefold() in self._backends
                or api_title(row.backend).casefold() in self._backends
            )
            and (not self._gpus or any(part in row.device.name.casefold() for part in self._gpus))
        )

    def narrow(self, run: Run) -> Run:
        """The run with only the chosen rows."""
        return replace(run, results=[row for row in run.results if self.takes_row(row)])

    def entries(self, stored: Iterable[Entry]) -> Iterator[Entry]:
        """Those with a chosen row. Rows are read only if a filter is about them."""
        for entry in stored:
            if self.takes_run(entry.head) and (not self.needs_rows or self._has_row(entry)):
                yield entry

    def _has_row(self, entry: Entry) -> bool:
        return any(map(self.takes_row, store.row_names(entry)))

    def runs(self, names: Iterable[RunLike] = ()) -> Iterator[Run]:
        """The named runs, or else the history from the newest, each with only its chosen rows."""
        lookup = Lookup()
        named = [run for name in names for run in lookup.load_all(name)]
        for run in named or store.read_each(e for e in lookup.entries if self.takes_run(e.head)):
            narrowed = self.narrow(run)
            if self.takes_run(run) and (narrowed.results or not self.needs_rows):
                yield narrowed


def _names(given: Names) -> set[str]:
    texts = [given] if isinstance(given, str) else given or []
    return {name.strip().casefold() for text in texts for name in text.split(",")} - {""}


def _moment(option: str, given: When, time_of_day: time) -> datetime | None:
    """A bare date takes in that whole day. Without a zone, times are local, as the list shows."""
    if given is None:
        return None
    try:
        when = _parse(given.strip()) if isinstance(given, str) else given
        moment = when if isinstance(when, datetime) else datetime.combine(when, time_of_day)
        return moment.astimezone(UTC)
    except (ValueError, OverflowError, OSError):
        raise UsageError(
            f"--{option} {given!r} is not a date: write it as 2027-01-04, 2027-01-04T18:00, "
            "or 12h, 7d or 2w for that long ago"
        ) from None


def _parse(text: str) -> date:
    if ago := _AGO.fullmatch(text):
        return datetime.now(UTC) - timedelta(hours=int(ago[1]) * _HOURS[ago[2].lower()])
    try:
        return date.fromisoformat(text)
    except ValueError:
        return datetime.fromisoformat(text)
