"""What Mangekyo declares of CUDA, OpenCL and RenderDoc, against each one's real header."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from mangekyo.gpu import renderdoc

CPP = Path(__file__).parents[2] / "cpp"
CUDA_H = Path(sysconfig.get_path("purelib"), "nvidia/cuda_runtime/include/cuda.h")

# Two signatures agree if their arguments have the same sizes, and the same ones are pointers.
ALIKE = """
#include <cstddef>
#include <tuple>
#include <type_traits>
template <class R, class... A> std::tuple<R, A...> parts(R (*)(A...));
template <class... A, class... B> constexpr bool alike(std::tuple<A...>*, std::tuple<B...>*) {
  return ((sizeof(A) == sizeof(B) && std::is_pointer_v<A> == std::is_pointer_v<B>) && ...);
}
#define PARTS(f) static_cast<decltype(parts(f))*>(nullptr)
"""


def require(header, *, optional=False):
    if not Path(header).is_file() or not shutil.which("c++"):
        required = os.environ.get("MANGEKYO_TEST_NVRTC") and not optional
        (pytest.fail if required else pytest.skip)(f"{header} or a compiler is missing")


def compiles(includes, claims):
    text = ALIKE + includes + "".join(f"static_assert({claim});\n" for claim in claims)
    command = ["c++", "-std=c++17", "-fsyntax-only", f"-I{CPP}", "-x", "c++", "-"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]


def claims_of(backend):
    text = (CPP / backend / "api.hpp").read_text()
    text = re.sub(r"#ifdef _WIN32.*?#endif", "", text, flags=re.S)
    ours = f"mangekyo::{backend}::"
    claims = [
        f"{name} == {value}" for name, value in re.findall(r"constexpr \w+ (\w+) = (.+);", text)
    ]
    for name, body in re.findall(r"^struct ((?:CU|cl_)\w+) \{(.*?)\};", text, re.S | re.M):
        claims.append(f"sizeof({ours}{name}) == sizeof(::{name})")
        for member in re.findall(r"(\w+)(?:\[\d+\])?;", body):
            claims.append(f"offsetof({ours}{name}, {member}) == offsetof(::{name}, {member})")
    calls = re.findall(r'(\w+)\{\s*\*this,\s*"(\w+)"(?:,\s*(\d+))?', text)
    for member, symbol, place in calls:
        claims.append(
            f"alike(PARTS(std::declval<{ours}Api>().{member}.unchecked), PARTS({symbol}))"
        )
        if place:
            claims.append(f"offsetof(cl_icd_dispatch, {symbol}) == {place} * sizeof(void*)")
    assert len(calls) == text.count("*this") > 25
    return claims


def test_cuda():
    require(CUDA_H)
    compiles(f'#include "cuda/api.hpp"\n#include "{CUDA_H}"\n', claims_of("cuda"))


def test_opencl():
    require("/usr/include/CL/cl_icd.h")
    compiles('#include "opencl/api.hpp"\n#include <CL/cl_icd.h>\n', claims_of("opencl"))


def test_renderdoc():
    require("/usr/include/renderdoc_app.h", optional=True)
    claims = [
        f"offsetof(RENDERDOC_API_1_1_2, {name}) == {place} * sizeof(void*)"
        for name, place in renderdoc.SLOTS.items()
    ]
    version = f"eRENDERDOC_API_Version_1_1_2 == {renderdoc.API_VERSION}"
    compiles("#include <renderdoc_app.h>\n", [*claims, version])
