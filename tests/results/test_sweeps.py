import json
import os
import subprocess
import sys
from statistics import stdev

import pytest

import mangekyo
from user_workloads import write_workload

QUICK = {"benchmark": 5, "warmup": 0}


def test_repeats_are_fresh_processes_and_interleaved(mk, one_backend, tmp_path):
    log = "print(os.getpid(), setup.count, file=Path(__file__).with_name('log').open('a'), flush=1)"
    workload = write_workload(tmp_path, log)
    run = mangekyo.bench(workload=workload, size="10,20", repeat=3, backend=one_backend, **QUICK)
    pids, sizes = zip(*map(str.split, (tmp_path / "log").read_text().splitlines()), strict=True)
    assert sizes == ("10", "20") * 3
    assert len(set(pids[::2])) == len(set(pids[1::2])) == 3
    for row in run.results:
        assert row.repeats.n == 3
        assert row.repeats.standard_error == pytest.approx(stdev(row.repeats.scores) / 3**0.5, 1e-4)
    assert "the mean of 3 processes" in mk("results", "show").stdout
    assert "own processes" in mk("compare", "latest", "--by", "size").stdout


def test_a_dry_run_lists_each_case_and_saves_nothing(mk, one_backend, home):
    sweep = ("bench", "--workload", "stream", "--particles", "1k,2k", "--flights", "1,2,3")
    sweep += ("--backend", one_backend, "--dry-run")
    said = mk(*sweep).stdout
    assert "6 cases, about" in said
    assert "particles=2048 flights=3" in said
    assert json.loads(mk(*sweep, "--json", "--time", 10, "--repeat", 2).stdout)["seconds"] > 120
    assert not (home / "runs").exists()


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
