"""Memory bandwidth, as a solver on a grid uses it."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.buffer import Pieces
from mangekyo.gpu.commands import Command
from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_at
from mangekyo.workloads.arrays import PACK_BYTES, REALS, ceil_div, padded
from mangekyo.workloads.base import Plan, Probe, Setup, Size, Unit, Workload
from mangekyo.workloads.checks import Indices, close, roundoff, sample
from mangekyo.workloads.grids import parse_grid, slabs
from mangekyo.workloads.tuning import size_class, tune

OWN, BESIDE = 0.25, 0.125
CELL_BYTES, CELL_FLOPS = 8, 8
CANDIDATES = [
    {"wide": wide, "high": high, "deep": deep}
    for wide, high, deep in ((32, 8, 4), (32, 4, 8), (16, 8, 4), (64, 4, 2))
]


class Stencil(Workload):
    """A seven-point step of heat flow on a 3-D grid."""

    suite = "compute"
    unit = Unit("Gcell/s", 1e9)
    ladder = ((512, 512, 512), (256, 256, 256), (128, 128, 128))

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        return [parse_grid(text, 4)]

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        width, height, depth = setup.size
        pack, pitch = REALS["fp32"].pack, padded(ceil_div(width, 4), 2)
        plane = pitch * height
        cut = slabs(gpu, depth, plane * PACK_BYTES, periodic=False)
        old = [
            gpu.random(s.planes * plane, pack, seed=1, first=4 * plane * (s.first - s.lead))
            for s in cut
        ]
        fresh = Pieces([gpu.empty(slab.depth * plane, pack, "fresh") for slab in cut])
        shape = {"width": width, "height": height, "pitch": pitch, "own": OWN, "beside": BESIDE}

        def frame(sizes: Mapping[str, int]) -> list[Command]:
            defines = {name.upper(): f"{value}u" for name, value in sizes.items()}
            return [
                gpu.kernel("stencil", None, defines).dispatch(
                    (pitch, height, ceil_div(slab.depth, sizes["deep"])),
                    old=source,
                    fresh=out,
                    depth=slab.depth,
                    planes=slab.planes,
                    lead=slab.lead,
                    **shape,
                )
                for slab, source, out in zip(cut, old, fresh.buffers, strict=True)
            ]

        def heat(x: Indices, y: Indices, z: Indices) -> NDArray[np.float64]:
            inside = (x >= 0) & (x < width) & (y >= 0) & (y < height) & (z >= 0) & (z < depth)
            return random_at(4 * (z * plane + y * pitch) + x, 1).astype(np.float64) * inside

        def check(probe: Probe) -> None:
            at = sample(depth * plane, length=16)
            z, y, x = np.unravel_index(4 * at[:, None] + np.arange(4), (depth, height, 4 * pitch))
            around = sum(heat(x + d, y, z) + heat(x, y + d, z) + heat(x, y, z + d) for d in (-1, 1))
            expected = (OWN * heat(x, y, z) + BESIDE * around)[x < width]
            close("a cell", fresh.take(at)[x < width], expected, 7 * roundoff() * expected)

        tuning, commands = tune(gpu, ("stencil", size_class(*setup.size)), CANDIDATES, frame)
        cells = width * height * depth
        return Plan(
            commands,
            cells,
            check,
            outputs=fresh.buffers,
            bound="memory",
            flops=CELL_FLOPS * cells,
            traffic=CELL_BYTES * cells,
            tuning=tuning,
        )
