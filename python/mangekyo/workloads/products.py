"""The sample by which a large product of matrices is checked."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.buffer import Buffer
from mangekyo.workloads.checks import Indices, sample

_CHECKED_INPUTS = 2**20
_LONGEST_WHOLE_ROW = 2**16


def checked_lines(side: int, depth: int) -> Indices:
    """Rows or columns of a product: one in each of many equal parts, and the whole last tile."""
    half = min(max(_CHECKED_INPUTS // depth // 2, 2), 128)
    return np.union1d(sample(side, runs=half, length=1), np.arange(max(side - half, 0), side))


def crossings(matrix: Buffer, width: int, rows: Indices, columns: Indices) -> NDArray[Any]:
    """The elements in both. Rows come back whole where they can, which takes far fewer copies."""
    if width > _LONGEST_WHOLE_ROW:
        return matrix.take((rows[:, None] * width + columns).ravel()).reshape(len(rows), -1)
    return matrix.view(np.dtype((matrix.dtype, (width,)))).take(rows)[:, columns]


def products(rows: NDArray[Any], columns: NDArray[Any]) -> NDArray[np.float64]:
    """Each row's dot product with each column."""
    return np.asarray(rows.astype(np.float64) @ columns.astype(np.float64).T)
