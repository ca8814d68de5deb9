"""vkpeak's output: lines of `name = value unit`. Each device in a log is a run."""

import re

from mangekyo.results.document import Result, Run
from mangekyo.results.importers import build
from mangekyo.results.importers.source import BadFile, lines

SOURCE = "vkpeak"

_TEST = r"(?:(?:fp|bf|int)\d+|copy)-[a-z0-9]+"
_UNIT = r"[GT](?:FLOPS|IL?OPS|BPS)"
_ANY_ROW = re.compile(rf"{_TEST}\s+=\s+\S+\s+{_UNIT}")
_ROW = re.compile(rf"\b({_TEST}) = (\S+) ({_UNIT})\b")
_ROW_START = re.compile(rf"{_TEST} =|(?:(?:fp|bf|int)\d+(?:-\w*)?|copy-\w*)$")
# PowerShell puts the program's name before a line of standard error, and a CI log the time.
_HEADER = re.compile(r"(?:^|[:Z\]] )(device|driver) = (.+)")


def read(text: str) -> list[Run] | None:
    if not _ANY_ROW.search(text):
        return None
    logs: list[list[Result]] = []
    header: dict[str, str] = {}
    seen: set[str] = set()
    for number, line in enumerate(lines(text), 1):
        if named := _HEADER.search(line):
            if seen:
                header, seen = {}, set()
            header[named[1]] = named[2]
        elif found := _ROW.search(line):
            # Redirected output has no device line, so a test that recurs also begins a new log.
            if found[1] in seen:
                header, seen = {}, set()
            if not seen:
                logs.append([])
            seen.add(found[1])
            logs[-1].append(_row(*found.groups(), header=header))
        elif _ROW_START.match(line):
            raise BadFile(f"line {number}, of vkpeak, is cut off or damaged")
    return [build.run(SOURCE, rows) for rows in logs]


def _row(test: str, value: str, unit: str, *, header: dict[str, str]) -> Result:
    if build.number(value) is None and re.search(r"\d", value):
        raise BadFile(f"the value of {test}, {value!r}, is not a number as vkpeak prints them")
    return build.row(
        "vkpeak",
        test,
        build.positive(value),
        build.peak_unit(unit),
        backend="vulkan",
        missing=("unsupported" if build.number(value) == 0 else "failed", f"vkpeak gives {value}"),
        device=build.device(header.get("device"), header.get("driver")),
    )
