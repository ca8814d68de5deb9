"""Builds a result row from a test, its route, and what the sensors saw."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

from msgspec.structs import replace

from mangekyo.gpu.identity import Gpu, driver_of
from mangekyo.gpu.peaks import Peak, peak_of
from mangekyo.gpu.selection import Route
from mangekyo.gpu.sensors import Card, Link, Monitor, Reading
from mangekyo.measure.cases import Test
from mangekyo.measure.statistics import SERIES_POINTS, rounded
from mangekyo.measure.trial import mode_on
from mangekyo.results.document import (
    DeviceInfo,
    Limit,
    Repeats,
    Result,
    Scalar,
    Sensors,
    SensorSample,
)

OVER_THE_LIMIT = 1.05

# An H100's power sensor is up to 0.125 s behind, and the warm-up covers only part of that.
_STALE_POWER_SECONDS = 0.08
_SCALES = {"GB/s": 1, "GFLOP/s": 1, "GIOP/s": 1, "TFLOP/s": 1e3, "TOP/s": 1e3}


def device_info(route: Route) -> DeviceInfo:
    gpu, adapter = route.gpu, route.adapter
    software = adapter and gpu.kind == "software"
    return DeviceInfo(
        # The CPU's software drivers count as one GPU, but each has a name of its own.
        name=adapter.name if adapter and software else gpu.name,
        kind=gpu.kind,
        driver=driver_of(adapter) if adapter else "",
        index=gpu.index,
        api_version=adapter.api_version or None if adapter else None,
        layer=adapter.layer if adapter else None,
        pci=gpu.pci,
        uuid=gpu.uuid,
        compute_units=gpu.compute_units,
        memory_bytes=gpu.memory_bytes,
    )


def blank_row(test: Test, route: Route, rung: int, **fields: Any) -> Result:
    unit = test.workload.unit_of(test.setup(rung))
    return Result(
        workload=test.name,
        variant=test.variant,
        version=test.workload.version,
        backend=route.backend,
        library=test.library,
        mode=mode_on(test, route.backend),
        device=device_info(route),
        params=test.params(rung),
        unit=unit.name,
        lower_is_better=unit.is_time,
        reduced=rung > 0,
        **fields,
    )


def _details(gpu: Gpu, card: Card, link: Link | None) -> dict[str, Scalar]:
    details: dict[str, Scalar] = {"pcie_link": str(link)} if link else {}
    for each in gpu.adapters if gpu.kind != "software" else ():
        if each.vendor_id and each.device_id:
            details["pci_id"] = f"{each.vendor_id:04x}:{each.device_id:04x}"
        if each.mappable_bytes and each.memory_bytes and gpu.kind == "discrete":
            details["resizable_bar"] = each.mappable_bytes > each.memory_bytes / 2
    return details | card.details


def add_sensors(row: Result, gpu: Gpu, monitor: Monitor, bound: str | None, standard: bool) -> None:
    readings, card = monitor.take(), monitor.card()
    row.device.details = _details(gpu, card, monitor.loaded_link)
    row.device.compute_units = row.device.compute_units or card.compute_units
    peaks = {kind: peak_of(kind, gpu, card, monitor.seen) for kind in ("memory", "fp32")}
    row.device.peak_gb_per_s, row.device.peak_fp32_gflops = (
        peak and rounded(peak.rate) for peak in peaks.values()
    )
    if row.score is None:
        return
    if readings:
        for each in readings:
            if each.seconds - readings[0].seconds < _STALE_POWER_SECONDS:
                each.watts = None
        row.sensors = summary(readings)
        if row.sensors.mean_watts and not row.lower_is_better:
            row.sensors.per_joule = rounded(row.score / row.sensors.mean_watts, 4)
    arithmetic = (
        peak_of(bound or "", gpu, card, monitor.seen) if bound not in ("memory", "cache") else None
    )
    compute = arithmetic or peak_of(
        str(row.params.get("precision", "fp32")), gpu, card, monitor.seen
    )
    if row.roofline and peaks["memory"] and compute and bound != "cache":
        roof = min(compute.rate, peaks["memory"].rate * row.roofline.intensity)
        row.roofline.share = rounded(row.roofline.gflops / roof, 4)
    peak = peaks["memory"] if bound in ("memory", "cache") else arithmetic
    if peak and row.unit in _SCALES:
        _judge(row, peak, certain=peak.certain and bound != "cache", standard=standard)


def _judge(row: Result, peak: Peak, certain: bool, standard: bool) -> None:
    assert row.score
    limit, ceiling = (rate / _SCALES[row.unit] for rate in (peak.rate, peak.ceiling))
    row.limit = Limit(peak=rounded(limit), share=rounded(row.score / limit, 4), certain=certain)
    if row.score <= OVER_THE_LIMIT * ceiling:
        return
    over = f"{row.score:,.0f} {row.unit} is over the hardware's limit of {ceiling:,.0f}"
    if certain and standard and not row.reduced:
        row.status, row.reason, row.verified = "wrong", over, False
        row.score = row.ci95 = row.fps = row.limit = row.roofline = row.sensors = None
    elif not any("cache" in note for note in row.notes):
        row.notes.append(over + ("" if certain else ", which is not certain"))


def summary(readings: Sequence[Reading]) -> Sensors:
    def values(name: str) -> list[float]:
        return [value for each in readings if (value := getattr(each, name)) is not None]

    shown = readings[:: math.ceil(len(readings) / SERIES_POINTS)]
    return Sensors(
        max_celsius=max(values("celsius"), default=None),
        mean_watts=rounded(fmean(values("watts")), 4) if values("watts") else None,
        max_core_mhz=max(values("core_mhz"), default=None),
        max_memory_mhz=max(values("memory_mhz"), default=None),
        throttled=sorted({reason for each in readings for reason in each.throttled}),
        shared=any(each.shared for each in readings),
        series=[
            SensorSample(
                seconds=round(each.seconds - readings[0].seconds, 3),
                celsius=each.celsius,
                watts=each.watts,
                core_mhz=each.core_mhz,
                memory_mhz=each.memory_mhz,
            )
            for each in shown
        ],
    )


def merge_repeats(rows: Sequence[Result]) -> Result:
    """The mean of several processes' scores, with the other figures of the middle one."""
    if failed := [row for row in rows if row.score is None]:
        return failed[0]
    rows = [row for row in rows if row.params == rows[-1].params]
    if len(rows) == 1:
        return rows[0]
    from scipy.special import stdtrit

    scores = [row.score or 0.0 for row in rows]
    mean, error = fmean(scores), stdev(scores) / math.sqrt(len(scores))
    reach = math.exp(min(float(stdtrit(len(scores) - 1, 0.975)) * error / mean, 20))
    middle = min(rows, key=lambda row: abs((row.score or 0) - mean))
    return replace(
        middle,
        score=rounded(mean),
        ci95=(rounded(mean / reach), rounded(mean * reach)),
        repeats=Repeats(n=len(scores), standard_error=rounded(error), scores=scores),
        contention=max((row.contention for row in rows), key=lambda share: share or 0),
        notes=list(dict.fromkeys(note for row in rows for note in row.notes)),
    )
