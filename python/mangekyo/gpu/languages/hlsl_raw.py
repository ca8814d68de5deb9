"""HLSL for Direct3D 11, where a buffer is raw words: each `name[i]` becomes a load or a store."""

import re
from collections.abc import Iterator

from mangekyo.errors import CompileError
from mangekyo.gpu.dialect import MAX_NESTING, Item, Stage
from mangekyo.gpu.languages.hlsl import Hlsl

_BRACKETS = re.compile(r"[()\[\]{};,]")
_ASSIGNMENT = re.compile(r"((?:\s*\.\w+)*)\s*([-+*/%&|^]|<<|>>)?=(?!=)")
_ATOMIC = re.compile(r"atomic_add\s*\(\s*\Z")


def _end_of_expression(text: str, start: int) -> int:
    depth = 0
    for mark in _BRACKETS.finditer(text, start):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if depth < 0 or (depth == 0 and mark[0] in ";,"):
            return mark.start()
    return len(text)


def _members(type_: str, path: str, stage: Stage) -> Iterator[tuple[str, str, int]]:
    """The scalars and vectors in a value: each one's path, scalar type and length."""
    known = {item.name: item for item in stage.items if item.kind in ("define", "struct")}
    if type_ in stage.defines:
        type_ = str(stage.defines[type_])
    elif type_ in known and known[type_].kind == "define":
        type_ = known[type_].parts["body"].strip()
    if plain := re.fullmatch(r"(float|uint|int|double)([234]?)", type_):
        yield path, plain[1], int(plain[2] or 1)
    elif type_ in known and known[type_].kind == "struct" and path.count(".") < MAX_NESTING:
        for declaration in filter(str.strip, known[type_].parts["body"][1:-1].split(";")):
            inner, *names = declaration.replace(",", " ").split()
            for name in names:
                yield from _members(inner, f"{path}.{name}", stage)
    else:
        raise CompileError(f"{stage.entry.origins[0]}: a buffer cannot hold {type_}")


class RawHlsl(Hlsl):
    def buffer(self, item: Item, stage: Stage) -> str:
        name, type_, written = item.name, item.parts["type"], item.parts["access"] == "rw"
        loads, stores, size = [], [], 0
        for path, scalar, length in _members(type_, "mk_v", stage):
            words, at = length * (2 if scalar == "double" else 1), f"mk_at + {size}u"
            load = f"{name}.Load{words if words > 1 else ''}({at})"
            store = f"{name}.Store{words if words > 1 else ''}({at}, "
            if scalar == "double":
                low, high = ("xz", "yw") if length == 2 else ("x", "y")
                loads.append(f"{path} = asdouble({load}.{low}, {load}.{high});")
                # Split as a pair, the doubles' words come out misplaced under DXVK.
                lanes = [f"{path}.x", f"{path}.y"] if length == 2 else [path]
                split = " ".join(
                    f"asuint({lane}, mk_w.{lower}, mk_w.{upper});"
                    for lane, lower, upper in zip(lanes, low, high, strict=True)
                )
                stores.append(f"{{ uint{words} mk_w; {split} {store}mk_w); }}")
            else:
                loads.append(f"{path} = as{scalar}({load});")
                stores.append(f"{store}asuint({path}));")
            size += 4 * words
        start = f"uint mk_at = {size}u * mk_i;"
        text = (
            f"{'RW' * written}ByteAddressBuffer {name} : {self.register(item, stage)}; "
            f"{type_} mk_load_{name}(uint mk_i) "
            f"{{ {start} {type_} mk_v; {' '.join(loads)} return mk_v; }}"
        )
        if written:
            text += f" void mk_store_{name}(uint mk_i, {type_} mk_v) "
            text += f"{{ {start} {' '.join(stores)} }}"
        return text

    def define(self, name: str, value: str, stage: Stage) -> str:
        return super().define(name, self.code(value, stage), stage)

    def code(self, text: str, stage: Stage) -> str:
        buffers = {slot.name: slot for slot in stage.slots if slot.kind == "buffer"}
        if not buffers:
            return text
        access = re.compile(rf"(?<![.\w])({'|'.join(buffers)})\s*\[")
        done, position = "", 0
        while found := access.search(text, position):
            name, close = found[1], _end_of_expression(text, found.end())
            index = self.code(text[found.end() : close], stage)
            done += text[position : found.start()]
            position = close + 1
            if atomic := _ATOMIC.search(done):
                done = f"{done[: atomic.start()]}{name}.InterlockedAdd(4u * ({index})"
            elif assigned := _ASSIGNMENT.match(text, position):
                position = _end_of_expression(text, assigned.end())
                value = self.code(text[assigned.end() : position], stage)
                done += self._store(buffers[name], index, assigned[1], assigned[2] or "", value)
            else:
                done += f"mk_load_{name}({index})"
        return done + text[position:]

    @staticmethod
    def _store(buffer: Item, index: str, member: str, operator: str, value: str) -> str:
        name = buffer.name
        if not member and not operator:
            return f"mk_store_{name}({index}, {value})"
        return (
            f"do {{ uint mk_place = {index}; "
            f"{buffer.parts['type']} mk_old = mk_load_{name}(mk_place); "
            f"mk_old{member} {operator}= {value}; "
            f"mk_store_{name}(mk_place, mk_old); }} while (false)"
        )
