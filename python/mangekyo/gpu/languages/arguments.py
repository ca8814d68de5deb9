"""Languages in which buffers, parameters and shared memory reach a kernel as its arguments.

In the dialect they are global, so each function is given all of them as hidden arguments. The
functions are inlined, and the unused arguments cost nothing.
"""

import re
from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from mangekyo.gpu.dialect import Item, Stage
from mangekyo.gpu.languages.base import Language, members

_INOUT = re.compile(r"\binout\s+(\w+)\s+(\w+)\b(\s*\[)?")


def _split_arguments(text: str, start: int) -> tuple[list[str], int]:
    """The arguments that follow the bracket at `start`, and where their closing bracket ends."""
    arguments, depth, begin = [], 0, start + 1
    for mark in re.compile(r"[()\[\]{},]").finditer(text, start):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth == 0 or (depth == 1 and mark[0] == ","):
            arguments.append(text[begin : mark.start()])
            begin = mark.end()
        if depth == 0:
            return arguments, begin
    return [*arguments, text[begin:]], len(text)


class ArgumentLanguage(Language):
    function_prefix: ClassVar[str]
    """What makes a function inline and callable from a kernel."""
    private_space: ClassVar[str] = ""
    """The address space of a thread's own variables, where it must be named."""

    @abstractmethod
    def context(self, stage: Stage) -> dict[str, str]:
        """The declaration of each hidden argument, by name. `params` is one."""

    @abstractmethod
    def entry(self, stage: Stage, body: str) -> str:
        """The entry point around `body`, with the context in scope. Adds no line before it."""

    def params(self, stage: Stage) -> str:
        # Hidden arguments may point to a struct that the file defines further down.
        structs = [item.name for item in stage.items if item.kind == "struct"]
        ahead = "".join(f" typedef struct {name} {name};" for name in structs)
        return f"typedef struct {members(stage)} mk_Params;{ahead}"

    def define(self, name: str, value: str, stage: Stage) -> str:
        return super().define(name, self._calls(value, stage), stage)

    def declare(self, item: Item, stage: Stage) -> str:
        match item.kind:
            case "buffer" | "texture" | "shared" | "varying":
                return ""
            case "struct":
                return item.text
            case "FUNC":
                return self._function(item, stage)
            case "kernel" | "vertex" | "fragment":
                return self.entry(stage, self._calls(item.body, stage))
        return self._calls(item.text, stage)

    def _function(self, item: Item, stage: Stage) -> str:
        """An `inout` argument becomes a pointer. An array is one already."""
        body, own = self._calls(item.body, stage), " ".join(item.parts["args"].split())
        for _, name, is_array in _INOUT.findall(own):
            if not is_array:
                body = re.sub(rf"(?<![.\w]){name}\b", f"(*{name})", body)
        space = self.private_space
        own = _INOUT.sub(
            lambda m: f"{space} {m[1]} {m[2]}[" if m[3] else f"{space} {m[1]}* {m[2]}", own
        )
        arguments = ", ".join(filter(None, [*self.context(stage).values(), own]))
        return f"{self.function_prefix} {item.parts['type']} {item.name}({arguments}) {body}"

    def _calls(self, text: str, stage: Stage) -> str:
        """Adds the hidden arguments to each call of a dialect function."""
        functions = {item.name: item for item in stage.items if item.kind == "FUNC"}
        if not functions:
            return text
        call = re.compile(rf"(?<![.\w])({'|'.join(functions)})\s*\(")
        hidden = ", ".join(self.context(stage))

        def pieces(text: str) -> Iterator[str]:
            position = 0
            while found := call.search(text, position):
                arguments, end = _split_arguments(text, found.end() - 1)
                declared = map(_INOUT.search, functions[found[1]].parts["args"].split(","))
                pointers = {i for i, inout in enumerate(declared) if inout and not inout[3]}
                yield text[position : found.end()] + hidden
                for index, argument in enumerate(arguments):
                    inner = "".join(pieces(argument))
                    if inner.strip():
                        yield f", &({inner})" if index in pointers else f", {inner}"
                yield ")"
                position = end
            yield text[position:]

        return "".join(pieces(text))
