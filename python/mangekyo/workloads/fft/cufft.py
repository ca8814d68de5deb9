"""NVIDIA's FFT on the same signal, with its buffers used in the same way."""

import math

import numpy as np

from mangekyo.gpu.device import Device
from mangekyo.gpu.vendor import as_cupy, cupy_for
from mangekyo.workloads.fft.planner import Transform
from mangekyo.workloads.fft.signals import fill


class CuFft:
    """It always orders its output, transforms the padding too, and does not normalise."""

    def __init__(self, gpu: Device, transform: Transform) -> None:
        cupy_for(gpu)
        from cupy.cuda import cufft
        from cupyx.scipy.fft import get_fft_plan

        self._cufft = cufft
        complex_, real = np.dtype(f"c{transform.point_bytes}"), transform.real
        element, count = np.finfo(complex_).dtype if real else complex_, math.prod(transform.sides)
        self.signal = gpu.empty(count, element, "signal")
        self.spectrum = gpu.empty(math.prod(transform.spectrum), complex_, "spectrum")
        self.result = gpu.empty(count, element, "result") if real else self.spectrum
        self.outputs = [self.spectrum, self.result]
        self.scrambled: dict[int, tuple[int, ...]] = {}
        self.gain = transform.points
        fill(gpu, transform, self.signal)

        axes = [axis for axis in (2, 1, 0) if axis == 0 or transform.sides[axis] > 1]
        shape, half = (
            [of[axis] for axis in (3, *axes)] for of in (transform.sides, transform.spectrum)
        )
        self._signal, self._result = as_cupy(self.signal, *shape), as_cupy(self.result, *shape)
        self._spectrum = as_cupy(self.spectrum, *half)
        over = tuple(shape[1:]), tuple(range(1, len(shape)))
        self._forward = get_fft_plan(self._signal, *over, "R2C" if real else "C2C")
        self._inverse = get_fft_plan(self._spectrum, *over, "C2R") if real else self._forward

    def run_forward(self) -> None:
        self._forward.fft(self._signal, self._spectrum, self._cufft.CUFFT_FORWARD)

    def round_trip(self) -> None:
        self.run_forward()
        self._inverse.fft(self._spectrum, self._result, self._cufft.CUFFT_INVERSE)
