"""What a workload offers so that two GPUs can share its frames."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Literal, NamedTuple

from mangekyo.gpu.buffer import Buffer
from mangekyo.gpu.commands import Command, Pass
from mangekyo.gpu.device import Device
from mangekyo.gpu.kernel import Raster
from mangekyo.workloads.base import Setup, Workload

Sharing = Literal["afr", "sfr"]
BLACK = (0.0, 0.0, 0.0, 0.0)


class Portion(NamedTuple):
    """One GPU's share: every second frame with `afr`, and half of each with `sfr`."""

    sharing: Sharing
    second: bool

    def of(self, count: int) -> range:
        """Which of a frame's items are this GPU's."""
        if self.sharing == "afr":
            return range(count)
        return range(count // 2, count) if self.second else range(count // 2)


class Part(NamedTuple):
    frame: Sequence[Command | Pass]
    pixels: Buffer | None
    """Its pixels of the picture. Without them it draws, and the two GPUs' pictures are added."""


class Shareable(Workload):
    stateless: ClassVar[bool]
    """A frame depends on its number alone, so two GPUs can take turns."""

    @abstractmethod
    def part(self, gpu: Device, setup: Setup, portion: Portion) -> Part:
        """With `afr`, a GPU's frame n is frame 2n of the whole, or 2n + 1 for the second GPU."""


def show(gpu: Device, pixels: Buffer, *, add: bool = False) -> Pass:
    """Draws a whole picture's pixels, in place of what the target holds or on top of it."""
    shader = gpu.shader("canvas", raster=Raster(additive=add))
    draw = shader.draw(3, pixels=pixels, width=gpu.resolution[0])
    return Pass("render", [draw], clear=None if add else BLACK)
