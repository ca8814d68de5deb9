"""One identity for each physical GPU, whichever APIs reach it."""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from mangekyo.gpu.facts import Adapter, Kind
from mangekyo.names import API_TITLES

NVIDIA, AMD, INTEL = 0x10DE, 0x1002, 0x8086

_VENDORS: dict[int | None, str] = {NVIDIA: "NVIDIA", AMD: "AMD", INTEL: "Intel", 0x1414: "WARP"}
_SOFTWARE = re.compile(
    r"llvmpipe|lavapipe|softpipe|swiftshader|basic render|\bwarp\b|software rasterizer", re.I
)
_LAYERS = {
    "Zink": r"\bzink\b",
    "Dozen": r"\bdozen\b|^Microsoft Direct3D12",
    "MoltenVK": r"moltenvk",
    "DXVK": r"\bdxvk\b",
    "VKD3D": r"\bvkd3d",
    "Mesa on Direct3D 12": r"^D3D12 \(|OpenCLOn12",
    "Venus": r"\bvenus\b",
    "VirGL": r"\bvirgl\b",
}
_KIND_ORDER = ("discrete", "integrated", "virtual", "unknown", "software")


def classify(adapter: Adapter) -> Adapter:
    """Adds what only the names tell: a software driver, or a translation layer."""
    names = f"{adapter.name} {adapter.driver_name}"
    layers = (layer for layer, mark in _LAYERS.items() if re.search(mark, names, re.I))
    return replace(
        adapter,
        kind="software" if _SOFTWARE.search(names) else adapter.kind,
        layer=adapter.layer or next(layers, None),
    )


def driver_of(adapter: Adapter) -> str:
    """The driver's name and version, as its maker writes them."""
    name, version, number = adapter.driver_name, adapter.driver_version, adapter.driver_number
    if adapter.backend == "opengl":
        # GL_VERSION opens with OpenGL's own version and profile.
        version = re.sub(
            r"^[\d.]+\s*(\(?(Core|Compatibility) Profile( Context)?\)?)?[\s-]*", "", version
        )
    if adapter.backend in ("dx12", "dx11"):
        name = _VENDORS.get(adapter.vendor_id, "")
        if adapter.vendor_id == NVIDIA and (parts := re.search(r"(\d)\.(\d{1,4})$", version)):
            digits = f"{parts[1]}{parts[2]:0>4}"  # 32.0.15.6094 is known as 560.94
            version = f"{digits[:3]}.{digits[3:]}"
    if number is not None and not re.search(r"\d\.\d", version):
        version = _unpack_version(number, adapter)
    name = re.sub(r"\s+(Corporation|Inc\.?)$|/X\.org$", "", name)
    return version if name.casefold() in version.casefold() else f"{name} {version}".strip()


def _unpack_version(number: int, adapter: Adapter) -> str:
    if adapter.vendor_id == NVIDIA and adapter.driver_name in ("", "NVIDIA"):
        patch = number >> 6 & 0xFF
        return f"{number >> 22}.{number >> 14 & 0xFF:02}" + (f".{patch:02}" if patch else "")
    if adapter.vendor_id == INTEL and adapter.luid:  # only Windows has LUIDs
        return f"{number >> 14}.{number & 0x3FFF}"
    return f"{number >> 22}.{number >> 12 & 0x3FF}.{number & 0xFFF}"


def _model(name: str) -> str:
    """A name without what drivers add to it."""
    if inner := re.match(r"(?:zink|D3D12|Microsoft Direct3D12)[^(]*\((.*)\)", name):
        name = inner[1]
    name = re.sub(r"\((R|TM)\)", "", name, flags=re.I)
    return " ".join(re.sub(r"^Mesa |\s*\(.*|/PCIe.*|/SSE2", "", name).split())


def same_gpu(a: Adapter, b: Adapter) -> bool | None:
    """Whether two adapters are one GPU, or None if no identifier of theirs can tell."""
    if "software" in (a.kind, b.kind):
        return None if a.kind == b.kind else False
    if a.luid and b.luid:
        return (a.luid, a.node) == (b.luid, b.node)
    if a.pci and b.pci:
        return a.pci == b.pci
    # Two drivers may make up different UUIDs for one card, so only a match tells.
    return True if a.uuid and a.uuid.strip("0") and a.uuid == b.uuid else None


def may_be_same(a: Adapter, b: Adapter) -> bool:
    known = same_gpu(a, b)
    if known is not None:
        return known
    return a.kind == "software" or _model(a.name).casefold() == _model(b.name).casefold()


def first_known[T](values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value), None)


class Gpu(Struct, kw_only=True):
    """A physical GPU, or the CPU behind software drivers."""

    index: int
    name: str
    kind: Kind
    pci: str | None
    uuid: str | None
    memory_bytes: int | None
    compute_units: int | None
    adapters: list[Adapter]
    """One for each API and driver that reaches it."""


def _driver(adapter: Adapter) -> tuple[object, ...]:
    return adapter.backend, adapter.driver_name, adapter.driver_version, adapter.layer


def _home(
    adapter: Adapter, groups: list[list[Adapter]], listed: list[Adapter]
) -> list[Adapter] | None:
    """The group that an adapter belongs to. No driver lists one GPU twice."""
    free = [g for g in groups if all(_driver(other) != _driver(adapter) for other in g)]
    free = [g for g in free if all(same_gpu(adapter, other) is not False for other in g)]
    for group in free:
        if any(same_gpu(adapter, other) for other in group):
            return group
    if adapter.kind == "software":
        return next(iter(free), None)
    # By name only where no twin exists, so that a row never names a card that it may not be from.
    alike = [g for g in groups if any(may_be_same(adapter, other) for other in g)]
    twins = sum(_driver(o) == _driver(adapter) and o.name == adapter.name for o in listed)
    return alike[0] if len(alike) == 1 and twins == 1 and alike[0] in free else None


def join(adapters: Iterable[Adapter]) -> list[Gpu]:
    """The GPUs behind these adapters, the best first."""
    api_order = list(API_TITLES)
    listed = sorted(adapters, key=lambda a: (bool(a.layer), api_order.index(a.backend), a.index))
    groups: list[list[Adapter]] = []
    # Those with the most identifiers come first, since they link the others.
    for adapter in sorted(listed, key=lambda a: -sum(map(bool, (a.pci, a.luid, a.uuid)))):
        home = _home(adapter, groups, listed)
        if home is None:
            groups.append(home := [])
        home.append(adapter)
    gpus = [_gpu(sorted(group, key=listed.index)) for group in groups]
    gpus.sort(key=_rank)
    return [replace(gpu, index=index) for index, gpu in enumerate(gpus)]


def _rank(gpu: Gpu) -> tuple[object, ...]:
    gibibytes = round((gpu.memory_bytes or 0) / 2**30) if gpu.kind != "software" else 0
    return _KIND_ORDER.index(gpu.kind), -gibibytes, not gpu.pci, gpu.pci or "", -len(gpu.adapters)


def _gpu(adapters: list[Adapter]) -> Gpu:
    kind = next((a.kind for a in adapters if a.kind != "unknown"), adapters[0].kind)
    return Gpu(
        index=0,
        name=_model(adapters[0].name),
        kind=kind,
        pci=first_known(a.pci for a in adapters),
        uuid=first_known(a.uuid for a in adapters),
        memory_bytes=first_known(a.memory_bytes for a in adapters),
        compute_units=first_known(a.compute_units for a in adapters),
        adapters=adapters,
    )
