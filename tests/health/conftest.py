"""Software GPUs that misbehave on request, with every test of `check` made small."""

import shutil
import textwrap
from pathlib import Path

import pytest
from click.testing import CliRunner
from msgspec.structs import replace

from mangekyo.cli.main import main
from mangekyo.gpu import sensors
from mangekyo.health import checkup, speeds
from mangekyo.measure import survey, worker
from mangekyo.measure.options import Budget

# It runs in each worker. `on(index, act)` acts when that device next runs frames of a kernel.
PRELUDE = """
import os, time
from dataclasses import replace
import numpy as np
import mangekyo.health.memory
from mangekyo.gpu.frames import Frames
from mangekyo.measure.runner import Runner
mangekyo.health.memory.SOFTWARE_BYTES = 2**18

def on(index, act, kernel="", after=0):
    real = Runner._run
    def run(self, count, **settings):
        names = [c.kernel.name for p in self._cycle[0] for c in p.commands if hasattr(c, "kernel")]
        chosen = self._gpu.adapter.index == index and any(kernel in name for name in names)
        if chosen and self.frames >= after:
            act(self._gpu)
        return real(self, count, **settings)
    Runner._run = run

def milliseconds(of_index):
    real = Runner._run
    def run(self, count, **settings):
        timings, scored = real(self, count, **settings)
        return timings, np.full_like(scored, of_index(self._gpu.adapter.index))
    Runner._run = run

def edit(old, new):
    from mangekyo.gpu.dialect import Source
    read = Source.read
    Source.read = lambda path: replace(read(path), text=read(path).text.replace(old, new))
"""


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    """So that the tests share one cache of compiled kernels."""
    return tmp_path_factory.mktemp("home")


class Rig:
    def __init__(self, monkeypatch, folder):
        self._patch, self._folder, self._start = monkeypatch, folder, worker._START
        self.inject("")

    def inject(self, code):
        prelude = PRELUDE + textwrap.dedent(code)
        self._patch.setattr(
            worker, "_START", self._start.replace("serve()", f"exec({prelude!r}); serve()")
        )

    def twins(self):
        """Two devices, by naming lavapipe twice."""
        found = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
        if not found or survey.platform_backends() != ["vulkan"]:
            pytest.skip("twins need lavapipe")
        files = [shutil.copy(found[-1], self._folder / f"{name}.icd.json") for name in "ab"]
        for name in ("VK_ICD_FILENAMES", "VK_DRIVER_FILES"):
            self._patch.setenv(name, ":".join(map(str, files)))

    def card(self, sensor):
        """The software device is taken for a card with this sensor."""
        join = survey.join
        self._patch.setitem(checkup.LOADS, "auto", ("memory",))  # the quickest to compile
        self._patch.setattr(
            survey, "join", lambda a: [replace(g, kind="discrete") for g in join(a)]
        )
        self._patch.setattr(sensors, "sensor_for", lambda gpu: sensor)

    def run(self, *arguments, code=0):
        done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done


@pytest.fixture
def rig(monkeypatch, one_backend, shared_home, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MANGEKYO_HOME", str(shared_home))
    monkeypatch.setenv("MANGEKYO_VALIDATE", "0")  # the kernels' own tests validate them
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setattr(survey, "platform_backends", lambda: [one_backend])
    monkeypatch.setattr("mangekyo.api.check.cards_on_the_bus", list)
    monkeypatch.setattr(checkup, "BUDGET", Budget(frames=5, warmup=0))
    monkeypatch.setattr(checkup, "SECOND_BUDGET", checkup.BUDGET)
    monkeypatch.setattr(checkup, "RETRIES", 0)
    monkeypatch.setattr(checkup, "LOAD_SECONDS", 0.3)
    monkeypatch.setitem(checkup._PICTURE, "particles", 500)
    monkeypatch.setitem(checkup._TRANSFER, "size", "64k")
    monkeypatch.setitem(checkup._OTHER_UNITS, "precision", "int32")
    for options in (checkup._OTHER_UNITS, *(each.usual for each in speeds.SPEEDS.values())):
        monkeypatch.setitem(options, "size", 256)
    monkeypatch.setitem(speeds.SPEEDS["bandwidth"].usual, "size", "1MiB")
    yield Rig(monkeypatch, tmp_path)
    shutil.rmtree(shared_home / "runs", ignore_errors=True)
