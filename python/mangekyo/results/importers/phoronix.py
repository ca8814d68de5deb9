"""Phoronix Test Suite result files (`composite.xml`): each system is a labelled run."""

import math
import re
from collections import defaultdict
from statistics import fmean, stdev
from xml.etree.ElementTree import Element

import msgspec

from mangekyo.names import API_TITLES
from mangekyo.results.document import DeviceInfo, Repeats, Result, Run, Status
from mangekyo.results.importers import build
from mangekyo.results.importers.source import find_xml

SOURCE = "Phoronix"

_DETAILS = ("Motherboard", "Memory", "Compiler", "Display Server", "OpenGL", "OpenCL", "Vulkan")


class _Extra(msgspec.Struct):
    error: str = ""


def read(text: str) -> list[Run] | None:
    root = find_xml(text, "PhoronixTestSuite")
    if root is None:
        return None
    systems = {_identifier(system): system for system in root.iterfind("System")}
    entries: dict[str, list[tuple[Element, Element]]] = defaultdict(list)
    for test in root.iterfind("Result"):
        for entry in test.iterfind("Data/Entry"):
            entries[_identifier(entry)].append((test, entry))
    # A merged or edited file can have entries of a system that it does not describe.
    return [
        _run(name, systems.get(name, Element("System")), entries[name])
        for name in dict.fromkeys([*systems, *entries])
    ]


def _identifier(element: Element) -> str:
    return element.findtext("Identifier", "").strip()


def _run(name: str, system: Element, entries: list[tuple[Element, Element]]) -> Run:
    parts = _parts(system.findtext("Hardware", "")) | _parts(system.findtext("Software", ""))
    gpu = build.device(parts.get("Graphics"), parts.get("Display Driver") or parts.get("OpenGL"))
    machine = build.system(
        parts.get("OS"),
        parts.get("Processor"),
        {key: parts.get(key) for key in _DETAILS},
        kernel=build.plain(parts.get("Kernel")) or None,
    )
    return build.run(
        SOURCE,
        [_row(test, entry, gpu) for test, entry in entries],
        machine,
        started=build.moment(system.findtext("TimeStamp")),
        version=system.findtext("TestClientVersion"),
        label=name,
    )


def _parts(description: str) -> dict[str, str]:
    """Split `Name: value, Name: value`, where a value may hold commas."""
    pairs = (part.partition(": ") for part in re.split(r", (?=[\w -]{1,30}: )", description))
    return {name.strip(): value for name, _, value in pairs}


def _row(test: Element, entry: Element, gpu: DeviceInfo) -> Result:
    title, description = test.findtext("Title", ""), test.findtext("Description", "")
    value = entry.findtext("Value", "").strip()
    series = _numbers(value, ",") if test.findtext("DisplayFormat") == "LINE_GRAPH" else []
    score = build.positive(fmean(series) if series else value)
    return build.row(
        title or _identifier(test),
        description,
        score,
        test.findtext("Scale", ""),
        backend=_api(f"{title} {description}"),
        # A profile's last version number changes only when results stay comparable.
        params={"profile": re.sub(r"(-\d+\.\d+)\.\d+$", r"\1", _identifier(test))},
        missing=_without_score(value, entry),
        device=gpu,
        lower_is_better=test.findtext("Proportion", "").strip() == "LIB",
        repeats=_repeats(entry) if score and not series else None,
        figures={"min": min(series), "max": max(series), "points": len(series)} if series else {},
    )


def _api(name: str) -> str:
    words = set(re.findall(r"\w+", name.casefold()))
    named = words & API_TITLES.keys()
    return named.pop() if len(named) == 1 else build.UNKNOWN


def _numbers(text: str, separator: str) -> list[float]:
    numbers = map(build.number, text.split(separator))
    return [number for number in numbers if number is not None and abs(number) < 1e150]


def _repeats(entry: Element) -> Repeats | None:
    scores = _numbers(entry.findtext("RawString", ""), ":")
    if len(scores) < 2:
        return None
    error = stdev(scores) / math.sqrt(len(scores))
    return Repeats(n=len(scores), standard_error=error, scores=scores)


def _without_score(value: str, entry: Element) -> tuple[Status, str]:
    """A test that passed, or counted zero of something, went well but has nothing to rank."""
    verdicts = {word.strip() for word in value.upper().split(",")}
    if verdicts <= {"PASS", "TRUE"} or build.number(value) is not None:
        return "ok", value
    try:
        error = msgspec.json.decode(entry.findtext("JSON") or "{}", type=_Extra).error
    except (msgspec.DecodeError, RecursionError):
        error = ""
    # What follows " E: " is a line of the test's own log, which may name the user.
    return "failed", value or error.partition(" E: ")[0] or "the test gave no result"
