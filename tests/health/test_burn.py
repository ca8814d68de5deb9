import json
import signal
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mangekyo
from made_sensors import Told
from mangekyo.gpu.sensors import MemoryFaults, Reading
from mangekyo.health.loads import Began, Interval
from mangekyo.health.record import Speeds, Thinned, Vitals
from mangekyo.workloads import GB_PER_S


def burned(rig, *options, code):
    done = rig.run("burn", "--json", "--load", "memory", *options, code=code)
    return json.loads(done.stdout)["results"]


@pytest.mark.parametrize(
    ("act", "status", "words"),
    [("time.sleep(999)", "timeout", "it hung: no progress"), ("os._exit(3)", "failed", "died")],
)
def test_one_gpu_is_lost_and_the_other_goes_on(rig, act, status, words):
    rig.twins()
    rig.inject(f"on(0, lambda gpu: {act}, after=8)")
    lost, well = burned(rig, "--time", 0.5, "--timeout", 6, code=1)
    assert (lost["status"], well["status"]) == (status, "ok")
    assert words in lost["reason"]
    assert 0 < well["figures"]["stability"] <= 1


@pytest.mark.parametrize("frame", [0, 12])
def test_a_gpu_that_crawls_has_stopped_making_progress(rig, monkeypatch, frame):
    monkeypatch.setattr("mangekyo.health.burner._SET_UP_SECONDS", 0)
    rig.inject(f"""
        def crawl(gpu):
            while True:
                gpu.fill(gpu.empty(1), 0)
                time.sleep(0.3)
        on(0, crawl, after={frame})
    """)
    [row] = burned(rig, "--time", 60, "--timeout", 4, code=1)
    assert row["status"] == "timeout"


def test_one_wrong_bit_in_one_frame_fails(rig):
    rig.inject("""
        edit("(tally &", "((FRAME == 11u && place == 77u ? tally ^ 0x40000000u : tally) &")
        import mangekyo.gpu.device as device
        device.Device.reset.__defaults__ = ((64, 36), "device")
    """)
    said = rig.run("burn", "--load", "plasma", "--time", 0.5, code=1).stdout
    assert "FAIL" in said
    assert "1 wrong word in" in said


def test_heat_stops_it(rig):
    rig.card(Told(celsius=86, throttled=("heat",)))
    said = rig.run("burn", "--time", "1h", "--load", "memory", "--max-temp", "85°C", code=1).stdout
    assert "stopped at 86 °C: the limit is 85 °C" in said
    assert "by heat after 0.0 s" in said
    assert "390 W, 98% of its limit" in said


def test_errors_that_ecc_hides_fail(rig):
    counts = iter(range(999))
    sensor = Told()
    sensor.memory_faults = lambda: MemoryFaults(next(counts), 0)
    rig.card(sensor)
    [row] = burned(rig, "--time", 0.2, code=1)
    assert "corrected during this test" in row["reason"]


def test_sigterm_saves_what_there_is(rig, monkeypatch):
    monkeypatch.setattr(
        "mangekyo.cli.burn_view._log", lambda _: signal.raise_signal(signal.SIGTERM)
    )
    done = rig.run("burn", "--time", "8h", "--load", "memory", "--label", "night", code=130)
    assert "until the burn was stopped" in done.stdout
    run = mangekyo.load("night")
    assert run.interrupted
    assert run.results[0].score > 0


def test_a_week_takes_no_more_memory_than_a_minute():
    speeds, vitals = Speeds(Began("memory", GB_PER_S, 1e9, {}, False)), Vitals()

    def live(seconds):
        for second in seconds:
            speeds.add(Interval(80 if second == 5001 else 100, 1.0, 0, ""))
            hot = second == 7001
            vitals.add(Reading(second, 90 if hot else 60, 300, throttled=("heat",) * hot))
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early, late = live(range(64)), live(range(64, 20_000))
    finally:
        tracemalloc.stop()
    assert late < 1.5 * early
    assert (speeds.stability, vitals.throttled_after) == (0.8, {"heat": 7001})
    assert (vitals.sensors().max_celsius, vitals.sensors().mean_watts) == (90, 300)


@given(st.integers(1, 3000))
def test_a_thinned_series_is_even_and_spans_the_stream(count):
    series = Thinned()
    for item in range(count):
        series.add(item)
    stride = series.kept[1] if count > 1 else 1
    assert series.kept == list(range(0, count, stride))
    assert min(count, 32) <= len(series.kept) <= 64
