import json
import os
import subprocess
import sys
from statistics import stdev

import pytest
from msgspec.structs import replace

import made_files
import mangekyo
from made_runs import gpu, row, run
from mangekyo.api.devices import inventory
from mangekyo.errors import UsageError
from mangekyo.measure.contention import Usage, share_of_others
from user_workloads import write_workload

QUICK = {"benchmark": 5, "warmup": 0}


def test_repeats_are_fresh_processes_and_interleaved(mk, one_backend, tmp_path):
    log = "print(os.getpid(), setup.count, file=Path(__file__).with_name('log').open('a'), flush=1)"
    workload = write_workload(tmp_path, log)
    made = mangekyo.bench(workload=workload, size="10,20", repeat=3, backend=one_backend, **QUICK)
    pids, sizes = zip(*map(str.split, (tmp_path / "log").read_text().splitlines()), strict=True)
    assert sizes == ("10", "20") * 3
    assert len(set(pids[::2])) == len(set(pids[1::2])) == 3
    for repeats in (each.repeats for each in made.results):
        assert repeats.n == 3
        assert repeats.standard_error == pytest.approx(stdev(repeats.scores) / 3**0.5, 1e-4)
    assert mk("results", "show").stdout.count("N = 3") == 2
    assert "own processes" in mk("compare", "latest", "--by", "size").stdout


@pytest.mark.parametrize(
    ("cores", "idle", "ours", "share"),
    [(2, 0, 10, 0), (2, 0, 2, 0.8), (2, 1, 4, 0.5), (64, 1, 1, 0), (2, 0, 11, 0), (2, 0, 0, 0.99)],
)
def test_the_share_that_other_programs_took(cores, idle, ours, share):
    assert share_of_others(Usage(5, 5, 5), Usage(15, 5 + idle, 5 + ours), cores) == share


def test_a_software_drivers_row_records_that_share(one_backend):
    options = {"particles": 1000, "headless": True, "time": 0.2, "warmup": 0}
    [measured] = mangekyo.bench(workload="stream", backend=one_backend, **options).results
    assert (measured.contention is not None) == (measured.device.kind == "software")


def test_a_dry_run_lists_each_case_and_saves_nothing(mk, one_backend, home):
    sweep = ("bench", "--workload", "stream", "--particles", "1k,2k", "--flights", "1,2,3")
    sweep += ("--backend", one_backend, "--dry-run")
    said = mk(*sweep).stdout
    assert "6 cases, about" in said
    assert "particles=2048 flights=3" in said
    assert json.loads(mk(*sweep, "--json", "--time", 10, "--repeat", 2).stdout)["seconds"] > 120
    assert not (home / "runs").exists()


@pytest.fixture
def twins(monkeypatch, one_backend):
    """Two of the GPU that is here, found with no worker."""
    found = inventory()
    first = next(g for g in found.gpus if any(a.backend == one_backend for a in g.adapters))
    found.gpus = [replace(first, index=at) for at in (0, 1)]
    monkeypatch.setattr("mangekyo.measure.survey.Survey.__init__", lambda self: None)
    monkeypatch.setattr("mangekyo.measure.survey.Survey.__exit__", lambda *given: None)
    monkeypatch.setattr("mangekyo.measure.survey.Survey.inventory", lambda *given: found)
    return first.name


def test_like(twins, one_backend, tmp_path, caplog):
    def planned(like):
        return mangekyo.dry_run(like=like, backend=one_backend).cases

    def indexes(name, *used):
        cases = planned(run(*(row(device=gpu(name, index=at)) for at in used)))
        return sorted({case.device.index for case in cases})

    assert (indexes(twins, 1), indexes(twins, 0, 1), indexes("Another", 1)) == ([1], [0, 1], [0])

    log = tmp_path / "vkfft.txt"
    log.write_text(made_files.vkfft())
    sizes = {(c.library, c.params["size"], c.params["precision"]) for c in planned(log)}
    assert sizes == {(None, "8", "fp32"), (None, "16", "fp32"), (None, "8", "fp64")}

    assert {case.workload for case in planned(run(row(), row("mine"), row("mine")))} == {"stream"}
    assert caplog.text.count("mine") == 1
    with pytest.raises(UsageError, match="mine is not built in"):
        planned(run(row("mine")))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_sweep_has_one_progress_bar(one_backend):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "mangekyo", "bench", "--workload", "stream", "--headless"]
    command += ["--particles", "1k,2k", "--flights", "1,2", "--benchmark", "5", "--warmup", "0"]
    done = subprocess.run(
        [*command, "--backend", one_backend, "--json"],
        stdout=subprocess.PIPE,
        stderr=theirs,
        env={**os.environ, "TERM": "xterm"},
        timeout=300,
    )
    drawn = os.read(ours, 2**16).decode(errors="replace")
    os.close(ours)
    os.close(theirs)
    assert len(json.loads(done.stdout)["results"]) == 4
    assert all(f"{count}/4" in drawn for count in range(4))
