"""The bandwidth of the memory that a group shares."""

import numpy as np

from mangekyo.gpu.device import Device
from mangekyo.gpu.random import random_bits
from mangekyo.workloads.arrays import PACK_BYTES, group_threads
from mangekyo.workloads.base import GB_PER_S, Plan, Probe, Setup, Workload
from mangekyo.workloads.checks import equal, sample
from mangekyo.workloads.tuning import require_shared

ROUNDS, READS_A_ROUND, STRIDE = 250, 8, 40
ENTRIES = 1024


class Shared(Workload):
    """Reads a table in shared memory, with no two threads in one bank."""

    suite = "compute"
    unit = GB_PER_S
    ladder = (2**22, 2**18, 2**12)

    def plan(self, gpu: Device, setup: Setup) -> Plan:
        count, threads = setup.count, group_threads(gpu)
        require_shared(gpu, ENTRIES * PACK_BYTES)
        kernel = gpu.kernel("shared", None, {"THREADS": threads}, needs=["shared_memory"])
        sums = gpu.pieces(count, np.uint32, "sums")
        walk = {"rounds": ROUNDS, "stride": STRIDE}
        frame = [
            kernel.dispatch(len(part), sums=part, count=len(part), first=first // threads, **walk)
            for first, part in sums
        ]
        reads = ROUNDS * READS_A_ROUND

        def check(probe: Probe) -> None:
            bits = random_bits(np.arange(ENTRIES), 1).astype(np.int64)
            table = bits + (bits >> 3) + (bits >> 7)
            starts = (np.arange(threads)[:, None] + STRIDE * np.arange(ROUNDS)) % 512
            by_thread = table[starts[..., None] + 64 * np.arange(READS_A_ROUND)].sum(axis=(1, 2))
            at = sample(count)
            expected = (by_thread[at % threads] + reads * (at // threads)) % 2**32
            equal("a thread's sum", sums.take(at), expected)

        work = count * reads * PACK_BYTES
        return Plan(frame, work, check, outputs=sums.buffers, tuning={"threads": threads})
