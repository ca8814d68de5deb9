"""Sensors and limits, on a made-up sysfs and on an H100's published figures."""

from copy import copy
from types import SimpleNamespace

import pytest

from made_runs import row
from mangekyo.errors import TooLarge
from mangekyo.gpu.facts import Adapter
from mangekyo.gpu.identity import join
from mangekyo.gpu.peaks import peak_of
from mangekyo.gpu.room import Room
from mangekyo.gpu.sensors import Card, Reading, sensor_for, sysfs
from mangekyo.measure.rows import add_sensors

PCI = "0000:03:00.0"
H100 = Card(132, "sm_90", 5120, 1980, 2619)
BOOSTED = Reading(core_mhz=1980, memory_mhz=2619, watts=500, celsius=60)


def gpu_of(**facts):
    usual = {"backend": "vulkan", "index": 0, "name": "card", "kind": "discrete", "pci": PCI}
    return join([Adapter(**usual | facts)])[0]


@pytest.mark.parametrize(
    ("bound", "rate"),
    [("memory", 3352), ("fp32", 66_908), ("fp16", 133_816), ("fp64", 33_454), ("int32", 33_454)],
)
def test_an_h100s_limits(bound, rate):
    peak = peak_of(bound, gpu_of(compute_units=132), H100, BOOSTED)
    assert (round(peak.rate), peak.certain) == (rate, True)


def test_nothing_is_guessed():
    assert peak_of("fp32", gpu_of(compute_units=9), Card(architecture="sm_999"), BOOSTED) is None
    assert peak_of("memory", gpu_of(), Card(80, "gfx1030", 256), BOOSTED) is None
    assert peak_of("fp32", gpu_of(kind="software", compute_units=132), H100, BOOSTED) is None


def judged(score, bound="memory", standard=True, readings=(BOOSTED,)):
    readings = [copy(each) for each in readings]
    seen = readings[0] if readings else Reading()
    monitor = SimpleNamespace(take=lambda: readings, card=lambda: H100, seen=seen, loaded_link=None)
    result = row(score=score)
    add_sensors(result, gpu_of(compute_units=132), monitor, bound, standard)
    return result


def test_a_score_is_a_share_of_the_limit():
    stale = Reading(watts=120, throttled=("heat",), shared=True, core_mhz=1980, memory_mhz=2619)
    loaded = [Reading(seconds=0.1, watts=500), Reading(seconds=0.15, watts=700)]
    result = judged(3000, readings=[stale, *loaded])
    assert result.limit.share == pytest.approx(3000 / 3352.3, 1e-3)
    sensors = result.sensors
    assert (sensors.per_joule, sensors.throttled, sensors.shared) == (5, ["heat"], True)


def test_only_a_certain_limit_makes_a_score_wrong():
    assert judged(3500).status == "ok"
    assert (judged(3600).status, judged(3600).score) == ("wrong", None)
    for doubtful in (
        judged(3600, standard=False),
        judged(3600, "cache"),
        judged(3600, readings=[]),
    ):
        assert doubtful.status == "ok"
        assert "over the hardware's limit" in doubtful.notes[0]


def fake_sysfs(root, monkeypatch, files):
    slot = root / "devices/pci0000:00/0000:00:01.0"
    card = slot / "0000:01:00.0" / PCI
    links = {slot: ("16.0", 16), card.parent: ("16.0", 4), card: ("32.0", 16)}
    for folder, (speed, width) in links.items():
        folder.mkdir(parents=True, exist_ok=True)
        for state, lanes in (("current", width), ("max", 16)):
            (folder / f"{state}_link_speed").write_text(f"{speed} GT/s PCIe\n")
            (folder / f"{state}_link_width").write_text(f"{lanes}\n")
    for name, content in files.items():
        path = root / name[1:] if name.startswith("/") else card / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{content}\n")
    (root / "bus/pci/devices").mkdir(parents=True)
    (root / "bus/pci/devices" / PCI).symlink_to(card)
    monkeypatch.setattr(sysfs, "SYS", root)


posix_only = pytest.mark.skipif("sys.platform == 'win32'", reason="sysfs names hold colons")


@posix_only
def test_amdgpu(tmp_path, monkeypatch):
    node = "/class/kfd/kfd/topology/nodes/1"
    files = {
        "hwmon/hwmon3/temp1_input": 61000,
        "hwmon/hwmon3/power1_average": 327_000_000,
        "hwmon/hwmon3/freq1_input": 2_600_000_000,
        "pp_dpm_sclk": "0: 500Mhz\n1: 2498Mhz *",
        "mem_info_vram_total": 2**34,
        "mem_info_vis_vram_total": 2**28,
        f"{node}/properties": "simd_count 192\nsimd_per_cu 2\n"
        "gfx_target_version 110000\nlocation_id 768\ndomain 0",
    }
    fake_sysfs(tmp_path, monkeypatch, files)
    sensor = sensor_for(gpu_of())
    reading, card = sensor.read(), sensor.card()
    assert (reading.celsius, reading.watts, card.details["resizable_bar"]) == (61, 327, False)
    assert (str(sensor.link()), sensor.link().max_width) == ("PCIe 4.0 x4", 16)
    # Past the data sheet's clock, and two issues a clock.
    assert peak_of("fp32", gpu_of(), card, reading).rate == pytest.approx(96 * 256 * 2.6)
    assert sensor_for(gpu_of(pci="0000:04:00.0")).read() is None


@posix_only
@pytest.mark.parametrize(
    "files",
    [
        {"drm/card1/gt_act_freq_mhz": 2400, "drm/card1/gt/gt0/throttle_reason_pl1": 1},
        {"tile0/gt0/freq0/act_freq": 2400, "tile0/gt0/freq0/throttle/reason_pl1": 1},
    ],
)
def test_intel(tmp_path, monkeypatch, files):
    fake_sysfs(tmp_path, monkeypatch, files)
    reading = sensor_for(gpu_of()).read()
    assert (reading.core_mhz, reading.throttled) == (2400, ("power cap",))


def test_a_card_with_no_sensor_is_silent(capfd):
    assert sensor_for(gpu_of(vendor_id=0x10DE, pci="ffff:ff:1f.0")).read() is None
    assert capfd.readouterr() == ("", "")


def test_a_software_drivers_free_memory_is_not_believed():
    limits = SimpleNamespace(free_bytes=40_000)
    Room(gpu_of(kind="software").adapters[0], limits).require(2**20, "device")
    with pytest.raises(TooLarge):
        Room(gpu_of().adapters[0], limits).require(2**20, "device")
