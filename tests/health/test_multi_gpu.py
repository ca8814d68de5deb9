"""`plasma`, alone and shared. In this process, a second device on one adapter stands for a twin."""

import json
from dataclasses import replace

import pytest

import mangekyo
from mangekyo.gpu.device import Device
from mangekyo.measure.options import Budget
from mangekyo.measure.pair import Pair
from mangekyo.measure.partners import shared_tests
from mangekyo.measure.trial import trial
from running import InProcess, assert_caught, assert_verified, edited_kernels

PLASMA = {"workload": "plasma", "iter": 5}
STREAM = {"workload": "stream", "particles": 3001}


@pytest.mark.parametrize(("steps", "resolution"), [(1, "97x61"), (300, "33x70"), (3000, "9x5")])
def test_plasma_verifies(gpu, steps, resolution):
    assert_verified(gpu, "plasma", iter=steps, resolution=resolution)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("tally = tally *", "if (left != 1u || place % 100u != 7u) tally = tally *"),
        ("params.view.w, x);", "left % 100u == 7u ? 0.0f : params.view.w, x);"),
    ],
)
def test_broken_plasma_is_wrong(one_gpu, old, new):
    assert_caught(one_gpu, "plasma", old, new, iter=200, resolution="64x36")


def shared(gpu, sharing, options):
    [test] = shared_tests({"multi_gpu": sharing, "resolution": "65x37", **options})
    if test.name == "stream" and not gpu.has("vertex_buffers"):
        pytest.skip("it cannot draw points")
    context = InProcess(gpu)
    with Device(gpu.adapter) as second:
        devices = iter((gpu, second))
        context.device = lambda *arguments: next(devices)
        test = replace(test, partner=gpu.adapter)
        return trial(context, gpu.adapter, test, 0, Budget(frames=5, warmup=0), False).fields


@pytest.mark.parametrize(
    ("sharing", "options"), [("afr", PLASMA | {"flights": 6}), ("sfr", PLASMA), ("sfr", STREAM)]
)
def test_the_composed_picture_is_one_gpus(gpu, sharing, options):
    fields = shared(gpu, sharing, options)
    assert fields["status"] == "ok", fields["reason"]
    assert min(fields["figures"][name] for name in ("scaling", "one_gpu", "copy_ms")) > 0


@pytest.mark.parametrize(
    ("sharing", "options"), [("afr", PLASMA), ("sfr", PLASMA), ("sfr", STREAM)]
)
def test_a_stale_copy_is_wrong(one_gpu, monkeypatch, sharing, options):
    deliver = Pair._deliver
    monkeypatch.setattr(
        Pair, "_deliver", lambda pair, sent: pair.frames < 8 and deliver(pair, sent)
    )
    assert "composed picture differs" in shared(one_gpu, sharing, options)["reason"]


def test_frames_out_of_turn_are_wrong(one_gpu):
    with edited_kernels(" + params.start;", ";"):
        assert shared(one_gpu, "afr", PLASMA)["status"] == "wrong"


def test_two_devices_from_the_command_line(rig):
    rig.twins()
    small = ("--iter", 2, "--resolution", "64x36", "--benchmark", 5, "--warmup", 0, "--flights", 4)
    rig.run("bench", "--workload", "plasma", *small, "--label", "one")
    assert "times one GPU's speed" in rig.run("bench", "--multi-gpu", "AFR", *small).stdout
    [row] = json.loads(rig.run("bench", "--like", "latest", "--benchmark", 5, "--json").stdout)[
        "results"
    ]
    assert (row["params"]["multi_gpu"], row["verified"]) == ("afr", True)
    with pytest.raises(mangekyo.MangekyoError, match="no row in common"):
        mangekyo.compare("one", "latest")


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("afr --workload stream", 2, "which has state"),
        ("sfr --workload nbody", 2, "cannot share nbody"),
        ("afr --flights 2", 2, "4 or more"),
        ("afr --capture 5", 2, "--capture"),
        ("both", 2, "choose from afr, sfr"),
        ("afr --gpu 0", 2, "takes two GPUs"),
    ],
)
def test_refusals(rig, arguments, code, words):
    assert words in rig.run("bench", "--multi-gpu", *arguments.split(), code=code).stderr
