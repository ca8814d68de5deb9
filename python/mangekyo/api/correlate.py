"""Setting Mangekyo's scores against 3DMark's."""

from collections.abc import Mapping, Sequence

from mangekyo.results import correlation
from mangekyo.results.correlation import Correlation
from mangekyo.results.filters import Filter
from mangekyo.results.lookup import RunLike
from mangekyo.results.metrics import metric_named


def correlate(
    *runs: RunLike,
    baseline: str | None = None,
    workload: str | None = None,
    test: str | None = None,
    metric: str = "score",
    exclude: str | Sequence[str] = (),
    alias: Mapping[str, str] | Sequence[tuple[str, str]] = (),
) -> Correlation:
    """Set our figures against imported 3DMark graphics scores, across GPUs.

    `runs` defaults to the whole history. `workload` is a name or `name/variant`, and `test` a
    3DMark test such as "Time Spy"; left out, they are those that the most GPUs share. `alias`
    maps a GPU's name to another name for it.
    """
    return correlation.correlate(
        Filter().runs(runs),
        metric_named(metric),
        baseline=baseline,
        workload=workload,
        test=test,
        exclude=[exclude] if isinstance(exclude, str) else exclude,
        alias=alias.items() if isinstance(alias, Mapping) else alias,
    )
