"""From what was measured to findings. Nothing here touches a GPU."""

from collections.abc import Mapping, Sequence
from statistics import median_high

from mangekyo.gpu.peaks import Peak
from mangekyo.gpu.sensors import Link, MemoryFaults
from mangekyo.health.wording import bad_words, speed
from mangekyo.names import api_title
from mangekyo.quantities import bytes_text
from mangekyo.results.document import Kind, Result
from mangekyo.results.health import Figure, Finding, MemoryTest, Verdict
from mangekyo.results.titles import test_name
from mangekyo.text import counted

OF_LIMIT = 0.6
"""Healthy cards reach 70 to 99% of their limits, so one at half speed reaches under 50%."""
OF_PEERS = 0.8
"""Of a baseline, or of a card's twins."""
COVERAGE = 0.9

_NORMAL_THROTTLES = ("power cap",)
_VERBS = {"wrong": "is wrong", "failed": "failed", "timeout": "hung"}


def judge_answers(rows: Sequence[Result]) -> Finding:
    """An API may lack a precision, but each must have run something."""
    if bad := [row for row in rows if row.status in _VERBS]:
        first = bad[0]
        more = f" (and {counted(len(bad) - 1, 'more test')})" * (len(bad) > 1)
        what = f"{test_name(first)} on {api_title(first.backend)} {_VERBS[first.status]}"
        cause = " ".join((first.reason or "").splitlines()[:2])  # a compiler may go on for pages
        return Finding("answers", "FAIL", f"{what}: {cause}{more}")
    right = dict.fromkeys(row.backend for row in rows if row.status == "ok")
    if idle := next((row for row in rows if row.backend not in right), None):
        reason = f"nothing ran on {api_title(idle.backend)}: {idle.reason}"
        return Finding("answers", "UNKNOWN", reason)
    count = sum(row.status == "ok" for row in rows)
    apis = ", ".join(map(api_title, right))
    return Finding("answers", "PASS", f"{counted(count, 'test')} right on {apis}")


def judge_memory(test: MemoryTest) -> Finding:
    if test.errors:
        return Finding("memory", "FAIL", bad_words(test.errors, test.examples))
    tested = bytes_text(test.tested_bytes)
    share = test.tested_bytes / test.free_bytes if test.free_bytes else None
    if share is not None and share < COVERAGE:
        reason = (
            f"only {tested}, {share:.0%} of the free memory, could be had: close other programs"
        )
        return Finding("memory", "UNKNOWN", reason)
    extent = (
        f"{tested} of the host's memory" if share is None else f"{tested} ({share:.0%} of free)"
    )
    reason = f"no error in {extent}, {test.patterns} patterns at {speed(test.gb_per_s, 'GB/s')}"
    return Finding("memory", "PASS", reason)


def judge_speed(
    name: str, kind: Kind, figure: Figure, baseline: float | None, peak: Peak | None, shared: bool
) -> Finding:
    """Against the baseline, or else the hardware's limit. `shared` is with another process."""
    measured = speed(figure.value, figure.unit)
    if baseline:
        target, least, what, certain = baseline, OF_PEERS, "the baseline's", True
    elif peak:
        # The limit at the rated clock, or a card that is stuck at a low one would meet its own.
        target, least, what, certain = peak.ceiling, OF_LIMIT, "the hardware's", peak.certain
    elif kind == "software":
        return Finding(name, "N/A", f"{measured}; a software device has no rated speed")
    else:
        return Finding(name, "UNKNOWN", f"{measured}, but the limit is not known: give --baseline")
    reason = f"{measured}, {figure.value / target:.0%} of {what} {speed(target, '').strip()}"
    if figure.value >= least * target:
        return Finding(name, "PASS", reason)
    if shared:
        return Finding(name, "UNKNOWN", f"{reason}, while another process used the GPU")
    if not certain:
        return Finding(name, "UNKNOWN", f"{reason}, which is not certain: give --baseline")
    return Finding(name, "FAIL", f"too slow: {reason} (the least is {least:.0%})")


def lag_behind(value: float, twins: Sequence[float], unit: str) -> str | None:
    """Says how far a GPU lags its twins, if it does."""
    if not twins or value >= OF_PEERS * (usual := median_high(twins)):
        return None
    return (
        f"lags its twins: {speed(value, unit)} is {value / usual:.0%} of their {speed(usual, unit)}"
    )


def judge_twins(
    own: Mapping[str, Figure], twins: Sequence[Mapping[str, Figure]], shared: bool
) -> Finding:
    if not twins:
        return Finding("twins", "N/A", "it has no twin here")
    compared = False
    for name, figure in own.items():
        theirs = [t[name].value for t in twins if name in t and t[name].test == figure.test]
        compared |= bool(theirs)
        if lag := lag_behind(figure.value, theirs, figure.unit):
            if shared:
                return Finding("twins", "UNKNOWN", f"{lag}, while another process used the GPU")
            return Finding("twins", "FAIL", lag)
    if not compared:
        # A twin that gave no figure fails by itself.
        return Finding("twins", "N/A" if own else "UNKNOWN", "no figures of a twin to compare")
    return Finding("twins", "PASS", f"keeps up with {counted(len(twins), 'twin')}")


def judge_link(kind: Kind, link: Link | None, transfer: Result | None) -> Finding:
    if kind in ("software", "integrated"):
        return Finding("link", "N/A", "it has no PCIe link")
    if link is None:
        return Finding("link", "UNKNOWN", "no sensor tells the PCIe link's state")
    if not link.full:
        most = Link(link.max_generation, link.max_width, 0, 0)
        reason = (
            f"{link} under load, not {most}: reseat the card, "
            "or give --skip link if its slot is wired so"
        )
        return Finding("link", "FAIL", reason)
    rate = (
        f", {speed(transfer.score, transfer.unit)} to the GPU"
        if transfer and transfer.score
        else ""
    )
    return Finding("link", "PASS", f"{link} under load{rate}")


def judge_throttling(row: Result, told: bool, after: Mapping[str, float]) -> Finding:
    """From a short burn's row, and the seconds after which each cause of throttling began."""
    if row.status != "ok":
        verdict: Verdict = "UNKNOWN" if row.status == "unsupported" else "FAIL"
        return Finding("throttling", verdict, f"under load: {row.reason}")
    if not told or row.sensors is None:
        return Finding("throttling", "UNKNOWN", "no sensor tells why the clocks are held down")
    facts = [f"{row.figures['seconds']:.0f} s of load"]
    facts += [f"{row.sensors.max_celsius:.0f} °C"] if row.sensors.max_celsius else []
    facts += [f"{row.sensors.mean_watts:.0f} W"] if row.sensors.mean_watts else []
    if causes := [cause for cause in after if cause not in _NORMAL_THROTTLES]:
        reason = f"slowed by {' and '.join(causes)} after {after[causes[0]]:g} s"
        return Finding("throttling", "FAIL", f"{reason} ({', '.join(facts)})")
    held = "only by its power cap" if after else "none"
    return Finding("throttling", "PASS", f"{held} in {', '.join(facts)}")


def judge_ecc(kind: Kind, before: MemoryFaults | None, after: MemoryFaults | None) -> Finding:
    if kind in ("software", "integrated"):
        return Finding("ecc", "N/A", "it has no memory of its own")
    if after is None:
        return Finding("ecc", "UNKNOWN", "no sensor tells the memory's error counts")
    fresh = (after.corrected or 0) - (before.corrected or 0) if before else 0
    lost = after.uncorrected or 0
    faults = {
        f"{counted(lost, 'uncorrected error')} since the driver was loaded": lost,
        f"{counted(fresh, 'error')} corrected during this test": fresh > 0,
        "a row could not be remapped": after.remap_failed,
        "a remapping is pending: reset the GPU": after.remap_pending,
    }
    if found := [reason for reason, present in faults.items() if present]:
        return Finding("ecc", "FAIL", "; ".join(found))
    rows = [] if after.remapped_rows is None else [counted(after.remapped_rows, "remapped row")]
    if after.corrected is None:
        return Finding("ecc", "N/A", ", ".join(["it has no ECC, or ECC is off", *rows]))
    counts = f"{after.corrected:,} corrected and 0 uncorrected errors"
    return Finding("ecc", "PASS", ", ".join([counts, *rows]))
