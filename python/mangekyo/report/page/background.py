"""The end of a report: the systems, and the method."""

from collections.abc import Iterable, Iterator
from itertools import islice

from mangekyo.names import api_title
from mangekyo.quantities import bytes_text
from mangekyo.report.page.model import Facts
from mangekyo.report.subject import Point, Subject, grouped
from mangekyo.report.terminal import number

_MOST_SYSTEMS = 12
_SPELLINGS = {word.lower(): word for word in ("PCI", "PCIe", "ID", "vBIOS", "ECC", "BAR")}

_OURS = (
    "Each workload is one kernel, translated for each API. It is warmed up, and then sampled in "
    "rounds. A score is the work of a frame over its median time, by the GPU's own timestamps "
    "unless the row's notes say otherwise. GB is 10⁹ bytes, and 1M is 1,048,576.",
    "What the timed kernel computed is compared with a reference made on the CPU. A row that "
    "differs is marked wrong, and has no score.",
    "The 95% interval comes from the medians of five or more rounds, and covers that one process. "
    "With --repeat it covers several. The limit is what the GPU's clocks, cores and memory bus "
    "allow in theory.",
    "A row is GPU-bound if the GPU works for over 80% of each frame, and CPU-bound under 50%. "
    "APIs are ranked by the geometric mean of their scores in the tests that they all ran.",
)
_THEIRS = "Imported figures stand as their tool reported them, and follow that tool's method."


def method(subject: Subject) -> list[str]:
    sources = {run.source for run in subject.runs}
    return [*(_OURS if "mangekyo" in sources else ()), *[_THEIRS] * bool(sources - {"mangekyo"})]


def systems(subject: Subject) -> list[Facts]:
    """Each GPU as it last was, and each machine that held one."""
    facts: list[Facts] = []
    owners = grouped(subject.points, lambda point: point.system)
    for name, points in islice(owners.items(), _MOST_SYSTEMS):
        newest = max(points, key=lambda point: (point.run.started, bool(point.score)))
        for each in (Facts(name, _known(_gpu(newest, points))), _machine(newest)):
            facts += [each] if each.values and each not in facts else []
    return facts


def _known(values: Iterable[tuple[str, object]]) -> list[tuple[str, str]]:
    return [
        (name, "yes" if value is True else "no" if value is False else str(value))
        for name, value in values
        if value is False or (value and value != "unknown")
    ]


def _named(details: Iterable[tuple[str, object]]) -> Iterator[tuple[str, object]]:
    for name, value in details:
        first, *rest = name.split("_")
        words = [_SPELLINGS.get(first, first.capitalize()), *(_SPELLINGS.get(w, w) for w in rest)]
        yield " ".join(words), value


def _gpu(newest: Point, points: list[Point]) -> Iterator[tuple[str, object]]:
    device = newest.row.device
    yield "GPU", newest.gpu if newest.gpu != newest.system else None
    yield "Kind", device.kind
    yield "Memory", device.memory_bytes and bytes_text(device.memory_bytes)
    yield "Compute units", device.compute_units
    yield "Memory limit", device.peak_gb_per_s and f"{number(device.peak_gb_per_s)} GB/s"
    yield "FP32 limit", device.peak_fp32_gflops and f"{number(device.peak_fp32_gflops)} GFLOP/s"
    yield "PCI address", device.pci
    ran = sorted((p for p in points if p.row.device.driver), key=lambda point: point.run.started)
    for backend, used in {point.row.backend: point.row.device for point in ran}.items():
        layer = f", through {used.layer}" if used.layer else ""
        api = "Driver" if backend == "unknown" else api_title(backend)
        yield f"{api} {used.api_version or ''}".strip(), used.driver + layer
    yield from _named(device.details.items())


def _machine(point: Point) -> Facts:
    run, system = point.run, point.run.system
    values = (
        ("OS", system.os),
        ("Kernel", system.kernel),
        ("CPU", system.cpu),
        ("Cores", system.cores),
        ("Governor", system.governor),
        ("Memory", system.memory_bytes and bytes_text(system.memory_bytes)),
        *_named(system.details.items()),
        *system.environment.items(),
        ("Measured by", f"{run.source} {run.source_version or ''}".strip()),
    )
    return Facts(f"Host {system.host}" if system.host else "Machine", _known(values))
