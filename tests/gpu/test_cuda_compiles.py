import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from mangekyo.errors import Unsupported
from mangekyo.gpu.facts import Adapter
from mangekyo.gpu.languages import language_for, nvrtc
from stages import every_stage


def adapter(architecture="sm_90", driver="13.0"):
    return Adapter(backend="cuda", index=0, name="", architecture=architecture, api_version=driver)


@pytest.fixture
def with_nvrtc():
    try:
        nvrtc.libraries()
    except Unsupported as error:
        (pytest.fail if os.environ.get("MANGEKYO_TEST_NVRTC") else pytest.skip)(str(error))


def test_every_kernel_compiles(with_nvrtc, one_gpu):
    cuda = language_for(adapter(), one_gpu.limits)
    stages = [stage for stage in every_stage(one_gpu) if stage.kind == "kernel"]
    with ThreadPoolExecutor() as pool:
        built = list(pool.map(lambda s: cuda.build(cuda.translate(s).text, s, ""), stages))
    assert len(built) > 8
    assert all(code.startswith(b"\x7fELF") for code in built)


def test_a_gpu_newer_than_nvrtc_gets_ptx(with_nvrtc):
    code = nvrtc.compile_for(adapter("sm_990"), 'extern "C" __global__ void k() {}', [])
    assert b".entry k" in code


def test_an_nvrtc_newer_than_the_driver_says_which_to_install(monkeypatch):
    monkeypatch.setattr(nvrtc, "libraries", lambda: {13: "libnvrtc.so.13"})
    with pytest.raises(Unsupported, match="nvidia-cuda-nvrtc-cu12"):
        nvrtc.compile_for(adapter(driver="12.4"), "", [])
