"""The bus between the host and the GPU."""

import numpy as np

from mangekyo.errors import Unsupported
from mangekyo.gpu.buffer import Buffer, Memory, Pieces
from mangekyo.gpu.commands import Barrier, Command, Copy
from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_at
from mangekyo.workloads.arrays import (
    MIB,
    PACK_BYTES,
    REALS,
    ceil_div,
    group_threads,
    parse_elements,
)
from mangekyo.workloads.bandwidth import SCALE, array_kernel
from mangekyo.workloads.base import GB_PER_S, Plan, Probe, Setup, Size, Workload
from mangekyo.workloads.checks import close, equal, roundoff, sample

CHUNKS = 8


class Transfer(Workload):
    """Copies between host memory and the GPU's own."""

    suite = "compute"
    unit = GB_PER_S
    ladder = (32 * MIB, 16 * MIB, 4 * MIB)
    variants = ("h2d", "d2h", "h2d-pageable", "d2h-pageable", "triad")

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        return [(parse_elements(text, 4),)]

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        if gpu.memory == "host":
            raise Unsupported("one end of a transfer must be the GPU's own memory")
        way, _, pageable = str(setup.variant).partition("-")
        if way == "triad":
            return _triad(gpu, setup.count)
        return _one_way(gpu, setup.count, way == "h2d", "pageable" if pageable else "pinned")


def _mirror(gpu: Device, array: Pieces, memory: Memory) -> Pieces:
    return Pieces([gpu.empty(len(part), part.dtype, "host", memory) for part in array.buffers])


def _copies(source: Pieces, destination: Pieces, overlap: bool = False) -> list[Copy]:
    return [Copy(*ends, overlap) for ends in zip(source.buffers, destination.buffers, strict=True)]


def _one_way(gpu: Device, count: int, upload: bool, memory: Memory) -> Plan:
    if memory == "pageable":
        gpu.require("pageable")
    device = gpu.pieces(count, np.uint32, "device", seed=1)
    host = _mirror(gpu, device, memory)
    if upload:
        gpu.run(_copies(device, host))  # which also touches every page
    source, destination = (host, device) if upload else (device, host)

    def check(probe: Probe) -> None:
        at = sample(count)
        equal("the copy", destination.take(at), random_at(at, 1, np.uint32))

    return Plan(_copies(source, destination), 4 * count, check, outputs=destination.buffers)


def _triad(gpu: Device, count: int) -> Plan:
    """While one chunk is computed, the next goes to the device and the last comes back."""
    real = REALS["fp32"]
    packs = ceil_div(count, real.lanes)
    gpu.room.require(3 * packs * PACK_BYTES, gpu.memory)
    step = min(ceil_div(packs, CHUNKS), gpu.piece_bytes // PACK_BYTES)
    chunks = [(first, min(step, packs - first)) for first in range(0, packs, step)]

    def filled(seed: int) -> list[Buffer]:
        return [gpu.random(n, real.pack, seed=seed, first=at * real.lanes) for at, n in chunks]

    a, b = Pieces(filled(1)), Pieces(filled(2))
    c = Pieces([gpu.empty(n, real.pack, "c") for _, n in chunks])
    host_a, host_b, host_c = (_mirror(gpu, each, "pinned") for each in (a, b, c))
    gpu.run(_copies(a, host_a) + _copies(b, host_b))

    kernel = array_kernel(gpu, "store", "triad", real, group_threads(gpu))
    triads = [
        kernel.dispatch(len(out), a=x, b=y, c=out, count=len(out), first=0, scale=SCALE)
        for x, y, out in zip(a.buffers, b.buffers, c.buffers, strict=True)
    ]
    stages: list[list[Command]] = [[] for _ in range(len(chunks) + 2)]
    up_a, up_b, down = (_copies(*ends, True) for ends in ((host_a, a), (host_b, b), (c, host_c)))
    for at, triad in enumerate(triads):
        stages[at] += [up_a[at], up_b[at]]
        stages[at + 1].append(triad)
        stages[at + 2].append(down[at])
    frame = [command for stage in stages for command in (*stage, Barrier())][:-1]

    def check(probe: Probe) -> None:
        at = sample(packs)
        expected = real.packs_at(at, 1) + SCALE * real.packs_at(at, 2)
        close("the triad", host_c.take(at), expected, 2 * roundoff() * expected)

    outputs = [part for each in (a, b, c, host_c) for part in each.buffers]
    return Plan(frame, 3 * 4 * count, check, outputs=outputs)
