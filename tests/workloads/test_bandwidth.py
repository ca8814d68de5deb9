import json
import re
from pathlib import Path

import pytest
from msgspec.structs import replace

from mangekyo.errors import UsageError
from mangekyo.workloads.bandwidth import Bandwidth
from running import assert_caught, assert_verified, outcome_of


@pytest.fixture(autouse=True)
def few_laps(monkeypatch):
    monkeypatch.setattr("mangekyo.workloads.arrays.LAPPED_BYTES", {False: 2**18, True: 2**18})


@pytest.mark.parametrize("variant", Bandwidth.variants)
def test_verifies(gpu, variant):
    assert_verified(gpu, "bandwidth", variant=variant, size=100_003)


@pytest.mark.parametrize("variant", ["write", "triad", "axpy", "dot"])
def test_verifies_fp64(gpu, variant):
    assert_verified(gpu, "bandwidth", variant=variant, precision="fp64", size=50_021)


@pytest.mark.parametrize("size", [1, 4099])
@pytest.mark.parametrize("variant", ["read", "triad"])
def test_a_small_array_is_crossed_many_times(gpu, variant, size):
    assert assert_verified(gpu, "bandwidth", variant=variant, size=size)["tuning"]["laps"] > 1


@pytest.mark.parametrize("variant", ["write", "triad", "axpy", "dot"])
def test_more_than_one_binding_takes(gpu, monkeypatch, variant):
    monkeypatch.setattr(gpu, "limits", replace(gpu.limits, max_binding=2**17, max_groups_x=7))
    assert_verified(gpu, "bandwidth", variant=variant, size=100_003)


@pytest.mark.parametrize(
    ("variant", "size", "old", "new"),
    [
        ("write", 100_003, "count) c[i] = VALUE", "count && i % 100u != 7u) c[i] = VALUE"),
        ("triad", 100_003, "b[i] * REAL(params.scale)", "b[i - i % 2u] * REAL(params.scale)"),
        ("copy", 4099, "if (i < params.count) {", "if (i < params.count && GROUP_X != 3u) {"),
        ("axpy", 100_003, "count) c[i] = c[i]", "count && FRAME != 3u) c[i] = c[i]"),
        ("dot", 100_003, "place < params.count ?", "place < params.count && i != 777u ?"),
    ],
)
def test_a_broken_kernel_is_wrong(one_gpu, variant, size, old, new):
    assert_caught(one_gpu, "bandwidth", old, new, variant=variant, size=size)


@pytest.mark.parametrize("variant", ["axpy", "dot"])
def test_verifies_after_a_search(one_gpu, monkeypatch, variant):
    monkeypatch.setattr("mangekyo.workloads.tuning.searches", lambda gpu: True)
    monkeypatch.setattr(
        "mangekyo.workloads.bandwidth.CANDIDATES", [{"threads": 1024}, {"threads": 128}]
    )
    fields = assert_verified(one_gpu, "bandwidth", variant=variant, size=100_003)
    assert fields["tuning"]["threads"] in (1024, 128)


def test_a_size_is_a_count_or_bytes():
    parse = Bandwidth().parse_size
    assert parse("512MiB", "copy", "fp32") == parse("128M", "copy", "fp32") == [(2**27,)]
    assert parse("512MiB", "copy", "fp64") == [(2**26,)]
    assert parse("1B", "copy", "fp64") == [(1,)]
    for text in ("0", "-1", "12x12", "1.5", "3 miles", ""):
        with pytest.raises(UsageError, match="512MiB"):
            parse(text, "copy", "fp32")


def test_too_much_is_unsupported(one_gpu):
    fields = outcome_of(one_gpu, "bandwidth", size="64TiB").fields
    assert fields["status"] == "unsupported"
    assert "the limit is" in fields["reason"]


def test_the_sweep_in_the_docs(cli, one_backend):
    page = Path(__file__).parents[2] / "docs" / "memory-workloads.md"
    [example] = re.findall(r"^mangekyo (.*)", page.read_text(encoding="utf-8"), re.M)
    quick = ("--backend", one_backend, "--benchmark", 5, "--warmup", 0, "--json")
    rows = json.loads(cli(*example.split(), *quick).stdout)["results"]
    assert [row["params"]["size"] for row in rows] == [2**13, 2**18, 2**22, 2**25]
    assert all(row["verified"] and "cache" in row["notes"][0] for row in rows)
