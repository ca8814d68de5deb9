"""One suite for every backend, with validation on.

MANGEKYO_TEST_BACKENDS names the backends that must be present, and runs only those.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from mangekyo.gpu.device import Device
from mangekyo.gpu.selection import Choice, select
from mangekyo.measure.survey import Survey, platform_backends
from mangekyo.names import DRAWING_APIS

os.environ["MANGEKYO_VALIDATE"] = os.environ.get("MANGEKYO_VALIDATE", "1")
_HOME = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ["MANGEKYO_HOME"] = _HOME.name
REQUIRED = [name for name in os.environ.get("MANGEKYO_TEST_BACKENDS", "").split(",") if name]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@cache
def _inventory():
    with Survey(REQUIRED) as survey:
        return survey.inventory()


@cache
def _device(backend):
    return Device(select(_inventory(), Choice(backends=[backend]))[0].adapter)


@pytest.fixture(params=REQUIRED or platform_backends())
def backend(request):
    if request.param not in _inventory().backends():
        (pytest.fail if REQUIRED else pytest.skip)(_inventory().why_not(request.param))
    return request.param


@pytest.fixture
def drawing_backend(backend):
    if backend not in DRAWING_APIS:
        pytest.skip(f"{backend} cannot draw")
    return backend


@pytest.fixture
def one_backend():
    """For what does not depend on the API."""
    return (REQUIRED or _inventory().backends())[0]


@pytest.fixture
def gpu(backend):
    device = _device(backend)
    yield device
    device.reset()
    device.raise_messages()


@pytest.fixture
def one_gpu(one_backend):
    yield _device(one_backend)
    _device(one_backend).reset()


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty store."""
    monkeypatch.setenv("MANGEKYO_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def display(monkeypatch):
    if sys.platform != "linux":
        yield
        return
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "800x600x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", ":" + server.stdout.readline().strip())
        monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
        yield
        server.terminate()


@pytest.fixture
def cli(home, tmp_path):
    """Runs the command as a user does, and holds it to an exit code and to no traceback."""

    def run(*arguments, code=0, **environment):
        done = subprocess.run(
            [sys.executable, "-m", "mangekyo", *map(str, arguments)],
            capture_output=True,
            stdin=subprocess.DEVNULL,
            encoding="utf-8",
            errors="replace",
            cwd=tmp_path,
            env={**os.environ, "COLUMNS": "80", **environment},
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == code, done.stdout + done.stderr
        return done

    return run
