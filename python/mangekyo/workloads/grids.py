"""What the workloads on grids share."""

from typing import NamedTuple

from mangekyo.errors import UsageError
from mangekyo.gpu.device import Device
from mangekyo.quantities import parse_bytes, parse_shape
from mangekyo.workloads.base import Size


class Slab(NamedTuple):
    """Planes of a grid that a kernel can bind."""

    first: int
    depth: int
    lead: int
    """How many planes before `first` its input holds too."""
    planes: int
    """All that its input holds."""


def parse_rectangle(text: str, sides_named: str) -> Size:
    """Two sides, or a square's."""
    form = f"{sides_named}, a square's side or bytes (512MiB)"
    if len(sides := parse_shape(text, "--size", form)) > 2:
        raise UsageError(f"--size takes {form}, not {text!r}")
    return sides[0], sides[-1]


def parse_grid(text: str, cell_bytes: int) -> Size:
    """WxHxD, WxH, a cube's side, or the bytes of a cube."""
    if nbytes := parse_bytes(text):
        return (max(1, round((nbytes / cell_bytes) ** (1 / 3))),) * 3
    sides = parse_shape(text, "--size", "WxHxD, a cube's side or bytes (512MiB)")
    return sides * 3 if len(sides) == 1 else (*sides, 1)[:3]


def slabs(gpu: Device, depth: int, plane_bytes: int, *, periodic: bool) -> list[Slab]:
    """Cuts a grid that has an input and an output. Each input holds its neighbours' edges."""
    gpu.room.require(2 * depth * plane_bytes, gpu.memory)
    most = gpu.piece_bytes // plane_bytes
    if depth <= most:
        return [Slab(0, depth, 0, depth)]
    gpu.require_piece(min(depth, 3) * plane_bytes, "the thinnest slab")
    cut = []
    for first in range(0, depth, most - 2):
        own = min(most - 2, depth - first)
        lead, trail = int(periodic or first > 0), int(periodic or first + own < depth)
        cut.append(Slab(first, own, lead, lead + own + trail))
    return cut
