"""What every translator does: a prelude, then each declaration in the language's own form."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from mangekyo.gpu.dialect import SHADERS, Item, Origin, Param, Stage
from mangekyo.gpu.facts import Adapter, Limits

ENTRY = "mk_main"

# Every compiler opens a message with a file, then `:line` or `(line`, and perhaps a column.
_LOCATION = re.compile(
    r"^((?:error|warning): )?(?:[A-Za-z]:)?[^\s:(][^:(\n]*[:(](\d+)(?:[:(,-]\d+)*\)?", re.I | re.M
)


def constant_fields(params: tuple[Param, ...]) -> list[Param]:
    """The whole of the core's `Constants` that a kernel declares, padded to 16 bytes."""
    header = [Param("uint", f"mk_{name}") for name in ("base_x", "base_y", "base_z", "frame")]
    scalars = sum(not param.type.endswith("4") for param in params)
    return [*header, *params, *(Param("uint", f"mk_pad{i}") for i in range(-scalars % 4))]


def members(stage: Stage) -> str:
    """The braces of the struct that `params` is."""
    return "{ " + " ".join(f"{f.type} {f.name};" for f in constant_fields(stage.params)) + " }"


@dataclass(frozen=True)
class Translation:
    text: str
    origins: tuple[Origin, ...]
    """One for each line of the text."""

    def locate(self, log: str) -> str:
        """A compiler's log, naming the kernel's own files and lines."""

        def replace(found: re.Match[str]) -> str:
            line = int(found[2])
            known = 1 <= line <= len(self.origins)
            return f"{found[1] or ''}{self.origins[line - 1]}" if known else found[0]

        lines = [line for line in log.strip("\0").splitlines() if line.strip()]
        errors = [line for line in lines if "warning" not in line.lower()]
        return _LOCATION.sub(replace, "\n".join(errors or lines))


class Language(ABC):
    """A rewrite of a declaration keeps its body's lines in place, so that errors can be located."""

    preludes: ClassVar[tuple[str, ...]]
    """Files in shaders/prelude."""

    def __init__(self, adapter: Adapter, limits: Limits) -> None:
        self.adapter = adapter
        self.limits = limits

    @classmethod  # noqa: B027
    def require_compiler(cls) -> None:
        """Raises Unsupported, saying what to install, if `build` needs a tool that is absent."""

    def translate(self, stage: Stage) -> Translation:
        lines: list[str] = []
        origins: list[Origin] = []
        for text, places in self._pieces(stage):
            for index, line in enumerate(text.split("\n")):
                lines.append(line)
                origins.append(places[min(index, len(places) - 1)])
        return Translation("\n".join(lines) + "\n", tuple(origins))

    def _pieces(self, stage: Stage) -> Iterator[tuple[str, tuple[Origin, ...]]]:
        generated = stage.entry.origins[:1]
        x, y, z = stage.group
        defines = {"GROUP_WIDTH": f"{x}u", "GROUP_HEIGHT": f"{y}u", "GROUP_DEPTH": f"{z}u"}
        yield self.header(stage), generated
        for name, value in (defines | dict(stage.defines)).items():
            yield self.define(name, str(value), stage), generated
        for name in (*self.preludes, "common.h"):
            text = (SHADERS / "prelude" / name).read_text(encoding="utf-8")
            yield text, tuple(Origin(name, line + 1) for line in range(text.count("\n") + 1))
        yield self.params(stage), generated
        for item in stage.items:
            yield self.declare(item, stage), item.origins

    def header(self, stage: Stage) -> str:
        """What comes before the defines and the prelude."""
        return ""

    def define(self, name: str, value: str, stage: Stage) -> str:
        return f"#define {name} {value}"

    @abstractmethod
    def params(self, stage: Stage) -> str:
        """Declares the constants, after the prelude."""

    @abstractmethod
    def declare(self, item: Item, stage: Stage) -> str:
        """One item of the stage in this language. The entry comes last."""

    def options(self, given: str) -> str:
        """The options for a compiler inside the driver."""
        return given

    def build(self, source: str, stage: Stage | None, options: str) -> bytes:
        """What the backend takes as code. Raises CompileError with the compiler's log.

        `stage` is None for a compute kernel written in the language itself. This runs on a thread
        of a pool.
        """
        return source.encode()
