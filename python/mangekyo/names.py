"""The APIs' names, and how a name that a user typed is matched."""

from collections.abc import Iterable

from mangekyo.errors import UsageError

API_TITLES = {
    "vulkan": "Vulkan",
    "dx12": "Direct3D 12",
    "dx11": "Direct3D 11",
    "opengl": "OpenGL",
    "metal": "Metal",
    "cuda": "CUDA",
    "opencl": "OpenCL",
}
DRAWING_APIS = ("vulkan", "dx12", "dx11", "opengl", "metal")


def api_title(backend: str) -> str:
    """An API's name for people. Imported rows may name one that Mangekyo lacks."""
    return API_TITLES.get(backend, backend)


def choose(what: str, typed: str, choices: Iterable[str]) -> str:
    """The choice that `typed` names, whatever its letter case."""
    by_key = {choice.casefold(): choice for choice in choices}
    try:
        return by_key[typed.strip().casefold()]
    except KeyError:
        valid = ", ".join(by_key.values())
        raise UsageError(f"unknown {what} {typed!r}: choose from {valid}") from None
