"""Files such as a user writes, some of which misbehave."""

KERNEL = """\
params { uint count; };
buffer ro uint x;
buffer rw uint y;

kernel (64) {
  if (GLOBAL_X < params.count) y[GLOBAL_X] = 3u * x[GLOBAL_X];
}
"""

WORKLOAD = """\
import os, signal, time
from pathlib import Path
from mangekyo.workloads import *

class Triple(Workload):
    unit = GB_PER_S
    ladder = (1000,)

    def plan(self, gpu, setup):
        Path(__file__).with_name("pid").write_text(str(os.getpid()))
        {fault}
        n = setup.count
        x, y = gpu.random(n, "u4", seed=1), gpu.empty(n, "u4")
        step = gpu.kernel(Path(__file__).with_suffix(".kernel")).dispatch(n, x=x, y=y, count=n)
        return Plan([step], 8 * n, lambda probe: equal("y", y.read(), 3 * x.read()), outputs=[y])
"""


def write_workload(folder, fault="pass", kernel=KERNEL):
    (folder / "triple.kernel").write_text(kernel)
    (folder / "triple.py").write_text(WORKLOAD.format(fault=fault))
    return folder / "triple.py"
