"""Whatever a kernel file holds, reading and translating it ends in text or in a clear error."""

from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mangekyo.errors import CompileError, MangekyoError
from mangekyo.gpu.dialect import SHADERS, Module, Source
from mangekyo.gpu.facts import Adapter, Limits
from mangekyo.gpu.languages import language_for
from mangekyo.names import API_TITLES

NUMBERS = "allocation binding buffers groups_x groups_y groups_z group_threads shared_bytes"
LIMITS = Limits(
    features=frozenset(),
    binding_alignment=4,
    max_image_size=1,
    **{f"max_{name}": 1 for name in NUMBERS.split()},
)
PIECES = [*'{}()[];,#"=.\n', "/*", "//", "inout ", "FUNC ", "kernel ", "#if 1\n", "struct P ", "é"]


def translate(text):
    stages = Module(Source(text, Path("mine.kernel"))).stages(["kernel"], "move", {"THREADS": 32})
    adapters = [Adapter(backend=backend, index=0, name="") for backend in API_TITLES]
    return [language_for(adapter, LIMITS).translate(stages[0]) for adapter in adapters]


@settings(max_examples=150)
@given(name=st.sampled_from(["stream", "nbody"]), data=st.data())
def test_damaged_files(name, data):
    text = (SHADERS / f"{name}.kernel").read_text()
    for _ in range(data.draw(st.integers(1, 3))):
        at, cut = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 12))
        text = text[:at] + data.draw(st.sampled_from(["", *PIECES])) + text[at + cut :]
    with suppress(MangekyoError):
        for each in translate(text):
            assert each.text.count("\n") == len(each.origins)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no single kernel"),
        ("\nbuffer float x;", "mine.kernel:2: expected the form"),
        ("kernel move(64) {", "mine.kernel:1: .* closing brace"),
        ("params { double x; };", "is no parameter"),
        ("params { uint4 a, b, c, d, e, f, g, h; };", "over 112 bytes"),
        ("kernel move(0) {}", "a group is"),
        ('#include "absent.h"', "cannot find"),
        ("#if 1\nbuffer ro float x;\n#endif", "inside #if"),
        ("struct S { S inner; }; buffer rw S x; kernel move(1) { x[0] = x[1]; }", "cannot hold S"),
        ("FUNC int f(int a) {} kernel move(1) {" + "f(" * 2000 + "}", "nest"),
        ("buffer rw uint x; kernel move(1) {" + "x[" * 2000 + "0" + "]" * 2000 + ";}", "nest"),
    ],
    ids=lambda value: value[:30],
)
def test_errors_name_their_cause(text, message):
    with pytest.raises(CompileError, match=message):
        translate(text)


def test_a_file_from_windows_reads_the_same(tmp_path):
    text = (SHADERS / "stream.kernel").read_text()
    (tmp_path / "a.kernel").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert translate(Source.read(tmp_path / "a.kernel").text) == translate(text)
