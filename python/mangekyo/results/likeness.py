"""Which rows are the same test, and which devices the same GPU."""

import re
from typing import NamedTuple

from mangekyo.results.document import DeviceInfo, Result, Scalar, System

SETTINGS = ("flights", "memory", "vsync")
"""Params that say how frames were run. The others say what was computed."""

# Drivers add their own details to a name: "(LLVM 15.0.6, 256 bits)", "(RADV NAVI21)", "/PCIe/SSE2".
_DRIVER_DETAIL = re.compile(r"\s*\((?:LLVM|RADV|NVK|radeonsi|FL )[^)]*\)|/PCIe?/SSE2")


class TestKey(NamedTuple):
    """Rows with equal keys did the same work, whatever their GPU and API."""

    workload: str
    variant: str | None
    version: int
    library: str | None
    params: tuple[tuple[str, Scalar], ...]
    unit: str
    mode: str | None
    """Set only for a figure that does not compare across modes."""


def key_of(row: Result, *, across_modes: bool = True) -> TestKey:
    """The like-with-like key. `Metric.key` knows which figures compare across modes."""
    params = tuple(sorted(row.params.items()))
    mode = None if across_modes else row.mode
    return TestKey(row.workload, row.variant, row.version, row.library, params, row.unit, mode)


def gpu_model(device: DeviceInfo) -> str:
    """The GPU's name without what changes with the API or the driver's version."""
    return _DRIVER_DETAIL.sub("", device.name).strip() or device.name


def gpu_title(device: DeviceInfo, system: System) -> str:
    """The GPU's name across machines. A software device is as fast as its CPU, so it names that."""
    model = gpu_model(device)
    if device.kind == "software" and system.cpu and system.cpu not in model:
        return f"{model} on {system.cpu}"
    return model
