"""The Metal Shading Language, which the driver compiles."""

from mangekyo.gpu.dialect import Item, Stage
from mangekyo.gpu.languages.arguments import ArgumentLanguage
from mangekyo.gpu.languages.base import ENTRY

_CONSTANTS_INDEX = 30  # as in cpp/metal/device.hpp


def _slot(item: Item) -> str:
    if item.kind == "texture":
        return f"texture2d<float> {item.name}"
    const = "const " if item.parts["access"] == "ro" else ""
    return f"device {const}{item.parts['type']}* {item.name}"


class Msl(ArgumentLanguage):
    preludes = ("msl.h",)
    function_prefix = "MK_INLINE"
    private_space = "thread"

    def header(self, stage: Stage) -> str:
        # Before the kernel's defines, since one named T or N would break its templates.
        return "#include <metal_stdlib>"

    def context(self, stage: Stage) -> dict[str, str]:
        return (
            {"params": "constant mk_Params& params", "mk": "thread mk_BuiltIns& mk"}
            | {item.name: _slot(item) for item in stage.slots if item in stage.items}
            | {item.name: f"threadgroup {item.parts['type']}* {item.name}" for item in stage.shared}
            | {item.name: f"thread {item.parts['type']}& {item.name}" for item in stage.varyings}
        )

    def entry(self, stage: Stage, body: str) -> str:
        context = self.context(stage)
        call = f"mk_body({', '.join(context)});"
        arguments = f"constant mk_Params& params [[buffer({_CONSTANTS_INDEX})]]" + "".join(
            f", {_slot(item)} [[{item.kind}({at})]]"
            for at, item in enumerate(stage.slots)
            if item in stage.items
        )
        start = "mk_BuiltIns mk = {};"
        if stage.kind == "kernel":
            shared = " ".join(f"threadgroup{s.text.removeprefix('shared')}" for s in stage.shared)
            main = (
                f"kernel void {ENTRY}({arguments}, uint3 mk_g [[threadgroup_position_in_grid]], "
                "uint3 mk_l [[thread_position_in_threadgroup]]) "
                f"{{ {shared} {start} mk.group = mk_g; mk.local = mk_l; {call} }}"
            )
        else:
            main = self._drawing(stage, arguments, start, call)
        return f"MK_INLINE void mk_body({', '.join(context.values())}) {body}\n{main}"

    @staticmethod
    def _drawing(stage: Stage, arguments: str, start: str, call: str) -> str:
        sized = stage.kind == "vertex" and any("POINT_SIZE" in item.words for item in stage.items)
        fields = "float4 mk_position [[position]]; " + "float mk_size [[point_size]]; " * sized
        for v in stage.varyings:
            flat = ", flat" * bool(v.parts["flat"] and stage.kind == "fragment")
            fields += f"{v.parts['type']} {v.name} [[user({v.name}){flat}]]; "
            start += f" {v.parts['type']} {v.name} = mk_passed.{v.name};"
        passed = f"struct mk_Passed {{ {fields}}};"
        if stage.kind == "fragment":
            return (
                f"{passed} fragment float4 {ENTRY}({arguments}, mk_Passed mk_passed [[stage_in]]) "
                f"{{ {start} PIXEL = float2(mk_passed.mk_position.x, mk_passed.mk_position.y); "
                f"{call} return COLOUR; }}"
            )
        end = "mk_passed.mk_position = POSITION; " + "mk_passed.mk_size = POINT_SIZE; " * sized
        end += "".join(f"mk_passed.{v.name} = {v.name}; " for v in stage.varyings)
        return (
            f"{passed} vertex mk_Passed {ENTRY}({arguments}, uint mk_v [[vertex_id]], "
            f"uint mk_i [[instance_id]]) {{ mk_Passed mk_passed = {{}}; {start} "
            f"mk.vertex_id = mk_v; mk.instance_id = mk_i; {call} {end}return mk_passed; }}"
        )
