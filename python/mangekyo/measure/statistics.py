"""From frame times to a figure and its error bar."""

import math
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.float64]

SERIES_POINTS = 64
_Z = NormalDist().inv_cdf(0.975)


def student_975(freedom: int) -> float:
    """Student's 97.5% quantile by its Cornish-Fisher series: within 0.04% from 4 degrees up.

    SciPy has it exactly, but takes longer to import than a figure takes to measure.
    """
    z, square = _Z, _Z * _Z
    terms = (
        z * (square + 1) / 4,
        z * ((5 * square + 16) * square + 3) / 96,
        z * (((3 * square + 19) * square + 17) * square - 15) / 384,
        z * ((((79 * square + 776) * square + 1482) * square - 1920) * square - 945) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, start=1))


def half_width(rounds: Sequence[float]) -> float:
    """The 95% interval's reach on the log scale, from five or more rounds' medians."""
    spread = float(np.std(np.log(rounds), ddof=1))
    return student_975(len(rounds) - 1) * spread / math.sqrt(len(rounds))


def thinned(times: Times, most: int) -> Times:
    """Evenly spaced frames."""
    return times if len(times) <= most else times[np.arange(most) * len(times) // most]


def rounded(value: float, digits: int = 6) -> float:
    return float(f"{value:.{digits}g}")


def median(times: Times) -> float | None:
    """Of the times that are valid."""
    valid = times[times > 0]
    return rounded(float(np.median(valid))) if len(valid) else None
