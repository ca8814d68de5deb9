"""Cards under Linux's amdgpu, i915 and xe drivers, through their files in sysfs."""

import re
import time
from pathlib import Path

from mangekyo.gpu.identity import AMD, NVIDIA, Gpu
from mangekyo.gpu.sensors.base import Card, Link, MemoryFaults, Reading, Sensor

SYS = Path("/sys")

_GENERATIONS = {2.5: 1, 5.0: 2, 8.0: 3, 16.0: 4, 32.0: 5, 64.0: 6}
_THROTTLES = {
    "pl1": "power cap",
    "pl2": "power cap",
    "pl4": "power cap",
    "thermal": "heat",
    "prochot": "heat",
}
_XE = "tile0/gt0/freq0"
_NEAR_MILLIDEGREES = 1000


def _text(path: Path) -> str | None:
    try:
        return path.read_text(errors="replace").strip() or None
    except OSError:
        return None


def _leading_number(text: str | None) -> float | None:
    found = re.match(r"\d+(\.\d+)?", text or "")
    return float(found[0]) if found else None


def find(gpu: Gpu) -> Sensor | None:
    folder = SYS / "bus/pci/devices" / (gpu.pci or "none")
    return Sysfs(folder) if folder.is_dir() else None


def cards_on_the_bus() -> list[str]:
    """The PCI addresses of NVIDIA's and AMD's GPUs, whether or not a driver has taken them."""
    return [
        folder.name
        for folder in sorted(SYS.glob("bus/pci/devices/*"))
        if (_text(folder / "class") or "").startswith(("0x03", "0x12"))
        and _text(folder / "vendor") in (f"{NVIDIA:#06x}", f"{AMD:#06x}")
    ]


class Sysfs(Sensor):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._energy: tuple[float, float] | None = None

    def _first(self, *patterns: str) -> str | None:
        files = (file for pattern in patterns for file in sorted(self._folder.glob(pattern)))
        return next(filter(None, map(_text, files)), None)

    def _number(self, *patterns: str, per: float = 1) -> float | None:
        value = _leading_number(self._first(*patterns))
        return value / per if value else None

    def _top_level(self, name: str) -> float | None:
        levels = re.findall(r"(\d+)\s*mhz", self._first(name) or "", re.I)
        return max(map(float, levels), default=None)

    def _topology(self) -> dict[str, int]:
        """What amdgpu's compute driver says of this card."""
        domain, bus, device, function = (int(p, 16) for p in re.split("[:.]", self._folder.name))
        for file in SYS.glob("class/kfd/kfd/topology/nodes/*/properties"):
            facts = {k: int(v) for k, v in re.findall(r"(\w+) (\d+)", _text(file) or "")}
            place = facts.get("domain", 0), facts.get("location_id")
            if facts.get("simd_count") and place == (domain, bus << 8 | device << 3 | function):
                bank = _text(file.parent / "mem_banks/0/properties") or ""
                return facts | {k: int(v) for k, v in re.findall(r"(width) (\d+)", bank)}
        return {}

    def card(self) -> Card:
        topology = self._topology()
        version = topology.get("gfx_target_version", 0)
        vendor, device = self._first("vendor"), self._first("device")
        video, visible = (self._number(f"mem_info_{kind}_total") for kind in ("vram", "vis_vram"))
        details = {
            "pci_id": vendor and device and f"{vendor[2:]}:{device[2:]}",
            "vbios": self._first("vbios_version"),
            "power_limit_watts": self._number("hwmon/*/power1_cap", "hwmon/*/power1_max", per=1e6),
            "resizable_bar": visible >= video if video and visible else None,
        }
        return Card(
            compute_units=topology.get("simd_count", 0) // topology.get("simd_per_cu", 1) or None,
            architecture=f"gfx{version // 10000}{version // 100 % 100}{version % 100:x}"
            if version
            else None,
            bus_bits=topology.get("width"),
            max_core_mhz=self._top_level("pp_dpm_sclk")
            or self._number("drm/card*/gt_RP0_freq_mhz", f"{_XE}/rp0_freq"),
            max_memory_mhz=self._top_level("pp_dpm_mclk"),
            details={name: value for name, value in details.items() if value is not None},
        )

    def _watts(self) -> float | None:
        if watts := self._number("hwmon/*/power1_input", "hwmon/*/power1_average", per=1e6):
            return watts
        # Intel's drivers count energy instead.
        if (joules := self._number("hwmon/*/energy*_input", per=1e6)) is None:
            return None
        before, self._energy = self._energy, (joules, time.monotonic())
        recent = before and 0 < self._energy[1] - before[1] < 1
        return (
            round((joules - before[0]) / (self._energy[1] - before[1]), 1)
            if before and recent
            else None
        )

    def _throttles(self) -> dict[str, bool]:
        """Whether each cause that this driver tells of is holding the clocks down."""
        causes: dict[str, bool] = {}
        for file, name in _THROTTLES.items():
            if flag := self._first(
                f"drm/card*/gt/gt0/throttle_reason_{file}", f"{_XE}/throttle/reason_{file}"
            ):
                causes[name] = causes.get(name, False) or flag != "0"
        # amdgpu has no such flags, but gives the temperature at which each part is slowed.
        for limit in () if causes else self._folder.glob("hwmon/*/temp*_crit"):
            now = _leading_number(_text(limit.with_name(limit.name.replace("crit", "input"))))
            if now and (most := _leading_number(_text(limit))):
                causes["heat"] = causes.get("heat", False) or now >= most - _NEAR_MILLIDEGREES
        return causes

    def read(self) -> Reading | None:
        throttles = self._throttles()
        reading = Reading(
            celsius=self._number("hwmon/*/temp*_input", per=1e3),
            watts=self._watts(),
            core_mhz=self._number("hwmon/*/freq1_input", per=1e6)
            or self._number("drm/card*/gt_act_freq_mhz", f"{_XE}/act_freq"),
            memory_mhz=self._number("hwmon/*/freq2_input", per=1e6),
            throttled=tuple(name for name, holding in throttles.items() if holding),
            tells_throttling=bool(throttles),
        )
        return None if reading == Reading() else reading

    def link(self) -> Link | None:
        # AMD's and Intel's cards hold a switch, so the link that matters is the one below the root.
        path = self._folder.resolve()
        chain = [each for each in (path, *path.parents) if (each / "current_link_width").exists()]
        if len(chain) < 2:
            return None
        card, slot = chain[-2:]

        def of(folder: Path, state: str) -> tuple[int, int]:
            speed, width = (
                _leading_number(_text(folder / f"{state}_link_{what}"))
                for what in ("speed", "width")
            )
            return _GENERATIONS.get(speed or 0, 0), int(width or 0)

        values = (*of(card, "current"), *map(min, of(card, "max"), of(slot, "max")))
        return Link(*values) if all(values) else None

    def memory_faults(self) -> MemoryFaults | None:
        counts = dict(re.findall(r"(ue|ce): (\d+)", self._first("ras/umc_err_count") or ""))
        if len(counts) == 2:
            return MemoryFaults(int(counts["ce"]), int(counts["ue"]))
        driver = (self._folder / "driver").resolve().name
        return MemoryFaults() if driver in ("amdgpu", "i915", "xe") else None

    def serial(self) -> str | None:
        return self._first("serial_number", "unique_id")
