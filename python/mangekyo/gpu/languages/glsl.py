"""GLSL: as text for OpenGL, and through glslang to SPIR-V for Vulkan."""

import re
import shlex
import shutil
import subprocess
import tempfile
from abc import abstractmethod
from functools import cache
from pathlib import Path
from typing import ClassVar

from mangekyo.errors import CompileError, Unsupported
from mangekyo.gpu.cache import cached
from mangekyo.gpu.dialect import SHADERS, Item, Stage
from mangekyo.gpu.languages.base import Language, Translation, constant_fields, members

# A macro cannot do this: glslang pastes no suffix onto a number.
_DOUBLE = re.compile(r"\bDOUBLE\(([-+.\w ]+?) *\)")


class Glsl(Language):
    preludes = ("glsl.h",)
    version: ClassVar[str]

    def header(self, stage: Stage) -> str:
        return f"#version {self.version}\n#define MK_{stage.kind.upper()} 1"

    def translate(self, stage: Stage) -> Translation:
        plain = super().translate(stage)
        return Translation(_DOUBLE.sub(r"\1lf", plain.text), plain.origins)

    @abstractmethod
    def _load_params(self, stage: Stage) -> str:
        """Statements that open `main`."""

    def declare(self, item: Item, stage: Stage) -> str:
        name, type_ = item.name, item.parts.get("type")
        match item.kind:
            case "buffer":
                access = "restrict readonly" if item.parts["access"] == "ro" else "restrict"
                layout = f"layout(std430, binding = {stage.slots.index(item)})"
                return f"{layout} {access} buffer mk_buffer_{name} {{ {type_} {name}[]; }};"
            case "texture":
                return f"layout(binding = {stage.slots.index(item)}) uniform sampler2D {name};"
            case "varying":
                way = "out" if stage.kind == "vertex" else "in"
                place = stage.varyings.index(item)
                return f"layout(location = {place}) {item.parts['flat']}{way} {type_} {name};"
            case "FUNC":
                return item.text.removeprefix("FUNC")
            case "kernel" | "vertex" | "fragment":
                start = self._load_params(stage)
                end = "mk_place_vertex();" if item.kind == "vertex" else ""
                main = f"void main() {{ {start} mk_body(); {end} }}"
                return f"{self._interface(stage)} void mk_body() {item.body}\n{main}"
        return item.text

    def _interface(self, stage: Stage) -> str:
        if stage.kind == "kernel":
            x, y, z = stage.group
            return f"layout(local_size_x = {x}, local_size_y = {y}, local_size_z = {z}) in;"
        return ""


class OpenGlGlsl(Glsl):
    """The constants arrive as one uniform array, which is OpenGL's nearest to push constants."""

    version = "430 core"

    def header(self, stage: Stage) -> str:
        is_mesa = "Mesa" in self.adapter.driver_version
        return super().header(stage) + "\n#define MK_MESA 1" * is_mesa

    def params(self, stage: Stage) -> str:
        words = sum(4 if f.type.endswith("4") else 1 for f in constant_fields(stage.params))
        return (
            f"uniform uvec4 mk_words[{words // 4}]; "
            f"struct mk_Params {members(stage)}; mk_Params params;"
        )

    def _load_params(self, stage: Stage) -> str:
        statements, word = [], 0
        for type_, name in constant_fields(stage.params):
            vector = type_.endswith("4")
            value = f"mk_words[{word // 4}]" + ("" if vector else "." + "xyzw"[word % 4])
            convert = "uintBitsToFloat" if type_.startswith("float") else type_
            statements.append(f"params.{name} = {convert}({value});")
            word += 4 if vector else 1
        return " ".join(statements)


@cache
def _glslang() -> Path:
    bundled = shutil.which("glslang", path=SHADERS.parent / "bin")
    found = bundled or shutil.which("glslang") or shutil.which("glslangValidator")
    if found is None:
        raise Unsupported(
            "Vulkan's kernels need the glslang compiler on PATH: install glslang-tools "
            "(Debian, Ubuntu), glslang (Homebrew, conda-forge) or the Vulkan SDK"
        )
    return Path(found).absolute()


class VulkanGlsl(Glsl):
    version = "450"

    @classmethod
    def require_compiler(cls) -> None:
        _glslang()

    def params(self, stage: Stage) -> str:
        return f"layout(push_constant) uniform mk_Params {members(stage)} params;"

    def _load_params(self, stage: Stage) -> str:
        return ""

    def build(self, source: str, stage: Stage | None, options: str) -> bytes:
        kind = {"vertex": "vert", "fragment": "frag"}.get(stage.kind if stage else "", "comp")
        tool = _glslang()
        arguments = ["--target-env", "vulkan1.1", *shlex.split(options), f"kernel.{kind}"]

        def compile_() -> bytes:
            with tempfile.TemporaryDirectory() as folder:
                output = Path(folder, "kernel.spv")
                # glslang 16.6 crashes on source from its standard input.
                Path(folder, arguments[-1]).write_text(source, encoding="utf-8")
                done = subprocess.run(
                    [tool, *arguments, "-o", output],
                    cwd=folder,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                )
                if done.returncode:
                    raise CompileError(done.stdout.removeprefix(arguments[-1]) + done.stderr)
                return output.read_bytes()

        return cached(compile_, "glslang", str(tool), tool.stat().st_mtime, arguments, source)
