"""Logs of VkFFT's test suite: rows from VkFFT, cuFFT or rocFFT under numbered section titles."""

import math
import re
from dataclasses import dataclass, field

from mangekyo import fft_names
from mangekyo.results.document import DeviceInfo, Result, Run
from mangekyo.results.importers import build
from mangekyo.results.importers.source import BadFile, lines

SOURCE = "VkFFT"

_LIBRARY = r"(VkFFT|cuFFT|rocFFT)"
_ROW = re.compile(rf"\b{_LIBRARY} (?:(DCT-\d) )?System:")
_SIZE = re.compile(r" ((?:\d{1,12}[ x]){0,4}\d{1,12}) ")
_FIELD = re.compile(r" ([A-Za-z_]+):? ([-+.\w]+)")
# Forums turn the hyphen into a dash.
_TITLE = re.compile(r"\b\d+ [-\u2013\u2014] (?:(?:Vk|cu|roc)FFT|FFT \+ iFFT)")
_SCORE = re.compile(rf"Benchmark score {_LIBRARY}: (\d+)")
_DEVICE = re.compile(r"Device name: (.{1,256}?) API: ?([\d.]+)")
_PRECISIONS = {"quad": "fp128", "double": "fp64", "half": "fp16"}
_VENDOR_APIS = {"cuFFT": "cuda", "rocFFT": "hip"}

_RUNS = 3
_STUDENT_T = 4.303
"""Two-sided 95%, for the suite's three runs."""
_ROUNDING_MS = 0.0005


@dataclass
class _Section:
    title: str = ""
    rows: list[tuple[int, str]] = field(default_factory=list)
    """Each row's line number and text."""
    score: float | None = None
    gpu: DeviceInfo | None = None


def read(text: str) -> list[Run] | None:
    if not _ROW.search(text.replace("\N{NO-BREAK SPACE}", " ")):
        return None
    sections = _sections(text)
    # Only the Vulkan build names its GPU, and only after VkFFT's own sections.
    gpu = next((section.gpu for section in sections if section.gpu), build.device(None))
    rows = []
    for section in sections:
        gpu = section.gpu or gpu
        rows += [_row(section, number, line, gpu) for number, line in section.rows]
        if section.score is None and any(_is_scored(line) for _, line in section.rows):
            last = section.rows[-1][0]
            raise BadFile(f"it is cut off: no `Benchmark score` line of VkFFT follows line {last}")
    if sections[-1].title and not sections[-1].rows:
        raise BadFile("it is cut off: its last section has no rows")
    return [build.run(SOURCE, rows)]


def _sections(text: str) -> list[_Section]:
    sections = [_Section()]
    for number, line in enumerate(lines(text), 1):
        section = sections[-1]
        if row := _ROW.search(line):
            if section.score is not None:
                sections.append(section := _Section())
            section.rows.append((number, line[row.start() :]))
        elif _TITLE.search(line) and ("benchmark" in line or "precision test" in line):
            sections.append(_Section(line))
        elif score := _SCORE.search(line):
            section.score = build.number(score[2])
        elif named := _DEVICE.search(line):
            section.gpu = build.device(named[1], api_version=named[2])
    return sections


def _is_scored(line: str) -> bool:
    """Whether the row is part of a section's score, as a size from the command line is not."""
    return " benchmark:" in line and " Batch:" not in line


def _row(section: _Section, number: int, line: str, gpu: DeviceInfo) -> Result:
    head = _ROW.match(line)
    size = head and _SIZE.match(line, head.end())
    if not head or not size:
        raise BadFile(f"line {number} is cut off or damaged")
    library, title = head[1], section.title
    fields = dict(_FIELD.findall(line.replace(" MB ", " ").replace(" ms ", " "), size.end() - 1))
    shape, batch = _shape(size[1], title)
    precision = next((name for word, name in _PRECISIONS.items() if word in title), "fp32")
    result = build.row(
        fft_names.WORKLOAD,
        head[2].casefold() if head[2] else _family(shape, title),
        None,
        fft_names.UNIT,
        backend=_VENDOR_APIS.get(library, "vulkan" if gpu.api_version else build.UNKNOWN),
        params=fft_names.params(shape, precision),
        missing=("unsupported", f"{library} does not support this size"),
        version=fft_names.VERSION,
        library=library,
        device=gpu,
        notes=[] if title else ["the log has no section title: taken as complex fp32"],
    )
    if "max_eps" in fields or "UNSUPPORTED" in line:
        _fill_accuracy(result, fields)
    elif "avg_time_per_step" in fields and ("benchmark" in fields or "batch" in fields):
        _fill_timing(result, fields, math.prod(shape), section.score)
        result.tuning["batch"] = batch or build.count(fields.get("Batch")) or 1
    else:
        raise BadFile(f"line {number} is cut off or damaged")
    return result


def _shape(size: str, title: str) -> tuple[list[int], int | None]:
    """The shape and batch in `12 4096x32768`, `4096 32768`, `64` (a cube) or `64x64x1`."""
    words = [[int(side) for side in word.split("x")] for word in size.split()]
    if len(words) == 1:
        return words[0] * 3 if "cubes" in title and len(words[0]) == 1 else words[0], None
    length, batch = words[-1][:2] if len(words[-1]) > 1 else (words[0][0], words[-1][0])
    return [length], batch


def _family(shape: list[int], title: str) -> str:
    if dct := re.search(r"DCT-\d", title):
        return dct[0].casefold()
    if "multiple buffer" in title:
        return "split"
    return fft_names.family(
        shape,
        real="R2C" in title,
        padded="zeropadding" in title,
        reordered="no reshuffling" not in title,
    )


def _fill_accuracy(result: Result, fields: dict[str, str]) -> None:
    """An accuracy test's row gives the difference from FFTW, and no time."""
    result.workload, result.unit, result.lower_is_better = "fft-accuracy", "max difference", True
    errors = {name: build.number(value) for name, value in fields.items()}
    result.figures = {name: value for name, value in errors.items() if value is not None}
    if "max_difference" in result.figures:
        result.status, result.score = "ok", build.positive(fields["max_difference"])
        result.reason = None if result.score else "the difference is below what the log prints"
    elif "max_difference" in fields:
        result.status, result.reason = "wrong", "the difference from FFTW is not finite"


def _fill_timing(result: Result, fields: dict[str, str], points: int, mean: float | None) -> None:
    ms = build.positive(fields["avg_time_per_step"])
    # The first versions print no score, and have only complex fp32, of 8 bytes a point.
    score = build.positive(fields.get("benchmark", ms and points * 8 / 1024 / ms))
    if not ms or not score:
        result.status, result.reason = "failed", "the log gives no time or score"
        return
    # `std_error` is the population deviation of the runs, and 0.000 is only rounding.
    deviation = max(build.number(fields.get("std_error")) or 0, _ROUNDING_MS)
    spread = 1 + _STUDENT_T * deviation / math.sqrt(_RUNS - 1) / ms
    result.status, result.reason, result.clock = "ok", None, "host"
    result.score, result.ci95 = score, (score / spread, score * spread)
    figures = {
        "ms": ms,
        "deviation_ms": build.positive(fields.get("std_error")),
        "gib_per_s": build.positive(fields.get("bandwidth") or fields.get("device_bandwidth")),
        "section_score": mean,
    }
    result.figures = {name: value for name, value in figures.items() if value}
