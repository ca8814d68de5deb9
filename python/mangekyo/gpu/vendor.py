"""NVIDIA's own routines, through CuPy, on the buffers of an open CUDA device."""

import time
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from mangekyo.errors import Unsupported
from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.frames import Timings

if TYPE_CHECKING:
    from mangekyo.gpu.device import Device

_QUEUED_CALLS = 4
# For about half a millisecond.
_WAIT = """extern "C" __global__ void hold() {
  for (long long start = clock64(); clock64() - start < 1000000;) {}
}"""


def cupy_for(gpu: "Device") -> ModuleType:
    try:
        import cupy
    except ImportError:
        raise Unsupported("vendors' routines need CuPy: install the `vendor` extra") from None
    cupy.cuda.Device(gpu.adapter.index).use()
    module: ModuleType = cupy
    return module


def as_cupy(buffer: Buffer, *shape: int) -> Any:
    """The same memory, so that the routine works on the inputs and outputs that are checked."""
    gpu = buffer.allocation.gpu
    cupy = cupy_for(gpu)
    address = gpu.core.address(buffer.allocation.handle) + buffer.offset
    memory = cupy.cuda.UnownedMemory(address, buffer.nbytes, buffer, gpu.adapter.index)
    return cupy.ndarray(shape or len(buffer), buffer.dtype, cupy.cuda.MemoryPointer(memory, 0))


@cache
def _waiting_kernel() -> Any:
    from cupy import RawKernel

    return RawKernel(_WAIT, "hold")


def time_routine(routine: Callable[[], object], count: int) -> Timings:
    """Each call stands between two CUDA events, as a pass does.

    Python may need longer to issue a call than the GPU to run it. So that this is not timed, the
    GPU is kept waiting before the first event whenever its queue runs low.
    """
    from cupy import cuda

    wait = _waiting_kernel()
    events = [(cuda.Event(), cuda.Event()) for _ in range(count)]
    began = time.perf_counter()
    for at, (begin, end) in enumerate(events):
        if at == 0 or events[max(at - _QUEUED_CALLS, 0)][1].done:
            wait((1,), (1,), ())
        begin.record()
        routine()
        end.record()
    submit = 1e3 * (time.perf_counter() - began) / count
    events[-1][1].synchronize()
    seconds = time.perf_counter() - began
    gpu = np.array([cuda.get_elapsed_time(*pair) for pair in events])
    none = np.zeros(count)
    return Timings(gpu, none, gpu, none, none + submit, none, none, seconds, 0)
