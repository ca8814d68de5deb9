"""Saved runs."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from mangekyo.errors import UsageError
from mangekyo.home import write_whole
from mangekyo.names import choose
from mangekyo.results import store
from mangekyo.results.document import Run
from mangekyo.results.filters import Filter, Filters
from mangekyo.results.lookup import Lookup, RunLike
from mangekyo.results.metrics import metric_named
from mangekyo.results.store import Entry
from mangekyo.results.tidy import Tidy

if TYPE_CHECKING:
    import pandas as pd

    from mangekyo.results.ranking import Ranking


def load(run: RunLike = "latest") -> Run:
    """A run, by its id or the start of it, its label, `latest`, `latest~1`, or its file."""
    return Lookup().load(run)


def runs(*names: RunLike, **filters: Unpack[Filters]) -> list[Run]:
    """The named runs, or else all from the newest, with the rows that pass the filters."""
    return list(Filter(**filters).runs(names))


def listing(**filters: Unpack[Filters]) -> Iterator[Entry]:
    """The saved runs that pass the filters, newest first, without their rows."""
    return Filter(**filters).entries(store.entries())


def history(**filters: Unpack[Filters]) -> "pd.DataFrame":
    """Every saved result that passes the filters, one a line, newest run first.

    The filters are `gpu`, `backend`, `workload`, `label`, `since` and `until`.
    """
    return Tidy(Filter(**filters).runs()).frame()


def rank(
    *names: RunLike,
    metric: str = "score",
    baseline: str | None = None,
    per: str | None = None,
    specs: str | os.PathLike[str] | None = None,
    **filters: Unpack[Filters],
) -> "Ranking":
    """A leaderboard for each test, of each GPU's newest figure through each API.

    `baseline` names the GPU that counts as 100%. `per` divides by `cu`, `bandwidth`, `tflops`,
    `watt` or `price`, and `specs` is a CSV file that gives those for each `gpu`.
    """
    from mangekyo.results import ranking
    from mangekyo.results.specs import read_specs

    figure = metric_named(metric)
    if per is not None:
        per = choose("--per", per, ranking.PER)
    elif specs is not None:
        raise UsageError(f"--specs needs --per, with one of {', '.join(ranking.PER)}")
    known = read_specs(Path(specs), per) if per and specs is not None else {}
    return ranking.rank(Filter(**filters).runs(names), figure, baseline, per, known)


def exported(*names: RunLike, format: str, **filters: Unpack[Filters]) -> Iterator[bytes]:
    """The runs as `csv`, `json`, `md` or `xml`, a piece at a time."""
    from mangekyo.report.export import FORMATS

    writer = FORMATS[choose("format", format, FORMATS)]
    chosen = Filter(**filters).runs(names)
    first = next(chosen, None)
    if first is None:
        raise UsageError("no saved run matches, so there is nothing to export")
    return writer(chain([first], chosen))


def export(
    *names: RunLike,
    output: str | os.PathLike[str],
    format: str | None = None,
    **filters: Unpack[Filters],
) -> Path:
    """Write the named runs, or else all, in the format of the file's suffix.

    That is `.csv`, `.json`, `.md`, or `.xml` for the Phoronix Test Suite.
    """
    path = Path(output).expanduser()
    target = Path(os.path.realpath(path))
    if target == store.other_tools_file().resolve() or target.parent == store.folder().resolve():
        raise UsageError(f"{path} is where runs are stored: export to another folder")
    if target.exists() and not target.is_file():
        raise UsageError(f"{path} is not a file: name one, or leave out -o to print")
    content = exported(*names, format=format or path.suffix.removeprefix("."), **filters)
    try:
        write_whole(target, content)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    return path


def delete(*names: str, everything: bool = False, **filters: Unpack[Filters]) -> list[str]:
    """Remove the named runs, or those that pass the filters, or all, and return their ids."""
    doomed = deletable(*names, everything=everything, **filters)
    for entry in doomed:
        store.remove(entry)
    return [entry.head.id for entry in doomed]


def deletable(*names: str, everything: bool = False, **filters: Unpack[Filters]) -> list[Entry]:
    """The runs that `delete` would remove. A label means every run that has it."""
    lookup, chosen = Lookup(), Filter(**filters)
    if not names and chosen.is_empty and not everything:
        raise UsageError("name the runs to delete, or choose them with a filter or --all")
    named: dict[str, Entry] = {}
    for name in names:
        if not (found := lookup.find(name)):
            raise UsageError(f"no saved run {name!r}: give an id or a label from `results list`")
        if not any(entry.files for entry in found):
            raise UsageError(f"{name!r} is in gpu_benchmark's results.json, which is never written")
        named |= {entry.head.id: entry for entry in found}
    entries = named.values() if names else lookup.entries
    return list(chosen.entries(entry for entry in entries if entry.files))
