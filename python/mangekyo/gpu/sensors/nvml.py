"""NVIDIA's cards, through NVML."""

import time
from collections.abc import Callable
from typing import Any

import pynvml as nv

from mangekyo.gpu.identity import Gpu
from mangekyo.gpu.sensors import sysfs
from mangekyo.gpu.sensors.base import Card, Link, MemoryFaults, Reading, Sensor

# Idling, and clocks that an administrator set, are not throttling.
_THROTTLES = {
    0x04: "power cap",
    0x08: "hardware slowdown",
    0x20: "heat",
    0x40: "heat",
    0x80: "power brake",
}
_POWER_NOW = 186  # NVML_FI_DEV_POWER_INSTANT; the usual figure is a mean over a second
_BUSY_PERCENT = 10


def _ask(query: Callable[..., Any], *arguments: object) -> Any:
    """None for what this card or driver does not tell."""
    try:
        return query(*arguments)
    except nv.NVMLError:
        return None


def find(gpu: Gpu) -> Sensor | None:
    try:
        nv.nvmlInit()
    except nv.NVMLError:
        return None
    handle = gpu.pci and _ask(nv.nvmlDeviceGetHandleByPciBusId, gpu.pci)
    if not handle and (u := gpu.uuid):
        name = f"GPU-{u[:8]}-{u[8:12]}-{u[12:16]}-{u[16:20]}-{u[20:]}"
        handle = _ask(nv.nvmlDeviceGetHandleByUUID, name)
    return Nvml(handle, sysfs.find(gpu) or Sensor()) if handle else None


class Nvml(Sensor):
    def __init__(self, handle: Any, bus: Sensor) -> None:
        self._handle, self._bus = handle, bus

    def _get(self, name: str, *arguments: object) -> Any:
        return _ask(getattr(nv, f"nvmlDeviceGet{name}"), self._handle, *arguments)

    def card(self) -> Card:
        capability, limit = self._get("CudaComputeCapability"), self._get("EnforcedPowerLimit")
        bar, memory = self._get("BAR1MemoryInfo"), self._get("MemoryInfo")
        ecc, pci = self._get("EccMode"), self._get("PciInfo")
        details = {
            "pci_id": pci and f"{pci.pciDeviceId & 0xFFFF:04x}:{pci.pciDeviceId >> 16:04x}",
            "vbios": self._get("VbiosVersion"),
            "power_limit_watts": limit and limit / 1000,
            "resizable_bar": bar and memory and bar.bar1Total >= memory.total,
            "ecc": ecc and bool(ecc[0]),
            "cores": self._get("NumGpuCores"),
        }
        return Card(
            architecture=capability and "sm_{}{}".format(*capability),
            bus_bits=self._get("MemoryBusWidth"),
            max_core_mhz=self._get("MaxClockInfo", nv.NVML_CLOCK_SM),
            max_memory_mhz=self._get("MaxClockInfo", nv.NVML_CLOCK_MEM),
            details={name: value for name, value in details.items() if value is not None},
        )

    def read(self) -> Reading:
        fields = self._get("FieldValues", [_POWER_NOW])
        now = fields and fields[0].nvmlReturn == nv.NVML_SUCCESS and fields[0].value.uiVal
        milliwatts = now or self._get("PowerUsage")
        reasons = self._get("CurrentClocksThrottleReasons")
        return Reading(
            celsius=self._get("Temperature", nv.NVML_TEMPERATURE_GPU),
            watts=milliwatts and round(milliwatts / 1000, 1),
            core_mhz=self._get("ClockInfo", nv.NVML_CLOCK_SM),
            memory_mhz=self._get("ClockInfo", nv.NVML_CLOCK_MEM),
            throttled=tuple(name for bit, name in _THROTTLES.items() if (reasons or 0) & bit),
            tells_throttling=reasons is not None,
        )

    def others_active(self, own_pid: int) -> bool:
        """Any other compute process counts. A desktop's count only while they are busy."""
        compute, graphics = (
            {each.pid for each in self._get(f"{kind}RunningProcesses") or ()}
            for kind in ("Compute", "Graphics")
        )
        if own_pid not in compute | graphics:  # a container has process ids of its own
            return len(compute | graphics) > 1
        if compute - {own_pid}:
            return True
        desktop = graphics - {own_pid}
        samples = desktop and self._get("ProcessUtilization", int((time.time() - 1) * 1e6))
        return any(each.pid in desktop and each.smUtil >= _BUSY_PERCENT for each in samples or ())

    def link(self) -> Link | None:
        names = (
            "CurrPcieLinkGeneration",
            "CurrPcieLinkWidth",
            "MaxPcieLinkGeneration",
            "MaxPcieLinkWidth",
        )
        values = [self._get(name) for name in names]
        if not all(values):
            return self._bus.link()
        link = Link(*values)
        # NVML's widest link is the card's, even in a slot that has fewer lanes.
        if not link.full and (slot := self._bus.link()):
            link.max_width = max(link.width, min(link.max_width, slot.max_width))
        return link

    def memory_faults(self) -> MemoryFaults | None:
        try:
            has_ecc = nv.nvmlDeviceGetEccMode(self._handle)[0]
        except nv.NVMLError as error:
            return MemoryFaults() if error.value == nv.NVML_ERROR_NOT_SUPPORTED else None
        counts = [self._get("TotalEccErrors", kind, nv.NVML_VOLATILE_ECC) for kind in (0, 1)]
        if has_ecc and None in counts:
            return None
        faults = MemoryFaults(*counts)
        if rows := self._get("RemappedRows"):
            faults.remapped_rows = rows[0] + rows[1]
            faults.remap_pending, faults.remap_failed = bool(rows[2]), bool(rows[3])
        else:  # cards before Ampere retire pages instead
            faults.remap_pending = bool(self._get("RetiredPagesPendingStatus"))
        return faults

    def serial(self) -> str | None:
        return self._get("Serial") or None
