"""A compiled kernel, and the commands that run it."""

import math
import struct
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from mangekyo import _core
from mangekyo.errors import CompileError, TooLarge, Unsupported, UsageError
from mangekyo.gpu.buffer import Buffer, Texture
from mangekyo.gpu.commands import Dispatch, Draw, Triple
from mangekyo.gpu.dialect import PARAM_FORMATS, Item, Stage
from mangekyo.gpu.languages.base import ENTRY, Translation, constant_fields

if TYPE_CHECKING:
    from mangekyo.gpu.device import Device

# A plan's kernels compile side by side, while it is still being described.
_COMPILERS = ThreadPoolExecutor(thread_name_prefix="compile")


@dataclass(frozen=True)
class Raster:
    """How a vertex and a fragment stage draw."""

    points: bool = False
    """Otherwise each instance is a strip of triangles."""
    additive: bool = False
    depth_test: bool = False


def _triple(sides: int | Sequence[int]) -> Triple:
    x, y, z = [*(sides if isinstance(sides, Sequence) else [sides]), 1, 1][:3]
    if min(x, y, z) < 1:
        raise UsageError(f"a launch needs counts of 1 or more, not {sides}")
    return int(x), int(y), int(z)


class Kernel:
    """Its launches take each buffer, texture and parameter by the name in the kernel's file."""

    def __init__(
        self, gpu: "Device", name: str, stages: list[Stage], raster: Raster, options: str = ""
    ) -> None:
        self._gpu, self._raster, self._options = gpu, raster, options
        self.name, self.stages = name, stages
        self.group, self.points = stages[0].group, raster.points
        self._slots, self._params = stages[0].slots, stages[0].params
        self._layout = struct.Struct("<" + "".join(PARAM_FORMATS[p.type] for p in self._params))
        self._check_limits()
        self._translations = [self._translate(stage) for stage in stages]
        self._builds = [
            _COMPILERS.submit(self._build, translation, stage)
            for translation, stage in zip(self._translations, stages, strict=True)
        ]

    def _check_limits(self) -> None:
        limits = self._gpu.limits
        buffers = [slot for slot in self._slots if slot.kind == "buffer"]
        written = [slot for slot in buffers if slot.parts["access"] == "rw"]
        for what, needed, limit in (
            ("threads in a group", math.prod(self.group), limits.max_group_threads),
            ("buffers", len(buffers), limits.max_buffers),
            ("written buffers", len(written), limits.max_written_buffers or limits.max_buffers),
        ):
            if needed > limit:
                raise Unsupported(f"{self.name} needs {needed} {what}, and the limit is {limit}")

    def _translate(self, stage: Stage) -> Translation:
        return self._gpu.language.translate(stage)

    def _code(self, translation: Translation, stage: Stage) -> bytes:
        return self._gpu.language.build(translation.text, stage, self._options)

    def _build(self, translation: Translation, stage: Stage) -> bytes:
        try:
            return self._code(translation, stage)
        except CompileError as error:
            raise self._located(error, translation) from None

    def _located(self, error: CompileError, translation: Translation) -> CompileError:
        return CompileError(f"{self.name} does not compile:\n{translation.locate(str(error))}")

    @cached_property
    def handle(self) -> int:
        code = {s.kind: build.result() for s, build in zip(self.stages, self._builds, strict=True)}
        kinds = {"ro": _core.Slot.read_buffer, "rw": _core.Slot.write_buffer}
        fields = "".join(PARAM_FORMATS[f.type] for f in constant_fields(self._params))
        desc = _core.PipelineDesc(
            name=self.name,
            compute=code.get("kernel", b""),
            vertex=code.get("vertex", b""),
            fragment=code.get("fragment", b""),
            entry=ENTRY,
            options=self._gpu.language.options(self._options),
            slots=[kinds.get(s.parts.get("access", ""), _core.Slot.texture) for s in self._slots],
            constant_bytes=struct.calcsize(fields),
            group=self.group,
            topology=_core.Topology.points if self.points else _core.Topology.triangle_strip,
            additive=self._raster.additive,
            depth_test=self._raster.depth_test,
        )
        try:
            return self._gpu.core.create_pipeline(desc)
        except CompileError as error:
            in_fragment = str(error).startswith("fragment")
            raise self._located(error, self._translations[-in_fragment]) from None

    def dispatch(self, threads: int | Sequence[int], /, **arguments: Any) -> Dispatch:
        """Enough whole groups for this many threads, in up to three dimensions."""
        sides = zip(_triple(threads), self.group, strict=True)
        return self.dispatch_groups([-(-count // side) for count, side in sides], **arguments)

    def dispatch_groups(self, groups: int | Sequence[int], /, **arguments: Any) -> Dispatch:
        return Dispatch(self, *self._arguments(arguments), _triple(groups))

    def draw(self, vertices: int, instances: int = 1, /, **arguments: Any) -> Draw:
        rows = self._gpu.resolution[1]
        return Draw(self, *self._arguments(arguments), _triple((vertices, instances, rows)))

    def _arguments(self, given: dict[str, Any]) -> tuple[tuple[Buffer | Texture, ...], bytes]:
        """A parameter that this entry does not read may be left out."""
        names = [slot.name for slot in self._slots] + [param.name for param in self._params]
        if unknown := given.keys() - names:
            raise UsageError(f"{self.name} has no {min(unknown)}: it takes {', '.join(names)}")
        if missing := self._needed - given.keys():
            raise UsageError(f"{self.name} needs {', '.join(sorted(missing))}")
        values: list[Any] = []
        for type_, name in self._params:
            vector = type_.endswith("4")
            values += list(given.get(name, [0] * 4)) if vector else [given.get(name, 0)]
        try:
            params = self._layout.pack(*values)
        except (struct.error, OverflowError) as error:
            raise UsageError(f"a parameter of {self.name} does not fit its type: {error}") from None
        return tuple(self._binding(slot, given[slot.name]) for slot in self._slots), params

    @cached_property
    def _needed(self) -> set[str]:
        read = {name for stage in self.stages for name in stage.params_read}
        return {slot.name for slot in self._slots} | read

    def _binding(self, slot: Item, value: object) -> Buffer | Texture:
        name, kind = slot.name, slot.kind
        if not isinstance(value, Buffer | Texture) or isinstance(value, Buffer) != (
            kind == "buffer"
        ):
            raise UsageError(f"{name} of {self.name} must be a {kind}")
        if isinstance(value, Buffer) and value.allocation.gpu is not self._gpu:
            raise UsageError(f"{name} of {self.name} is a buffer of another device")
        # NumPy's default types are 64 bits wide, and would be read as pairs of other numbers.
        narrow = slot.parts.get("type") in ("float", "float2", "float4", "int", "uint")
        if narrow and isinstance(value, Buffer) and value.dtype.base.name in ("float64", "int64"):
            raise UsageError(
                f"{name} of {self.name} holds {slot.parts['type']}, and was given "
                f"{value.dtype.base}: convert the array to 32 bits"
            )
        limit = self._gpu.limits.max_binding
        if isinstance(value, Buffer) and value.nbytes > limit:
            raise TooLarge(
                f"{name} needs {value.nbytes:,} bytes in one binding, and the limit is {limit:,}"
            )
        return value
