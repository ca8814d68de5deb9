import io

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image

from mangekyo.workloads import nbody, stream, synthpeak
from running import assert_caught, assert_verified, outcome_of

PRECISIONS = ["fp32", "fp16", "fp64", "int32"]


@pytest.mark.parametrize(
    ("workload", "options"),
    [
        ("stream", {"particles": 1}),
        ("stream", {"particles": 50_021}),
        ("stream", {"particles": 1_000_003, "headless": True, "flights": 3}),
        ("stream", {"particles": 4099, "host_memory": True}),
        ("stream", {"particles": 999, "resolution": "1x1"}),
        ("nbody", {"bodies": 1}),
        ("nbody", {"bodies": 2311}),
        ("nbody", {"bodies": 300, "resolution": "97x211", "flights": 1}),
        ("stress", {"iter": 1}),
        ("stress", {"iter": 333}),
        ("stress", {"iter": 20_000, "resolution": "31x17"}),
        ("render3d", {"particles": 1}),
        ("render3d", {"particles": 20_011, "resolution": "641x359"}),
        *[("synthpeak", {"precision": each, "size": 1031}) for each in PRECISIONS],
    ],
    ids=str,
)
def test_verifies(gpu, workload, options):
    assert_verified(gpu, workload, **options)


def test_more_particles_than_one_dispatch_or_binding_takes(gpu):
    assert_verified(gpu, "stream", particles=16_777_217, headless=True)


@pytest.mark.parametrize(
    ("workload", "options"),
    [
        ("stream", {"particles": 20_011}),
        ("render3d", {"particles": 20_011}),
        ("nbody", {"bodies": 1500}),
        ("synthpeak", {"precision": "int32", "size": 40_000}),
    ],
    ids=str,
)
def test_splits_to_meet_small_limits(gpu, monkeypatch, workload, options):
    small = {"max_binding": 2**17, "max_groups_x": 7, "max_group_threads": 128}
    monkeypatch.setattr(gpu, "limits", replace(gpu.limits, max_shared_bytes=2**14, **small))
    monkeypatch.setattr("mangekyo.gpu.pacing.SUBMISSION_SECONDS", 0.002)
    assert_verified(gpu, workload, **options)


STREAM = ("stream", {"particles": 100_000})
NBODY = ("nbody", {"bodies": 2000})
STRESS = ("stress", {"iter": 200})
RENDER = ("render3d", {"particles": 20_000})


@pytest.mark.parametrize(
    ("case", "old", "new"),
    [
        (STREAM, "particle < params.count", "particle < params.count && particle % 100u != 7u"),
        (STREAM, "params.zero, 1u)", "params.zero, FRAME == 3u ? 0u : 1u)"),
        (STREAM, "as_float(velocity) * params.dt", "as_float(velocity) * params.dt * 0.99f"),
        (STREAM, "as_float(velocity) * params.dt", "as_float(0x7FC00000u | velocity)"),
        (STREAM, "float shown = left == x", "float shown = VERTEX % 100u != 7u && left == x"),
        (NBODY, "index < params.count ?", "index < params.count && index % 100u != 7u ?"),
        (NBODY, "pull * params.dt", "pull * (i % 100u == 7u ? 0.0f : params.dt)"),
        (NBODY, "0.25f * p.x + 0.56f * p.y", "0.25f * p.x - 0.56f * p.y"),
        (STRESS, "left != 0u", "left > 2u"),
        (
            STRESS,
            "block = params.blocks;",
            "block = uint(PIXEL.x) % 100u == 7u ? 0u : params.blocks;",
        ),
        (RENDER, "billboards[INSTANCE]", "billboards[INSTANCE % 100u == 7u ? 0u : INSTANCE]"),
        (RENDER, "(distance_away - 3.0f) * 1.5f", "0.5f * distance_away"),
        *[
            (("synthpeak", {"precision": each, "size": 2000}), old, new)
            for each in PRECISIONS
            for old, new in [
                ("0u; --leg) { LEG IN_STEP;", "(GLOBAL_X % 100u == 7u ? 1u : 0u); --leg) { LEG"),
                (
                    "STEP64 STEP32 STEP32",
                    "STEP64 STEP32 STEP16 STEP4 STEP4 STEP4 STEP1 STEP1 STEP1",
                ),
            ]
        ],
        (
            ("synthpeak", {"size": 2000}),
            "GLOBAL_X < params.count",
            "FRAME < 2u && GLOBAL_X < 2000u",
        ),
    ],
)
def test_a_broken_kernel_is_wrong(gpu, case, old, new):
    workload, options = case
    if "VERTEX" in new or "p.x" in new:
        assert_verified(gpu, "render3d", particles=1)  # skips where nothing is drawn
    assert_caught(gpu, workload, old, new, **options)


@pytest.mark.parametrize(
    ("workload", "options"), [("stream", {"particles": "1T"}), ("nbody", {"bodies": "64G"})]
)
def test_too_much_is_unsupported_before_any_allocation(gpu, monkeypatch, workload, options):
    monkeypatch.setattr("mangekyo.gpu.buffer.Allocation.handle", property(pytest.fail))
    fields = outcome_of(gpu, workload, **options).fields
    assert fields["status"] == "unsupported"
    assert "the limit is" in fields["reason"]


def test_the_picture_is_upright(gpu):
    """The knot has two lobes at the top and one at the bottom."""
    png = outcome_of(gpu, "render3d", picture=True, particles=1).png
    assert Image.open(io.BytesIO(png)).size == (320, 180)
    png = outcome_of(gpu, "stream", picture=True, particles=30_000).png
    lit = np.asarray(Image.open(io.BytesIO(png))).max(axis=2) > 60
    top, bottom = (np.ptp(np.flatnonzero(rows.any(axis=0))) for rows in (lit[:50], lit[-50:]))
    assert top > 1.5 * bottom


@pytest.mark.parametrize(
    ("module", "options", "way"),
    [
        *[(stream, {"particles": 5003, "headless": True}, way) for way in (1, 2, 3)],
        (nbody, {"bodies": 700, "headless": True}, 2),
        (synthpeak, {"precision": "fp32", "size": 300}, 2),
        (synthpeak, {"precision": "fp16", "size": 300}, 2),
        (synthpeak, {"precision": "fp64", "size": 300}, 1),
    ],
)
def test_what_a_search_may_choose_verifies(gpu, monkeypatch, module, options, way):
    monkeypatch.setattr(stream, "_WORTH_A_SEARCH", 0)
    monkeypatch.setattr(module, "tune", lambda gpu, key, ways, work: (ways[way], work(ways[way])))
    assert_verified(gpu, module.__name__.rpartition(".")[2], **options)
