# cython: boundscheck=False, wraparound=False, cdivision=True
"""The CPU's reference for `render3d`."""

from libc.stdlib cimport abs

cdef float SAME_DEPTH = 2e-5


cdef struct Box:
    Py_ssize_t left, right, top, bottom


cdef inline Py_ssize_t first_centre(float edge, Py_ssize_t count) noexcept nogil:
    """The first pixel whose centre lies past an edge. NaN gives 0."""
    if not edge > 0:
        return 0
    return count if edge >= count else <Py_ssize_t>(edge + 0.5)


cdef inline Box covered(
    const float[:, ::1] squares, Py_ssize_t i, float grow, const float[:, ::1] depth
) noexcept nogil:
    cdef float x = squares[0, i], y = squares[1, i], reach = squares[2, i] + grow
    cdef Py_ssize_t width = depth.shape[1], height = depth.shape[0]
    return Box(
        first_centre(x - reach, width),
        first_centre(x + reach, width),
        first_centre(y - reach, height),
        first_centre(y + reach, height),
    )


def nearest_squares(const float[:, ::1] squares, float margin, float[:, ::1] depth):
    cdef Py_ssize_t i, x, y
    cdef Box box
    cdef float z
    for i in range(squares.shape[1]):
        box, z = covered(squares, i, -margin, depth), squares[3, i]
        for y in range(box.top, box.bottom):
            for x in range(box.left, box.right):
                depth[y, x] = min(depth[y, x], z)


def match_squares(
    const float[:, ::1] squares,
    const unsigned int[::1] colours,
    float margin,
    const float[:, ::1] depth,
    const unsigned char[:, :, ::1] pixels,
    unsigned char[:, ::1] good,
):
    cdef Py_ssize_t i, x, y
    cdef Box box
    cdef float z
    cdef int colour
    for i in range(squares.shape[1]):
        box, z = covered(squares, i, margin, depth), squares[3, i] - SAME_DEPTH
        colour = colours[i]
        for y in range(box.top, box.bottom):
            for x in range(box.left, box.right):
                if z <= depth[y, x] and (
                    abs(pixels[y, x, 0] - (colour & 255)) <= 1
                    and abs(pixels[y, x, 1] - (colour >> 8 & 255)) <= 1
                    and abs(pixels[y, x, 2] - (colour >> 16 & 255)) <= 1
                ):
                    good[y, x] = 1
