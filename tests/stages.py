"""Every stage that the workloads compile, for languages that cannot run on this machine."""

from contextlib import suppress

from mangekyo.errors import Unsupported
from mangekyo.workloads.base import Setup
from mangekyo.workloads.catalogue import built_in


def every_stage(gpu):
    gpu.fill(gpu.random(4, seed=1), 0)
    for workload in built_in().values():
        for variant in workload.variants or [None]:
            for precision in workload.precisions or [None]:
                size = workload.ladders(variant, precision)[0][-1]
                with suppress(Unsupported):
                    workload.plan(gpu, Setup(size, variant, precision, draws=True))
                gpu.reset()
    if gpu.has("atomics"):  # those of `check` and `burn`
        defines = {"THREADS": 256, "SLOTS": "1024u", "PATTERNS": "32u"}
        for file, entry in (("patterns", "start"), ("patterns", "sweep"), ("audit", None)):
            gpu.kernel(file, entry, defines, needs=["atomics"])
    return [stage for kernel in gpu.kernels.values() for stage in kernel.stages]
