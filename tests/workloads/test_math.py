"""gemm, conv, fractal and pathtrace."""

import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from mangekyo.cli.main import main
from mangekyo.errors import UsageError
from mangekyo.measure.cases import tests_of as cases_of
from mangekyo.workloads import conv, gemm
from mangekyo.workloads.catalogue import built_in
from mangekyo.workloads.products import checked_lines
from running import assert_caught, assert_verified, outcome_of


@pytest.mark.parametrize(
    ("workload", "options"),
    [
        ("gemm", {"size": "1000x37x513"}),
        ("gemm", {"size": "1"}),
        ("gemm", {"size": "67x132x16", "precision": "fp64"}),
        ("gemm", {"size": "131x37x53", "variant": "naive"}),
        ("gemm", {"size": "131x37x53", "variant": "tiled"}),
        ("gemm", {"size": "132x68x41", "variant": "tt"}),
        ("conv", {"size": "131x37x7"}),
        ("conv", {"size": "1x1x7"}),
        *[("conv", {"size": "131x37x3", "variant": each}) for each in conv.Conv.variants[:-1]],
        *[("fractal", {"size": "97x61", "variant": each}) for each in ("mandelbrot", "julia")],
        ("fractal", {"size": "97x61", "variant": "mandelbulb"}),
        ("pathtrace", {"size": "97x61"}),
        *[(each, {"size": "1"}) for each in ("fractal", "pathtrace")],
    ],
    ids=str,
)
def test_verifies(gpu, workload, options):
    assert assert_verified(gpu, workload, **options)["tuning"]


@pytest.mark.parametrize(
    "options",
    [
        {"size": "132x68x41", "variant": "nt"},
        {"size": "132x68x41", "variant": "tn"},
        {"size": "131x67x5", "variant": "tn", "precision": "fp64"},
        {"size": "2x70001x3"},
        {"size": "3x2x20011"},
    ],
    ids=str,
)
def test_gemm_takes_any_layout(one_gpu, options):
    assert_verified(one_gpu, "gemm", **options)


@pytest.mark.parametrize("block", gemm._BLOCKS[1:], ids=str)
def test_every_block_that_the_search_may_choose(one_gpu, monkeypatch, block):
    if one_gpu.adapter.backend.startswith("dx"):
        pytest.skip("FXC takes seconds for each")
    monkeypatch.setattr(gemm, "_BLOCKS", [block])
    precision = "fp32" if gemm._blocks(4) else "fp64"
    fields = outcome_of(one_gpu, "gemm", size="131x260x71", precision=precision).fields
    assert fields["status"] == "ok" or "shared memory" in fields["reason"]


def test_conv_with_tall_blocks(one_gpu, monkeypatch):
    monkeypatch.setattr(conv, "_BLOCKS", [{"wide": 32, "high": 4, "rows": 8}])
    assert assert_verified(one_gpu, "conv", size="259x67x3")["tuning"]["rows"] == 8


@pytest.mark.parametrize("workload", ["gemm", "conv", "pathtrace"])
def test_splits_to_meet_small_limits(one_gpu, monkeypatch, workload):
    small = {"max_groups_x": 2, "max_groups_y": 3, "max_group_threads": 128}
    monkeypatch.setattr(one_gpu, "limits", replace(one_gpu.limits, max_shared_bytes=2**14, **small))
    assert_verified(one_gpu, workload, size="301x211" + "x7" * (workload != "pathtrace"))


GEMM = ("gemm", {"size": "300x201x400"})
CONV = ("conv", {"size": "401x300x3"})
MANDELBROT, JULIA, BULB = (
    ("fractal", {"size": "300x200", "variant": each}) for each in built_in()["fractal"].variants
)
TRACE = ("pathtrace", {"size": "300x200"})


@pytest.mark.parametrize(
    ("case", "old", "new"),
    [
        (GEMM, "at <= end ?", "at < end ?"),
        (GEMM, "&& column < params.n)", "&& column < params.n && row % 100u != 7u)"),
        (CONV, "if (GLOBAL_X < items && y", "if (y % 100u != 7u && GLOBAL_X < items && y"),
        (CONV, "x < items && y < params.height", "x < items && y < params.height - 1u"),
        (MANDELBROT, "left != 0u; left -= 8u", "left != 8u; left -= 8u"),
        (
            JULIA,
            "{ ITERATE4 ITERATE4 }",
            "{ ITERATE4 if (left == 8u) count += 4.0f; else { ITERATE4 } }",
        ),
        (BULB, "if (found.x < 0.002f)", "if (found.x < 0.002f || GLOBAL_X % 100u == 7u)"),
        (TRACE, "path < PATHS;", "path < (pixel % 100u == 7u ? 3u : PATHS);"),
        (TRACE, "1.0f / 1.5f : 1.5f", "1.0f / 1.49f : 1.49f"),
    ],
)
def test_a_broken_kernel_is_wrong(one_gpu, case, old, new):
    workload, options = case
    assert_caught(one_gpu, workload, old, new, **options)


@pytest.mark.parametrize(
    ("workload", "size"),
    [("gemm", "1M"), ("gemm", "1x1x2M"), ("conv", "1Mx1Mx3"), ("fractal", "1x70000")],
)
def test_too_much_is_unsupported_before_any_allocation(one_gpu, monkeypatch, workload, size):
    monkeypatch.setattr("mangekyo.gpu.buffer.Allocation.handle", property(pytest.fail))
    fields = outcome_of(one_gpu, workload, size=size).fields
    assert fields["status"] == "unsupported"
    assert "the limit is" in fields["reason"]


@pytest.mark.parametrize(
    ("workload", "size", "form"),
    [
        ("gemm", "64x64", "MxNxK"),
        ("gemm", "1GiB", "MxNxK"),
        ("conv", "64x64x4", "odd"),
        ("conv", "64x64x17", "at most 15"),
        ("pathtrace", "4x4x4", "WxH"),
    ],
)
def test_a_malformed_size_gets_the_form(workload, size, form):
    with pytest.raises(UsageError, match=form):
        cases_of({"workload": workload, "size": size})


def test_an_image_alone_gets_each_filter():
    cases = cases_of({"workload": "conv", "size": "640x480"})
    assert [case.params(0)["size"] for case in cases] == ["640x480x3", "640x480x7", "640x480x11"]


def test_one_vendors_row_stands_beside_each_problem():
    cases = cases_of({"workload": "gemm,matrix", "variant": "all", "vendor": True})
    assert [case.variant for case in cases if case.library] == [
        *("NN", "NT", "TN", "TT"),
        *("fp16", "int8", "bf16", "tf32"),
    ]


@given(st.integers(1, 2**20), st.integers(1, gemm.MAX_DEPTH))
def test_checked_lines_hold_both_ends_and_stay_few(side, depth):
    lines = checked_lines(side, depth)
    assert (lines[0], lines[-1]) == (0, side - 1)
    assert (np.diff(lines) > 0).all()
    assert len(lines) * depth <= 6 * 2**20


def test_the_examples_in_the_docs_name_cases(home, one_backend):
    page = (Path(__file__).parents[2] / "docs" / "math-workloads.md").read_text(encoding="utf-8")
    examples = re.findall(r"^mangekyo (bench .*)", page, re.M)
    assert len(examples) > 3
    for example in examples:
        arguments = [*example.split(), "--backend", one_backend, "--dry-run"]
        done = CliRunner().invoke(main, arguments)
        assert done.exit_code == 0, done.output
        assert arguments[2].split(",")[0] in done.stdout
