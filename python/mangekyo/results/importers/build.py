"""Building runs from what a file says. Every text of a file passes through `plain` here."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import msgspec

from mangekyo.results.document import DeviceInfo, Kind, Result, Run, Scalar, Status, System
from mangekyo.results.likeness import key_of

UNKNOWN = "unknown"
MAX_TEXT = 500
TIME_UNITS = ("s", "ms", "us", "ns")

# Folder names may hold spaces, so a Windows path is taken to run to the next quote or comma.
_PATH = re.compile(
    r"""(?:\b[A-Za-z]:[\\/]|\\\\\w)[^"',]*"""
    r"""|(?:(?<![^\s"'=(,:])|(?<=-[IL]))(?:~\w*|/[\w.@+-]+)/[^\s"',]*"""
)
_SOFTWARE = re.compile(
    r"llvmpipe|lavapipe|softpipe|swiftshader|\bWARP\b|Basic Render|^(?:pthread|cpu)-", re.IGNORECASE
)
_UNITS = {
    "gbps": "GB/s",
    "gflops": "GFLOP/s",
    "tflops": "TFLOP/s",
    "giops": "GOP/s",
    "gilops": "GOP/s",
    "gops": "GOP/s",
    "tops": "TOP/s",
    "gtexels": "Gtexel/s",
}


def plain(text: str | None) -> str:
    """One bounded line, without paths or the control characters that would steer a terminal."""
    line = " ".join((text or "").split())[:MAX_TEXT]
    if not line.isprintable():
        line = "".join(filter(str.isprintable, line))
    return _PATH.sub("<path>", line)


def _plain_values(fields: Mapping[str, Scalar | None] | None) -> dict[str, Scalar]:
    return {
        plain(name): plain(value) if isinstance(value, str) else value
        for name, value in (fields or {}).items()
        if value is not None and value != ""
    }


def number(text: str | float | None) -> float | None:
    """The finite number that the text spells, if it does."""
    try:
        value = float("nan" if text is None else text)
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def positive(text: str | float | None) -> float | None:
    """Tools write 0, or worse, for what they could not measure."""
    value = number(text)
    return value if value is not None and 1e-30 < value < 1e30 else None


def count(text: str | float | None) -> int | None:
    value = positive(text)
    return int(value) if value and 1 <= value < 2**40 else None


def mebibytes(text: str | float | None) -> int | None:
    value = count(text)
    return value and value << 20


def peak_unit(word: str) -> str:
    """Mangekyo's spelling of a unit of clpeak or vkpeak."""
    return _UNITS.get(word.casefold(), word.casefold())


def moment(text: str | None) -> datetime | None:
    """A time without a zone is taken as UTC, so that a file reads the same everywhere."""
    try:
        time = datetime.fromisoformat((text or "").strip())
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def device(
    name: str | None,
    driver: str | None = None,
    *,
    kind: Kind | None = None,
    details: Mapping[str, Scalar | None] | None = None,
    **fields: Any,
) -> DeviceInfo:
    name = plain(name) or UNKNOWN
    return DeviceInfo(
        name=name,
        kind="software" if _SOFTWARE.search(name) else kind or "unknown",
        driver=plain(driver) or UNKNOWN,
        details=_plain_values(details),
        **fields,
    )


def system(
    os: str | None = None,
    cpu: str | None = None,
    details: Mapping[str, Scalar | None] | None = None,
    **fields: Any,
) -> System:
    return System(
        os=plain(os) or UNKNOWN, cpu=plain(cpu) or UNKNOWN, details=_plain_values(details), **fields
    )


def row(
    workload: str,
    variant: str | None,
    score: float | None,
    unit: str,
    *,
    backend: str,
    params: Mapping[str, Scalar | None] | None = None,
    missing: tuple[Status, str] = ("failed", "the file gives no value"),
    **fields: Any,
) -> Result:
    """A row with its score or, without one, with the status and reason in `missing`."""
    status: Status
    status, reason = missing if score is None else ("ok", None)
    return Result(
        workload=plain(workload),
        variant=plain(variant) or None,
        backend=plain(backend).casefold() or UNKNOWN,
        params=_plain_values(params),
        status=status,
        reason=plain(reason) or None,
        score=score,
        unit=plain(unit),
        **fields,
    )


def run(
    source: str,
    rows: list[Result],
    machine: System | None = None,
    *,
    started: datetime | None = None,
    version: str | None = None,
    label: str | None = None,
) -> Run:
    """A run whose id is a digest of what was read, so that the same results are stored once."""
    _number_recurrences(rows)
    machine = machine or system()
    label = plain(label) or None
    content = msgspec.json.encode([source, started, label, machine, rows], order="sorted")
    digest = hashlib.sha256(content).hexdigest()[:12]
    return Run(
        id=f"{started:%Y%m%d-%H%M%S}-{digest}" if started else f"{source.casefold()}-{digest}",
        label=label,
        started=started or datetime.now(UTC),
        source=source,
        source_version=plain(version) or None,
        system=machine,
        results=rows,
    )


def _number_recurrences(rows: list[Result]) -> None:
    """Keep a test that a file holds twice as two rows, each with its match in a like file."""
    seen: Counter[object] = Counter()
    for result in rows:
        gpu = result.device
        key = (key_of(result), result.backend, gpu.name, gpu.driver, gpu.index)
        seen[key] += 1
        if seen[key] > 1:
            result.params["occurrence"] = seen[key]
