"""Did it get faster or slower?"""

from typing import Unpack

from mangekyo.errors import UsageError
from mangekyo.names import choose
from mangekyo.results.compare import judge
from mangekyo.results.comparison import Comparison
from mangekyo.results.filters import Filter, RowFilters
from mangekyo.results.lookup import Lookup, RunLike, file_name
from mangekyo.results.metrics import metric_named
from mangekyo.results.pairing import AXES, Pairing


def compare(
    *runs: RunLike,
    metric: str = "score",
    by: str | None = None,
    baseline: str | None = None,
    threshold: float = 2.0,
    allow_missing: bool = False,
    **filters: Unpack[RowFilters],
) -> Comparison:
    """Compare each later run with the first, test by test. A ratio above 1 is better.

    `by` sets one API, GPU or setting against another, within a single run too. `baseline` names
    the side to put first. `threshold` is the smallest change that matters, in percent. `gpu`,
    `backend` and `workload` choose the rows.
    """
    figure = metric_named(metric)
    axis = None if by is None else choose("--by", by, AXES)
    if not 0 <= threshold < 100:
        raise UsageError(f"--threshold is a percentage from 0 to under 100, not {threshold:g}")
    lookup, chosen = Lookup(), Filter(**filters)
    found = [(run, file_name(name)) for name in runs for run in lookup.load_all(name)]
    loaded = [chosen.narrow(run) for run, _ in found]
    if len(loaded) < (1 if axis else 2):
        raise UsageError(
            "name two runs, as in `mangekyo compare latest~1 latest`, "
            "or one with --by, as in `mangekyo compare latest --by backend`"
        )
    pairing = Pairing(loaded, figure, axis, [file for _, file in found])
    if baseline is not None:
        pairing.put_first(baseline)
    return judge(pairing, threshold, allow_missing=allow_missing)
