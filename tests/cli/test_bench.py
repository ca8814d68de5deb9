import json
import subprocess
import sys
import threading

import jsonschema
import pytest
from PIL import Image

import mangekyo
from mangekyo.errors import UsageError
from mangekyo.results.schema import schema_text

QUICK = ("--benchmark", 5, "--warmup", 0)
TINY = ("--workload", "stream", "--particles", 1000, *QUICK)


def test_the_five_workloads(cli, backend):
    sizes = ("--particles", "4k", "--bodies", 500, "--iter", 60, "--size", 512)
    done = cli("bench", "--backend", backend, *sizes, "--resolution", "160x90", *QUICK, "--json")
    run = json.loads(done.stdout)
    jsonschema.validate(run, json.loads(schema_text()))
    rows = run["results"]
    assert [row["workload"] for row in rows] == [
        "stream",
        "nbody",
        "stress",
        *["synthpeak"] * 4,
        "render3d",
    ]
    for row in rows:
        assert row["status"] == "ok" or (row["status"] == "unsupported" and row["reason"])
        assert row["verified"] == (row["score"] is not None) == (row["status"] == "ok")
    assert rows[0]["samples"]["frames"] == 5
    assert len(rows[0]["samples"]["rounds"]) == 5
    assert rows[0]["score"] == pytest.approx(64 * 4096 / rows[0]["samples"]["median"] / 1e6, 1e-4)
    assert json.loads(cli("results", "show", "--json").stdout) == run
    table = cli("results", "show").stdout
    assert max(map(len, table.splitlines())) <= 80
    assert all(word in table for word in ("stream", "GB/s", "±95%", "Render", "Frames/s", "Bound"))


def test_a_sweep_is_one_run_and_can_be_repeated(cli, one_backend):
    sweep = ("--workload", "STREAM", "--particles", "1k,2k", "--flights", "1,3", "--headless")
    planned = json.loads(
        cli("bench", *sweep, "--backend", one_backend, "--dry-run", "--json").stdout
    )
    assert cli("results", "list", "--json").stdout.strip() == "[]"
    first = json.loads(cli("bench", *sweep, "--backend", one_backend, *QUICK, "--json").stdout)
    again = json.loads(cli("bench", "--like", "latest", "--repeat", 2, *QUICK, "--json").stdout)
    tests = [
        [(row["backend"], row["mode"], row["params"]) for row in rows]
        for rows in (planned["cases"], first["results"], again["results"])
    ]
    assert tests[0] == tests[1] == tests[2]
    assert [(p["particles"], p["flights"]) for *_, p in tests[0]] == [
        (1024, 1),
        (1024, 3),
        (2048, 1),
        (2048, 3),
    ]
    for row in again["results"]:
        assert row["repeats"]["n"] == 2
        assert row["score"] == pytest.approx(sum(row["repeats"]["scores"]) / 2, 1e-4)
    assert len(json.loads(cli("compare", "latest~1", "latest", "--json").stdout)["rows"]) == 4


def test_screenshots(cli, one_backend, tmp_path):
    options = ("--workload", "stream,render3d", "--particles", 999, "--resolution", "200x100")
    cli(
        "bench", *options, "--backend", one_backend, *QUICK, "--screenshot", "shot.png", "--no-save"
    )
    pictures = sorted(tmp_path.glob("shot*.png"))
    assert [Image.open(each).size for each in pictures] == [(200, 100)] * 2
    assert not (tmp_path / "home/runs").exists()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"workload": "streem"}, "choose from stream, nbody"),
        ({"backend": "glide"}, "choose from vulkan, dx12"),
        ({"precision": "fp8"}, "choose from fp32, fp16, fp64, int32"),
        ({"variant": "best"}, "choose from fp32"),
        ({"particles": "huge"}, "light, medium"),
        *[({"particles": each}, "above 0") for each in (0, -5, "1.5", "", "1e400", "4x4")],
        ({"bodies": "nan"}, "above 0"),
        ({"flights": 17}, "at most 16"),
        ({"iter": "2M"}, "at most 1,000,000"),
        *[({"time": each}, "--time takes") for each in (0, "soon", "inf", -1)],
        ({"resolution": "1280"}, "WxH"),
        ({"repeat": 0}, "--repeat"),
        ({"headless": True, "window": True}, "clashes"),
        ({"time": 1, "benchmark": 9}, "clashes"),
        ({"headless": True, "screenshot": "a.png"}, "clashes"),
        ({"run_all": True, "gpu": 0}, "clashes"),
        ({"vsync": True}, "needs --window"),
        ({"screenshot": "a.bmp"}, ".png"),
        ({"workload": "stream", "bodies": 5}, "fits none"),
        ({"workload": "stream", "precision": "fp64"}, "fits none"),
        ({"workload": "synthpeak", "window": True}, "fits none"),
        ({"workload": "stream", "vendor": True}, "fits none"),
        ({"workload": "absent.py"}, "no workload file"),
        ({"particle": 5}, "unknown option"),
    ],
    ids=str,
)
def test_bad_options_are_refused_before_any_gpu_work(monkeypatch, options, said):
    monkeypatch.setattr("mangekyo.measure.worker.Worker.__init__", lambda self: None)
    monkeypatch.setattr("mangekyo.measure.worker.Worker.start", lambda *arguments: None)
    monkeypatch.setattr("mangekyo.measure.worker.Worker.close", lambda self: None)
    with pytest.raises(UsageError) as raised:
        mangekyo.bench(**options)
    assert said in str(raised.value)


def test_exit_codes(cli, one_backend):
    assert "choose from" in cli("bench", "--workload", "x", code=2).stderr
    assert "choose from" in cli("bench", "--gpu", "no such card", code=2).stderr
    done = cli(
        "bench", "--workload", "stream", "--particles", "1T", "--backend", one_backend, code=3
    )
    assert "the limit is" in done.stdout
    foreign = "metal" if sys.platform == "win32" else "dx12"
    assert one_backend in cli("bench", "--backend", foreign, code=3).stderr


def test_python_has_the_same_power(home, one_backend):
    seen = []
    run = mangekyo.bench(
        workload="stream",
        particles=[100, "1k"],
        backend=one_backend,
        benchmark=5,
        warmup=0,
        label="mine",
        on_progress=lambda progress: seen.append(progress.done),
    )
    assert (seen[0], seen[-1]) == (0, 2)
    assert list(run.to_frame()["status"]) == ["ok", "ok"]
    assert mangekyo.load("mine") == run
    assert one_backend in {each.backend for gpu in mangekyo.devices() for each in gpu.adapters}


def test_a_script_can_stop_a_run(home, one_backend):
    stop = threading.Event()
    run = mangekyo.bench(
        workload="stream",
        particles="1k,2k,3k",
        backend=one_backend,
        benchmark=5,
        stop=stop,
        on_progress=lambda progress: progress.done and stop.set(),
    )
    assert run.interrupted
    assert len(mangekyo.load().results) == 1


def test_listings(cli, one_backend):
    gpus = json.loads(cli("devices", "--json").stdout)
    assert gpus[0]["name"] in cli("devices").stdout
    names = [each["name"] for each in json.loads(cli("workloads", "--json").stdout)]
    assert names[:5] == ["stream", "nbody", "stress", "synthpeak", "render3d"]
    assert all(name in cli("workloads").stdout for name in names[:2])


def test_help_loads_nothing_heavy():
    code = (
        "import sys, mangekyo; from mangekyo.cli.main import main;"
        "main(['--help'], standalone_mode=False); main(['bench', '-h'], standalone_mode=False);"
        "sys.exit(bool({'numpy', 'pandas', 'rich', 'mangekyo._core'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
