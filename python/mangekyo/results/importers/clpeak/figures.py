"""What every form of clpeak's output holds, and the rows that it becomes."""

import re
from collections import Counter
from dataclasses import dataclass, field

from mangekyo.results.document import DeviceInfo, Result, Status
from mangekyo.results.importers import build

SOURCE = "clpeak"
DRIVER = "Driver version"
OS_IN_DRIVER = re.compile(r" \(((?:Linux|Win|Mac|Android|FreeBSD)[^()]*)\)$")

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

_PREFIXED = re.compile(r"([nuµμmkKMGTP]?)(FLOPS|OPS|B/s|Texel/s|s)")
_POWERS = {"n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "": 0, "k": 3, "K": 3}
_POWERS |= {"M": 6, "G": 9, "T": 12, "P": 15}
_USUAL_UNITS = {
    "FLOPS": ("gflops", 9),
    "OPS": ("gops", 9),
    "B/s": ("gbps", 9),
    "Texel/s": ("gtexels", 9),
    "s": ("us", -6),
}


@dataclass
class Figure:
    test: str
    metric: str
    unit: str
    value: str | float | None = None
    status: str = ""
    reason: str = ""
    lower_is_better: bool = False

    def in_usual_unit(self) -> "Figure":
        """Version 3 picks a prefix for each value, so one test's unit could differ between runs."""
        if unit := _PREFIXED.fullmatch(self.unit):
            self.unit, power = _USUAL_UNITS[unit[2]]
            if value := build.positive(self.value):
                self.value = f"{value * 10.0 ** (_POWERS[unit[1]] - power):.12g}"
        return self


@dataclass
class Device:
    backend: str
    platform: str
    name: str
    properties: dict[str, str] = field(default_factory=dict)
    figures: list[Figure] = field(default_factory=list)


def rows_of(devices: list[Device]) -> list[Result]:
    twins = Counter((device.backend, device.platform, device.name) for device in devices)
    seen: Counter[tuple[str, str, str]] = Counter()
    rows = []
    for device in devices:
        place = (device.backend, device.platform, device.name)
        gpu = _device_info(device, seen[place] if twins[place] > 1 else None)
        seen[place] += 1
        rows += [_row(figure, device.backend, gpu) for figure in device.figures]
    return rows


def slug(name: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", name.casefold()))


def _device_info(device: Device, index: int | None) -> DeviceInfo:
    properties = device.properties
    return build.device(
        device.name,
        OS_IN_DRIVER.sub("", properties.get(DRIVER, "")),
        kind="software" if device.backend == "CPU" else None,
        index=index,
        api_version=build.plain(properties.get("API version")) or None,
        compute_units=build.count(properties.get("Compute units") or properties.get("SMs")),
        memory_bytes=build.mebibytes(properties.get("VRAM", "").removesuffix(" MB")),
        details={"platform": device.platform},
    )


def _row(figure: Figure, backend: str, gpu: DeviceInfo) -> Result:
    test = slug(figure.test)
    metric = re.sub(r"_for_read$|_after_write$", "", slug(figure.metric))
    unit = build.peak_unit(figure.unit)
    # `inf` and 0.00 mean that the device was too quick to time, which is no fault.
    status: Status = "failed" if figure.status == "error" else "unsupported"
    return build.row(
        SOURCE,
        f"{_TESTS.get(test, test)}/{metric.replace('non_blocking', 'nonblocking')}".rstrip("/"),
        build.positive(figure.value),
        unit,
        backend=backend,
        missing=(status, figure.reason or f"clpeak gives {figure.value}"),
        device=gpu,
        lower_is_better=figure.lower_is_better or unit in (*build.TIME_UNITS, "ppm"),
    )
