"""The run document: what `bench --json` prints and the store keeps."""

import secrets
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, Literal

from msgspec import Meta, Struct, field

if TYPE_CHECKING:
    import pandas as pd

SCHEMA = 1

Status = Literal["ok", "unsupported", "wrong", "failed", "timeout"]
Mode = Literal["offscreen", "window", "headless"]
Kind = Literal["discrete", "integrated", "virtual", "software", "unknown"]
Bottleneck = Literal["gpu", "cpu", "balanced", "present"]
Scalar = bool | int | float | str
Count = Annotated[int, Meta(ge=0, le=2**63 - 1)]


class DeviceInfo(Struct, kw_only=True, omit_defaults=True):
    """The GPU and driver that a row ran on."""

    name: str
    kind: Kind
    driver: str
    """The driver's name and version."""
    index: int | None = None
    """The GPU's number in `mangekyo devices`, which tells twins apart."""
    api_version: str | None = None
    layer: str | None = None
    """A translation layer between the API and the driver, such as Zink."""
    pci: str | None = None
    uuid: str | None = None
    compute_units: Count | None = None
    memory_bytes: Count | None = None
    peak_gb_per_s: float | None = None
    peak_fp32_gflops: float | None = None
    details: dict[str, Scalar] = {}
    """What else can differ between two systems: PCI IDs, vBIOS, power limit, PCIe link."""


class FrameTimes(Struct, kw_only=True, omit_defaults=True):
    """Median milliseconds a frame."""

    compute: float | None = None
    render: float | None = None
    sync: float | None = None
    """The rest of the GPU's frame: barriers, and gaps between passes."""
    total: float | None = None
    """The GPU's whole frame."""
    record: float | None = None
    submit: float | None = None
    wait: float | None = None
    present: float | None = None
    cpu: float | None = None
    """What the API costs the CPU: record plus submit."""


class Samples(Struct, kw_only=True):
    """The scored time of the sampled frames, in milliseconds."""

    frames: int
    seconds: float
    """How long the sampling took."""
    min: float
    median: float
    mean: float
    p95: float
    p99: float
    max: float
    rounds: list[float]
    """Each round's median."""
    series: list[float]
    """The frames in order, thinned to a bounded number of points."""


class Repeats(Struct, kw_only=True):
    """One score from each of several processes."""

    n: Count
    standard_error: float | None = None
    scores: list[float] = []


class Limit(Struct, kw_only=True):
    """What the hardware could reach in theory, in the row's unit."""

    peak: float
    share: float
    """The score over the peak."""
    certain: bool


class Roofline(Struct, kw_only=True):
    intensity: float
    """Operations a byte of memory traffic."""
    gflops: float
    share: float | None = None
    """The rate reached over the lower of the two roofs, where both are known."""


class SensorSample(Struct, kw_only=True, omit_defaults=True):
    seconds: float
    """Since the sampling began."""
    celsius: float | None = None
    watts: float | None = None
    core_mhz: float | None = None
    memory_mhz: float | None = None


class Sensors(Struct, kw_only=True, omit_defaults=True):
    """The GPU's state while a row was measured."""

    max_celsius: float | None = None
    mean_watts: float | None = None
    max_core_mhz: float | None = None
    max_memory_mhz: float | None = None
    throttled: list[str] = []
    """Why the clocks were held down."""
    shared: bool = False
    """Another process used the GPU."""
    per_joule: float | None = None
    """The score over the power: GB/s gives GB a joule."""
    series: list[SensorSample] = []


class Result(Struct, kw_only=True):
    """One figure: a workload at one size, on one device, through one API."""

    workload: str
    variant: str | None = None
    version: int = 1
    backend: str
    library: str | None = None
    """The vendor's routine that ran in place of Mangekyo's kernel."""
    mode: Mode | None = None
    device: DeviceInfo
    params: dict[str, Scalar] = {}
    """What defines the test. Two rows compare only if these match."""
    tuning: dict[str, Scalar] = {}
    """Choices made for this device, such as tile sizes."""
    status: Status
    reason: str | None = None
    verified: bool = False
    score: float | None = None
    unit: str
    lower_is_better: bool = False
    ci95: tuple[float, float] | None = None
    fps: float | None = None
    timed: Literal["compute", "render", "cpu", "round_trip"] | None = None
    """Which time the score comes from."""
    clock: Literal["gpu", "host"] | None = None
    reduced: bool = False
    """The standard size was too much for the device."""
    captured: bool = False
    """A frame debugger was loaded, so the figures compare with nothing."""
    captures: list[str] = []
    """RenderDoc's files, in the home's `captures` folder."""
    bottleneck: Bottleneck | None = None
    utilisation: float | None = None
    contention: Annotated[float, Meta(ge=0, lt=1)] | None = None
    """For a software driver, the share of the CPU that other programs took from it."""
    ms: FrameTimes | None = None
    samples: Samples | None = None
    repeats: Repeats | None = None
    limit: Limit | None = None
    roofline: Roofline | None = None
    sensors: Sensors | None = None
    figures: dict[str, float] = {}
    """Further figures of the workload's own, such as an error norm."""
    notes: list[str] = []


class System(Struct, kw_only=True, omit_defaults=True):
    """The machine that a run was made on."""

    os: str
    cpu: str
    host: str | None = None
    kernel: str | None = None
    cores: int | None = None
    governor: str | None = None
    memory_bytes: Count | None = None
    environment: dict[str, str] = {}
    """The variables that steer drivers."""
    details: dict[str, Scalar] = {}


def _now() -> datetime:
    return datetime.now(UTC)


def _new_id() -> str:
    return f"{_now():%Y%m%d-%H%M%S}-{secrets.token_hex(4)}"


class Run(Struct, kw_only=True):
    """The rows that one command measured, or that one file of another tool held."""

    schema: int = SCHEMA
    id: str = field(default_factory=_new_id)
    label: str | None = None
    started: datetime = field(default_factory=_now)
    seconds: float | None = None
    source: str = "mangekyo"
    source_version: str | None = None
    interrupted: bool = False
    system: System
    # Stays last, as `notes` does in a row: listing a store reads only the two ends of each file.
    results: list[Result] = []

    def to_frame(self) -> "pd.DataFrame":
        """The results, one a line, with the columns of `mangekyo.history()`."""
        from mangekyo.results.tidy import Tidy

        return Tidy([self]).frame()
