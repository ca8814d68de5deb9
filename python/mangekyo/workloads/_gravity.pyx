# cython: boundscheck=False, wraparound=False, cdivision=True
"""The CPU's reference for `nbody`."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t

import numpy as np


def pulls(const double[:, ::1] bodies, const int64_t[::1] chosen, double softening):
    cdef Py_ssize_t count = chosen.shape[0], j
    cdef double[:, ::1] at = np.ascontiguousarray(np.asarray(bodies)[:, np.asarray(chosen)])
    cdef double[:, ::1] sums = np.zeros((4, count))
    with nogil:
        for j in range(bodies.shape[1]):
            attract(
                &at[0, 0], &sums[0, 0], count,
                bodies[0, j], bodies[1, j], bodies[2, j], bodies[3, j], softening,
            )
    return np.asarray(sums).T


# The chosen bodies are the inner loop, which has no running sum and so vectorises.
cdef void attract(
    const double* at, double* sums, Py_ssize_t count,
    double x, double y, double z, double mass, double softening,
) noexcept nogil:
    cdef double dx, dy, dz, square, strength
    cdef double[4][64] part
    cdef Py_ssize_t first = 0, i, axis, length
    while first < count:
        length = min(64, count - first)
        for i in range(length):
            dx = x - at[first + i]
            dy = y - at[count + first + i]
            dz = z - at[2 * count + first + i]
            square = dx * dx + dy * dy + dz * dz + softening
            strength = mass / (square * sqrt(square))
            part[0][i] = dx * strength
            part[1][i] = dy * strength
            part[2][i] = dz * strength
            part[3][i] = (abs(dx) + abs(dy) + abs(dz)) * strength
        for axis in range(4):
            for i in range(length):
                sums[axis * count + first + i] += part[axis][i]
        first += 64
