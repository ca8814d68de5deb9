"""The memory test and the audit of a burn's frames, on every API."""

import numpy as np
import pytest
from msgspec.structs import replace

from mangekyo.errors import DriverError, Unsupported, WrongResult
from mangekyo.health import loads, memory
from mangekyo.measure.cases import tests_of as _tests_of
from mangekyo.measure.runner import Runner
from running import InProcess, edited_kernels

STORE = "cells[GLOBAL_X] = following;"


@pytest.fixture
def small(gpu, monkeypatch):
    """Three chunks, the last of them short."""
    if not gpu.has("atomics"):
        pytest.skip("no atomics")
    monkeypatch.setattr(memory, "_extent", lambda gpu: (None, 2**17 + 4000))
    monkeypatch.setattr(memory, "_CHUNK_BYTES", 2**16)
    return gpu


def swept(gpu):
    return memory.sweep_memory(InProcess(gpu), gpu.adapter)


def test_sound_memory_has_no_error(small):
    test = swept(small)
    assert (test.errors, test.tested_bytes) == (0, 2**17 + 4000)


def test_a_stuck_bit_is_named(small):
    stuck = "if (params.chunk == 2u && GLOBAL_X == 5u) following.z |= 8u; "
    with edited_kernels(STORE, stuck + STORE):
        test = swept(small)
    assert [(word.address, word.bits) for word in test.examples] == [(2**17 + 88, [3])]
    assert test.errors in (15, 16)  # a pattern and its inverse follow each other


def test_two_addresses_of_one_cell_are_found(one_gpu, monkeypatch):
    monkeypatch.setattr(memory, "_extent", lambda gpu: (None, 2**17))
    monkeypatch.setattr(memory, "_allocate", lambda gpu, wanted: [gpu.empty(64, memory._CELL)] * 2)
    assert swept(one_gpu).errors > 0


def test_a_gpu_that_compares_nothing_does_not_pass(one_gpu, monkeypatch):
    monkeypatch.setattr(memory, "_extent", lambda gpu: (None, 2**12))
    with (
        edited_kernels("== 0u) return;", ">= 0u) return;"),
        pytest.raises(WrongResult, match="missed"),
    ):
        swept(one_gpu)


def test_every_bit_is_tried_both_ways_beside_its_neighbour():
    words = np.array([memory._content(0, np.array([7]), n)[0, 0] for n in range(20)])
    for bit in range(31):
        assert set(words >> bit & 3) == {0, 1, 2, 3}


def test_it_takes_what_the_driver_gives(one_gpu, monkeypatch):
    empty = one_gpu.empty

    def scarce(count, *arguments):
        if one_gpu.room.working_set + 16 * count > 100 * 2**20:
            raise DriverError("out of memory")
        return empty(count, *arguments)

    monkeypatch.setattr(one_gpu, "empty", scarce)
    assert sum(chunk.nbytes for chunk in memory._allocate(one_gpu, 2**30)) == 96 * 2**20


@pytest.mark.parametrize(
    ("kind", "free", "wanted"),
    [
        ("discrete", 80e9, 76e9),
        ("integrated", 80e9, 4e9),
        ("software", None, memory.SOFTWARE_BYTES),
    ],
)
def test_how_much_is_tested(one_gpu, monkeypatch, kind, free, wanted):
    monkeypatch.setattr(memory, "host_room", lambda: 8e9)
    monkeypatch.setattr(one_gpu, "adapter", replace(one_gpu.adapter, kind=kind))
    monkeypatch.setattr(one_gpu, "limits", replace(one_gpu.limits, free_bytes=free))
    assert memory._extent(one_gpu)[1] == wanted


def audited(gpu, frames=12):
    gpu.reset((32, 18))
    load = loads.Audited(gpu, _tests_of({"workload": "plasma", "iter": 4})[0], 0)
    with Runner(gpu, load.plan, flights=2) as runner:
        runner.whole(frames)
    return load


def test_the_audit_counts_frames_and_wrong_words(small):
    load = audited(small)
    assert load.errors(12) == (0, "")
    assert "skipped" in load.errors(13)[1]
    with edited_kernels("float hue =", "if (FRAME == 11u && GLOBAL_X < 3u) return; float hue ="):
        assert audited(small).errors(12)[0] == 3


def test_a_load_that_the_gpu_lacks_gives_way(one_gpu):
    if one_gpu.adapter.kind != "software":
        pytest.skip("it may have matrix units")
    with pytest.raises(Unsupported, match="matrix units"):
        loads._first_that_runs(one_gpu, ["matrix"])
    assert loads._first_that_runs(one_gpu, ["matrix", "compute"])[1].load == "compute"
