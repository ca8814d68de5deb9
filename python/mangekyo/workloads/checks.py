"""Comparing a GPU's output with a reference."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mangekyo.errors import WrongResult
from mangekyo.workloads.base import Picture

Indices = NDArray[np.int64]

_SEED = 20270105


def roundoff(dtype: Any = np.float32) -> float:
    """The relative error of one operation, whichever way the GPU rounds."""
    return float(np.finfo(dtype).eps)


def sample(count: int, runs: int = 512, length: int = 64) -> Indices:
    """Ascending indices: both ends, and a run at a seeded place in each of `runs` equal parts.

    So a fault in any 0.4% of the elements is found, whether they adjoin or lie scattered.
    """
    if count <= 2 * runs * length:
        return np.arange(count)
    edges = length + np.arange(runs + 1) * (count - 2 * length) // runs
    starts = np.random.default_rng(_SEED).integers(edges[:-1], edges[1:] - length + 1)
    starts = np.concatenate([[0], starts, [count - length]])
    indices: Indices = (starts[:, None] + np.arange(length)).ravel()
    return indices


def _require(what: str, good: NDArray[np.bool_], got: ArrayLike, expected: ArrayLike) -> None:
    if good.all():
        return
    first = np.unravel_index(np.argmin(good), good.shape)
    found, wanted = (np.broadcast_to(each, good.shape)[first] for each in (got, expected))
    raise WrongResult(
        f"{what}: {good.size - np.count_nonzero(good):,} of {good.size:,} checked values "
        f"are wrong, such as {found:.10g} for {wanted:.10g}"
    )


def equal(what: str, got: ArrayLike, expected: ArrayLike) -> None:
    _require(what, np.atleast_1d(np.asarray(got) == expected), got, expected)


def close(what: str, got: ArrayLike, expected: ArrayLike, tolerance: ArrayLike) -> None:
    """`tolerance` is absolute, one for all or one for each value. NaN is never close."""
    with np.errstate(invalid="ignore", over="ignore"):
        found = np.asarray(got)
        wide = np.result_type(found, 1.0, "f8")
        error = np.abs(np.subtract(found, np.asarray(expected), dtype=wide))
        _require(what, np.atleast_1d(error <= np.asarray(tolerance)), got, expected)


def between(what: str, got: NDArray[Any], low: NDArray[Any], high: NDArray[Any]) -> None:
    good = (low <= got) & (got <= high)
    if not good.all():
        _require(what, good, got, np.clip(got, low, high))


def fragments(picture: Picture, expected: int) -> None:
    if picture.fragments is not None:
        equal("fragments drawn", picture.fragments, expected)
