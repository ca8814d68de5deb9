"""The sum of an array, and what each classic optimisation gains."""

from collections.abc import Mapping

import numpy as np

from mangekyo.gpu.buffer import Buffer, Pieces
from mangekyo.gpu.commands import Barrier, Command
from mangekyo.gpu.device import Device
from mangekyo.gpu.facts import Feature
from mangekyo.gpu.kernel import Kernel
from mangekyo.gpu.random import random_bits
from mangekyo.gpu.vendor import as_cupy
from mangekyo.workloads.arrays import MIB, ceil_div, group_threads, only_piece, parse_elements
from mangekyo.workloads.base import GB_PER_S, Plan, Probe, Setup, Size, Workload
from mangekyo.workloads.checks import equal
from mangekyo.workloads.tuning import size_class, tune

CANDIDATES = [
    {"threads": threads, "turns": turns}
    for threads, turns in ((256, 16), (512, 8), (256, 4), (128, 16))
]

_PACK = np.dtype(("u4", 4))
_ENTRIES = {"conflict-free": "conflict_free", "atomic": "one_pass"}
_NEEDS: dict[str, tuple[Feature, ...]] = {
    "subgroup": ("atomics", "subgroups"),
    "atomic": ("atomics",),
}


class Reduce(Workload):
    """The sum of an array of 32-bit integers."""

    suite = "compute"
    unit = GB_PER_S
    ladder = (256 * MIB, 128 * MIB, 16 * MIB, MIB)
    variants = ("naive", "sequential", "conflict-free", "subgroup", "atomic")
    default_variants = ("atomic",)

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        return [(parse_elements(text, 4),)]

    def library(self, variant: str | None) -> str | None:
        return "CUB"

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        variant, count = str(setup.variant), setup.count
        gpu.require("shared_memory", *_NEEDS.get(variant, ()))
        terms, total = _terms(gpu, count), gpu.empty(1, np.uint32, "total")
        first, last = map(int, random_bits([0, count], 1))
        running = variant == "atomic" and not setup.library

        def check(probe: Probe) -> None:
            equal(
                "the sum", total.read(), (last - first) * (probe.frames if running else 1) % 2**32
            )

        plan = Plan([], 4 * count, check, bound="memory", flops=count, traffic=4 * count)
        plan.outputs = [] if running else [total]
        if setup.library:
            whole, out = as_cupy(only_piece(gpu, terms).view(np.uint32)[:count]), as_cupy(total)
            plan.routine = lambda: whole.sum(dtype=np.uint32, out=out, keepdims=True)
        elif variant in _NEEDS:
            plan.tuning, plan.frame = tune(
                gpu,
                ("reduce", variant, size_class(count)),
                CANDIDATES,
                lambda sizes: _frame(gpu, variant, sizes, terms, total),
            )
            gpu.fill(total, 0)
        else:
            plan.tuning = {"threads": group_threads(gpu)}
            plan.frame = _frame(gpu, variant, {"threads": group_threads(gpu)}, terms, total)
        return plan


def _kernel(gpu: Device, name: str, threads: int, turns: int = 1) -> Kernel:
    defines: dict[str, int | str] = {"THREADS": threads, "TURNS": f"{turns}u"}
    return gpu.kernel("reduce", _ENTRIES.get(name, name), defines, needs=_NEEDS.get(name, ()))


def _terms(gpu: Device, count: int) -> Pieces:
    """Zeros fill up the last pack."""
    terms = gpu.pieces(ceil_div(count, 4), _PACK, "terms")
    start = _kernel(gpu, "start", group_threads(gpu))
    gpu.run(
        start.dispatch(
            4 * len(part),
            made=part,
            count=4 * len(part),
            first=4 * first % 2**32,
            valid=min(count - 4 * first, 4 * len(part)),
        )
        for first, part in terms
    )
    return terms


def _frame(
    gpu: Device, variant: str, sizes: Mapping[str, int], terms: Pieces, total: Buffer
) -> list[Command]:
    """Each group leaves a sum, and further passes add those up until one is left."""
    threads, turns = sizes["threads"], sizes.get("turns", 1)
    kernel, name = _kernel(gpu, variant, threads, turns), "packs" if variant in _NEEDS else "terms"
    parts = [part if name == "packs" else part.view(np.uint32) for part in terms.buffers]
    frame: list[Command] = []
    while True:
        groups = [ceil_div(len(part), threads * turns) for part in parts]
        last = variant == "atomic" or sum(groups) == 1
        sums = total if last else gpu.empty(sum(groups), np.uint32, "sums")
        for at, part in enumerate(parts):
            given = {name: part, "sums": sums, "count": len(part), "first": sum(groups[:at])}
            frame.append(kernel.dispatch_groups(groups[at], **given))
        if last:
            return frame
        frame.append(Barrier())
        if variant == "subgroup":
            kernel = _kernel(gpu, "conflict-free", threads)
        parts, name, turns = [sums], "terms", 1
