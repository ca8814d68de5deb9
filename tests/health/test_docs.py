"""The examples of docs/health.md, made short."""

import re
import shlex
from pathlib import Path

from mangekyo.health.choices import LOADS

PAGE = (Path(__file__).parents[2] / "docs/health.md").read_text(encoding="utf-8")
SMALL = ["--resolution", "64x36", "--iter", "2", "--benchmark", "5", "--warmup", "0"]


def blocks(language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL))


def test_the_examples_run(rig, monkeypatch, capsys):
    monkeypatch.setattr("mangekyo.api.burn.parse_seconds", lambda *typed: 0.1)
    rig.inject("milliseconds(lambda index: 1)")
    monkeypatch.setitem(LOADS, "auto", ("memory",))  # the quickest to compile
    commands = [shlex.split(line)[1:] for line in blocks("sh").splitlines()]
    for arguments in commands:
        if arguments[0] != "bench":
            rig.run(*arguments)
    exec(blocks("python"), {})
    assert "PASS" in capsys.readouterr().out
    assert 'failures="0"' in Path("health.xml").read_text()
    rig.twins()
    for arguments in commands:
        if arguments[0] == "bench":
            particles = ["--particles", "500"] * ("sfr" in arguments)
            assert "one GPU's speed" in rig.run(*arguments, *SMALL, *particles).stdout
