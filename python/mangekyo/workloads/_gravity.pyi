import numpy as np
from numpy.typing import NDArray

def pulls(
    bodies: NDArray[np.float64], chosen: NDArray[np.int64], softening: float
) -> NDArray[np.float64]:
    """For each chosen body, its acceleration and the sum of its terms' sizes.

    `bodies` has four rows: x, y, z and mass.
    """
