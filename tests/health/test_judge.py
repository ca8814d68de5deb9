"""Findings from what sensors tell, and the sensors' reading of NVML and sysfs."""

from types import SimpleNamespace

import pynvml
import pytest

from made_runs import row
from mangekyo.gpu.facts import Adapter
from mangekyo.gpu.identity import join
from mangekyo.gpu.peaks import Peak
from mangekyo.gpu.selection import Choice, Inventory
from mangekyo.gpu.sensors import Link, MemoryFaults, Sensor, nvml, sysfs
from mangekyo.health import judge
from mangekyo.health.team import routes_by_gpu
from mangekyo.results.health import Figure, MemoryTest


@pytest.mark.parametrize(
    ("value", "baseline", "peak", "shared", "verdict"),
    [
        (3000, None, Peak(3352, 3352, True), False, "PASS"),
        (1500, None, Peak(3352, 3352, True), False, "FAIL"),
        (1500, None, Peak(1600, 3352, True), False, "FAIL"),  # stuck at a low clock
        (1500, None, Peak(3352, 3352, True), True, "UNKNOWN"),
        (1500, None, Peak(3352, 3352, False), False, "UNKNOWN"),
        (3000, None, None, False, "UNKNOWN"),
        (1500, 1550, Peak(3352, 3352, True), False, "PASS"),
        (2300, 3000, Peak(3352, 3352, True), False, "FAIL"),
    ],
)
def test_speed(value, baseline, peak, shared, verdict):
    figure = Figure(value=value, unit="GB/s", test="triad", backend="cuda")
    assert (
        judge.judge_speed("bandwidth", "discrete", figure, baseline, peak, shared).verdict
        == verdict
    )


@pytest.mark.parametrize(
    ("after", "verdict"),
    [
        (None, "UNKNOWN"),
        (MemoryFaults(), "N/A"),
        (MemoryFaults(5, 0, 2), "PASS"),
        (MemoryFaults(6, 0, 2), "FAIL"),
        (MemoryFaults(5, 1, 2), "FAIL"),
        (MemoryFaults(5, 0, 2, remap_pending=True), "FAIL"),
        (MemoryFaults(remap_failed=True), "FAIL"),
    ],
)
def test_ecc(after, verdict):
    assert judge.judge_ecc("discrete", MemoryFaults(5, 0, 2), after).verdict == verdict


def test_what_is_untold_is_unknown():
    little = MemoryTest(
        backend="cuda", tested_bytes=89, free_bytes=100, patterns=1, gb_per_s=1, errors=0
    )
    idle = row(score=None, backend="cuda", status="unsupported", reason="no NVRTC")
    for finding in (
        judge.judge_memory(little),
        judge.judge_link("discrete", None, None),
        judge.judge_throttling(row(), told=False, after={}),
        judge.judge_answers([row(), idle]),
    ):
        assert finding.verdict == "UNKNOWN"
    assert judge.judge_answers([row(backend="cuda"), idle]).verdict == "PASS"


def test_one_slow_card_does_not_drag_its_twins_down():
    assert judge.lag_behind(50, [100, 99], "GB/s")
    assert judge.lag_behind(50, [100, 50], "GB/s")
    assert not judge.lag_behind(99, [50, 100], "GB/s")


def test_each_card_is_tested_once_and_no_software_device_beside_them():
    def adapter(backend, index, name="Card", kind="discrete", **facts):
        return Adapter(backend=backend, index=index, name=name, kind=kind, **facts)

    placed = [adapter(api, n, pci=f"0000:0{n}:00.0") for api in ("vulkan", "cuda") for n in (0, 1)]
    others = [adapter("opengl", 0), adapter("opengl", 1), adapter("vulkan", 2, "cpu", "software")]
    chosen = routes_by_gpu(Inventory(gpus=join(placed + others), missing={}), Choice())
    assert [[route.backend for route in routes] for routes in chosen] == [["cuda", "vulkan"]] * 2


@pytest.fixture
def nvidia(monkeypatch):
    """Takes what each query answers. Any other is not supported."""

    def answering(slot=None, **answers):
        def query(name):
            def ask(handle, *arguments):
                answer = answers.get(name, pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED))
                if isinstance(answer, Exception):
                    raise answer
                return answer(*arguments) if callable(answer) else answer

            return ask

        for name in dir(pynvml):
            if name.startswith("nvmlDeviceGet"):
                monkeypatch.setattr(pynvml, name, query(name.removeprefix("nvmlDeviceGet")))
        return nvml.Nvml("handle", SimpleNamespace(link=lambda: slot) if slot else Sensor())

    return answering


def test_nvml_tells_lacking_from_unreadable(nvidia):
    assert nvidia().memory_faults() == MemoryFaults()
    assert not nvidia().read().tells_throttling
    assert nvidia(EccMode=pynvml.NVMLError(pynvml.NVML_ERROR_NO_PERMISSION)).memory_faults() is None
    assert nvidia(EccMode=[1, 1]).memory_faults() is None
    counted = nvidia(
        EccMode=[1, 1], TotalEccErrors=lambda kind, _: [7, 1][kind], RemappedRows=(2, 1, 1, 0)
    )
    assert counted.memory_faults() == MemoryFaults(7, 1, 3, remap_pending=True)
    assert nvidia(CurrentClocksThrottleReasons=0x45).read().throttled == ("power cap", "heat")


def test_a_narrow_slot_is_no_fault(nvidia):
    state = {"CurrPcieLinkGeneration": 4, "MaxPcieLinkGeneration": 4}
    state |= {"CurrPcieLinkWidth": 8, "MaxPcieLinkWidth": 16}
    assert not nvidia(**state).link().full
    assert nvidia(Link(4, 8, 4, 8), **state).link().full


def test_sysfs_heat_and_cards(tmp_path, monkeypatch):
    card = tmp_path / "bus/pci/devices/card"
    (card / "hwmon/hwmon0").mkdir(parents=True)
    files = {"class": "0x030000", "vendor": "0x1002", "hwmon/hwmon0/temp2_input": "109500"}
    for name, content in files.items():
        (card / name).write_text(content + "\n")
    assert not sysfs.Sysfs(card).read().tells_throttling
    (card / "hwmon/hwmon0/temp2_crit").write_text("110000\n")
    assert sysfs.Sysfs(card).read().throttled == ("heat",)
    monkeypatch.setattr(sysfs, "SYS", tmp_path)
    assert sysfs.cards_on_the_bus() == ["card"]
