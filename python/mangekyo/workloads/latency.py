"""How long one thing takes: a dispatch, or a load that waits for the load before it."""

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.device import Device
from mangekyo.gpu.kernel import Kernel
from mangekyo.workloads.arrays import MIB, ceil_div, parse_elements
from mangekyo.workloads.base import Plan, Probe, Setup, Size, Unit, Workload
from mangekyo.workloads.checks import Indices, equal

NODE_WORDS = 32
"""A node has a 128-byte line to itself."""
HOPS = 2**14


class Latency(Workload):
    """A chase of pointers through memory, and an empty dispatch's round trip in us."""

    suite = "compute"
    unit = Unit("ns", 1e-9, is_time=True)
    ladder = (128 * MIB, 32 * MIB, 8 * MIB)
    variants = ("chase", "dispatch")

    def unit_of(self, setup: Setup) -> Unit:
        return Unit("us", 1e-6, is_time=True) if setup.variant == "dispatch" else self.unit

    def ladders(self, variant: str | None, precision: str | None) -> list[list[Size]]:
        return [[(1,)]] if variant == "dispatch" else super().ladders(variant, precision)

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        count = parse_elements(text, 4)
        return [(1 if variant == "dispatch" else count,)]

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        return _dispatch(gpu) if setup.variant == "dispatch" else _chase(gpu, setup.count)


def _kernel(gpu: Device, entry: str) -> Kernel:
    return gpu.kernel("latency", entry, {"NODE_WORDS": f"{NODE_WORDS}u", "HOPS": f"{HOPS}u"})


def _dispatch(gpu: Device) -> Plan:
    state = gpu.array(np.zeros(1, np.uint32), "state")

    def check(probe: Probe) -> None:
        equal("dispatches counted", state.read(), probe.frames % 2**32)

    return Plan([_kernel(gpu, "nothing").dispatch(1, state=state)], 1, check, timed="round_trip")


def _shuffle(nodes: int) -> dict[str, int]:
    bits = (nodes - 1).bit_length()
    return {"nodes": nodes, "mask": 2**bits - 1, "shift": bits // 2 + 1}


def node_at(places: Indices, nodes: int) -> NDArray[np.uint32]:
    """The tour, which visits each node once."""
    _, mask, shift = _shuffle(nodes).values()
    found, left = places.astype(np.uint32), np.arange(len(places))
    while len(left):
        place = (found[left] * np.uint32(0x9E3779B1) + 1) & mask
        for factor in (0x85EBCA6B, 0xC2B2AE35):
            place = ((place ^ (place >> shift)) * np.uint32(factor)) & mask
        found[left] = place
        left = left[place >= nodes]
    return found


def _chase(gpu: Device, count: int) -> Plan:
    nodes = ceil_div(count, NODE_WORDS)
    gpu.require_piece(4 * nodes * NODE_WORDS, "the chain")
    links = gpu.empty(nodes * NODE_WORDS, np.uint32, "links")
    start, chase = _kernel(gpu, "start"), _kernel(gpu, "chase")
    gpu.run([start.dispatch(nodes, made=links, **_shuffle(nodes))])
    origin = int(node_at(np.arange(1), nodes)[0]) * NODE_WORDS
    state = gpu.array(np.array([0, origin, 0], np.uint32), "state")

    def check(probe: Probe) -> None:
        hops = (probe.frames - 1) * HOPS + 1 + np.arange(HOPS)
        visited = node_at(hops % nodes, nodes) * NODE_WORDS
        frames, place, total = state.read()
        equal("frames counted", frames, probe.frames % 2**32)
        equal("the chase's place", place, visited[-1])
        equal("the sum of its places", total, visited.sum(dtype=np.uint32))

    return Plan([chase.dispatch(1, links=links, state=state)], HOPS, check, bound="memory")
