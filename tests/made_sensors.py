"""A card's sensor, which tells what a test wants."""

from dataclasses import dataclass, field

from mangekyo.gpu.sensors import Card, Link, MemoryFaults, Reading, Sensor


@dataclass
class Told(Sensor):
    celsius: float = 60
    throttled: tuple[str, ...] = ("power cap",)
    width: int = 16
    faults: MemoryFaults = field(default_factory=lambda: MemoryFaults(0, 0, 0))

    def card(self):
        return Card(details={"power_limit_watts": 400})

    def read(self):
        return Reading(
            celsius=self.celsius, watts=390, throttled=self.throttled, tells_throttling=True
        )

    def link(self):
        return Link(4, self.width, 4, 16)

    def memory_faults(self):
        return self.faults

    def serial(self):
        return "1650123"
