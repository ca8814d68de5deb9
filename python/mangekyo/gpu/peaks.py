"""What the hardware could reach in theory: only where its units, rates and clock are known."""

from typing import NamedTuple

from mangekyo.gpu.identity import INTEL, Gpu, first_known
from mangekyo.gpu.sensors import Card, Reading


class Peak(NamedTuple):
    rate: float
    """GB/s, or billions of operations a second, at the highest clock seen."""
    ceiling: float
    """The same at the card's highest possible clock."""
    certain: bool


def _rates(
    fp32: int, fp16: int | None, fp64: float | None, int32: int | None, **more: int
) -> dict[str, float]:
    rates = {"fp32": fp32, "fp16": fp16, "fp64": fp64, "int32": int32, **more}
    return {name: rate for name, rate in rates.items() if rate}


# Multiply-adds a clock in one multiprocessor, from the CUDA programming guide's table of
# instruction throughput. Matrix units are dense rates, and only for chips sold at one rate.
_NVIDIA = {
    **dict.fromkeys(("sm_50", "sm_52"), _rates(128, None, 4, None)),
    "sm_60": _rates(64, 128, 32, None),
    "sm_61": _rates(128, 2, 4, None),
    "sm_70": _rates(64, 128, 32, 64, matrix_fp16=512),
    "sm_75": _rates(64, 128, 2, 64),
    "sm_80": _rates(
        64, 256, 32, 64, matrix_fp16=1024, matrix_bf16=1024, matrix_tf32=512, matrix_int8=2048
    ),
    **dict.fromkeys(("sm_86", "sm_89"), _rates(128, 128, 2, 64)),
    "sm_90": _rates(
        128,
        256,
        64,
        64,
        matrix_fp16=2048,
        matrix_bf16=2048,
        matrix_tf32=1024,
        matrix_int8=4096,
        matrix_fp8=4096,
    ),
    "sm_100": _rates(128, None, 64, None),
    "sm_120": _rates(128, None, 2, None),
}
# For one compute unit, by the start of the architecture's name. RDNA 3 and later issue twice a
# clock, and CDNA 2 and later pack two FP32 operations.
_AMD = {
    **dict.fromkeys(("gfx90a", "gfx94"), _rates(128, None, 64, None)),
    "gfx8": _rates(64, None, None, None),
    **dict.fromkeys(("gfx900", "gfx902", "gfx906", "gfx90c"), _rates(64, 128, None, None)),
    "gfx10": _rates(64, 128, 4, None),
    **dict.fromkeys(("gfx11", "gfx120"), _rates(128, 256, None, None)),
}
# For one execution unit, by the high byte of the PCI device ID.
_INTEL = dict.fromkeys(
    ("19", "59", "3e", "9b", "8a", "9a", "46", "a7", "56", "7d"), _rates(8, 16, None, None)
)
_INTEL |= dict.fromkeys(("e2", "64"), _rates(16, 32, None, None))


def peak_of(bound: str, gpu: Gpu, card: Card, seen: Reading) -> Peak | None:
    """`bound` is `memory` or a precision."""
    if gpu.kind == "software":
        return None
    architecture = card.architecture or first_known(a.architecture for a in gpu.adapters) or ""
    nvidia = architecture.startswith("sm_")
    if bound == "memory":
        # Only NVIDIA states a memory clock that moves two bits a pin for every kind of memory.
        bits = card.bus_bits or first_known(a.bus_bits for a in gpu.adapters)
        a_clock = bits / 4 if bits and nvidia and gpu.kind == "discrete" else None
        rated = card.max_memory_mhz or first_known(a.memory_mhz for a in gpu.adapters)
        return _peak(a_clock, seen.memory_mhz, rated, certain=True)
    rates, units = _units(architecture, gpu, card)
    a_clock = 2 * rates[bound] * units if units and bound in rates else None
    rated = card.max_core_mhz or first_known(a.core_mhz for a in gpu.adapters)
    return _peak(a_clock, seen.core_mhz, rated, certain=nvidia and bool(card.max_core_mhz))


def _units(architecture: str, gpu: Gpu, card: Card) -> tuple[dict[str, float], float | None]:
    if rates := _NVIDIA.get(architecture):
        return rates, gpu.compute_units or float(card.details.get("cores", 0)) / rates["fp32"]
    if family := next((name for name in _AMD if architecture.startswith(name)), None):
        # AMD's OpenCL counts pairs of compute units on RDNA, so the kernel's count is used.
        return _AMD[family], card.compute_units
    vendor, _, device = str(card.details.get("pci_id", "")).partition(":")
    units = first_known(a.compute_units for a in gpu.adapters if a.backend == "opencl")
    return (_INTEL.get(device[:2], {}) if vendor == f"{INTEL:x}" else {}), units


def _peak(
    a_clock: float | None, seen_mhz: float | None, rated_mhz: float | None, certain: bool
) -> Peak | None:
    clock = seen_mhz or rated_mhz
    if not a_clock or not clock:
        return None
    ceiling = a_clock * max(clock, rated_mhz or 0) / 1e3
    return Peak(a_clock * clock / 1e3, ceiling, certain and bool(seen_mhz))
