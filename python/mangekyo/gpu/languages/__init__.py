"""One translator of the dialect for each API."""

from importlib import import_module

from mangekyo.gpu.facts import Adapter, Limits
from mangekyo.gpu.languages.base import Language

_LANGUAGES = {
    "vulkan": "glsl.VulkanGlsl",
    "opengl": "glsl.OpenGlGlsl",
    "dx12": "hlsl.Hlsl",
    "dx11": "hlsl_raw.RawHlsl",
    "metal": "msl.Msl",
    "cuda": "cuda.Cuda",
    "opencl": "opencl.OpenCl",
}


def _language_type(backend: str) -> type[Language]:
    module, name = _LANGUAGES[backend].split(".")
    language: type[Language] = getattr(import_module(f"{__name__}.{module}"), name)
    return language


def require_compiler(backend: str) -> None:
    _language_type(backend).require_compiler()


def language_for(adapter: Adapter, limits: Limits) -> Language:
    return _language_type(adapter.backend)(adapter, limits)
