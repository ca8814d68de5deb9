"""What a comparison holds: what `compare --json` prints and `mangekyo.compare()` returns."""

from typing import TYPE_CHECKING, Literal

import msgspec
from msgspec import Struct

from mangekyo.results.document import Scalar

if TYPE_CHECKING:
    import pandas as pd

Verdict = Literal["faster", "slower", "same", "unclear"]


class Side(Struct, kw_only=True):
    """A run, or with `by` the part of a run that has one API, GPU or setting."""

    name: str
    run: str
    verified: bool
    """False for figures that another tool measured."""
    geomean: float | None = None
    """Against the baseline, over the tests that every side has."""
    wins: int = 0
    """Tests in which its figure is the best of two or more."""


class Named(Struct, kw_only=True):
    """Which test something is about."""

    title: str
    """The workload, and whatever else tells this test from the others in the comparison."""
    workload: str
    variant: str | None
    backend: str
    params: dict[str, Scalar]


class Line(Named, kw_only=True):
    """One test on every side. The lists run as `Comparison.sides` does, with None for a gap."""

    unit: str
    lower_is_better: bool
    values: list[float | None]
    ratios: list[float | None]
    verdicts: list[Verdict | None]


class Change(Named, kw_only=True):
    """One test on one side (B) against the baseline (A)."""

    family: str
    baseline: str
    side: str
    unit: str
    lower_is_better: bool
    a: float
    b: float
    ratio: float
    """Above 1 if B is better, whichever way the unit runs."""
    interval: tuple[float, float]
    """Of the ratio. All the comparison's intervals hold together 19 times in 20."""
    verdict: Verdict


class Gap(Named, kw_only=True):
    """A test that has a figure on only one of the baseline (A) and a side (B)."""

    side: str
    a: str
    b: str
    """A row's status, or `absent`, `captured` or `no figure`."""
    reason: str | None
    regression: bool


class Family(Struct, kw_only=True):
    name: str
    side: str
    tests: int
    geomean: float


class Difference(Struct, kw_only=True):
    """A fact that is not the same on every side."""

    what: str
    values: list[str | None]


class Comparison(Struct, kw_only=True):
    summary: str
    """The answer in one sentence."""
    regressed: bool
    """A row is slower, or a gap is a regression."""
    geomean: float | None
    """The second side's."""
    metric: str
    by: str | None
    threshold: float
    """In percent."""
    sides: list[Side]
    """The first is the baseline."""
    families: list[Family]
    rows: list[Change]
    gaps: list[Gap]
    table: list[Line]
    differences: list[Difference]
    notes: list[str]
    """The noise that was allowed for, and what would settle the unclear rows."""

    def to_frame(self) -> "pd.DataFrame":
        """The rows, one a line."""
        import pandas as pd

        return pd.DataFrame(msgspec.to_builtins(self.rows), columns=list(Change.__struct_fields__))
