"""A transform on one device: its buffers, and the launches that go there and back."""

from collections.abc import Sequence

import numpy as np

from mangekyo.errors import TooLarge, Unsupported
from mangekyo.fft_names import is_smooth
from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.commands import Barrier, Command
from mangekyo.gpu.device import Device
from mangekyo.gpu.kernel import Kernel
from mangekyo.workloads.base import NEEDS
from mangekyo.workloads.fft.planner import SIGNAL, End, Planner, Transform, Trip
from mangekyo.workloads.fft.signals import fill, number_types
from mangekyo.workloads.fft.style import Style, style_for
from mangekyo.workloads.fft.tables import Tables
from mangekyo.workloads.fft.tiling import Tiling, tile
from mangekyo.workloads.fft.writer import Writer

MOST_POINTS = 2**30
LONGEST_CONVOLVED = 2**23


def require_possible(gpu: Device, transform: Transform) -> None:
    gpu.require("shared_memory", *NEEDS.get("fp64" if transform.double else None, ()))
    if (points := transform.points * transform.sides[3]) > MOST_POINTS:
        raise TooLarge(f"it has {points:,} points, and the limit is {MOST_POINTS:,}")
    for side in transform.sides[:3]:
        if side > LONGEST_CONVOLVED and not is_smooth(side):
            raise Unsupported(
                f"a side of {side:,} has a prime factor above 13, "
                f"and the limit is {LONGEST_CONVOLVED:,} for those"
            )


class Program:
    def __init__(self, gpu: Device, transform: Transform, style: Style | None = None) -> None:
        self._gpu, self._transform = gpu, transform
        self._style = style or style_for(gpu.adapter, gpu.limits, transform.point_bytes)
        self._complex = np.dtype(f"c{transform.point_bytes}")
        planner = Planner(transform, self._style)
        trips = [*planner.forward, *planner.inverse]
        self._buffers = self._reserve(trips)
        self.signal = self._view(trips[0].source)
        self.spectrum = self._view(planner.forward[-1].target)
        self.result = self._view(trips[-1].target)
        self.outputs = [buffer for name, buffer in self._buffers.items() if name != SIGNAL]
        self.scrambled = planner.scrambled
        self.gain = 1
        """The result over the signal."""

        tables = Tables()
        tilings = [tile(trip, self._style) for trip in trips]
        kernels = [self._kernel(*each, tables) for each in zip(trips, tilings, strict=True)]
        self._table = gpu.array(tables.joined(self._complex), "table")
        launches = [self._launch(*each) for each in zip(trips, tilings, kernels, strict=True)]
        self.frame = [command for launch in launches for command in (Barrier(), launch)][1:]
        self.tuning: dict[str, int | str] = {
            "passes": len(planner.forward),
            "radices": " ".join(
                "x".join(str(stage.radix) for stage in tiling.legs[0] if stage.radix > 1) or "1"
                for each in tilings[: len(planner.forward)]
                for tiling in each
            ),
        }
        fill(gpu, transform, self.signal)

    def run_forward(self) -> None:
        self._gpu.run(self.frame[: len(self.frame) // 2])

    def _element(self, end: End) -> np.dtype[np.generic]:
        return np.finfo(self._complex).dtype if end.real else self._complex

    def _reserve(self, trips: Sequence[Trip]) -> dict[str, Buffer]:
        sizes: dict[str, int] = {}
        for end in (end for trip in trips for end in (trip.source, trip.target)):
            nbytes = end.size * self._element(end).itemsize
            limit = min(self._gpu.limits.max_binding, MOST_POINTS * self._complex.itemsize)
            if nbytes > limit:
                raise TooLarge(
                    f"it needs {nbytes:,} bytes in one binding, and the limit is {limit:,}"
                )
            sizes[end.buffer] = max(nbytes, sizes.get(end.buffer, 0))
        return {name: self._gpu.empty(size // 4, np.uint32, name) for name, size in sizes.items()}

    def _view(self, end: End) -> Buffer:
        return self._buffers[end.buffer].view(self._element(end))[: end.size]

    def _kernel(self, trip: Trip, tilings: list[Tiling], tables: Tables) -> Kernel:
        double = self._transform.double
        source = Writer(trip, tilings, tables, double).source()
        return self._gpu.kernel(source, None, number_types(double), needs=["fp64"] * double)

    def _launch(self, trip: Trip, tilings: list[Tiling], kernel: Kernel) -> Command:
        offered = {
            "source": self._view(trip.source),
            "target": self._view(trip.target),
            "table": self._table,
        }
        bound = {slot.name: offered[slot.name] for slot in kernel.stages[0].slots}
        return kernel.dispatch_groups(-(-trip.steps[0].lines // tilings[0].lines), **bound)
