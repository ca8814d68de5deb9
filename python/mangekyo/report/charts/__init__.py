"""Every chart, defined once for pictures, reports and the dashboard."""

from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import NamedTuple

from mangekyo.report.charts import against, by_test, fleet, over_time, roofline, scaling
from mangekyo.report.charts.panel import Chart, Panel
from mangekyo.report.subject import Subject
from mangekyo.text import printable


class Kind(NamedTuple):
    panels: Callable[[Subject], Iterator[Panel]]
    title: str
    about: str
    needs: str
    columns: int = 3
    most: int = 12


KINDS = {
    "fleet": Kind(
        fleet.spreads,
        "Spread of speeds",
        "How many GPUs have each speed. Those left of the limit are outliers.",
        "a folder of checks: --fleet FOLDER",
        columns=2,
    ),
    "comparison": Kind(
        against.comparison,
        "Comparison",
        "Ratios with their intervals. Right of the line is better, and the band is no change.",
        "two runs, or --by",
        most=36,
    ),
    "scores": Kind(
        by_test.scores,
        "Scores",
        "Whiskers are 95% intervals. A percentage is the share of the hardware's limit.",
        "a row with a score",
        most=48,
    ),
    "frame-rates": Kind(
        by_test.frame_rates,
        "Frame rates",
        "Whole frames by the host's clock. CPU marks a rate that the CPU held back.",
        "a row with a frame rate",
    ),
    "passes": Kind(
        by_test.passes,
        "GPU time by pass",
        "Where the GPU spends a frame. Sync is barriers, and gaps between passes.",
        "a row with GPU times",
    ),
    "cpu-overhead": Kind(
        by_test.cpu_overhead,
        "CPU overhead",
        "What recording and submitting one frame costs the CPU. Less is better.",
        "a row with CPU times",
    ),
    "scaling": Kind(
        scaling.scaling,
        "Scaling with size",
        "A hollow mark is CPU-bound: the GPU waits for work for over half of each frame.",
        "a sweep, such as `bench --workload stream --particles 4k,64k,1M,16M`",
        columns=2,
    ),
    "ladders": Kind(
        by_test.ladders,
        "Optimisation ladders",
        "The same work done in ever better ways, each as a multiple of the first.",
        "several rungs, such as `bench --workload gemm --variant all`",
    ),
    "roofline": Kind(
        roofline.roofline,
        "Roofline",
        "Memory holds back what is under the slope, and arithmetic what is under the flat roof.",
        "a workload that counts both operations and bytes, such as nbody or gemm",
        columns=2,
        most=4,
    ),
    "frame-times": Kind(
        over_time.frame_times,
        "Frame times",
        "The scored time of evenly spaced frames, with the most that the GPU's sensors read.",
        "a row with sampled frames",
        columns=4,
        most=32,
    ),
    "history": Kind(
        over_time.history,
        "History",
        "Each run's score. A dashed line marks a new driver.",
        "one test on one GPU in two runs or more: name them, or add --all",
        columns=2,
    ),
    "correlation": Kind(
        against.correlation,
        "Against 3DMark",
        "Each GPU through its best API, as a multiple of one GPU.",
        "imported 3DMark scores, and ours for the same GPUs: add --all",
        columns=2,
    ),
}


def charts_of(
    subject: Subject, names: Collection[str] = KINDS
) -> tuple[list[Chart], dict[str, str]]:
    """The charts that the data supports, and why each other one was skipped."""
    charts, skipped = [], {}
    for name in names:
        kind = KINDS[name]
        panels = [
            panel._replace(title=printable(panel.title), about=printable(panel.about))
            for panel in islice(kind.panels(subject), kind.most + 1)
        ]
        if not panels:
            skipped[name] = subject.obstacles.get(name) or f"it needs {kind.needs}"
            continue
        more = f" These are the first {kind.most}: --workload chooses others."
        about = kind.about + more * (len(panels) > kind.most)
        columns = 2 if (len(panels), kind.columns) == (4, 3) else kind.columns
        charts.append(Chart(name, kind.title, about, columns, panels[: kind.most]))
    return charts, skipped
