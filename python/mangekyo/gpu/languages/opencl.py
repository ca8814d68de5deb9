"""OpenCL C, which the driver compiles."""

from mangekyo.gpu.dialect import Item, Stage
from mangekyo.gpu.languages.arguments import ArgumentLanguage
from mangekyo.gpu.languages.base import ENTRY


def _slot(item: Item) -> str:
    if item.kind == "texture":
        return f"__read_only image2d_t {item.name}"
    const = "const " if item.parts["access"] == "ro" else ""
    return f"__global {const}{item.parts['type']}* restrict {item.name}"


class OpenCl(ArgumentLanguage):
    preludes = ("opencl.h", "ptx.h")
    function_prefix = "MK_INLINE"
    private_space = "__private"

    def header(self, stage: Stage) -> str:
        if self.adapter.kind == "software":
            return "#define MK_THREADS_IN_A_LOOP 1"
        return "#define MK_PTX 1" if (self.adapter.architecture or "").startswith("sm_") else ""

    def context(self, stage: Stage) -> dict[str, str]:
        return (
            {"params": "const mk_Params params"}
            | {item.name: _slot(item) for item in stage.slots}
            | {item.name: f"__local {item.parts['type']}* {item.name}" for item in stage.shared}
        )

    def entry(self, stage: Stage, body: str) -> str:
        arguments = ", ".join(["const mk_Params params", *map(_slot, stage.slots)])
        shared = " ".join(f"__local{item.text.removeprefix('shared')}" for item in stage.shared)
        return (
            f"__kernel __attribute__((reqd_work_group_size{stage.group})) "
            f"void {ENTRY}({arguments}) {{ {shared} {body} }}"
        )

    def options(self, given: str) -> str:
        # Without a version, a driver compiles OpenCL C 1.2, where subgroups may be hidden.
        subgroups = "cl_khr_subgroups" in self.limits.extensions
        if subgroups and self.adapter.api_version >= "2.0" and "-cl-std" not in given:
            return f"-cl-std=CL{self.adapter.api_version[0]}.0 {given}"
        return given
