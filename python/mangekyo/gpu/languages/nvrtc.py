"""NVIDIA's run-time compiler, from its wheel or from the system."""

import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from mangekyo.errors import CompileError, Unsupported
from mangekyo.gpu.cache import cached
from mangekyo.gpu.facts import Adapter

_MAJORS = (13, 12, 11)
_FILE = "nvrtc64_{}*_0.dll" if sys.platform == "win32" else "libnvrtc.so.{}"
_WHEELS = {
    13: "nvidia-cuda-nvrtc>=13,<14",
    12: "nvidia-cuda-nvrtc-cu12",
    11: "nvidia-cuda-nvrtc-cu11",
}


def _folders() -> Iterator[Path]:
    wheels = find_spec("nvidia")
    for root in (wheels.submodule_search_locations or ()) if wheels else ():
        for package in ("cu13", "cuda_nvrtc"):
            yield from (Path(root, package, folder) for folder in ("lib", "bin", "bin/x86_64"))
    for toolkit in (os.environ.get("CUDA_PATH"), os.environ.get("CUDA_HOME"), "/usr/local/cuda"):
        if toolkit:
            yield from (Path(toolkit, folder) for folder in ("lib64", "lib", "bin", "bin/x64"))


def _loads(name: str) -> bool:
    with suppress(OSError):
        return bool(ctypes.CDLL(name))
    return False


@cache
def libraries() -> dict[int, str]:
    """Each major version that is installed, with its library."""
    found = {}
    for major in _MAJORS:
        name = _FILE.format(major)
        file = next((file for folder in _folders() for file in folder.glob(name)), None)
        if file or _loads(name):
            found[major] = str(file or name)
    if not found:
        raise Unsupported("CUDA's kernels need NVRTC: pip install nvidia-cuda-nvrtc-cu12")
    return found


def _choose(adapter: Adapter) -> str:
    """A cubin runs on any driver of its own major version or a later one."""
    driver = int(adapter.api_version.partition(".")[0])
    capability = int(re.sub(r"\D", "", adapter.architecture or ""))
    newest = min(driver, 12 if capability < 75 else _MAJORS[0])  # CUDA 13 dropped older GPUs
    if usable := [major for major in libraries() if major <= newest]:
        return libraries()[max(usable)]
    raise Unsupported(
        f"NVRTC {min(libraries())} is too new for this GPU and its CUDA {adapter.api_version} "
        f"driver: pip install '{_WHEELS.get(newest, _WHEELS[11])}'"
    )


@cache
def _load(path: str) -> ctypes.CDLL:
    # NVRTC opens its built-ins by name, which fails outside the loader's own folders.
    for builtins in Path(path).parent.glob("*nvrtc-builtins*.[sd][ol]*"):
        if Path(path).is_absolute() and ".alt" not in builtins.name:
            _loads(str(builtins))
    return ctypes.CDLL(path)


def _fetch(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, what: str) -> bytes:
    size = ctypes.c_size_t()
    getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
    content = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, f"nvrtcGet{what}")(program, content)
    return content.raw


def _target(nvrtc: ctypes.CDLL, architecture: str) -> str:
    """The GPU's own code, or PTX for the driver where the GPU is newer than NVRTC."""
    count = ctypes.c_int()
    nvrtc.nvrtcGetNumSupportedArchs(ctypes.byref(count))
    known = (ctypes.c_int * count.value)()
    nvrtc.nvrtcGetSupportedArchs(known)
    capability = int(architecture.removeprefix("sm_"))
    if capability in list(known):
        return architecture + "a" * (capability >= 90)
    if older := [each for each in known if each < capability]:
        return f"compute_{max(older)}"
    raise Unsupported(f"this NVRTC is too new for {architecture}: pip install '{_WHEELS[11]}'")


def compile_for(adapter: Adapter, source: str, options: list[str]) -> bytes:
    path = _choose(adapter)

    def compile_() -> bytes:
        nvrtc, program = _load(path), ctypes.c_void_p()
        target = _target(nvrtc, str(adapter.architecture))
        arguments = [each.encode() for each in (f"-arch={target}", *options)]
        if nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"k", 0, None, None):
            raise CompileError("nvrtcCreateProgram failed")
        try:
            array = (ctypes.c_char_p * len(arguments))(*arguments)
            if nvrtc.nvrtcCompileProgram(program, len(arguments), array):
                raise CompileError(_fetch(nvrtc, program, "ProgramLog").decode(errors="replace"))
            return _fetch(nvrtc, program, "CUBIN" if target.startswith("sm_") else "PTX")
        finally:
            nvrtc.nvrtcDestroyProgram(ctypes.byref(program))

    changed = Path(path).stat().st_mtime if Path(path).is_file() else None
    return cached(compile_, "nvrtc", path, changed, adapter.architecture, options, source)
