"""Which GPUs, APIs and drivers the user's options mean."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from mangekyo.errors import Unsupported, UsageError
from mangekyo.gpu.facts import Adapter
from mangekyo.gpu.identity import Gpu, driver_of
from mangekyo.names import API_TITLES, api_title

_PCI = re.compile(r"(?:([0-9a-f]{1,8}):)?([0-9a-f]{1,2}):([0-9a-f]{1,2})(?:\.([0-7]))?")


class Inventory(Struct, kw_only=True):
    gpus: list[Gpu]
    missing: dict[str, str]
    """For each of this platform's APIs that reaches no GPU, why not."""

    def backends(self) -> list[str]:
        reached = {adapter.backend for gpu in self.gpus for adapter in gpu.adapters}
        return [backend for backend in API_TITLES if backend in reached]

    def why_not(self, backend: str) -> str:
        if backend in self.backends():
            return f"{api_title(backend)} does not reach this GPU"
        return self.missing.get(backend, f"this platform has no {api_title(backend)}")


class Route(NamedTuple):
    """One API's way to one GPU."""

    gpu: Gpu
    backend: str
    adapter: Adapter | None
    """None if the API was asked for, and does not reach the GPU."""


class Choice(NamedTuple):
    gpus: Sequence[str] = ()
    backends: Sequence[str] = ()
    driver: str | None = None
    warp: bool = False


def _listing(gpus: Sequence[Gpu]) -> str:
    return "; ".join(f"{g.index}: {g.name}" + (f" at {g.pci}" if g.pci else "") for g in gpus)


def _squeezed(name: str) -> str:
    return re.sub(r"\W", "", name.casefold())


def gpus_named(text: str, gpus: Sequence[Gpu]) -> list[Gpu]:
    """By index, PCI address or part of a name, or all."""
    key = text.strip().casefold()
    if key == "all":
        return list(gpus)
    if re.fullmatch(r"[0-9]{1,2}", key):
        found = [gpu for gpu in gpus if gpu.index == int(key)]
    elif pci := _PCI.fullmatch(key):
        address = "{:04x}:{:02x}:{:02x}.{}".format(*(int(part, 16) for part in pci.groups("0")))
        found = [gpu for gpu in gpus if gpu.pci == address]
    else:
        part = _squeezed(key) or "?"
        found = [gpu for gpu in gpus if _squeezed(gpu.name) == part] or [
            gpu
            for gpu in gpus
            if any(part in _squeezed(name) for name in (gpu.name, *(a.name for a in gpu.adapters)))
        ]
    if len(found) > 1:
        raise UsageError(f"--gpu {text!r} matches several GPUs: give an index ({_listing(found)})")
    if not found:
        raise UsageError(f"--gpu {text!r} matches no GPU: choose from {_listing(gpus)}, or all")
    return found


def _nothing_runs(inventory: Inventory, backends: Sequence[str]) -> Unsupported:
    reasons = [inventory.why_not(backend) for backend in backends or inventory.missing]
    if working := inventory.backends():
        return Unsupported(f"{'; '.join(reasons)}. These backends work here: {', '.join(working)}")
    return Unsupported("\n  ".join(["no GPU can be reached:", *reasons]))


def select(inventory: Inventory, choice: Choice) -> list[Route]:
    """By default, every API and driver of the best GPU that the chosen APIs reach."""
    backends = choice.backends or inventory.backends()
    if not set(backends) & set(inventory.backends()):
        raise _nothing_runs(inventory, choice.backends)

    def adapters(gpu: Gpu) -> list[Adapter]:
        return [
            adapter
            for adapter in gpu.adapters
            if adapter.backend in backends
            and (choice.driver or "").casefold() in _driver_words(adapter)
            and (not choice.warp or _is_warp(adapter))
        ]

    named = {g.index: g for text in choice.gpus for g in gpus_named(text, inventory.gpus)}
    candidates = list(named.values()) or inventory.gpus
    reached = [gpu for gpu in candidates if adapters(gpu)]
    if not reached and choice.warp:
        raise Unsupported("there is no WARP here: it is Direct3D's software driver, on Windows")
    if not reached and choice.driver:
        drivers = dict.fromkeys(driver_of(a) for gpu in candidates for a in gpu.adapters)
        raise UsageError(f"--driver {choice.driver!r} matches none of: {', '.join(drivers)}")
    everything = any(text.casefold() == "all" for text in choice.gpus)
    routes = []
    for gpu in reached if everything else candidates if named else reached[:1]:
        for backend in backends:
            found = [adapter for adapter in adapters(gpu) if adapter.backend == backend]
            routes += [Route(gpu, backend, adapter) for adapter in found]
            if not found and choice.backends:
                routes.append(Route(gpu, backend, None))
    return routes


def _driver_words(adapter: Adapter) -> str:
    return f"{adapter.driver_name} {driver_of(adapter)} {adapter.layer or ''}".casefold()


def _is_warp(adapter: Adapter) -> bool:
    return adapter.backend in ("dx12", "dx11") and adapter.kind == "software"
