"""What a workload is. docs/workloads.md says how to write one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.commands import Command, Pass
from mangekyo.gpu.device import Device
from mangekyo.gpu.facts import Feature
from mangekyo.quantities import parse_count

Size = tuple[int, ...]
Params = dict[str, bool | int | float | str]
SizeOption = Literal["particles", "bodies", "iter", "size"]


class Unit(NamedTuple):
    name: str
    scale: float
    """The work in one of the unit's counts, or the seconds in one of a time's."""
    is_time: bool = False
    """The score is the time of a piece of work, so lower is better."""

    def score(self, work: float, seconds: float) -> float:
        return (seconds / work if self.is_time else work / seconds) / self.scale


GB_PER_S = Unit("GB/s", 1e9)
GFLOP_PER_S = Unit("GFLOP/s", 1e9)
NEEDS: dict[str | None, tuple[Feature, ...]] = {"fp16": ("fp16",), "fp64": ("fp64",)}
"""The features that a precision needs."""


@dataclass(frozen=True)
class Setup:
    """One case of a workload."""

    size: Size
    variant: str | None = None
    precision: str | None = None
    library: str | None = None
    """The vendor's routine to run in place of the kernel."""
    draws: bool = False

    @property
    def count(self) -> int:
        return self.size[0]


class Picture(NamedTuple):
    pixels: NDArray[np.uint8]
    """Height x width x RGBA."""
    fragments: int | None
    """How many passed the depth test, where the API counts them."""


class Probe(Protocol):
    """What a check can ask for, after the timed frames."""

    frames: int
    """How many frames have run."""
    figures: dict[str, float]
    """Further figures to record in the row."""

    def step(self) -> None:
        """Runs the next frame's compute passes."""

    def draw(self) -> Picture:
        """Draws the last frame again, with `FRAME` as 0."""


@dataclass
class Plan:
    """A case's work on one device."""

    frame: Sequence[Command | Pass]
    """Commands outside a pass make up one compute pass."""
    work: float
    """What one frame does, in the unit's terms: bytes for GB/s."""
    check: Callable[[Probe], object]
    """Raises WrongResult."""
    odd_frame: Sequence[Command | Pass] | None = None
    """Runs as every second frame, for buffers that swap."""
    outputs: Sequence[Buffer] = ()
    """Wholly written by each frame. They are spoiled before the timed frames."""
    timed: Literal["compute", "render", "cpu", "round_trip"] = "compute"
    bound: str | None = None
    """The hardware's limit that the score is a share of: `memory`, or a precision."""
    flops: float | None = None
    traffic: float | None = None
    """The bytes that a frame must move. With `flops`, this places the row on the roofline."""
    tuning: Mapping[str, int | str] = field(default_factory=dict)
    routine: Callable[[], object] | None = None
    """A vendor's routine that stands for the frame."""

    def cycle(self) -> list[list[Pass]]:
        return [_passes(frame) for frame in (self.frame, self.odd_frame) if frame is not None]


def _passes(frame: Sequence[Command | Pass]) -> list[Pass]:
    commands = [item for item in frame if not isinstance(item, Pass)]
    passes = [item for item in frame if isinstance(item, Pass)]
    return [Pass("compute", commands), *passes] if commands else passes


class Workload(ABC):
    name: ClassVar[str]
    """By default, the class's name in lower case."""
    version: ClassVar[int] = 1
    """Goes up when scores stop being comparable."""
    suite: ClassVar[str | None] = None
    unit: ClassVar[Unit]
    ladder: ClassVar[Sequence[int | Size]]
    """The standard size, then smaller ones for lesser devices. Software drivers get the last."""
    size_option: ClassVar[SizeOption] = "size"
    variants: ClassVar[Sequence[str]] = ()
    default_variants: ClassVar[Sequence[str] | None] = None
    """None means all."""
    rival_variants: ClassVar[bool] = True
    """Variants that name the same vendor's routine do the same work, so it runs once for all."""
    precisions: ClassVar[Sequence[str]] = ()
    """The first is the default."""
    draws: ClassVar[Literal["never", "optional", "always"]] = "never"

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = cls.__name__.lower()

    def unit_of(self, setup: Setup) -> Unit:
        return self.unit

    def ladders(self, variant: str | None, precision: str | None) -> list[list[Size]]:
        """A ladder for each case that runs when no size is given."""
        return [[size if isinstance(size, tuple) else (size,) for size in self.ladder]]

    def parse_size(self, text: str, variant: str | None, precision: str | None) -> list[Size]:
        """The cases that a size names, which is usually one. Raises UsageError."""
        return [(parse_count(text, f"--{self.size_option}"),)]

    def variants_at(self, text: str, named: Sequence[str]) -> Sequence[str]:
        """The variants that run at a given size. `named` is what the user asked for, if any."""
        return named or self.default_variants or self.variants

    def rungs(self, size: Size) -> list[Size]:
        """The ladder of a given size. It usually stands alone."""
        return [size]

    def params(self, setup: Setup) -> Params:
        """What defines the test. The size must be as `parse_size` reads it."""
        size = setup.count if len(setup.size) == 1 else "x".join(map(str, setup.size))
        params: Params = {self.size_option: size}
        if setup.precision:
            params["precision"] = setup.precision
        return params

    def library(self, variant: str | None) -> str | None:
        """The vendor's routine that `--vendor` sets beside this variant."""
        return None

    def problem(self, variant: str | None) -> object:
        """Tells apart variants that compute different things: each gets its own vendor's row."""
        return None if self.rival_variants else variant

    @abstractmethod
    def plan(self, gpu: Device, setup: Setup) -> Plan:
        """Raises Unsupported if the device cannot run the case."""
