"""Microsoft's two HLSL compilers. FXC is part of Windows, and DXC is found on PATH."""

import ctypes
import os
import uuid
from ctypes import byref, c_char_p, c_long, c_size_t, c_uint, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

from mangekyo.errors import CompileError, Unsupported
from mangekyo.gpu.cache import cached

_OPTIMISE = 1 << 15
_UTF8 = 65001
_DXC_CLASS = uuid.UUID("73e22d93-e6ce-47f3-b5bf-f0664f39c1b0").bytes_le
_COMPILER3 = uuid.UUID("228b4687-5a6a-4730-900c-9702b2203f54").bytes_le
_RESULT = uuid.UUID("58346cda-dde7-4497-9461-6f87af5e0659").bytes_le
# Places in the method tables of IUnknown, a blob, IDxcCompiler3 and IDxcResult.
_RELEASE, _POINTER, _SIZE, _COMPILE, _GET_RESULT, _GET_ERRORS = 2, 3, 4, 3, 4, 5


class _Text(ctypes.Structure):
    _fields_ = (("bytes", c_char_p), ("size", c_size_t), ("encoding", c_uint))


def _call(object_: c_void_p, method: int, result: Any, *arguments: object) -> Any:
    """A COM method whose arguments are pointers or counts. 64-bit Windows has one convention."""
    table = ctypes.cast(object_, ctypes.POINTER(ctypes.POINTER(c_void_p)))[0]
    signature = ctypes.CFUNCTYPE(result, *[c_void_p] * (1 + len(arguments)))
    return signature(table[method])(object_, *arguments)


def _take(blob: c_void_p) -> bytes:
    if not blob:
        return b""
    content = ctypes.string_at(_call(blob, _POINTER, c_void_p), _call(blob, _SIZE, c_size_t))
    _call(blob, _RELEASE, c_uint)
    return content


def _code(code: c_void_p, log: c_void_p) -> bytes:
    compiled, said = _take(code), _take(log).decode(errors="replace")
    if not compiled:
        raise CompileError(said)
    return compiled


def fxc(source: str, entry: str, profile: str) -> bytes:
    def compile_() -> bytes:
        text, code, log = source.encode(), c_void_p(), c_void_p()
        ctypes.CDLL("d3dcompiler_47.dll").D3DCompile(
            *(text, c_size_t(len(text)), b"kernel", None, None, entry.encode(), profile.encode()),
            *(_OPTIMISE, 0, byref(code), byref(log)),
        )
        return _code(code, log)

    return cached(compile_, "fxc", profile, source)


@cache
def _dxc_path() -> Path:
    kits = Path(os.environ.get("PROGRAMFILES(X86)", ""), "Windows Kits/10/bin")
    processor = "arm64" if os.environ.get("PROCESSOR_ARCHITECTURE") == "ARM64" else "x64"
    for folder in (*map(Path, os.get_exec_path()), *sorted(kits.glob(f"*/{processor}"))[::-1]):
        if folder.is_absolute() and (folder / "dxcompiler.dll").is_file():
            return folder / "dxcompiler.dll"
    raise Unsupported(
        "Direct3D 12 here has no shader model 6 compiler: install the Windows SDK, or put "
        "dxcompiler.dll and dxil.dll from Microsoft's DirectXShaderCompiler on PATH"
    )


def dxc(source: str, arguments: list[str]) -> bytes:
    path = _dxc_path()

    def compile_() -> bytes:
        if (signer := path.with_name("dxil.dll")).is_file():
            ctypes.CDLL(str(signer))  # DXC looks for it by name
        compiler, result, code, log = (c_void_p() for _ in range(4))
        if ctypes.CDLL(str(path)).DxcCreateInstance(_DXC_CLASS, _COMPILER3, byref(compiler)):
            raise Unsupported(f"{path} is too old: it lacks IDxcCompiler3")
        text = _Text(source.encode(), len(source.encode()), _UTF8)
        words = (ctypes.c_wchar_p * len(arguments))(*arguments)
        given = (byref(text), words, len(arguments), None, _RESULT, byref(result))
        failed = _call(compiler, _COMPILE, c_long, *given)
        if not failed:
            _call(result, _GET_RESULT, c_long, byref(code))
            _call(result, _GET_ERRORS, c_long, byref(log))
            _call(result, _RELEASE, c_uint)
        _call(compiler, _RELEASE, c_uint)
        return _code(code, log)

    return cached(compile_, "dxc", str(path), path.stat().st_mtime, arguments, source)
