"""What a run records of the machine, so that two runs' systems can be compared."""

import getpass
import os
import platform
import re
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from mangekyo.results.document import System

_STEERS_DRIVERS = re.compile(
    r"(ACO|AMD|ANV|CUDA|D3D12|DRI|DXVK|EGL|GALLIUM|GALLIVM|HSA|INTEL|LIBGL|LP|LVP|MESA|MTL|MVK|NIR"
    r"|NVK|OCL|POCL|RADV|ROCR|RUSTICL|VK|VKD3D|ZINK|__EGL|__GL|__GLX|__NV|__VK)_\w+"
    r"|GPU_(MAX|DEVICE|FORCE|SINGLE)_\w+|NVIDIA_(VISIBLE_DEVICES|DRIVER_CAPABILITIES|TF32_OVERRIDE)"
    r"|WINE_D3D_CONFIG"
)
# A vendor's prefix also starts the names of credentials for its services.
_CREDENTIAL = re.compile("KEY|TOKEN|SECRET|PASS|LICEN|AUTH|CRED")


def describe_system() -> System:
    """This machine, without the user's name or home folder."""
    return System(
        os=_os_name(),
        cpu=_cpu_name() or platform.machine(),
        host=platform.node() or None,
        kernel=platform.version() if sys.platform == "win32" else platform.release(),
        cores=os.cpu_count(),
        governor=_read("/sys/devices/system/cpu/cpu0/cpufreq/scaling_governor") or None,
        memory_bytes=psutil.virtual_memory().total,
        environment=driver_variables(os.environ),
        details={"machine": platform.machine(), "python": platform.python_version()},
    )


def driver_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that steer GPU drivers."""
    return {
        name: _anonymous(value)
        for name, value in sorted(environment.items())
        if _STEERS_DRIVERS.fullmatch(name) and not _CREDENTIAL.search(name)
    }


def _anonymous(value: str) -> str:
    # A container's user may have neither a home nor a name.
    with suppress(RuntimeError):
        if (home := Path.home()).name:
            value = re.sub(re.escape(str(home)) + r"(?![\w.-])", "~", value)
    with suppress(KeyError, OSError, ImportError):
        user = re.escape(getpass.getuser())
        value = re.sub(rf"(?<=[/\\_-]){user}(?![A-Za-z0-9])", "USER", value)
    return value


def _read(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return ""


def _os_name() -> str:
    if sys.platform == "darwin":
        return f"macOS {platform.mac_ver()[0]}"
    try:
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    except OSError:
        return f"{platform.system()} {platform.release()}"


def _cpu_name() -> str:
    if sys.platform == "win32":
        import winreg

        path = r"HARDWARE\DESCRIPTION\System\CentralProcessor\0"
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path) as key:
            return str(winreg.QueryValueEx(key, "ProcessorNameString")[0]).strip()
    if sys.platform == "darwin":
        command = ["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    # Only the first block: the kernel samples each core's clock to write the rest.
    with suppress(OSError), Path("/proc/cpuinfo").open(errors="replace") as lines:
        for line in lines:
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return ""
