import sys
from dataclasses import replace

import pytest

from mangekyo.measure.cases import tests_of as cases_of
from mangekyo.measure.options import Budget
from mangekyo.measure.trial import trial
from running import InProcess


def vendors_row(gpu, workload, **options):
    case = cases_of({"workload": workload, "vendor": True, **options})[-1]
    assert case.library
    case = replace(case, ladder=case.ladder[-1:])
    return trial(InProcess(gpu), gpu.adapter, case, 0, Budget(frames=5, warmup=0), False).fields


@pytest.fixture
def cuda(gpu):
    if gpu.adapter.backend != "cuda":
        pytest.skip("vendors' routines run on CUDA")
    pytest.importorskip("cupy")
    return gpu


@pytest.mark.parametrize(
    ("workload", "options"),
    [
        *[("gemm", {"size": "1000x37x513", "variant": v}) for v in ("blocked", "nt", "tn", "tt")],
        ("gemm", {"size": "1", "precision": "fp64"}),
        ("conv", {"size": "131x37x7"}),
        *[("matrix", {"variant": each}) for each in ("fp16", "int8", "bf16", "tf32")],
    ],
    ids=str,
)
def test_a_routine_verifies(cuda, workload, options):
    fields = vendors_row(cuda, workload, **options)
    assert fields["status"] == "ok", fields["reason"]


def test_a_routine_that_does_nothing_is_wrong(cuda, monkeypatch):
    monkeypatch.setattr("mangekyo.gpu.cublas.gemm", lambda *arguments: lambda: None)
    assert vendors_row(cuda, "gemm", size=64)["status"] == "wrong"


@pytest.mark.parametrize("workload", ["gemm", "conv"])
def test_without_cupy_the_row_names_the_extra(one_gpu, monkeypatch, workload):
    monkeypatch.setitem(sys.modules, "cupy", None)
    fields = vendors_row(one_gpu, workload, size=8)
    assert fields["status"] == "unsupported"
    assert "`vendor` extra" in fields["reason"]
