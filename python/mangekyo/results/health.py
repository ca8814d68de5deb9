"""The check document: what `check --json` prints, and each node of a fleet leaves in a folder."""

import json
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from mangekyo.errors import UsageError
from mangekyo.results.document import SCHEMA, DeviceInfo, Kind, System

MAX_BYTES = 16 * 2**20

Verdict = Literal["PASS", "FAIL", "UNKNOWN"]
Outcome = Verdict | Literal["N/A", "SKIPPED"]
EXIT_CODES: dict[Verdict, int] = {"PASS": 0, "FAIL": 1, "UNKNOWN": 3}


class Finding(Struct, gc=False):
    """One test's outcome. N/A is what the hardware lacks, and UNKNOWN what could not be tested."""

    test: str
    verdict: Outcome
    reason: str


class Figure(Struct, kw_only=True, gc=False):
    """A speed. Higher is better."""

    value: float
    unit: str
    test: str
    """The workload, its version and its size. Two figures compare only if this matches."""
    backend: str


class BadWord(Struct, kw_only=True):
    address: int
    """In bytes from the start of the tested memory. No API tells physical addresses."""
    expected: int
    found: int
    bits: list[int]
    """Those that flipped. 0 is the lowest."""


class MemoryTest(Struct, kw_only=True):
    backend: str
    tested_bytes: int
    free_bytes: int | None
    """Of video memory. None for a device that uses the host's."""
    patterns: int
    gb_per_s: float
    errors: int
    """Wrong 32-bit words, over all patterns."""
    examples: list[BadWord] = []


class GpuCheck(Struct, kw_only=True):
    verdict: Verdict = "UNKNOWN"
    device: DeviceInfo
    serial: str | None = None
    findings: list[Finding] = []
    figures: dict[str, Figure] = {}
    memory: MemoryTest | None = None


class Check(Struct, kw_only=True):
    """One machine's GPUs, each with its verdict."""

    schema: int = SCHEMA
    id: str
    """Also the id of the run that holds the measured rows, if that was saved."""
    host: str
    started: datetime
    seconds: float = 0.0
    interrupted: bool = False
    verdict: Verdict
    system: System
    findings: list[Finding] = []
    """About the machine, such as a missing card."""
    gpus: list[GpuCheck]


class NotACheck(UsageError):
    """Sound JSON of another kind."""


def worst(outcomes: Iterable[Outcome]) -> Verdict:
    """PASS needs at least one test that passed, and none that did not."""
    seen = set(outcomes)
    if "FAIL" in seen:
        return "FAIL"
    return "PASS" if "PASS" in seen and "UNKNOWN" not in seen else "UNKNOWN"


def place_of(device: DeviceInfo) -> str:
    """Where a GPU is in its machine."""
    return device.pci or f"GPU {device.index or 0}"


def count_cards(kinds: Sequence[Kind], expected: int) -> Finding:
    cards = len(kinds) - kinds.count("software")
    reason = f"found {cards} of {expected} expected GPUs"
    if cards >= expected:
        return Finding("gpus", "PASS", reason)
    if cards < len(kinds):
        reason += ": a software device does not count"
    return Finding("gpus", "FAIL", reason)


_decode = msgspec.json.Decoder(Check).decode


def read_check(path: Path) -> Check:
    try:
        content = path.read_bytes() if path.stat().st_size <= MAX_BYTES else None
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if content is None:
        raise NotACheck(f"{path} is over the limit of {MAX_BYTES >> 20} MiB for a check")
    text = ""
    try:
        # `check --json > node.json` leaves a BOM or UTF-16 in PowerShell.
        text = content.decode(json.detect_encoding(content))
        check = _decode(text)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        if isinstance(error, msgspec.ValidationError) and '"findings"' not in text:
            raise NotACheck(f"{path} is not the output of `check`") from None
        raise UsageError(f"{path} is damaged: {error}") from None
    if check.schema > SCHEMA:
        raise UsageError(f"{path} comes from a newer version of Mangekyo: upgrade to read it")
    if check.started.tzinfo is None:
        check.started = check.started.replace(tzinfo=UTC)
    return check
