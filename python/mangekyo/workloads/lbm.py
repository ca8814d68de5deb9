"""Memory bandwidth, as a fluid solver uses it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.buffer import Pieces
from mangekyo.gpu.commands import Command
from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_at
from mangekyo.workloads.arrays import ceil_div, padded
from mangekyo.workloads.base import Plan, Probe, Setup, Size, Unit, Workload
from mangekyo.workloads.checks import Indices, close, roundoff, sample
from mangekyo.workloads.grids import parse_grid, slabs
from mangekyo.workloads.tuning import size_class, tune

OMEGA = 1.6
CANDIDATES = [{"threads": threads} for threads in (128, 256, 512)]
CELL_FLOPS = 260

_AXES = np.eye(3, dtype=np.int64)
_SIGNS = (1, -1)
WAYS = np.array(
    [
        (0, 0, 0),
        *(sign * axis for axis in _AXES for sign in _SIGNS),
        *(
            s * _AXES[i] + t * _AXES[j]
            for i, j in ((0, 1), (0, 2), (1, 2))
            for s in _SIGNS
            for t in _SIGNS
        ),
    ]
)
SHARES = np.array([1 / 3, 1 / 18, 1 / 36])[np.abs(WAYS).sum(axis=1)]
_DTYPES: dict[str, np.dtype[Any]] = {"fp32": np.dtype("f4"), "fp16": np.dtype("f2")}


def relax(arrived: NDArray[np.float64]) -> NDArray[np.float64]:
    """The collision. The last axis is the directions."""
    density = arrived.sum(axis=-1, keepdims=True)
    velocity = np.einsum("...q,qa->...a", arrived, WAYS) / density
    along = 3 * np.einsum("...a,qa->...q", velocity, WAYS)
    still = 1 - 1.5 * (velocity**2).sum(axis=-1, keepdims=True)
    balance = SHARES * density * (still + along + along**2 / 2)
    return np.asarray(arrived + OMEGA * (balance - arrived))


@dataclass(frozen=True)
class _Lattice:
    size: Size
    lanes: int
    """Cells in a word."""

    @property
    def words(self) -> int:
        return ceil_div(self.size[0], self.lanes)

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """In words."""
        return self.size[2], len(WAYS), self.size[1], padded(self.words, 8)

    def arrived(self, x: Indices, y: Indices, z: Indices) -> NDArray[np.float64]:
        """What streams into these cells from the lattice that the kernel `start` makes."""
        x, y, z = (
            (at[:, None] - way) % side
            for at, way, side in zip((x, y, z), WAYS.T, self.size, strict=True)
        )
        word = np.ravel_multi_index((z, np.arange(len(WAYS)), y, x // self.lanes), self.shape)
        units = np.choose(x % self.lanes, [random_at(word, lane) for lane in range(self.lanes)])
        return np.asarray(SHARES * (0.25 + 0.5 * units.astype(np.float64)))


class Lbm(Workload):
    """A D3Q19 lattice Boltzmann step, stored in 32 or 16 bits."""

    suite = "compute"
    unit = Unit("MLUP/s", 1e6)
    ladder = ((256, 256, 256), (128, 128, 128), (64, 64, 64))
    variants = tuple(_DTYPES)

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        return [parse_grid(text, len(WAYS) * _DTYPES[str(variant)].itemsize)]

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        (width, height, depth), dtype = setup.size, _DTYPES[str(setup.variant)]
        lattice = _Lattice(setup.size, 4 // dtype.itemsize)
        pitch = lattice.shape[-1]
        plane = len(WAYS) * height * pitch
        cut = slabs(gpu, depth, 4 * plane, periodic=True)
        old = [gpu.empty(slab.planes * plane, np.uint32, "old") for slab in cut]
        fresh = Pieces([gpu.empty(slab.depth * plane, np.uint32, "fresh") for slab in cut])
        defines = {"PAIRS": 1} if lattice.lanes == 2 else {}
        start = gpu.kernel("lbm", "start", defines)
        shape = {"width": width, "height": height, "words": lattice.words, "pitch": pitch}

        starts: list[Command] = []
        for slab, source in zip(cut, old, strict=True):
            done = 0
            while done < slab.planes:  # in stretches that do not cross the box's end
                z = (slab.first - slab.lead + done) % depth
                count = min(slab.planes - done, depth - z) * plane
                places = {"first": z * plane % 2**32, "made_first": done * plane}
                starts.append(start.dispatch(count, made=source, count=count, **places, **shape))
                done += count // plane
        gpu.run(starts)

        def frame(sizes: Mapping[str, int]) -> list[Command]:
            advance = gpu.kernel("lbm", "advance", defines | {"THREADS": sizes["threads"]})
            return [
                advance.dispatch(
                    (height * pitch, slab.depth),
                    old=source,
                    fresh=out,
                    planes=slab.planes,
                    lead=slab.lead,
                    omega=OMEGA,
                    **shape,
                )
                for slab, source, out in zip(cut, old, fresh.buffers, strict=True)
            ]

        def check(probe: Probe) -> None:
            at = sample(depth * plane, length=8)
            cells = (at[:, None] * lattice.lanes + np.arange(lattice.lanes)).ravel()
            places = np.unravel_index(cells, (*lattice.shape[:-1], pitch * lattice.lanes))
            real = places[-1] < width
            z, way, y, x = (each[real] for each in places)
            expected = relax(lattice.arrived(x, y, z))[np.arange(len(way)), way]
            # Storing rounds each input, which counts up to 5 times over, and the output.
            error = 8 * roundoff(dtype) + 64 * roundoff()
            close("a population", fresh.take(at).view(dtype)[real], expected, error * SHARES[way])

        key = ("lbm", setup.variant, size_class(*setup.size))
        tuning, commands = tune(gpu, key, CANDIDATES, frame)
        cells = width * height * depth
        return Plan(
            commands,
            cells,
            check,
            outputs=fresh.buffers,
            bound="memory",
            flops=CELL_FLOPS * cells,
            traffic=2 * len(WAYS) * dtype.itemsize * cells,
            tuning=tuning,
        )
