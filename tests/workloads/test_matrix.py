import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from mangekyo.errors import Unsupported
from mangekyo.gpu.dialect import SHADERS, Module, Source
from mangekyo.gpu.facts import Adapter
from mangekyo.gpu.languages import language_for, nvrtc
from mangekyo.workloads import matrix
from running import assert_caught, assert_verified, edited_kernels, outcome_of

# Tiles of one element, so that a device with no matrix units runs the kernel and its check.
PLAIN_TILES = """
#define SUBGROUP LOCAL_X
#define SUBGROUPS UNITS
#define A_TILE uint
#define B_TILE uint
#define SUM_TILE float
#define ZERO_TILE 0.0f
#define LOAD_A(tile, at) tile = a[at]
#define LOAD_B(tile, at) tile = b[at]
#define MULTIPLY_ADD(sum, p, q) sum += dot(unpack_half2(p), unpack_half2(q))
#define ADD(sum, more) sum += more
#define STORE(tile, at) results[at] = tile
"""
FAULTS = [
    ("leg != 0u; --leg", "leg != (unit % 100u == 7u ? 1u : 0u); --leg"),
    ("unit % A_SETS * HIGH +", "unit % 6u * HIGH +"),
]


@pytest.fixture
def with_plain_tiles(one_gpu, monkeypatch):
    shape = matrix.Shape("subgroups", 1, 1, 2, high=2, wide=1, units=16, threads=16)
    monkeypatch.setattr(matrix, "_shapes", lambda gpu, name: [shape])
    with edited_kernels('#include "matrix_tiles.h"', PLAIN_TILES):
        yield one_gpu


def test_plain_tiles_verify(with_plain_tiles):
    assert_verified(with_plain_tiles, "matrix", variant="fp16", size=4099)


@pytest.mark.parametrize(("old", "new"), FAULTS)
def test_broken_plain_tiles_are_wrong(with_plain_tiles, old, new):
    assert_caught(with_plain_tiles, "matrix", old, new, variant="fp16", size=4099)


@pytest.mark.parametrize("variant", matrix.FORMATS)
def test_matrix_units_verify_and_a_broken_kernel_is_wrong(gpu, variant):
    if "glslang lacks" in outcome_of(gpu, "matrix", variant=variant).fields.get("reason", ""):
        pytest.skip("glslang is too old")
    assert_verified(gpu, "matrix", variant=variant, size=1)
    size = 1031 if gpu.adapter.kind == "software" else 2_000_003
    assert_verified(gpu, "matrix", variant=variant, size=size)
    assert_caught(gpu, "matrix", *FAULTS[0], variant=variant, size=size)


def test_a_device_with_no_matrix_units_says_so():
    with pytest.raises(Unsupported, match="CUDA here has no bf16 matrix units"):
        translated("bf16", backend="cuda", architecture="sm_75")


def translated(variant, **facts):
    adapter = Adapter(**{"index": 0, "name": "", "api_version": "13.0", **facts})
    gpu = SimpleNamespace(adapter=adapter, limits=SimpleNamespace(extensions=(), subgroup_size=32))
    shape = matrix._shapes(gpu, variant)[0]
    module = Module(Source.read(SHADERS / "matrix.kernel"))
    [stage] = module.stages(["kernel"], shape.entry, matrix._defines(gpu, variant, shape))
    language = language_for(adapter, gpu.limits)
    return language, language.translate(stage).text, stage


@pytest.mark.parametrize(
    ("architecture", "variant"),
    [
        *[(each, variant) for each in ("sm_89", "sm_90") for variant in matrix.FORMATS],
        ("sm_75", "fp16"),
        ("sm_75", "int8"),
    ],
)
def test_nvidias_instructions_assemble(architecture, variant):
    try:
        nvrtc.libraries()
    except Unsupported as error:
        pytest.skip(str(error))
    cuda, text, stage = translated(variant, backend="cuda", architecture=architecture)
    assert (stage.entry.name == "warpgroups") == (architecture == "sm_90")
    assert cuda.build(text, stage, "").startswith(b"\x7fELF")


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_metals_tiles_are_valid():
    _, text, _ = translated("fp16", backend="metal", name="Apple M2")
    headers = Path(__file__).parents[1] / "gpu"
    flags = ["-fsyntax-only", "-std=c++17", "-w", "-xc++", "-D__METAL_VERSION__", f"-I{headers}"]
    text = text.replace("MK_ATOMIC_ADD(threadgroup)", "")
    done = subprocess.run(["c++", *flags, "-"], input=text, capture_output=True, text=True)
    assert done.stderr == ""
