"""The C++ `gpu_benchmark` tool's `results.json`: an array of records, each of which is a run."""

import re
from pathlib import Path

from msgspec import Struct

from mangekyo.errors import UsageError
from mangekyo.results.document import Bottleneck, FrameTimes, Result, Run, Scalar
from mangekyo.results.importers import build
from mangekyo.results.importers.source import BadFile, decode, find_json, read_bytes

SOURCE = "gpu_benchmark"
WORKLOAD_VERSION = 0
"""Its workloads count their work differently, so they take a version that none of ours has."""

_START = re.compile(r'\[\s*\{\s*"')
_BOTTLENECKS: dict[str, Bottleneck] = {
    "GPU-bound": "gpu",
    "CPU-bound": "cpu",
    "Balanced": "balanced",
    "Display-bound": "present",
}


class _Record(Struct, rename="camel"):
    graphics_api: str
    device_name: str
    id: str = ""
    timestamp: str = ""
    app_version: str = ""
    workload: str = ""
    workload_version: str = ""
    workload_config: str = ""
    precision: str = ""
    driver_version: str = ""
    cpu_name: str = ""
    os_version: str = ""
    memory: str = ""
    vramMB: float | None = None
    res_width: int = 0
    res_height: int = 0
    particle_count: int = 0
    vsync: bool = False
    is_software: bool = False
    headless: bool = False
    frames_in_flight: int = 2
    duration_sec: float | None = None
    avg_compute_ms: float | None = None
    avg_render_ms: float | None = None
    avg_total_gpu_ms: float | None = None
    avg_fps: float | None = None
    gpu_utilisation: float | None = None
    score: float | None = None
    score_unit: str = ""
    bottleneck: str = ""


def read(text: str) -> list[Run] | None:
    if '"graphicsApi"' not in text:
        return None
    return _runs(text)


def read_history(path: Path) -> list[Run]:
    """The runs in a file that is known to be the tool's, which may hold none."""
    try:
        return _runs(decode(read_bytes(path)))
    except BadFile as error:
        raise UsageError(f"cannot read {path}: {error}") from error


def _runs(text: str) -> list[Run]:
    return [_run(record) for record in find_json(text, _START, list[_Record])]


def _run(record: _Record) -> Run:
    run = build.run(
        SOURCE,
        [_row(record)],
        build.system(record.os_version, record.cpu_name),
        started=build.moment(record.timestamp),
        version=record.app_version,
    )
    run.seconds = build.positive(record.duration_sec)
    return run


def _row(record: _Record) -> Result:
    params = _params(record)
    fps = build.positive(record.avg_fps)
    score, unit = build.positive(record.score), record.score_unit
    if not unit:
        # Early records have only a frame rate, which does not compare across modes.
        score, unit = fps, "fps"
        params["headless"] = record.headless
    numbered = re.fullmatch(r"(.+) #(\d{1,3})", record.device_name)
    return build.row(
        record.workload or "stream",
        record.workload_version,
        score,
        unit,
        backend=record.graphics_api,
        params=params,
        version=WORKLOAD_VERSION,
        mode="headless" if record.headless else "window",
        device=build.device(
            numbered[1] if numbered else record.device_name,
            record.driver_version,
            index=int(numbered[2]) if numbered else None,
            kind="software" if record.is_software else None,
            memory_bytes=build.mebibytes(record.vramMB),
        ),
        lower_is_better=unit.partition("/")[0] in build.TIME_UNITS,
        fps=fps,
        ms=FrameTimes(
            compute=build.positive(record.avg_compute_ms),
            render=build.positive(record.avg_render_ms),
            total=build.positive(record.avg_total_gpu_ms),
        ),
        utilisation=build.positive(record.gpu_utilisation),
        bottleneck=_BOTTLENECKS.get(record.bottleneck),
        notes=[build.plain(f"gpu_benchmark record {record.id}: its times are means")],
    )


def _params(record: _Record) -> dict[str, Scalar | None]:
    # Numbers in the configuration size the work. Its words describe the machine or the harness.
    sizes = re.findall(r"(?:^|;)(\w+)=(\d{1,18})(?=;|$)", record.workload_config)
    return {
        "particles": record.particle_count or None,
        **{name: int(value) for name, value in sizes},
        "precision": record.precision.casefold(),
        "resolution": f"{record.res_width}x{record.res_height}",
        "flights": record.frames_in_flight,
        "memory": "host" if re.search("host|system", record.memory, re.IGNORECASE) else "device",
        "vsync": record.vsync,
    }
