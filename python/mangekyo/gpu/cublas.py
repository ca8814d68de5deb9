"""cuBLAS's matrix product, through CuPy's bindings, on a CUDA device's own buffers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mangekyo.errors import Unsupported
from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.vendor import as_cupy, cupy_for


class _Types(NamedTuple):
    operands: int
    result: int
    """Like `operands`, a cudaDataType_t."""
    compute: int
    """A cublasComputeType_t."""
    scale: type[np.generic]


_TYPES = {
    "fp32": _Types(0, 0, 68, np.float32),
    "fp64": _Types(1, 1, 70, np.float64),
    "fp16": _Types(2, 2, 68, np.float32),
    "bf16": _Types(14, 14, 68, np.float32),
    "tf32": _Types(0, 0, 77, np.float32),
    "int8": _Types(3, 10, 72, np.int32),
}
PRECISIONS = tuple(_TYPES)

_DEFAULT_ALGORITHM = -1


def gemm(
    precision: str,
    shape: tuple[int, int, int],
    a: Buffer,
    b: Buffer,
    c: Buffer,
    transposed: tuple[bool, bool],
    scale: float = 1,
) -> Callable[[], None]:
    """A routine for `c = scale * a @ b` on dense row-major matrices. `shape` is M, N and K."""
    cupy = cupy_for(c.allocation.gpu)
    (m, n, k), types = shape, _TYPES[precision]
    alpha, beta = np.array(scale, types.scale), np.array(0, types.scale)
    left, right, result = (as_cupy(each).data.ptr for each in (a, b, c))
    try:
        handle, cublas = cupy.cuda.device.get_cublas_handle(), cupy.cuda.cublas
    except ImportError as error:
        raise Unsupported(f"CuPy cannot load cuBLAS: {error}") from None

    def routine() -> None:
        # cuBLAS is column-major, so it is asked for the transpose: B' x A'.
        try:
            cublas.gemmEx(
                *(handle, int(transposed[1]), int(transposed[0]), n, m, k, alpha.ctypes.data),
                *(right, types.operands, k if transposed[1] else n),
                *(left, types.operands, m if transposed[0] else k),
                *(beta.ctypes.data, result, types.result, n, types.compute, _DEFAULT_ALGORITHM),
            )
        except cublas.CUBLASError as error:
            raise Unsupported(f"cuBLAS refuses this {precision} product: {error}") from None

    return routine
