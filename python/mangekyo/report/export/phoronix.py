"""Runs as a Phoronix Test Suite result file: each GPU of each run is a system."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import msgspec

from mangekyo.names import api_title
from mangekyo.results.document import Result, Run
from mangekyo.results.likeness import gpu_model, key_of
from mangekyo.results.titles import params_text
from mangekyo.text import printable

_TIME = "%Y-%m-%d %H:%M:%S"


def as_phoronix(runs: Iterable[Run]) -> Iterator[bytes]:
    root = Element("PhoronixTestSuite")
    now = f"{datetime.now(UTC):{_TIME}}"
    _add(
        root, "Generated", Title="Mangekyo", LastModified=now, TestClient="Mangekyo", Description=""
    )
    tests: dict[Hashable, Element] = {}
    taken: Counter[str] = Counter()
    for run in runs:
        by_gpu = defaultdict(list)
        for row in run.results:
            if not row.captured:
                by_gpu[gpu_model(row.device), row.device.index].append(row)
        for (gpu, _), rows in by_gpu.items():
            name = (run.label or run.id) + (f" - {gpu}" if len(by_gpu) > 1 else "")
            taken[name] += 1
            name += f" ({taken[name]})" if taken[name] > 1 else ""
            _add_system(root, name, run, rows)
            seen: Counter[Hashable] = Counter()
            for row in rows:
                # A system has one entry a result, so a test that it ran twice is two results.
                test = (key_of(row), row.backend, run.source)
                seen[test] += 1
                if (key := (test, seen[test])) not in tests:
                    tests[key] = _result(row, run, seen[test])
                _add_entry(tests[key][-1], name, row)
    root.extend(tests.values())
    indent(root)
    yield tostring(root, encoding="utf-8", xml_declaration=True) + b"\n"


def _add(parent: Element, tag: str, **children: str) -> Element:
    element = SubElement(parent, tag)
    for name, text in children.items():
        SubElement(element, name).text = printable(text)
    return element


def _add_system(root: Element, name: str, run: Run, rows: list[Result]) -> None:
    system = run.system
    drivers = " + ".join(dict.fromkeys(row.device.driver for row in rows))
    kernel = f", Kernel: {system.kernel}" if system.kernel else ""
    _add(
        root,
        "System",
        Identifier=name,
        Hardware=f"Processor: {system.cpu}, Graphics: {rows[0].device.name}",
        Software=f"OS: {system.os}{kernel}, Display Driver: {drivers}",
        User="",
        TimeStamp=f"{run.started.astimezone(UTC):{_TIME}}",
        TestClientVersion=run.source_version or "",
        Notes="" if run.source == "mangekyo" else f"From {run.source}; not verified by Mangekyo",
    )


def _result(row: Result, run: Run, occurrence: int) -> Element:
    again = f"run {occurrence}" if occurrence > 1 else None
    # A row that came from the suite has its API in its description already.
    api = None if row.backend == "unknown" or run.source == "Phoronix" else api_title(row.backend)
    params = {name: value for name, value in row.params.items() if name != "profile"}
    facts = (row.variant, api, row.library, params_text(params), again)
    description = " - ".join(filter(None, facts))
    result = _add(
        Element("Results"),
        "Result",
        Identifier=str(row.params.get("profile", "")),
        Title=row.workload if run.source == "Phoronix" else f"{run.source} {row.workload}",
        AppVersion=str(row.version),
        Arguments=description,
        Description=description,
        Scale=row.unit,
        Proportion="LIB" if row.lower_is_better else "HIB",
        DisplayFormat="BAR_GRAPH",
    )
    SubElement(result, "Data")
    return result


def _add_entry(data: Element, name: str, row: Result) -> None:
    # The suite takes its error bar from these samples, each of which is one run of a program.
    samples = row.repeats.scores if row.repeats else []
    error = {} if row.status == "ok" else {"error": f"{row.status}: {row.reason or 'no result'}"}
    _add(
        data,
        "Entry",
        Identifier=name,
        Value="" if row.score is None else repr(row.score),
        RawString=":".join(map(repr, samples)),
        JSON=msgspec.json.encode(error).decode() if error else "",
    )
