"""`squares` has four rows: x, y and half-width in pixels, and depth.

An edge may lie anywhere within `margin` of its place.
"""

import numpy as np
from numpy.typing import NDArray

def nearest_squares(
    squares: NDArray[np.float32], margin: float, depth: NDArray[np.float32]
) -> None:
    """Lowers each pixel's depth to that of the nearest square that surely covers it."""

def match_squares(
    squares: NDArray[np.float32],
    colours: NDArray[np.uint32],
    margin: float,
    depth: NDArray[np.float32],
    pixels: NDArray[np.uint8],
    good: NDArray[np.uint8],
) -> None:
    """Marks each pixel that shows a square which may cover it and may be the nearest."""
