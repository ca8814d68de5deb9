"""Compares cpp/metal/api.hpp with metal-cpp, Apple's own C++ headers for Metal.

The compiler cannot see a wrong selector, argument type or enum value: each is a crash on a Mac.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# metal-cpp covers neither AppKit nor CALayer, and of NSData it has only `mutableBytes`.
NOT_IN_METAL_CPP = {"CALayer", "NSData", "NSView", "NSWindow", "CGSize"}
# Apple's spelling of a type, and ours.
SYNONYMS = {
    "NSUInteger": "UInt",
    "UInteger": "UInt",
    "NSInteger": "long",
    "MTLTimestamp*": "uint64_t*",
    "MTLAutoreleasedComputePipelineReflection*": "NSObject**",
    "_Object*": "T*",
}
# Objective-C hands ownership to the caller by these names alone.
OWNING = re.compile(r"(alloc|new|copy|mutableCopy)(?![a-z])")


def plain(type_: str) -> str:
    """A type without qualifiers, namespaces or ownership."""
    type_ = re.sub(r"\b(const|class)\b|::|\s", "", type_)
    type_ = re.sub(r"Owned<(\w+)>", r"\1*", type_)
    type_ = re.sub(r"<\w+>", "", type_)
    return SYNONYMS.get(type_, type_)


def members(body: str) -> list[str]:
    """The names of a struct's data members, in order."""
    declarations = re.findall(r"^\s*[\w:]+ +([\w, ]+);", body, re.MULTILINE)
    return [name for names in declarations for name in re.findall(r"\w+", names)]


class Headers:
    """What metal-cpp declares."""

    def __init__(self, folder: Path) -> None:
        self.text = "".join(path.read_text() for path in sorted(folder.rglob("*.hpp")))
        selectors = dict(re.findall(r'_PRIVATE_DEF_SEL\((\w+),\s*"([\w:]+)"', self.text))
        self.methods: dict[tuple[str, str], list[str]] = {}
        definition = (
            r"^_\w+_INLINE (.+?) (\w+::\w+)::\w+\((.*)\).*\n\{\n[^}]*?_PRIVATE_SEL\((\w+)\)"
        )
        for result, owner, parameters, key in re.findall(definition, self.text, re.MULTILINE):
            types = [re.sub(r"\w+$", "", each) for each in parameters.split(",") if each]
            self.methods[plain(owner), selectors.get(key, "")] = [*map(plain, [result, *types])]

    def enum_value(self, enum: str, name: str) -> int | None:
        body = re.search(
            rf"_MTL_\w+\(NS::U?Integer, {enum[3:]}\) \{{(.*?)\}}", self.text, re.DOTALL
        )
        # Apple's enumerators repeat the enum's name, some without its plural.
        prefix = rf"(?:{enum[3:]}?|{enum[3:].removesuffix('Options')})"
        entry = rf"\b{prefix}{name.lstrip('_')} = (\d+)(?: << (\d+))?,"
        found = re.search(entry, body[1]) if body else None
        return int(found[1]) << int(found[2] or 0) if found else None

    def members(self, struct: str) -> list[str]:
        name = re.sub(r"^(MTL|NS)", "", struct)
        body = re.search(rf"^struct {name}\n\{{(.*?)^\}}", self.text, re.DOTALL | re.MULTILINE)
        return members(body[1]) if body else []


def compare(api: str, headers: Headers) -> Iterator[tuple[str, object, object]]:
    """Each declaration's name, what we say of it, and what Apple says."""
    for enum, body in re.findall(r"enum class (\w+) : UInt \{(.*?)\}", api, re.DOTALL):
        for name, value in re.findall(r"(\w+) = (\w+)", body):
            yield f"{enum}::{name}", int(value, 0), headers.enum_value(enum, name)

    for struct, base, body in re.findall(r"struct (\w+)( : \w+)? \{(.*?)\};", api, re.DOTALL):
        if base:
            yield from compare_methods(struct, body, headers)
        elif struct not in NOT_IN_METAL_CPP:
            yield struct, members(body), headers.members(struct)


def compare_methods(
    owner: str, body: str, headers: Headers
) -> Iterator[tuple[str, object, object]]:
    body = re.sub(r'"\s+"', "", body)  # long selectors are split over lines
    method = r'MANGEKYO_METHOD\(\s*\w+,\s*"([\w:]+)",\s*([^(]+)\(([^)]*)\)\)'
    methods = re.findall(method, body)
    yield f"methods of {owner} that were read", len(methods), body.count("MANGEKYO_METHOD")
    for selector, result, parameters in methods:
        name = f"-[{owner} {selector}]"
        owning = bool(OWNING.match(selector)) and result != "void"
        yield f"ownership of {name}", result.startswith("Owned"), owning
        if owner not in NOT_IN_METAL_CPP:
            ours = [plain(each) for each in [result, *parameters.split(",")] if each]
            yield name, ours, headers.methods.get((owner, selector))


def main(folder: str) -> None:
    api = (Path(__file__).parents[2] / "cpp/metal/api.hpp").read_text()
    facts = list(compare(api, Headers(Path(folder))))
    wrong = [
        f"{name}: {ours}, but Apple: {theirs}" for name, ours, theirs in facts if ours != theirs
    ]
    if wrong or not facts:
        sys.exit("\n".join(wrong) or "no declaration was found")
    print(f"{len(facts)} facts of cpp/metal/api.hpp agree with metal-cpp")


if __name__ == "__main__":
    main(*sys.argv[1:])
