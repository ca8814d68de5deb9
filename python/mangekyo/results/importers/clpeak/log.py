"""What clpeak prints. Indentation is ignored, since a pasted log often loses it."""

import re
from typing import NamedTuple

from mangekyo.results.document import Run
from mangekyo.results.importers import build
from mangekyo.results.importers.clpeak.figures import (
    DRIVER,
    OS_IN_DRIVER,
    SOURCE,
    Device,
    Figure,
    rows_of,
)
from mangekyo.results.importers.source import BadFile, lines

_UNIT = (
    r"[GT]?(?:FLOPS|I?OPS)|GBPS|GTEXELS|[NUM]S|PPM|ppm|[kKMGTP]?(?:FLOPS|OPS|B/s|Texel/s)|[nuµμm]?s"
)
_MARK = re.compile(
    rf"\((?:{_UNIT})\)\s*[\r\n]|launch latency\s*:|: +\d+\.\d+ [kKMGTP]?(?:FLOPS|OPS|B/s)"
)
_PLACE = re.compile(
    r"(?:(CUDA|Vulkan|Metal|ROCm|oneAPI) )?(Backend|Platform|Device)(?: \d+)? ?: ?(.*)"
)
_HEADING = re.compile(rf"([A-Za-z](?:[^:]|:4)*) \(({_UNIT})\)(?: \(continued\))?")
_METRIC = re.compile(r"([\w(](?:[\w ()./+-]|:4){0,60}?) ?:(?: (.*))?")
_STATUS = re.compile(r"\[(unsupported|skipped|error)\] ?(.*)")
_NO_SUPPORT = re.compile(r"No (half|double) precision support")
_VALUE = re.compile(rf"(-?\d+\.\d+|\d+(?= )|-?inf|-?nan\S*|-?1\.#\w+)(?: ({_UNIT}))?(?: \(was .*)?")
_LATENCY = "Kernel launch latency"
_PROPERTIES = {DRIVER, "Compute units", "SMs", "Clock frequency", "VRAM", "API version"}


class _Heading(NamedTuple):
    test: str
    unit: str
    """Empty in version 3, where each value has its own."""


def read(text: str) -> list[Run] | None:
    if "Device" not in text or not _MARK.search(text):
        return None
    devices = _devices(text)
    if not devices:
        return None
    systems = (OS_IN_DRIVER.search(device.properties.get(DRIVER, "")) for device in devices)
    machine = build.system(next((found[1] for found in systems if found), None))
    return [build.run(SOURCE, rows_of(devices), machine)]


def _devices(text: str) -> list[Device]:
    devices: list[Device] = []
    backend, platform = "OpenCL", ""
    heading: _Heading | None = None
    awaited, after_gap = None, False
    for line in lines(text):
        if place := _PLACE.fullmatch(line):
            heading = None
            api, level, name = place.groups()
            if level == "Backend":
                backend = platform = name
            elif level == "Platform":
                platform = name
            else:
                devices.append(Device(api or backend, api or platform, name))
        elif not devices or not line:
            pass
        elif title := _HEADING.fullmatch(line):
            heading, awaited = _Heading(*title.groups()), line
        elif figure := _figure(line, heading):
            devices[-1].figures.append(figure)
            awaited = _awaited_after(figure, line)
            heading = None if figure.test == _LATENCY and not figure.metric else heading
        elif line.casefold().endswith("skipped"):
            awaited = None
        elif (named := _METRIC.fullmatch(line)) and named[1] in _PROPERTIES:
            devices[-1].properties.setdefault(named[1], named[2] or "")
        elif after_gap and not named and not awaited and not (heading and heading.unit):
            heading = _Heading(line, "")
        after_gap = not line
    if awaited:
        raise BadFile(f"it is cut off after clpeak's `{build.plain(awaited)}`")
    return [device for device in devices if device.figures]


def _figure(line: str, heading: _Heading | None) -> Figure | None:
    if lacking := _NO_SUPPORT.match(line):
        test = f"{lacking[1]}-precision compute"
        return Figure(test, "", "gflops", status="unsupported", reason=lacking[0])
    named = _METRIC.fullmatch(line)
    metric, rest = (named[1], named[2] or "") if named else ("", line)
    if metric == _LATENCY:
        heading, metric = _Heading(_LATENCY, "us"), ""
    if heading is None:
        return None
    test, unit = heading
    if status := _STATUS.fullmatch(rest):
        return Figure(test, metric, unit, status=status[1], reason=status[2])
    if not named:
        return None
    if (value := _VALUE.fullmatch(rest)) and (value[2] or (unit and not _is_cut(value[1]))):
        figure = Figure(test, metric, value[2] or unit, value[1])
        return figure if unit.isupper() else figure.in_usual_unit()
    if re.match(r"cl[A-Z]", rest):
        return Figure(test, metric, unit, status="error", reason=rest)
    if re.fullmatch(r"[-\d.,]*(?: [a-zA-Z/]{1,5})?", rest) and _is_metric(metric, unit):
        raise BadFile(f"`{build.plain(line)}` is cut off, or is no number as clpeak prints them")
    return None


def _is_cut(number: str) -> bool:
    """clpeak prints two decimals."""
    return bool(re.fullmatch(r"-?\d+\.\d", number))


def _is_metric(name: str, unit: str) -> bool:
    """Whether the name is surely clpeak's, and not from a remark pasted after the log."""
    if not unit:
        return bool(re.fullmatch(r"(?:float|half|double|int)\d*", name))
    return not name or bool(re.fullmatch(r"[a-z][\w]*|(?:enqueue|memcpy).*", name))


def _awaited_after(figure: Figure, line: str) -> str | None:
    """clpeak tries every width up to 16 where it tries 8, except in local memory."""
    eight_wide = re.fullmatch(r"(?:float|half|double|int|char|short)8", figure.metric)
    whole = figure.status or not re.match("Global|.*compute", figure.test)
    return line if eight_wide and not whole and "GEMM" not in figure.test else None
