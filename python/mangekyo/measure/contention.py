"""How much of the CPU other programs took from a software driver, whose GPU it is."""

from contextlib import suppress
from typing import NamedTuple

import psutil


class Usage(NamedTuple):
    """Seconds so far, over all the cores."""

    total: float
    idle: float
    ours: float


def share_of_others(before: Usage, after: Usage, cores: int) -> float | None:
    total, idle, ours = (later - earlier for earlier, later in zip(before, after, strict=True))
    if total <= 0:
        return None
    if idle * cores >= total:  # With a whole core to spare, no thread had to wait for one.
        return 0
    return round(min(max(1 - (idle + ours) / total, 0), 0.99), 2)


class Contention:
    """Watches a worker from one phase of a trial to the next."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._marks: list[Usage] = []

    def mark(self) -> None:
        with suppress(psutil.Error):  # the worker has died
            machine, worker = psutil.cpu_times()._asdict(), psutil.Process(self._pid).cpu_times()
            # Linux counts a guest's time in the user's too.
            total = sum(time for name, time in machine.items() if not name.startswith("guest"))
            idle = machine["idle"] + machine.get("iowait", 0)
            self._marks.append(Usage(total, idle, worker.user + worker.system))

    def share(self) -> float | None:
        """In the first phase, which is the sampling."""
        if len(self._marks) < 2:
            return None
        return share_of_others(self._marks[0], self._marks[1], psutil.cpu_count() or 1)
