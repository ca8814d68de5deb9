"""What only Direct3D has: feature levels, two compilers, and WARP."""

import json
import subprocess
import sys

import pytest
from msgspec.structs import replace

from mangekyo.errors import Unsupported
from mangekyo.gpu.kernel import Kernel
from mangekyo.gpu.languages import language_for
from running import assert_verified
from stages import every_stage

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")
QUICK = ("--benchmark", 5, "--warmup", 0, "--resolution", "160x90", "--json")


def test_feature_level_10_runs_what_it_can(cli):
    sizes = ("--particles", "4k", "--bodies", 500, "--iter", 60, "--size", 512)
    done = cli("bench", "--backend", "dx11", *sizes, *QUICK, MANGEKYO_D3D11_LEVEL="10_0")
    rows = json.loads(done.stdout)["results"]
    assert {row["device"]["api_version"] for row in rows} == {"FL 10_0"}
    assert {"stream", "stress", "render3d"} <= {row["workload"] for row in rows if row["verified"]}
    assert next(row for row in rows if row["workload"] == "nbody")["status"] == "unsupported"


def test_a_misspelt_feature_level_names_the_right_ones(cli):
    assert "10_0" in cli("bench", "--backend", "dx11", code=3, MANGEKYO_D3D11_LEVEL="9").stderr


def test_stress_needs_no_compute_shaders(gpu, monkeypatch):
    left = gpu.limits.features - {"compute", "vertex_buffers"}
    monkeypatch.setattr(gpu, "limits", replace(gpu.limits, features=left))
    assert_verified(gpu, "stress", iter=100)


def test_warp_is_chosen_by_name(cli):
    options = ("--workload", "stream", "--particles", 999, "--headless", "--benchmark", 5)
    rows = json.loads(cli("bench", "--warp", *options, "--json").stdout)["results"]
    assert [row["backend"] for row in rows] == ["dx12", "dx11"]
    assert all(row["verified"] and row["device"]["kind"] == "software" for row in rows)


def test_shader_model_6_compiles(gpu, monkeypatch):
    """Wine cannot run DXIL, so the device only pretends to have what needs it."""
    if gpu.adapter.backend != "dx12":
        pytest.skip("only Direct3D 12 has shader model 6")

    def never_run(*arguments):
        raise Unsupported("these kernels are only compiled")

    features = gpu.limits.features | {"fp16", "subgroups"}
    monkeypatch.setattr(gpu, "limits", replace(gpu.limits, features=features))
    monkeypatch.setattr(gpu, "kernels", {})
    monkeypatch.setattr(gpu, "run", lambda commands: None)
    monkeypatch.setattr(gpu.language, "build", never_run)
    monkeypatch.setattr(Kernel, "handle", property(never_run))
    stages = [s for s in every_stage(gpu) if {"USE_FP16", "USE_SUBGROUPS"} & s.defines.keys()]
    assert stages
    hlsl = language_for(gpu.adapter, gpu.limits)
    for stage in stages:
        assert b"DXIL" in hlsl.build(hlsl.translate(stage).text, stage, "")


def test_a_script_can_close_its_only_device(backend):
    code = f"import mangekyo; mangekyo.open_device({backend!r}).close()"
    subprocess.run([sys.executable, "-c", code], check=True)
