"""Checks as JUnit XML, which CI servers read. UNKNOWN is an error, and N/A is skipped."""

from collections.abc import Mapping, Sequence
from xml.etree import ElementTree as xml

from mangekyo.results.fleet import Fleet, Outlier
from mangekyo.results.health import Check, Finding, place_of
from mangekyo.text import counted, printable

_ELEMENTS = {"FAIL": "failure", "UNKNOWN": "error", "N/A": "skipped", "SKIPPED": "skipped"}


def check_junit(check: Check) -> bytes:
    """A suite for each GPU, and a case for each of its tests."""
    suites = {check.host: check.findings}
    for gpu in check.gpus:
        serial = f" serial {gpu.serial}" if gpu.serial else ""
        suites[f"{check.host} {place_of(gpu.device)} {gpu.device.name}{serial}"] = gpu.findings
    return _document(suites)


def fleet_junit(fleet: Fleet) -> bytes:
    """A case for each thing that is wrong, and one for the nodes that passed."""
    passed = fleet.verdicts.get("PASS", 0)
    return _document(
        {
            "nodes": [Finding("passed", "PASS", counted(passed, "node"))] * bool(passed)
            + [Finding(host, "FAIL", "it never reported") for host in fleet.missing]
            + [Finding(f"file {n}", "UNKNOWN", why) for n, why in enumerate(fleet.unreadable, 1)],
            "problems": [
                Finding(" ".join(filter(None, (p.host, p.gpu, p.test))), p.verdict, p.reason)
                for p in fleet.problems
            ],
            "outliers": [
                Finding(f"{o.host} {o.gpu} {o.figure}", "FAIL", _lag(o)) for o in fleet.outliers
            ],
        }
    )


def _lag(outlier: Outlier) -> str:
    return f"{outlier.value:g} {outlier.unit}, {outlier.share:.0%} of the median of {outlier.group}"


def _counts(findings: Sequence[Finding]) -> dict[str, str]:
    kinds = [_ELEMENTS.get(finding.verdict) for finding in findings]
    names = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    return {"tests": str(len(kinds))} | {key: str(kinds.count(kind)) for key, kind in names.items()}


def _document(suites: Mapping[str, Sequence[Finding]]) -> bytes:
    everything = [finding for findings in suites.values() for finding in findings]
    root = xml.Element("testsuites", _counts(everything), name="mangekyo check")
    for title, findings in suites.items():
        if not findings:
            continue
        name = printable(title)
        suite = xml.SubElement(root, "testsuite", _counts(findings), name=name)
        for finding in findings:
            case = xml.SubElement(suite, "testcase", classname=name, name=printable(finding.test))
            if element := _ELEMENTS.get(finding.verdict):
                xml.SubElement(case, element, message=printable(finding.reason))
            else:
                xml.SubElement(case, "system-out").text = printable(finding.reason)
    xml.indent(root)
    return bytes(xml.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"
