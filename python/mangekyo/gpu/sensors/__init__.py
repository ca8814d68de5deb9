"""A GPU's temperature, power and clocks, read outside the process that measures."""

import threading
import time
from collections import deque
from collections.abc import Callable

from mangekyo.gpu.identity import NVIDIA, Gpu
from mangekyo.gpu.sensors import sysfs
from mangekyo.gpu.sensors.base import Card, Link, MemoryFaults, Reading, Sensor

__all__ = ["Card", "Link", "MemoryFaults", "Monitor", "Reading", "Sensor", "sensor_for"]

_PERIOD_SECONDS = 0.05
_MOST_READINGS = 4096
_PATIENCE_SECONDS = 2.0
_ASKING_SECONDS = 10.0


def sensor_for(gpu: Gpu) -> Sensor:
    """Joined by PCI address or UUID alone, so that it is never another card's."""
    found = None
    if gpu.kind != "software" and any(each.vendor_id == NVIDIA for each in gpu.adapters):
        from mangekyo.gpu.sensors import nvml

        found = nvml.find(gpu)
    return found or sysfs.find(gpu) or Sensor()


class Monitor:
    """Reads on threads that nothing waits for long, since a hung GPU hangs its sensors too."""

    def __init__(self, gpu: Gpu) -> None:
        self.sensor = Sensor()
        self.seen = Reading()
        """The highest clocks so far."""
        self.loaded_link: Link | None = None
        """The fastest that the link has been."""
        self._card = Card()
        self._readings: deque[Reading] = deque(maxlen=_MOST_READINGS)
        self._stopped = threading.Event()
        self._watching: threading.Thread | None = None
        self._opening = threading.Thread(target=self._open, args=[gpu], daemon=True)
        self._opening.start()

    def _open(self, gpu: Gpu) -> None:
        sensor = sensor_for(gpu)
        self._card, self.sensor = sensor.card(), sensor

    def card(self) -> Card:
        self._opening.join(_PATIENCE_SECONDS)
        return self._card

    def ask[T](self, question: Callable[[Sensor], T | None]) -> T | None:
        """None if the sensor does not answer in time."""
        answers: list[T | None] = []

        def wait_and_ask() -> None:
            self._opening.join()
            answers.append(question(self.sensor))

        asking = threading.Thread(target=wait_and_ask, daemon=True)
        asking.start()
        asking.join(_ASKING_SECONDS)
        return answers[0] if answers else None

    def start(self, own_pid: int) -> None:
        self.stop()
        self._stopped, self._readings = threading.Event(), deque(maxlen=_MOST_READINGS)
        arguments = [own_pid, self._stopped, self._readings]
        self._watching = threading.Thread(target=self._watch, args=arguments, daemon=True)
        self._watching.start()

    def stop(self) -> None:
        self._stopped.set()

    def take(self) -> list[Reading]:
        """The readings since the start, or since the last call."""
        if self._watching and self._stopped.is_set():
            self._watching.join(_PERIOD_SECONDS)  # for the last one
        return [self._readings.popleft() for _ in range(len(self._readings))]

    def _watch(self, own_pid: int, stopped: threading.Event, readings: deque[Reading]) -> None:
        self._opening.join()
        began, looked = time.monotonic(), 0.0
        last = False
        while reading := self.sensor.read():
            reading.seconds = time.monotonic()
            for clock in ("core_mhz", "memory_mhz"):
                highest = max(getattr(self.seen, clock) or 0, getattr(reading, clock) or 0)
                setattr(self.seen, clock, highest or None)
            readings.append(reading)
            if last:
                return
            if reading.seconds - looked > 1:
                looked, reading.shared = reading.seconds, self.sensor.others_active(own_pid)
            if not (self.loaded_link and self.loaded_link.full):
                links = filter(None, (self.loaded_link, self.sensor.link()))
                self.loaded_link = max(links, key=lambda k: k.width << k.generation, default=None)
            # A long measurement is read less often, so that its readings stay few.
            last = stopped.wait(min(_PERIOD_SECONDS + (reading.seconds - began) / 100, 1))
