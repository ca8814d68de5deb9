"""Reads a kernel file into declarations. docs/dialect.md defines the dialect.

Only the top level is parsed. Bodies and directives go to each driver's compiler as they are.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from mangekyo.errors import CompileError, UsageError

SHADERS = Path(__file__).parent.parent / "shaders"
MAX_SOURCE_BYTES = 4 << 20
MAX_NESTING = 100
PARAM_BYTES = 112
PARAM_FORMATS = {"float4": "4f", "uint4": "4I", "int4": "4i", "float": "f", "uint": "I", "int": "i"}

StageKind = Literal["kernel", "vertex", "fragment"]
Defines = Mapping[str, int | str]

_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.S)
_INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')
_DIRECTIVE = re.compile(r"#(?:\\\n|[^\n])*")
_PUNCTUATION = re.compile(r'"(?:\\.|[^"\\\n])*"|[{};]')
_BRACKET = re.compile(r"[()\[\]{}]")
_NOT_SPACE = re.compile(r"\S")
_WORD = re.compile(r"(?<![.\w])[A-Za-z_]\w*")
_FORMS = {
    "define": r"#\s*define\s+(?P<name>\w+)(?P<body>.*)",
    "struct": r"struct\s+(?P<name>\w+)\s*(?P<body>\{.*\})\s*;",
    "params": r"params\s*\{(?P<body>.*)\}\s*;?",
    "buffer": r"buffer\s+(?P<access>ro|rw)\s+(?P<type>\w+)\s+(?P<name>\w+)\s*;",
    "texture": r"texture\s+(?P<name>\w+)\s*;",
    "shared": r"shared\s+(?P<type>\w+)\s+(?P<name>\w+)\s*\[(?P<length>[^\]]+)\]\s*;",
    "varying": r"varying\s+(?P<flat>flat\s+)?(?P<type>\w+)\s+(?P<name>\w+)\s*;",
    "FUNC": r"FUNC\s+(?P<type>\w+)\s+(?P<name>\w+)\s*\((?P<args>[^{]*)\)\s*(?P<body>\{.*\})",
    "kernel": r"kernel\s*(?P<name>\w*)\s*\((?P<group>[^)]*)\)\s*(?P<body>\{.*\})",
    "vertex": r"vertex\s*(?P<name>\w*)\s*(?P<body>\{.*\})",
    "fragment": r"fragment\s*(?P<name>\w*)\s*(?P<body>\{.*\})",
}
_EXAMPLES = {
    "struct": "struct Name { ... };",
    "params": "params { float scale; uint count; };",
    "buffer": "buffer ro|rw TYPE name;",
    "texture": "texture name;",
    "shared": "shared TYPE name[LENGTH];",
    "varying": "varying [flat] TYPE name;",
    "FUNC": "FUNC TYPE name(...) { ... }",
    "kernel": "kernel name(THREADS) { ... }",
    "vertex": "vertex name { ... }",
    "fragment": "fragment name { ... }",
    "define": "#define NAME ...",
}
_UNCONDITIONAL = ("params", "buffer", "texture", "shared", "varying")


class Origin(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class Source:
    """A kernel file's text, and where its first line stands."""

    text: str
    path: Path = Path("kernel")
    first_line: int = 1

    @classmethod
    def read(cls, path: Path) -> "Source":
        try:
            if path.stat().st_size > MAX_SOURCE_BYTES:
                raise UsageError(f"{path} is larger than a kernel file's limit of 4 MiB")
            return cls(path.read_text(encoding="utf-8-sig", errors="replace"), path)
        except OSError as error:
            raise UsageError(f"cannot read {path}: {error.strerror}") from error


@dataclass(frozen=True)
class Item:
    """One top-level declaration or directive."""

    kind: str
    """A key of `_FORMS`, or "other"."""
    text: str
    origins: tuple[Origin, ...]
    """One for each line of the text."""
    parts: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.parts.get("name", "")

    @property
    def body(self) -> str:
        """The braces and what they hold, on the lines where they stood."""
        body = self.parts["body"]
        return "\n" * self.text.removesuffix(body).count("\n") + body

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(_WORD.findall(self.text))


class Param(NamedTuple):
    type: str
    name: str


@dataclass(frozen=True)
class Stage:
    """An entry point and all that it needs: what a language translates."""

    entry: Item
    items: tuple[Item, ...]
    """In the file's order, ending with the entry."""
    slots: tuple[Item, ...]
    """The buffers and textures of the whole pipeline."""
    varyings: tuple[Item, ...]
    params: tuple[Param, ...]
    """Vectors first, so that every language lays them out alike."""
    defines: Defines
    group: tuple[int, int, int]

    @property
    def kind(self) -> str:
        return self.entry.kind

    @property
    def params_read(self) -> set[str]:
        code = [item.text for item in self.items if item.kind in ("FUNC", self.kind)]
        return set(re.findall(r"\bparams\.(\w+)", " ".join(code))) & {p.name for p in self.params}

    @property
    def shared(self) -> list[Item]:
        return [item for item in self.items if item.kind == "shared"]


def _lines(source: Source, included: set[Path]) -> Iterator[tuple[str, Origin]]:
    """The lines without comments. Each included file comes in once."""
    plain = _COMMENT.sub(lambda m: m[1] or " " + "\n" * m[0].count("\n"), source.text)
    for number, line in enumerate(plain.split("\n"), source.first_line):
        origin = Origin(str(source.path), number)
        if not (include := _INCLUDE.match(line)):
            yield line, origin
            continue
        places = (source.path.parent / include[1], SHADERS / include[1])
        path = next((place.resolve() for place in places if place.is_file()), None)
        if path is None:
            raise CompileError(f"{origin}: cannot find the included file {include[1]}")
        if path not in included:
            included.add(path)
            yield from _lines(Source.read(path), included)


def _end_of_item(text: str, start: int) -> int | None:
    if directive := _DIRECTIVE.match(text, start):
        return directive.end()
    ends_at_brace = text.startswith(("FUNC", "kernel", "vertex", "fragment", "params"), start)
    depth = 0
    for mark in _PUNCTUATION.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth == 0 and (mark[0] == ";" or (mark[0] == "}" and ends_at_brace)):
            return mark.end()
    return None


def _item(text: str, origins: tuple[Origin, ...]) -> Item:
    first = re.match(r"(?:#\s*)?(\w+)", text)
    kind = first[1] if first else ""
    if kind not in _FORMS:
        return Item("other", text, origins)
    form = re.fullmatch(_FORMS[kind], text, re.S)
    if form is None:
        raise CompileError(f"{origins[0]}: expected the form `{_EXAMPLES[kind]}`")
    return Item(kind, text, origins, form.groupdict(""))


def _items(source: Source) -> Iterator[Item]:
    lines, origins = zip(*_lines(source, set()), strict=True)
    text, position, line, conditions = "\n".join(lines), 0, 0, 0
    while found := _NOT_SPACE.search(text, position):
        start = found.start()
        line += text.count("\n", position, start)
        end = _end_of_item(text, start)
        if end is None:
            raise CompileError(f"{origins[line]}: this declaration lacks its closing brace or `;`")
        first, line = line, line + text.count("\n", start, end)
        item = _item(text[start:end], origins[first : line + 1])
        if directive := re.match(r"#\s*(if|endif)", item.text):
            conditions += 1 if directive[1] == "if" else -1
        if conditions and item.kind in (*_UNCONDITIONAL, "kernel", "vertex", "fragment"):
            raise CompileError(f"{item.origins[0]}: `{item.kind}` cannot stand inside #if")
        brackets = ((mark in "([{") - (mark in ")]}") for mark in _BRACKET.findall(item.text))
        if max(accumulate(brackets), default=0) > MAX_NESTING:
            raise CompileError(f"{item.origins[0]}: brackets nest over {MAX_NESTING} deep")
        if item.text != ";":
            yield item
        position = end


class Module:
    """A parsed kernel file."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.items = tuple(_items(source))
        self.text = "\n".join(item.text for item in self.items)
        self.params = self._params()

    def stages(self, kinds: Iterable[StageKind], name: str | None, defines: Defines) -> list[Stage]:
        """The stages of one pipeline. `name` may be left out where the file has one of a kind."""
        entries = [self._entry(kind, name) for kind in kinds]
        needs = [self._needed_by(entry, defines) for entry in entries]
        used = {id(item) for items in needs for item in items}
        slots, varyings = (
            tuple(item for item in self.items if item.kind in wanted and id(item) in used)
            for wanted in (("buffer", "texture"), ("varying",))
        )
        return [
            Stage(entry, items, slots, varyings, self.params, defines, self._group(entry, defines))
            for entry, items in zip(entries, needs, strict=True)
        ]

    def _params(self) -> tuple[Param, ...]:
        params = []
        for item in (item for item in self.items if item.kind == "params"):
            for declaration in filter(str.strip, item.parts["body"].split(";")):
                type_, *names = declaration.replace(",", " ").split() or [""]
                if type_ not in PARAM_FORMATS or not all(map(str.isidentifier, names)):
                    raise CompileError(
                        f"{item.origins[0]}: `{declaration.strip()}` is no parameter: "
                        f"the types are {', '.join(PARAM_FORMATS)}"
                    )
                params += [Param(type_, name) for name in names]
            if sum(16 if p.type.endswith("4") else 4 for p in params) > PARAM_BYTES:
                raise CompileError(f"{item.origins[0]}: params take over {PARAM_BYTES} bytes")
        return tuple(sorted(params, key=lambda param: not param.type.endswith("4")))

    def _entry(self, kind: StageKind, name: str | None) -> Item:
        entries = [item for item in self.items if item.kind == kind]
        named = [entry for entry in entries if entry.name == name]
        if len(named) == 1:
            return named[0]
        if len(entries) == 1 and not (name and entries[0].name):
            return entries[0]
        has = ", ".join(entry.name or "one with no name" for entry in entries) or "none"
        raise CompileError(f"{self.source.path} has no single {kind} {name or ''}: it has {has}")

    def _needed_by(self, entry: Item, defines: Defines) -> tuple[Item, ...]:
        """Leaves out the resources and functions that the entry cannot reach."""
        meanings: dict[str, set[str]] = {k: set(_WORD.findall(str(v))) for k, v in defines.items()}
        for item in self.items:
            if item.kind in ("FUNC", "define"):
                meanings.setdefault(item.name, set()).update(item.words)
        reached, fresh = set[str](), set(entry.words)
        while fresh:
            reached |= fresh
            fresh = {word for name in fresh for word in meanings.get(name, ())} - reached
        kept = ("define", "struct", "other")
        optional = ("FUNC", "buffer", "texture", "shared", "varying")
        items = [
            i for i in self.items if i.kind in kept or (i.kind in optional and i.name in reached)
        ]
        return (*items, entry)

    def _group(self, entry: Item, defines: Defines) -> tuple[int, int, int]:
        known = {item.name: item.parts["body"] for item in self.items if item.kind == "define"}
        known |= {name: str(value) for name, value in defines.items()}
        sides = [side.strip() for side in entry.parts.get("group", "1").split(",")]
        numbers = [known.get(side, side).strip().rstrip("u") for side in sides]
        if len(sides) > 3 or not all(re.fullmatch(r"[1-9][0-9]{0,8}", n) for n in numbers):
            raise CompileError(
                f"{entry.origins[0]}: a group is one to three sides, each a number or its define"
            )
        x, y, z = [*map(int, numbers), 1, 1][:3]
        return x, y, z
