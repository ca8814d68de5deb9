import json
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

import mangekyo
from user_workloads import KERNEL, write_workload

QUICK = ("--benchmark", "5", "--warmup", "0")
TINY = ("--workload", "stream", "--particles", "1000", *QUICK)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's loaders or locales")


def wait_for(condition):
    for _ in range(1200):
        if condition():
            return
        time.sleep(0.05)
    pytest.fail("it never happened")


def press_ctrl_c(process):
    if sys.platform != "win32":
        process.send_signal(signal.SIGINT)
        return
    # Windows sends it to all that share the sender's console, so another process does that.
    code = (
        "import ctypes; k = ctypes.windll.kernel32; k.FreeConsole();"
        f"assert k.AttachConsole({process.pid}); k.SetConsoleCtrlHandler(None, True);"
        "assert k.GenerateConsoleCtrlEvent(0, 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("fault", "status", "reason"),
    [
        ("os.abort()", "failed", "worker process died"),
        ("os.kill(os.getpid(), getattr(signal, 'SIGKILL', signal.SIGTERM))", "failed", "died"),
        ("time.sleep(999)", "timeout", "no progress"),
        ("1 / 0", "failed", "triple.py:11: ZeroDivisionError"),
    ],
)
def test_a_lost_worker_costs_one_row(cli, one_backend, tmp_path, fault, status, reason):
    file = write_workload(tmp_path, f"if setup.count == 2: {fault}")
    options = ("--workload", file, "--size", "1,2,3", "--backend", one_backend, "--timeout", 8)
    rows = json.loads(cli("bench", *options, *QUICK, "--json", code=1).stdout)["results"]
    assert [row["status"] for row in rows] == ["ok", status, "ok"]
    assert reason in rows[1]["reason"]
    assert [row.status for row in mangekyo.load().results] == ["ok", status, "ok"]
    assert gone(int((tmp_path / "pid").read_text()))


def test_a_wrong_answer_has_no_score(cli, one_backend, tmp_path):
    file = write_workload(tmp_path, kernel=KERNEL.replace("count)", "count - 10u)"))
    done = cli("bench", "--workload", file, "--backend", one_backend, *QUICK, code=1)
    assert "wrong" in done.stdout
    assert "10 of 1,000" in done.stdout
    assert mangekyo.load().results[0].score is None


def test_a_users_errors_name_their_file(cli, backend, tmp_path):
    file = write_workload(tmp_path, kernel=KERNEL.replace("3u *", "three *"))
    done = cli("bench", "--workload", file, "--backend", backend, "--json", code=1)
    assert "triple.kernel:6" in json.loads(done.stdout)["results"][0]["reason"]
    file.write_text("import numpy\nimport nonesuch\n")
    assert "triple.py:2: ModuleNotFoundError" in cli("bench", "--workload", file, code=2).stderr


@pytest.mark.parametrize("how", ["interrupt", "kill"])
def test_finished_rows_survive_and_workers_do_not(home, one_backend, tmp_path, how):
    fault = "if setup.count == 2: Path(__file__).with_name('stuck').touch(); time.sleep(999)"
    options = ["--workload", write_workload(tmp_path, fault), "--size", "1,2", *QUICK]
    with subprocess.Popen(
        [sys.executable, "-m", "mangekyo", "bench", *options, "--backend", one_backend],
        stdout=subprocess.PIPE,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as process:
        wait_for((tmp_path / "stuck").exists)
        if how == "kill":
            process.kill()
        else:
            press_ctrl_c(process)
            assert b"triple" in process.communicate(timeout=20)[0]
            assert process.returncode == 130
    wait_for(lambda: gone(int((tmp_path / "pid").read_text())))
    run = mangekyo.load()
    assert run.interrupted
    assert [row.status for row in run.results] == ["ok"]


@linux_only
def test_no_driver_at_all(cli, tmp_path):
    none = str(tmp_path / "none.json")
    hidden = dict.fromkeys(
        ("VK_ICD_FILENAMES", "VK_DRIVER_FILES", "__EGL_VENDOR_LIBRARY_FILENAMES"), none
    )
    hidden |= {"OCL_ICD_VENDORS": str(tmp_path), "CUDA_VISIBLE_DEVICES": "-1", "DISPLAY": ""}
    assert "mesa-vulkan-drivers" in cli("bench", code=3, **hidden).stderr
    assert "pocl-opencl-icd" in cli("devices", code=3, **hidden).stdout


@linux_only
def test_no_display_names_the_other_modes(cli):
    said = cli("bench", "--window", code=3, DISPLAY="", WAYLAND_DISPLAY="none").stderr
    assert "--headless" in said
    assert "offscreen" in said


def test_results_print_though_the_store_cannot_be_written(cli, one_backend, home):
    home.write_text("a file, where a folder should be")
    done = cli("bench", *TINY, "--backend", one_backend, code=2)
    assert "GB/s" in done.stdout
    assert str(home) in done.stderr


@linux_only
def test_a_decimal_comma_and_an_accented_home(cli, backend, tmp_path):
    if not shutil.which("localedef") or not os.path.exists("/usr/share/i18n/locales/de_DE"):  # noqa: PTH110
        pytest.skip("no German locale can be made")
    home = tmp_path / "Zoë's földer"
    subprocess.run(
        ["localedef", "-i", "de_DE", "-f", "UTF-8", tmp_path / "de_DE.UTF-8"], check=True
    )
    german = {
        "LOCPATH": str(tmp_path),
        "LC_ALL": "de_DE.UTF-8",
        "HOME": str(home),
        "MANGEKYO_HOME": "",
    }
    done = cli("bench", *TINY, "--backend", backend, "--json", **german)
    [saved] = (home / ".gpu_bench/runs").iterdir()
    assert json.loads(saved.read_bytes()) == json.loads(done.stdout)
    assert json.loads(done.stdout)["results"][0]["verified"]
    assert "földer" not in done.stdout
