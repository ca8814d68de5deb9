"""What each API's drivers offer, in this process."""

import sys

import msgspec

from mangekyo import _core
from mangekyo.errors import Unsupported
from mangekyo.gpu.facts import Adapter
from mangekyo.gpu.identity import classify
from mangekyo.gpu.languages import require_compiler
from mangekyo.names import api_title

_GPU_DRIVER = "install your GPU's driver"
_ADVICE = {
    ("vulkan", "linux"): f"{_GPU_DRIVER}, or mesa-vulkan-drivers for a software one",
    ("vulkan", "darwin"): "install MoltenVK (brew install molten-vk)",
    ("opengl", "linux"): f"{_GPU_DRIVER}, or libegl1 and libgl1-mesa-dri for a software one",
    ("opengl", "darwin"): "use Metal",
    ("opencl", "linux"): f"{_GPU_DRIVER}, or pocl-opencl-icd to use the CPU",
    ("cuda", sys.platform): "it needs an NVIDIA GPU and NVIDIA's driver",
}


def to_adapter(facts: object) -> Adapter:
    return classify(msgspec.convert(facts, Adapter))


def list_adapters(backend: str) -> list[Adapter]:
    """Raises Unsupported, saying what to install, if there is none."""
    try:
        found = _core.list_adapters(backend)
        if not found:
            raise Unsupported("it lists no device")
    except Unsupported as error:
        advice = _ADVICE.get((backend, sys.platform), _GPU_DRIVER)
        raise Unsupported(f"no {api_title(backend)} driver found ({error}): {advice}") from None
    require_compiler(backend)
    return [to_adapter(facts) for facts in found]
