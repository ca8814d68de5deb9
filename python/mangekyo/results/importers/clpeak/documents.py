"""clpeak's own files: XML from 1.x and 2.x, and JSON from 2.x and 3.x."""

import re
from xml.etree.ElementTree import Element

from msgspec import Struct, field

from mangekyo.results.document import Run
from mangekyo.results.importers import build
from mangekyo.results.importers.clpeak.figures import DRIVER, SOURCE, Device, Figure, rows_of, slug
from mangekyo.results.importers.source import BadFile, find_json, find_xml

_JSON_START = re.compile(r'\{\s*"(?:schema|format_version|clpeak_version|devices|entries)"')
_NEWEST_FORMAT = 3


class _Version(Struct):
    format_version: int = 2


class _ShortProperty(Struct):
    k: str
    v: str


class _Entry(Struct):
    """A device or a figure: both begin with the fields that name the device."""

    backend: str = ""
    platform: str = ""
    device: str = ""
    driver: str = ""
    props: list[_ShortProperty] = []
    test: str = ""
    display: str = ""
    metric: str = ""
    unit: str = ""
    value: float | None = None
    status: str = ""
    reason: str = ""


class _Table(Struct):
    """Format 2."""

    entries: list[_Entry]
    devices: list[_Entry] = []
    clpeak_version: str = ""
    os: str = ""


class _Property(Struct):
    key: str
    value: str


class _Reading(Struct):
    """What it leaves out is as in its test."""

    id: str
    label: str = ""
    value: float | None = None
    status: str = ""
    reason: str = ""
    unit: str = ""
    direction: str = ""


class _Test(Struct):
    title: str
    variant: str = ""
    unit: str = ""
    direction: str = ""
    metrics: list[_Reading] = []


class _Tested(Struct):
    backend: str
    name: str
    platform: str = ""
    driver: str = ""
    properties: list[_Property] = []
    tests: list[_Test] = []


class _Host(Struct):
    os: str = ""
    cpu: str = ""


class _Tree(Struct):
    """Format 3. Its `invocation` holds the user's paths, and is not read."""

    devices: list[_Tested]
    clpeak_version: str = ""
    generated_at: str = ""
    cancelled: bool = False
    host: _Host = field(default_factory=_Host)


def read(text: str) -> list[Run] | None:
    if '"clpeak_version"' in text:
        version = find_json(text, _JSON_START, _Version).format_version
        if version > _NEWEST_FORMAT:
            raise BadFile(f"it has clpeak's format {version}, and Mangekyo reads {_NEWEST_FORMAT}")
        if version == _NEWEST_FORMAT:
            return [_from_tree(find_json(text, _JSON_START, _Tree))]
        return [_from_table(find_json(text, _JSON_START, _Table))]
    root = find_xml(text, "clpeak")
    if root is None:
        return None
    rows = rows_of(_from_xml_1(root) + _from_xml_2(root))
    machine = build.system(root.get("os"))
    return [build.run(SOURCE, rows, machine, version=root.get("clpeak_version"))]


def _from_tree(tree: _Tree) -> Run:
    devices = [
        Device(
            tested.backend,
            tested.platform,
            tested.name,
            {each.key: each.value for each in tested.properties} | {DRIVER: tested.driver},
            [_figure(test, reading) for test in tested.tests for reading in test.metrics],
        )
        for tested in tree.devices
    ]
    run = build.run(
        SOURCE,
        rows_of(devices),
        build.system(tree.host.os, tree.host.cpu),
        started=build.moment(tree.generated_at),
        version=tree.clpeak_version,
    )
    run.interrupted = tree.cancelled
    return run


def _figure(test: _Test, reading: _Reading) -> Figure:
    return Figure(
        f"{test.title} {test.variant}",
        reading.label or reading.id,
        reading.unit or test.unit,
        reading.value,
        reading.status,
        reading.reason,
        (reading.direction or test.direction) == "lower_is_better",
    ).in_usual_unit()


def _from_table(table: _Table) -> Run:
    devices: dict[tuple[str, ...], Device] = {}
    for entry in table.devices + table.entries:
        place = (entry.backend, entry.platform, entry.device)
        properties = {DRIVER: entry.driver} | {p.k: p.v for p in entry.props}
        device = devices.setdefault((*place, entry.driver), Device(*place, properties))
        if entry.test:
            test = entry.display or entry.test
            figure = Figure(test, entry.metric, entry.unit, entry.value, entry.status, entry.reason)
            device.figures.append(figure)
    rows = rows_of(list(devices.values()))
    return build.run(SOURCE, rows, build.system(table.os), version=table.clpeak_version)


def _from_xml_1(root: Element) -> list[Device]:
    devices = []
    for platform in root.iterfind("platform"):
        for element in platform.iterfind("device"):
            device = Device("OpenCL", platform.get("name", ""), element.get("name", ""))
            for name in (DRIVER, "Compute units"):
                device.properties[name] = element.get(slug(name), "")
            for test in element:
                unit = test.get("unit", "")
                device.figures += [Figure(test.tag, m.tag, unit, m.text) for m in test]
                if (test.text or "").strip():
                    device.figures.append(Figure(test.tag, "", unit, test.text))
            devices.append(device)
    return devices


def _from_xml_2(root: Element) -> list[Device]:
    devices = []
    for run in root.iterfind("run"):
        device = Device(run.get("backend", ""), run.get("platform", ""), run.get("device", ""))
        device.properties = {p.get("name", ""): p.get("value", "") for p in run.iterfind("prop")}
        device.properties[DRIVER] = run.get("driver", "")
        device.figures = [
            Figure(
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
