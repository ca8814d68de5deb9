"""clpeak 1.x and 2.x as text, XML or JSON. A test has the same name in all of them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from msgspec import Struct

from mangekyo.results.document import DeviceInfo, Result, Run, Status
from mangekyo.results.importers import build
from mangekyo.results.importers.source import BadFile, find_json, find_xml, lines

SOURCE = "clpeak"

_JSON_START = re.compile(r'\{\s*"(?:format_version|clpeak_version|devices|entries)"')
_TEXT_MARK = re.compile(r"(?:compute|bandwidth|latency)[^\n(]{0,40}\([A-Z]+\)|launch latency\s*:")
_PLACE = re.compile(r"(Backend|Platform|Device)(?: \d+)? ?: ?(.*)")
_HEADING = re.compile(r"([^:\[]*[^:\[ ](?::4[^:]*)?) \(([A-Z][A-Z/]+)\)")
_METRIC = re.compile(r"([\w(][\w ()./+-]{0,60}?) ?:(?: (.*))?")
_STATUS = re.compile(r"\[(\w+)\] ?(.*)")
_NO_SUPPORT = re.compile(r"No (half|double) precision support")
_VALUE = re.compile(r"(-?\d+\.\d\d|-?inf|-?nan\S*|-?1\.#\w+)(?: us)?(?: \(was .*)?")
_LATENCY = "Kernel launch latency"
_PROPERTIES = {"Driver version", "Compute units", "SMs", "Clock frequency", "VRAM", "API version"}

_TESTS = {
    "integer_compute_fast_24bit": "integer_compute_fast",
    "integer_char_8bit_compute": "integer_compute_char",
    "integer_short_16bit_compute": "integer_compute_short",
    "integer_compute_32_bit_imad": "integer_compute",
    "integer_compute_int32": "integer_compute",
    "half_precision_compute_fp16xfp16_fp16": "half_precision_compute",
    "mixed_precision_compute_fp16xfp16_fp32": "mixed_precision_compute",
}
"""Headings that differ from the test's name in XML, or between backends."""


@dataclass
class _Device:
    backend: str
    platform: str
    name: str
    properties: dict[str, str] = field(default_factory=dict)
    figures: list["_Figure"] = field(default_factory=list)


@dataclass
class _Figure:
    test: str
    metric: str
    unit: str
    value: str | float | None = None
    status: str = ""
    reason: str = ""


class _Property(Struct):
    k: str
    v: str


class _Entry(Struct):
    """A device or a figure: both begin with the fields that name the device."""

    backend: str = ""
    platform: str = ""
    device: str = ""
    driver: str = ""
    props: list[_Property] = []
    test: str = ""
    display: str = ""
    metric: str = ""
    unit: str = ""
    value: float | None = None
    status: str = ""
    reason: str = ""


class _Document(Struct):
    entries: list[_Entry]
    devices: list[_Entry] = []
    clpeak_version: str = ""
    os: str = ""


def read(text: str) -> list[Run] | None:
    if '"clpeak_version"' in text:
        document = find_json(text, _JSON_START, _Document)
        return _runs(_from_json(document), document.os, document.clpeak_version)
    if (root := find_xml(text, "clpeak")) is not None:
        devices = _from_xml_1(root) + _from_xml_2(root)
        return _runs(devices, root.get("os"), root.get("clpeak_version"))
    if "Device" in text and _TEXT_MARK.search(text):
        devices = _from_text(text)
        drivers = " ".join(device.properties.get("Driver version", "") for device in devices)
        system = re.search(r"\(((?:Linux|Win|Mac|Android|FreeBSD)[^()]*)\)", drivers)
        return _runs(devices, system[1] if system else None, None)
    return None


def _from_json(document: _Document) -> list[_Device]:
    devices: dict[tuple[str, ...], _Device] = {}
    for entry in document.devices + document.entries:
        place = (entry.backend, entry.platform, entry.device)
        properties = {"Driver version": entry.driver} | {p.k: p.v for p in entry.props}
        device = devices.setdefault((*place, entry.driver), _Device(*place, properties))
        if entry.test:
            test = entry.display or entry.test
            figure = _Figure(
                test, entry.metric, entry.unit, entry.value, entry.status, entry.reason
            )
            device.figures.append(figure)
    return list(devices.values())


def _from_xml_1(root: Element) -> list[_Device]:
    devices = []
    for platform in root.iterfind("platform"):
        for element in platform.iterfind("device"):
            device = _Device("OpenCL", platform.get("name", ""), element.get("name", ""))
            for name in ("Driver version", "Compute units"):
                device.properties[name] = element.get(_slug(name), "")
            for test in element:
                unit = test.get("unit", "")
                device.figures += [_Figure(test.tag, m.tag, unit, m.text) for m in test]
                if (test.text or "").strip():
                    device.figures.append(_Figure(test.tag, "", unit, test.text))
            devices.append(device)
    return devices


def _from_xml_2(root: Element) -> list[_Device]:
    devices = []
    for run in root.iterfind("run"):
        device = _Device(run.get("backend", ""), run.get("platform", ""), run.get("device", ""))
        device.properties = {p.get("name", ""): p.get("value", "") for p in run.iterfind("prop")}
        device.properties["Driver version"] = run.get("driver", "")
        device.figures = [
            _Figure(
                test.get("display") or test.get("name", ""),
                metric.get("name", ""),
                test.get("unit", ""),
                metric.text,
                metric.get("status", ""),
                metric.get("reason", ""),
            )
            for test in run.iter("test")
            for metric in test.iterfind("metric")
        ]
        devices.append(device)
    return devices


def _from_text(text: str) -> list[_Device]:
    """Indentation is ignored, since a pasted log often loses it."""
    devices: list[_Device] = []
    backend, platform = "OpenCL", ""
    heading: tuple[str, str] | None = None
    awaited = None
    for line in lines(text):
        if place := _PLACE.fullmatch(line):
            heading = None
            if place[1] == "Backend":
                backend = platform = place[2]
            elif place[1] == "Platform":
                platform = place[2]
            else:
                devices.append(_Device(backend, platform, place[2]))
        elif not devices:
            continue
        elif title := _HEADING.fullmatch(line):
            heading, awaited = (title[1], title[2]), line
        elif figure := _figure(line, heading):
            devices[-1].figures.append(figure)
            awaited = _awaited_after(figure, line)
            heading = None if figure.test == _LATENCY and not figure.metric else heading
        elif line == "Tests skipped":
            awaited = None
        elif (named := _METRIC.fullmatch(line)) and named[1] in _PROPERTIES:
            devices[-1].properties.setdefault(named[1], named[2] or "")
    if awaited:
        raise BadFile(f"it is cut off after `{build.plain(awaited)}`")
    return devices


def _figure(line: str, heading: tuple[str, str] | None) -> _Figure | None:
    if lacking := _NO_SUPPORT.match(line):
        test = f"{lacking[1]}-precision compute"
        return _Figure(test, "", "gflops", status="unsupported", reason=lacking[0])
    named = _METRIC.fullmatch(line)
    metric, rest = (named[1], named[2] or "") if named else ("", line)
    if metric == _LATENCY:
        heading, metric = (_LATENCY, "us"), ""
    if heading is None:
        return None
    test, unit = heading
    if status := _STATUS.fullmatch(rest):
        known = status[1] in ("unsupported", "skipped", "error")
        return _Figure(test, metric, unit, status=status[1], reason=status[2]) if known else None
    if named and (value := _VALUE.fullmatch(rest)):
        return _Figure(test, metric, unit, value[1])
    if named and re.match(r"cl[A-Z]", rest):
        return _Figure(test, metric, unit, status="error", reason=rest)
    if named and re.fullmatch(r"[-\d.,]*(?: us?)?", rest) and _is_metric(metric):
        raise BadFile(f"`{build.plain(line)}` is cut off, or is no number as clpeak prints them")
    return None


def _is_metric(name: str) -> bool:
    """Whether the name is surely clpeak's, and not from a remark pasted after the log."""
    return not name or bool(re.fullmatch(r"[a-z][\w]*|(?:enqueue|memcpy).*", name))


def _awaited_after(figure: _Figure, line: str) -> str | None:
    """clpeak tries every width up to 16 where it tries 8, except in local memory."""
    eight_wide = re.fullmatch(r"(?:float|half|double|int|char|short)8", figure.metric)
    whole = figure.status or not re.match("Global|.*compute", figure.test)
    return line if eight_wide and not whole and "GEMM" not in figure.test else None


def _runs(devices: list[_Device], os: str | None, version: str | None) -> list[Run]:
    twins = Counter((device.backend, device.platform, device.name) for device in devices)
    seen: Counter[tuple[str, str, str]] = Counter()
    rows = []
    for device in devices:
        place = (device.backend, device.platform, device.name)
        gpu = _device_info(device, seen[place] if twins[place] > 1 else None)
        seen[place] += 1
        rows += [_row(figure, device.backend, gpu) for figure in device.figures]
    return [build.run(SOURCE, rows, build.system(os), version=version)]


def _device_info(device: _Device, index: int | None) -> DeviceInfo:
    properties = device.properties
    units = build.positive(properties.get("Compute units") or properties.get("SMs"))
    return build.device(
        device.name,
        re.sub(r" \((?:Linux|Win|Mac|Android|FreeBSD)[^()]*\)$", "", _driver(device)),
        kind="software" if device.backend == "CPU" else None,
        index=index,
        api_version=build.plain(properties.get("API version")) or None,
        compute_units=int(units) if units else None,
        memory_bytes=build.mebibytes(properties.get("VRAM", "").removesuffix(" MB")),
        details={"platform": device.platform},
    )


def _driver(device: _Device) -> str:
    return device.properties.get("Driver version", "")


def _slug(name: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", name.casefold()))


def _row(figure: _Figure, backend: str, gpu: DeviceInfo) -> Result:
    test = _slug(figure.test)
    metric = re.sub(r"_for_read$|_after_write$", "", _slug(figure.metric))
    unit = build.peak_unit(figure.unit)
    # `inf` and 0.00 mean that the device was too quick to time, which is no fault.
    status: Status = "failed" if figure.status == "error" else "unsupported"
    return build.row(
        "clpeak",
        f"{_TESTS.get(test, test)}/{metric.replace('non_blocking', 'nonblocking')}".rstrip("/"),
        build.positive(figure.value),
        unit,
        backend=backend,
        missing=(status, figure.reason or f"clpeak gives {figure.value}"),
        device=gpu,
        lower_is_better=unit in ("ms", "us", "ns"),
    )
