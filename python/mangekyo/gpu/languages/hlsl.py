"""HLSL: shader model 5.1 or lower through FXC, and 6.2 through DXC where a kernel needs it."""

import shlex

from mangekyo.gpu.dialect import Item, Stage
from mangekyo.gpu.languages.base import ENTRY, Language, members

_PROFILES = {"kernel": "cs", "vertex": "vs", "fragment": "ps"}


class Hlsl(Language):
    preludes = ("hlsl.h",)

    def header(self, stage: Stage) -> str:
        return "\n".join(f"#define MK_{name.upper()} 1" for name in sorted(self.limits.extensions))

    def params(self, stage: Stage) -> str:
        return (
            f"struct mk_Params {members(stage)}; "
            "cbuffer mk_Constants : register(b0) { mk_Params params; };"
        )

    @staticmethod
    def register(item: Item, stage: Stage) -> str:
        """Written buffers count up from u0, and the other slots from t0."""
        written = item.parts.get("access") == "rw"
        alike = [slot for slot in stage.slots if (slot.parts.get("access") == "rw") == written]
        return f"register({'u' if written else 't'}{alike.index(item)})"

    def code(self, text: str, stage: Stage) -> str:
        """Text that may use the buffers."""
        return text

    def buffer(self, item: Item, stage: Stage) -> str:
        kind = "RW" * (item.parts["access"] == "rw") + "StructuredBuffer"
        return f"{kind}<{item.parts['type']}> {item.name} : {self.register(item, stage)};"

    def declare(self, item: Item, stage: Stage) -> str:
        match item.kind:
            case "buffer":
                return self.buffer(item, stage)
            case "texture":
                return f"Texture2D<float4> {item.name} : {self.register(item, stage)};"
            case "shared":
                return f"group{item.text}"
            case "varying":
                return f"static {item.parts['type']} {item.name};"
            case "kernel" | "vertex" | "fragment":
                return f"void mk_body() {self.code(item.body, stage)}\n{self._main(stage)}"
        return self.code(item.text.removeprefix("FUNC"), stage)

    def _main(self, stage: Stage) -> str:
        if stage.kind == "kernel":
            return (
                f"[numthreads{stage.group}] void {ENTRY}"
                "(uint3 mk_g : SV_GroupID, uint3 mk_l : SV_GroupThreadID) "
                "{ mk_group = mk_g; mk_local = mk_l; mk_body(); }"
            )
        fields = "".join(
            f"{'nointerpolation ' * bool(v.parts['flat'])}"
            f"{v.parts['type']} {v.name} : TEXCOORD{at}; "
            for at, v in enumerate(stage.varyings)
        )
        passed = f"struct mk_Passed {{ float4 mk_position : SV_Position; {fields}}};"
        own = [v.name for v in stage.varyings if v in stage.items]
        if stage.kind == "vertex":
            return (
                f"{passed} mk_Passed {ENTRY}(uint mk_v : SV_VertexID, uint mk_i : SV_InstanceID) "
                "{ MK_VERTEX_ID = mk_v; MK_INSTANCE_ID = mk_i; mk_body(); "
                "mk_Passed mk = (mk_Passed)0; mk.mk_position = POSITION; "
                f"{''.join(f'mk.{name} = {name}; ' for name in own)}return mk; }}"
            )
        return (
            f"{passed} float4 {ENTRY}(mk_Passed mk) : SV_Target {{ PIXEL = mk.mk_position.xy; "
            f"{''.join(f'{name} = mk.{name}; ' for name in own)}mk_body(); return COLOUR; }}"
        )

    def build(self, source: str, stage: Stage | None, options: str) -> bytes:
        from mangekyo.gpu.languages.d3d_compilers import dxc, fxc

        kind = _PROFILES[stage.kind if stage else "kernel"]
        modern = stage and {"USE_FP16", "USE_SUBGROUPS"} & stage.defines.keys()
        if modern or (options and self.adapter.backend == "dx12"):
            arguments = ["-T", f"{kind}_6_2", "-E", ENTRY, "-enable-16bit-types", "-HV", "2018"]
            return dxc(source, [*arguments, *shlex.split(options)])
        model = next(name for name in self.limits.extensions if name.startswith("model"))
        return fxc(source, ENTRY, model.replace("model", kind))
