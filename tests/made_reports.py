"""Made-up runs that between them support every chart."""

import random
from datetime import UTC, datetime, timedelta

from made_runs import gpu, row, run
from mangekyo.results.document import (
    FrameTimes,
    Limit,
    Roofline,
    Samples,
    Sensors,
    SensorSample,
)
from mangekyo.results.importers import threedmark

HOSTILE = """</script><script>alert(1)</script> a|b *c* "d" \\ \x1b[31m {{7}} é显🙂 WW"""
SPEEDS = {"vulkan": 1.0, "dx12": 0.96, "dx11": 0.9, "opengl": 0.8, "cuda": 0.995}
RUNGS = {"naive": 4000.0, "tiled": 9000.0, "blocked": 36_000.0}


def card(name="Card A", driver="acme 1.0"):
    return gpu(name, driver=driver, index=0, peak_gb_per_s=1000.0, peak_fp32_gflops=50_000.0)


def full_row(workload, score, backend, device, draw, ms=1.0, **fields):
    """A row with all that a measurement records."""
    series = [round(ms * draw.gauss(1, 0.004), 5) for _ in range(64)]
    times = dict.fromkeys(("min", "median", "mean", "p95", "p99", "max"), ms)
    draws = backend != "cuda" and workload != "gemm"
    cpu = 0.01 / SPEEDS[backend] ** 4
    total = ms * (1.6 if draws else 1)
    readings = [
        SensorSample(seconds=at / 10, celsius=50 + at // 3, watts=300 + at % 5, core_mhz=1980)
        for at in range(20)
    ]
    usual = {
        "mode": "offscreen" if draws else "headless",
        "ci95": (score * 0.998, score * 1.002),
        "fps": 1000 / max(total, 0.03),
        "bottleneck": "cpu" if total < 0.015 else "gpu",
        "ms": FrameTimes(
            compute=ms,
            render=ms / 2 if draws else None,
            sync=ms / 10 if draws else 0,
            total=total,
            record=cpu / 3,
            submit=2 * cpu / 3,
            cpu=cpu,
        ),
        "samples": Samples(frames=640, seconds=2, rounds=series[:5], series=series, **times),
        "sensors": Sensors(mean_watts=302, series=readings),
    }
    return row(workload, score, backend=backend, device=device, **usual | fields)


def rich_run(device=None, speed=1.0, seed=1, backends=SPEEDS, **fields):
    """A sweep of stream, and a ladder of gemm."""
    device, draw, rows = device or card(), random.Random(seed), []
    for size in (2**12, 2**16, 2**20, 2**24):
        for backend in backends:
            score = 900 * speed * SPEEDS[backend] * size / (size + 2**16) * draw.gauss(1, 0.001)
            more = {
                "params": {"particles": size, "flights": 2},
                "limit": Limit(peak=1000, share=score / 1000, certain=size == 2**24),
                "roofline": Roofline(intensity=0.1, gflops=score / 10),
            }
            rows.append(
                full_row("stream", score, backend, device, draw, size * 64e-6 / score, **more)
            )
    for rung, best in RUNGS.items():
        for backend in backends:
            score = best * speed**0.2 * SPEEDS[backend] * draw.gauss(1, 0.001)
            more = {"variant": rung, "params": {"size": "4096x4096x4096"}, "unit": "GFLOP/s"}
            more["roofline"] = Roofline(intensity=680, gflops=score)
            rows.append(full_row("gemm", score, backend, device, draw, 137e3 / score, **more))
    return run(*rows, **fields)


def long_history(count, backends=SPEEDS):
    """Daily runs, oldest first. The driver changes halfway, and is 3% faster."""
    runs = []
    for at in range(count):
        newer = at >= count // 2
        device = card(driver="acme 2.0" if newer else "acme 1.0")
        runs.append(rich_run(device, 1.03 if newer else 1, at, backends, id=f"r{at:04}"))
        runs[-1].started = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=at)
    return runs


def cards_with_3dmark():
    cards = {"RX 580": (200.0, 4000.0), "RX 6600": (300.0, 8000.0), "RTX 5090": (1500.0, 40_000.0)}
    theirs = {"variant": "TimeSpyGraphicsScoreP", "unit": "points", "params": {}, "verified": False}
    return [
        run(*(row(score=ours, device=gpu(name)) for name, (ours, _) in cards.items())),
        run(
            *(
                row("3dmark", score, device=gpu(name), **theirs)
                for name, (_, score) in cards.items()
            ),
            source=threedmark.SOURCE,
        ),
    ]
