"""What a card's management interface can tell."""

from dataclasses import dataclass, field


@dataclass
class Card:
    """What does not change while it runs."""

    compute_units: int | None = None
    architecture: str | None = None
    bus_bits: int | None = None
    max_core_mhz: float | None = None
    max_memory_mhz: float | None = None
    details: dict[str, bool | int | float | str] = field(default_factory=dict)


@dataclass
class Reading:
    seconds: float = 0.0
    celsius: float | None = None
    watts: float | None = None
    core_mhz: float | None = None
    memory_mhz: float | None = None
    throttled: tuple[str, ...] = ()
    tells_throttling: bool = False
    """Otherwise an empty `throttled` says nothing."""
    shared: bool = False


@dataclass
class Link:
    """The PCIe link, which drops to a lower speed when idle."""

    generation: int
    width: int
    max_generation: int
    max_width: int
    """The most that the card, and its slot where that is known, can do."""

    @property
    def full(self) -> bool:
        return self.generation >= self.max_generation and self.width >= self.max_width

    def __str__(self) -> str:
        return f"PCIe {self.generation}.0 x{self.width}"


@dataclass
class MemoryFaults:
    """Counts since the driver was loaded. None where the card has no such thing."""

    corrected: int | None = None
    uncorrected: int | None = None
    remapped_rows: int | None = None
    remap_pending: bool = False
    remap_failed: bool = False


class Sensor:
    """A card that tells nothing."""

    def card(self) -> Card:
        return Card()

    def read(self) -> Reading | None:
        return None

    def others_active(self, own_pid: int) -> bool:
        return False

    def link(self) -> Link | None:
        return None

    def memory_faults(self) -> MemoryFaults | None:
        """None if it cannot be told whether the card counts them."""
        return None

    def serial(self) -> str | None:
        return None
