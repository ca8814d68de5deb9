import json
import shutil
import subprocess
import sys

import psutil
import pytest

from mangekyo.api.capture import capture
from mangekyo.errors import UsageError
from mangekyo.gpu import renderdoc

SMALL = ["--workload", "stream", "--particles", "2k", "--resolution", "320x180", "--json"]
needs_renderdoc = pytest.mark.skipif(not shutil.which("renderdoccmd"), reason="needs RenderDoc")


@pytest.fixture
def captured_backend(backend, monkeypatch):
    if backend not in renderdoc.BACKENDS:
        pytest.skip(f"RenderDoc cannot capture {backend}")
    monkeypatch.setenv("MANGEKYO_VALIDATE", "0")  # RenderDoc's own calls are not ours to answer for
    return backend


@needs_renderdoc
def test_a_captured_run_is_marked_counted_and_never_compared(cli, home, captured_backend):
    options = ("--capture", 3, "--benchmark", 5, "--backend", captured_backend)
    run = json.loads(cli("bench", *SMALL, *options).stdout)
    [row] = run["results"]
    assert (row["status"], row["captured"]) == ("ok", True)
    [trace] = capture(*(home / "captures" / name for name in row["captures"]))
    assert (trace.backend, trace.dispatches) == (captured_backend, 1)
    assert trace.events > trace.draws >= 1
    assert trace.barriers >= 1
    assert 0 < trace.frame_cpu_us < 1e6 * run["seconds"]
    assert "frame debugger" in cli("compare", "latest", "latest", code=2).stderr


@needs_renderdoc
@pytest.mark.skipif(sys.platform != "linux", reason="drives the window through X11")
def test_f12_captures_and_nothing_listens(home, display, captured_backend):
    options = ["--window", "--capture", "1", "--time", "10m", "--backend", captured_backend]
    with psutil.Popen([sys.executable, "-m", "mangekyo", "bench", *SMALL, *options]) as process:
        try:
            search = ["xdotool", "search", "--sync", "--name", "frames/s"]
            window = subprocess.check_output(search, text=True, timeout=120).split()[0]
            sockets = [each for worker in process.children() for each in worker.net_connections()]
            assert not [each for each in sockets if each.status == psutil.CONN_LISTEN]
            for _ in range(100):
                press = f"windowfocus {window} keydown F12 sleep 0.3 keyup F12 sleep 0.3"
                subprocess.run(["xdotool", *press.split()], check=True)
                if len(list(home.glob("captures/*.rdc"))) > 1:
                    return
            pytest.fail("F12 captured nothing")
        finally:
            process.terminate()


def test_without_renderdoc(cli, tmp_path):
    done = cli("bench", "--capture", "5s", code=3, PATH=str(tmp_path), PROGRAMFILES=str(tmp_path))
    assert "renderdoc.org" in done.stderr
    assert "--capture takes" in cli("bench", "--capture", "soon", code=2).stderr


def export(*calls):
    events = []
    for name, start, end in calls:
        events.append({"name": name, "ph": "B" if end else "i", "ts": start, "tid": 1})
        events += [{"ph": "E", "ts": end, "tid": 1}] if end else []
    return json.dumps({"displayTimeUnit": "ns", "traceEvents": events})


EXPORT = export(
    ("glBufferStorage", 10, 510),
    ("Internal::Beginning of Capture", 900, None),
    ("glDispatchCompute", 600, 607),
    ("glMemoryBarrier", 610, None),
    ("glDrawBuffers", 615, 616),
    ("glDrawArrays", 620, 640),
    ("Internal::End of Capture", 800, None),
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_export_is_counted_from_the_frames_beginning(tmp_path, encoding):
    (tmp_path / "a.json").write_text(EXPORT, encoding)
    [trace] = capture(tmp_path / "a.json")
    assert (trace.events, trace.dispatches, trace.draws, trace.barriers) == (4, 1, 1, 1)
    assert (trace.backend, trace.frame_cpu_us, trace.timed_calls) == ("opengl", 28, 4)
    assert (trace.longest_call, trace.longest_cpu_us) == ("glBufferStorage", 500)


def test_the_table_says_whose_times_they_are(cli, tmp_path):
    (tmp_path / "a.json").write_text(EXPORT)
    assert "the CPU's" in cli("capture", "a.json").stdout


@pytest.mark.parametrize("text", ["", "[]", EXPORT[:200], export(("glClear", 1, 2))])
def test_another_file_is_named(tmp_path, text):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(UsageError, match=r"other\.json"):
        capture(tmp_path / "other.json")
