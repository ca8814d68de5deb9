import shutil
import subprocess
from pathlib import Path

import pytest

from mangekyo.gpu.facts import Adapter
from mangekyo.gpu.languages import language_for
from stages import every_stage


def check(source):
    # With no address spaces, the two atomic overloads would be one function.
    source = source.replace("MK_ATOMIC_ADD(threadgroup)", "")
    flags = ["-fsyntax-only", "-std=c++17", "-w", "-xc++", f"-I{Path(__file__).parent}"]
    return subprocess.run(["c++", *flags, "-"], input=source, capture_output=True, text=True).stderr


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_every_stage_is_valid(one_gpu):
    msl = language_for(Adapter(backend="metal", index=0, name=""), one_gpu.limits)
    stages = [stage for stage in every_stage(one_gpu) if "USE_FP64" not in stage.defines]
    assert {stage.kind for stage in stages} == {"kernel", "vertex", "fragment"}
    for stage in stages:
        assert check(msl.translate(stage).text) == ""
    assert "error" in check(msl.translate(stages[0]).text.replace("mk_l;", "mk_g.x;"))
