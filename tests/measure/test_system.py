import msgspec

from mangekyo.measure.system import describe_system, driver_variables


def test_the_machine_is_described():
    system = describe_system()
    assert system.os and system.cpu and system.kernel
    assert system.cores >= 1
    assert system.memory_bytes > 2**28


def test_only_variables_that_steer_drivers_are_kept():
    steering = {"RADV_PERFTEST": "nggc", "CUDA_VISIBLE_DEVICES": "1", "__GL_YIELD": "NOTHING"}
    others = {"PATH": "/bin", "NVIDIA_API_KEY": "x", "AMD_LICENSE_FILE": "x", "VK_TOKEN": "x"}
    assert driver_variables(steering | others) == steering


def test_the_users_name_and_home_are_left_out(monkeypatch, tmp_path):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "ada"))
    monkeypatch.setenv("LOGNAME", "ada")
    monkeypatch.setenv("VK_DRIVER_FILES", f"{tmp_path / 'ada'}/a.json:/scratch/ada/adapter.json")
    system = describe_system()
    assert system.environment["VK_DRIVER_FILES"] == "~/a.json:/scratch/USER/adapter.json"
    assert str(tmp_path).encode() not in msgspec.json.encode(system)
