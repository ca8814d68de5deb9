#!/usr/bin/env python3
"""Times the memory workloads against the project's targets for an H100. It needs CuPy."""

import os
import tempfile

from targets import bench, name, show

WORKLOADS = "bandwidth,reduce,transfer,latency,stencil,gemv,lbm,texture,shared"
DISPATCH_US = {"vulkan": 22, "opencl": 21.7, "cuda": 10.1}
PINNED_GB_PER_S = {"vulkan": 46, "cuda": 46, "opencl": 37.6}
BYTES_A_COUNT = {"stencil": 8, "lbm fp32": 0.152, "lbm fp16": 0.076, "gemv N": 1, "gemv T": 1}


def main() -> None:
    bench("--workload", WORKLOADS, "--benchmark", "5", "--warmup", "0")  # fills the caches
    rows, seconds, memory = bench("--workload", WORKLOADS, "--vendor")
    show("a figure, s", seconds / len(rows), most=0.45)
    show("host memory, GiB", memory / 2**30, most=4)
    scores = {(name(r), r.get("library") or r["backend"]): r["score"] for r in rows}
    bandwidths = [score for (test, _), score in scores.items() if test.startswith("bandwidth")]
    show("bandwidth at best, GB/s", max(bandwidths), least=3100)
    for row in rows:
        test, by, score = name(row), row.get("library") or row["backend"], row["score"]
        least = PINNED_GB_PER_S.get(by) if test in ("transfer h2d", "transfer d2h") else None
        most = DISPATCH_US.get(by) if test == "latency dispatch" else None
        show(f"{test} on {by}, {row['unit']}", score, least=least, most=most)
        if row.get("library"):
            continue
        if test in BYTES_A_COUNT:
            copy = scores["bandwidth copy", by]
            show("  share of copy's speed", score * BYTES_A_COUNT[test] / copy, least=0.85)
        if (test, "CUB") in scores:
            show("  over CUB's speed", score / scores[test, "CUB"], least=1)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["MANGEKYO_HOME"] = home
        main()
