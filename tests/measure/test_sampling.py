from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import stdtrit

from mangekyo.gpu import rest
from mangekyo.gpu.commands import boxes
from mangekyo.gpu.frames import Frames, Timings
from mangekyo.measure import sampler as sampling
from mangekyo.measure.options import Budget
from mangekyo.measure.sampler import Sampler
from mangekyo.measure.statistics import half_width, student_975
from mangekyo.measure.trial import bottleneck
from mangekyo.quantities import parse_bytes, parse_count, parse_seconds
from mangekyo.workloads.checks import sample
from running import assert_verified


def clockwork(times):
    """Frames that take `times(count)` milliseconds each."""

    def run(count):
        ms = times(count)
        return Timings(ms, 0 * ms, ms, *[0 * ms] * 4, np.nansum(ms) / 1e3 + 1e-6, 0), ms

    return Sampler(run, 1e-3)


@given(st.integers(4, 500))
def test_students_quantile(freedom):
    assert student_975(freedom) == pytest.approx(stdtrit(freedom, 0.975), 4e-4)


def test_the_interval_covers_correlated_frames():
    random = np.random.default_rng(1)
    sampler = clockwork(lambda n: 2 * np.exp(random.normal(0, 0.03) + random.normal(0, 0.005, n)))
    tallies = [sampler.sample(Budget()) for _ in range(200)]
    covered = [abs(np.log(each.samples().median / 2)) < half_width(each.rounds) for each in tallies]
    assert 0.85 < np.mean(covered) < 1


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, perf_counter=lambda: clock.now)
    monkeypatch.setattr(rest, "perf_counter", clock.perf_counter)
    monkeypatch.setattr(sampling, "time", clock)
    return clock


@pytest.mark.parametrize(("slows", "ms"), [(True, 1), (False, 3)])
def test_a_steady_low_clock_after_rest_is_waited_out(clock, slows, ms):
    def times(count):
        each = np.full(count, 3.0 if clock.now < 0.2 else 1.0)
        clock.now += each.sum() / 1e3
        return each

    sampler = clockwork(times)
    sampler.warm_up(None, rest.Rest(slows=slows).owed())
    assert sampler.sample(Budget()).samples().median == ms


def test_work_pays_for_rest(clock):
    gpu, owed = rest.Rest(slows=True), []
    for worked, idle in [(0.1, 0), (5, 0), (0, 0.1), (0, 0.1), (0, 60)]:
        with gpu.working():
            clock.now += worked
        clock.now += idle
        owed.append(gpu.owed())
    assert owed == pytest.approx([0.2, 0, 0.03, 0.06, 0.3])


def test_a_row_warms_up_for_what_its_gpu_owes(one_gpu, monkeypatch):
    owed = []
    monkeypatch.setattr(one_gpu.rest, "owed", lambda: 0.123)
    monkeypatch.setattr(Sampler, "warm_up", lambda self, seconds, due: owed.append(due))
    assert_verified(one_gpu, "stream", particles=5000, headless=True)
    assert owed == [0.123]


@given(st.integers(1, 5000))
def test_a_count_of_frames_is_exact(frames):
    tally = clockwork(np.ones).sample(Budget(frames=frames))
    assert tally.frames == max(frames, 5)
    assert len(tally.rounds) >= 5


def test_a_long_run_keeps_little():
    tally = clockwork(lambda n: np.full(n, 0.02)).sample(Budget(seconds=100))
    assert tally.seconds == pytest.approx(100, 0.01)
    assert sum(map(len, tally.kept["scored"])) < 250_000 < tally.frames
    assert len(tally.samples().series) == 64


def test_invalid_times_are_dropped_and_counted():
    tally = clockwork(lambda n: np.where(np.arange(n) % 4, 1, np.nan)).sample(Budget(frames=100))
    assert tally.invalid == 25
    assert (tally.samples().mean, tally.samples().max) == (1, 1)


@pytest.mark.parametrize("factor", [0, np.nan, 1e6])
def test_impossible_timestamps_give_way_to_the_hosts_clock(one_gpu, monkeypatch, factor):
    real_run, real_times = Frames.run, Frames._gpu_times

    def run(self, count=1, *, host_clock=False, **options):
        self.factor = 1 if host_clock else factor
        return real_run(self, count, host_clock=host_clock, **options)

    monkeypatch.setattr(Frames, "run", run)
    monkeypatch.setattr(Frames, "_gpu_times", lambda s, *given: real_times(s, *given) * s.factor)
    assert assert_verified(one_gpu, "stream", particles=5000, headless=True)["clock"] == "host"


def test_a_software_drivers_stamps_are_not_trusted_between_draws(gpu, drawing_backend):
    if gpu.adapter.kind != "software":
        pytest.skip("not a software driver")
    assert assert_verified(gpu, "nbody", bodies=64)["clock"] == "host"


@pytest.mark.parametrize(
    ("busy", "presenting", "verdict"),
    [(0.4, 0, "cpu"), (0.6, 0, "balanced"), (0.9, 0, "gpu"), (0.1, 0.8, "present")],
)
def test_bottleneck(busy, presenting, verdict):
    assert bottleneck(busy, presenting, vsync=False) == verdict


@given(st.integers(1, 2**40))
def test_a_sample_ascends_and_holds_both_ends(count):
    at = sample(count)
    assert (at[0], at[-1]) == (0, count - 1)
    assert 0 < np.diff(at).min(initial=1) <= np.diff(at).max(initial=1) <= count / 250 + 1


@given(st.lists(st.integers(1, 6), min_size=3, max_size=3), st.data())
def test_boxes_cover_their_cells_once(counts, data):
    cells = np.zeros(counts[::-1], int)
    start, stop = sorted(data.draw(st.integers(0, cells.size)) for _ in range(2))
    for (x, y, z), (width, height, depth) in boxes(counts, start, stop):
        cells[z : z + depth, y : y + height, x : x + width] += 1
    assert cells.ravel().tolist() == [start <= at < stop for at in range(cells.size)]


def test_quantities():
    counts = [parse_count(text, "") for text in (65536, "64k", " 64K", "0.0625M", "65_536")]
    assert set(counts) == {65536}
    assert [parse_bytes(text) for text in ("512MiB", "2 gb", "16M")] == [2**29, 2 * 10**9, None]
    assert [parse_seconds(text, "") for text in (3, "3s", "10m", "250ms")] == [3, 3, 600, 0.25]
