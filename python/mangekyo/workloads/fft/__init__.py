"""Fast Fourier transforms, in the families of VkFFT's benchmark. See docs/fft.md."""

import math
from collections.abc import Sequence

from mangekyo import fft_names
from mangekyo.errors import UsageError
from mangekyo.gpu.device import Device
from mangekyo.quantities import parse_shape
from mangekyo.workloads.base import Params, Plan, Probe, Setup, Size, Unit, Workload
from mangekyo.workloads.fft import sizes
from mangekyo.workloads.fft.cufft import CuFft
from mangekyo.workloads.fft.planner import Transform
from mangekyo.workloads.fft.program import Program, require_possible
from mangekyo.workloads.fft.signals import check_result, check_spectrum

_OF_ANY_SHAPE = ("unordered", "padded", "r2c")


def _shape(text: str) -> Size | None:
    """None stands for a sweep."""
    if text.strip().casefold() == sizes.SWEEP:
        return None
    return parse_shape(text, "--size", "`sweep`, or one to three sides (4096, 1920x1080, 64x64x64)")


def _with_batch(shape: Size, precision: str | None) -> Size:
    return sizes.with_batch(shape, 16 if precision == "fp64" else 8)


class Fft(Workload):
    """A forward and an inverse Fourier transform, in the families of VkFFT's benchmark."""

    name = fft_names.WORKLOAD
    version = fft_names.VERSION
    suite = "compute"
    unit = Unit(fft_names.UNIT, 1024 * 1e3)
    variants = tuple(sizes.DEFAULTS)
    rival_variants = False
    precisions = ("fp32", "fp64")
    ladder = (4096,)

    def ladders(self, variant: str | None, precision: str | None) -> list[list[Size]]:
        ladders = []
        for shapes in sizes.DEFAULTS[variant or "1d"]:
            rungs = [self.rungs(_with_batch(shape, precision)) for shape in shapes]
            ladders.append([size for each in rungs[:-1] for size in each[:2]] + rungs[-1])
        return ladders

    def variants_at(self, text: str, named: Sequence[str]) -> Sequence[str]:
        if (shape := _shape(text)) is None:
            return named or self.variants
        own = fft_names.family(shape)
        fitting = [name for name in named or [own] if name in (own, *_OF_ANY_SHAPE)]
        if not fitting:
            raise UsageError(f"an FFT of {text} is of the variant {own}, not {', '.join(named)}")
        return fitting

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        shape = _shape(text)
        shapes = [shape] if shape else sizes.SWEEPS[variant or "1d"]
        return [_with_batch(each, precision) for each in shapes]

    def rungs(self, size: Size) -> list[Size]:
        return sizes.smaller_batches(size)

    def params(self, setup: Setup) -> Params:
        *shape, batch = setup.size
        params = fft_names.params(shape, setup.precision or "fp32")
        return params | {fft_names.BATCH: batch} if math.prod(shape[1:]) == 1 else params

    def library(self, variant: str | None) -> str | None:
        return "cuFFT"

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        transform = Transform(
            setup.size,
            double=setup.precision == "fp64",
            real=setup.variant == "r2c",
            padded=setup.variant == "padded",
            ordered=setup.variant != "unordered",
        )
        require_possible(gpu, transform)
        fft = CuFft(gpu, transform) if setup.library else Program(gpu, transform)

        def check(probe: Probe) -> None:
            probe.figures["round_trip_error"] = check_result(transform, fft.result, fft.gain)
            fft.run_forward()
            probe.figures["error"] = check_spectrum(transform, fft.spectrum, fft.scrambled)

        # VkFFT's score counts the spectrum's bytes at fp32, whatever the precision.
        stored = math.prod(transform.spectrum)
        plan = Plan([], 8 * stored, check, outputs=fft.outputs)
        # By convention a complex transform is 5 N log2 N operations, and a real one half of that.
        each_way = (2.5 if transform.real else 5) * math.prod(setup.size)
        plan.flops = 2 * each_way * math.log2(transform.points)
        plan.traffic = 4 * stored * transform.point_bytes
        if isinstance(fft, CuFft):
            plan.routine = fft.round_trip
        else:
            plan.frame, plan.tuning = fft.frame, fft.tuning
        return plan
