"""CUDA C++, through NVRTC."""

import math
import shlex

from mangekyo.gpu.dialect import Item, Stage
from mangekyo.gpu.languages.arguments import ArgumentLanguage
from mangekyo.gpu.languages.base import ENTRY
from mangekyo.gpu.languages.nvrtc import compile_for, libraries


def _slot(item: Item) -> str:
    if item.kind == "texture":
        return f"unsigned long long {item.name}"
    const = "const " if item.parts["access"] == "ro" else ""
    return f"{const}{item.parts['type']}* __restrict__ {item.name}"


class Cuda(ArgumentLanguage):
    preludes = ("cuda.h", "ptx.h")
    function_prefix = "MK_INLINE"

    @classmethod
    def require_compiler(cls) -> None:
        libraries()

    def context(self, stage: Stage) -> dict[str, str]:
        return (
            {"params": "const mk_Params& params"}
            | {item.name: _slot(item) for item in stage.slots}
            | {item.name: f"{item.parts['type']}* {item.name}" for item in stage.shared}
        )

    def entry(self, stage: Stage, body: str) -> str:
        arguments = ", ".join(["const mk_Params params", *map(_slot, stage.slots)])
        shared = " ".join(
            f"__shared__ __align__(16){item.text.removeprefix('shared')}" for item in stage.shared
        )
        return (
            f'extern "C" __global__ void __launch_bounds__({math.prod(stage.group)}) '
            f"{ENTRY}({arguments}) {{ {shared} {body} }}"
        )

    def build(self, source: str, stage: Stage | None, options: str) -> bytes:
        # Division and roots are as exact as the graphics APIs make them.
        usual = ["-std=c++17", "-ftz=true", "-prec-div=false", "-prec-sqrt=false"] if stage else []
        return compile_for(self.adapter, source, [*usual, *shlex.split(options)])
