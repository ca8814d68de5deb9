"""A compute kernel written in its API's own language."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from mangekyo.errors import Unsupported, UsageError
from mangekyo.gpu.commands import Dispatch, WholeDispatch
from mangekyo.gpu.dialect import Module, Origin, Source, Stage
from mangekyo.gpu.kernel import Kernel, Raster
from mangekyo.gpu.languages.base import ENTRY, Translation

if TYPE_CHECKING:
    from mangekyo.gpu.device import Device

Buffers = Mapping[str, Literal["ro", "rw"]]


def _interface(group: int | Sequence[int], buffers: Buffers, params: Mapping[str, str]) -> Stage:
    """The dialect's kernel that takes the same arguments."""
    if wrong := [name for name, access in buffers.items() if access not in ("ro", "rw")]:
        raise UsageError(f"the buffer {wrong[0]} must be 'ro' or 'rw'")
    sides = ", ".join(map(str, group if isinstance(group, Sequence) else [group]))
    text = (
        f"params {{ {''.join(f'{type_} {name}; ' for name, type_ in params.items())}}};"
        + "".join(f"buffer {access} any {name};" for name, access in buffers.items())
        + f"kernel ({sides}) {{ {' '.join([*buffers, *(f'params.{name}' for name in params)])} }}"
    )
    return Module(Source(text)).stages(["kernel"], None, {})[0]


class NativeKernel(Kernel):
    def __init__(
        self,
        gpu: "Device",
        source: Source,
        entry: str,
        group: int | Sequence[int],
        buffers: Buffers,
        params: Mapping[str, str],
        options: str,
    ) -> None:
        self._source = source
        super().__init__(gpu, entry, [_interface(group, buffers, params)], Raster(), options)

    def _translate(self, stage: Stage) -> Translation:
        source = self._source
        lines = range(source.first_line, source.first_line + source.text.count("\n") + 1)
        origins = tuple(Origin(str(source.path), line) for line in lines)
        if self._gpu.adapter.backend in ("vulkan", "opengl"):  # GLSL's entry is always `main`
            blank = source.text[: len(source.text) - len(source.text.lstrip())].count("\n")
            return Translation(source.text.lstrip(), origins[blank:])
        return Translation(f"#define {self.name} {ENTRY}\n{source.text}", origins[:1] + origins)

    def _code(self, translation: Translation, stage: Stage) -> bytes:
        return self._gpu.language.build(translation.text, None, self._options)

    def dispatch_groups(self, groups: int | Sequence[int], /, **arguments: Any) -> Dispatch:
        launch = super().dispatch_groups(groups, **arguments)
        most = self._gpu.limits.max_groups
        if any(count > limit for count, limit in zip(launch.counts, most, strict=True)):
            raise Unsupported(f"{self.name} needs {launch.counts} groups, and the limit is {most}")
        return WholeDispatch(self, launch.bindings, launch.params, launch.counts)
