"""Saved runs."""

from typing import TYPE_CHECKING, Unpack

from mangekyo.results.document import Run
from mangekyo.results.filters import Filter, Filters
from mangekyo.results.lookup import Lookup, RunLike
from mangekyo.results.tidy import Tidy

if TYPE_CHECKING:
    import pandas as pd


def load(run: RunLike = "latest") -> Run:
    """A run, by its id or the start of it, its label, `latest`, `latest~1`, or its file."""
    return Lookup().load(run)


def runs(*names: RunLike, **filters: Unpack[Filters]) -> list[Run]:
    """The named runs, or else all from the newest, with the rows that pass the filters."""
    return list(Filter(**filters).runs(names))


def history(**filters: Unpack[Filters]) -> "pd.DataFrame":
    """Every saved result that passes the filters, one a line, newest run first.

    The filters are `gpu`, `backend`, `workload`, `label`, `since` and `until`.
    """
    return Tidy(Filter(**filters).runs()).frame()
