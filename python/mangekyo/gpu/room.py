"""How much memory there is, so that work which cannot fit is refused before any is allocated."""

from contextlib import suppress
from pathlib import Path

import psutil

from mangekyo.errors import TooLarge
from mangekyo.gpu.buffer import Memory
from mangekyo.gpu.facts import Adapter, Limits
from mangekyo.quantities import bytes_text

_HOST_SHARE = 0.75
_DEVICE_SHARE = 0.97


def _cgroup_limits() -> list[int]:
    """What a container or a scheduler allows, at each level of this process's control group."""
    limits = []
    with suppress(OSError):
        group = Path(Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip())
        for level in (group, *group.parents):
            with suppress(OSError, ValueError):
                limits.append(int(Path("/sys/fs/cgroup", level, "memory.max").read_text()))
    return limits


def host_room() -> int:
    """Bytes of system memory that can be taken while leaving the machine usable."""
    return int(_HOST_SHARE * min([psutil.virtual_memory().available, *_cgroup_limits()]))


class Room:
    def __init__(self, adapter: Adapter, limits: Limits) -> None:
        self._unified = adapter.kind in ("software", "integrated")
        self.total = {"host": host_room()}
        # An integrated GPU's own heap may be a small part of what it can use.
        # A software driver's free memory is the host's, and Mesa 25 misreports it.
        free = None if adapter.kind == "software" else limits.free_bytes
        video = free or adapter.memory_bytes
        if video and adapter.kind != "integrated":
            self.total["device"] = int(_DEVICE_SHARE * video)
        self.used = dict.fromkeys(self.total, 0)

    @property
    def working_set(self) -> int:
        return max(self.used.values())

    def _pools(self, memory: Memory) -> list[str]:
        if memory != "device":
            return ["host"]
        return [pool for pool in self.total if pool == "device" or self._unified] or ["host"]

    def require(self, nbytes: int, memory: Memory) -> None:
        for pool in self._pools(memory):
            if (needed := self.used[pool] + nbytes) > self.total[pool]:
                raise TooLarge(
                    f"needs {bytes_text(needed)} of {pool} memory, "
                    f"and the limit is {bytes_text(self.total[pool])}"
                )

    def take(self, nbytes: int, memory: Memory) -> None:
        self.require(nbytes, memory)
        for pool in self._pools(memory):
            self.used[pool] += nbytes

    def give_back(self, nbytes: int, memory: Memory) -> None:
        for pool in self._pools(memory):
            self.used[pool] -= nbytes
