import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from mangekyo.errors import UsageError
from mangekyo.gpu.commands import Copy, Pass
from mangekyo.measure.cases import tests_of as _tests_of
from mangekyo.workloads import drawcalls, gemv, latency, lbm, reduce, stencil, transfer
from running import assert_caught, assert_verified, outcome_of


@pytest.fixture(autouse=True)
def few_laps(monkeypatch):
    monkeypatch.setattr("mangekyo.workloads.arrays.LAPPED_BYTES", {False: 2**20, True: 2**20})


@pytest.mark.parametrize(
    ("workload", "variant", "size"),
    [
        *[("reduce", each, 70_001) for each in reduce.Reduce.variants],
        *[("transfer", each, 70_001) for each in transfer.Transfer.variants],
        ("latency", "dispatch", 1),
        ("latency", "chase", 1_000_003),
        ("stencil", None, "67x19x11"),
        ("gemv", "N", "37x20011"),
        ("gemv", "T", "20011x37"),
        ("lbm", "fp32", "67x5x3"),
        ("lbm", "fp16", "131x5x3"),
        ("texture", None, "131x67"),
        ("shared", None, 1031),
        ("drawcalls", "single", 1031),
        ("drawcalls", "threaded", 1031),
    ],
)
def test_verifies_at_an_odd_size_and_at_1(gpu, workload, variant, size):
    assert_verified(gpu, workload, variant=variant, size=size)
    assert_verified(gpu, workload, variant=variant, size=1)


@pytest.mark.parametrize("variant", ["N", "T"])
def test_gemv_in_fp64(gpu, variant):
    assert_verified(gpu, "gemv", variant=variant, precision="fp64", size="517x1031")


@pytest.mark.parametrize(
    ("workload", "variant", "size"),
    [
        ("reduce", "conflict-free", 100_003),
        ("reduce", "atomic", 100_003),
        ("transfer", "d2h", 100_003),
        ("transfer", "triad", 400_009),
        ("stencil", None, "67x19x53"),
        ("gemv", "N", "301x503"),
        ("gemv", "T", "301x503"),
        ("lbm", "fp32", "17x13x23"),
        ("texture", None, "331x167"),
    ],
)
def test_splits_to_meet_small_limits(gpu, monkeypatch, workload, variant, size):
    small = {"max_binding": 2**17, "max_groups_x": 7, "max_image_size": 150}
    monkeypatch.setattr(gpu, "limits", replace(gpu.limits, **small))
    assert_verified(gpu, workload, variant=variant, size=size)


@pytest.mark.parametrize(
    ("workload", "variant", "sides"),
    [
        ("stencil", None, (80, 20, 12)),
        ("lbm", "fp16", (9, 6, 4)),
        ("gemv", "N", (600, 3000)),
        ("gemv", "T", (3000, 600)),
    ],
)
@settings(max_examples=10)
@given(data=st.data())
def test_any_shape_verifies(one_gpu, workload, variant, sides, data):
    size = "x".join(str(data.draw(st.integers(1, most))) for most in sides)
    assert_verified(one_gpu, workload, variant=variant, size=size)


@pytest.mark.parametrize(
    ("module", "variant", "size"),
    [
        (reduce, None, 70_001),
        (stencil, None, "67x19x11"),
        (lbm, None, "67x5x3"),
        (gemv, "N", "131x9001"),
        (gemv, "T", "301x1503"),
    ],
)
def test_every_candidate_of_the_search_verifies(one_gpu, monkeypatch, module, variant, size):
    for candidate in module.CANDIDATES:
        monkeypatch.setattr(module, "CANDIDATES", [candidate])
        name = module.__name__.rpartition(".")[2]
        assert assert_verified(one_gpu, name, variant=variant, size=size)["tuning"] == candidate


@pytest.mark.parametrize(
    ("workload", "variant", "size", "old", "new"),
    [
        ("reduce", "naive", 70_001, "params.count ? term", "params.count - 1000u ? term"),
        ("reduce", "atomic", 70_001, "(at < params.count ?", "(at < params.count && at != 77u ?"),
        (
            "reduce",
            "atomic",
            70_001,
            "tree_sum(own_sum())",
            "FRAME == 3u ? 0u : tree_sum(own_sum())",
        ),
        (
            "transfer",
            "triad",
            70_001,
            "count) c[i] = VALUE",
            "count && i % 100u != 7u) c[i] = VALUE",
        ),
        ("latency", "dispatch", 1, "(1) { state[0]", "(1) { if (FRAME != 3u) state[0]"),
        ("latency", "chase", 1_000_003, "left != 0u", "left > (FRAME == 3u ? 1u : 0u)"),
        ("stencil", None, "67x19x11", "weight(z < last)", "weight(z < last && cell % 100u != 7u)"),
        ("gemv", "N", "301x503", "(column < params.pitch ?", "(column + 1u < params.pitch - 1u ?"),
        ("gemv", "T", "301x503", "REAL(row < params.rows ?", "REAL(row + 1u < params.rows ?"),
        ("lbm", "fp32", "67x5x3", "GLOBAL_X >= area", "GLOBAL_X >= area || GLOBAL_X % 100u == 7u"),
        ("lbm", "fp16", "131x5x3", "odd && x == 0u ?", "odd && x == 1u ?"),
        ("texture", None, "131x67", "(x < params.width &&", "(x < params.width && x != 77u &&"),
        ("shared", None, 1031, "READ(7u)", "if (left != 1u || GLOBAL_X % 100u != 7u) READ(7u)"),
        (
            "drawcalls",
            "single",
            1031,
            "0.5f, 1.0f",
            "params.levels % 100u == 7u ? 2.0f : 0.5f, 1.0f",
        ),
    ],
)
def test_a_broken_kernel_is_wrong(one_gpu, workload, variant, size, old, new):
    assert_caught(one_gpu, workload, old, new, variant=variant, size=size)


@pytest.mark.parametrize("variant", ["h2d", "d2h"])
def test_a_short_copy_is_wrong(gpu, monkeypatch, variant):
    def short(source, destination, overlap):
        return Copy(source[:-700], destination[:-700], overlap)

    monkeypatch.setattr(transfer, "Copy", short)
    assert outcome_of(gpu, "transfer", variant=variant, size=70_001).fields["status"] == "wrong"


def test_more_draws_than_pixels_keep_their_order(gpu, monkeypatch):
    options = {"variant": "threaded", "size": 503, "resolution": "13x7"}
    assert_verified(gpu, "drawcalls", **options)
    monkeypatch.setattr(drawcalls, "Pass", lambda name, draws, **k: Pass(name, draws[::-1], **k))
    assert outcome_of(gpu, "drawcalls", **options).fields["status"] == "wrong"


@given(st.integers(1, 5000))
def test_the_tour_visits_each_node_once(nodes):
    assert np.array_equal(np.sort(latency.node_at(np.arange(nodes), nodes)), np.arange(nodes))


def test_the_tour_has_no_stride_to_prefetch():
    steps = np.diff(latency.node_at(np.arange(4096), 2**20).astype(np.int64))
    assert np.unique(steps, return_counts=True)[1].max() < len(steps) / 100


def test_the_running_total_starts_after_the_search(one_gpu, monkeypatch):
    monkeypatch.setattr("mangekyo.workloads.tuning.searches", lambda gpu: True)
    assert_verified(one_gpu, "reduce", size=300_007)


def test_the_collision_keeps_mass_and_momentum():
    before = lbm.SHARES * np.random.default_rng(1).uniform(0.75, 1.25, (100, 19))
    after = lbm.relax(before)
    assert not np.allclose(after, before)
    assert np.allclose(after.sum(axis=1), before.sum(axis=1))
    assert np.allclose(after @ lbm.WAYS, before @ lbm.WAYS)


@pytest.mark.parametrize(
    ("workload", "text", "size"),
    [
        ("reduce", "1MiB", (2**18,)),
        ("stencil", "512MiB", (512, 512, 512)),
        ("stencil", "640x480", (640, 480, 1)),
        ("lbm", "100", (100, 100, 100)),
        ("gemv", "1GiB", (16384, 16384)),
        ("gemv", "1000x37", (1000, 37)),
        ("texture", "512MiB", (8192, 4096)),
    ],
)
def test_sizes(workload, text, size):
    assert _tests_of({"workload": workload, "size": text})[0].ladder == (size,)


@pytest.mark.parametrize(
    ("workload", "text"),
    [("gemv", "2x3x4"), ("texture", "2x3x4"), ("stencil", "4x0x4"), ("latency", "big")],
)
def test_a_malformed_size_names_the_forms(workload, text):
    with pytest.raises(UsageError, match="512MiB"):
        _tests_of({"workload": workload, "size": text})


@pytest.mark.parametrize(
    ("workload", "variant"),
    [
        *[(each, None) for each in ("reduce", "stencil", "gemv", "lbm", "texture", "shared")],
        ("transfer", "h2d"),
        ("transfer", "triad"),
        ("latency", "chase"),
        ("drawcalls", None),
    ],
)
def test_too_much_is_unsupported_before_any_allocation(one_gpu, monkeypatch, workload, variant):
    monkeypatch.setattr("mangekyo.gpu.buffer.Allocation.handle", property(pytest.fail))
    fields = outcome_of(one_gpu, workload, variant=variant, size="1T").fields
    assert fields["status"] == "unsupported"
    assert "the limit is" in fields["reason"]


@pytest.mark.parametrize("workload", ["transfer", "texture"])
def test_host_memory_is_refused_where_it_would_be_a_false_label(one_gpu, workload):
    assert outcome_of(one_gpu, workload, host_memory=True).fields["status"] == "unsupported"


def test_an_image_of_too_many_textures_is_unsupported(one_gpu):
    assert "the limit is 1,024" in outcome_of(one_gpu, "texture", size="8Mx1").fields["reason"]
