"""The examples in the README and the manual's general pages run as they are written."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import mangekyo
from mangekyo.cli.main import main
from mangekyo.workloads import catalogue

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def commands(text):
    lines = [line for line in text.splitlines() if line.strip().startswith("mangekyo ")]
    return [shlex.split(line, comments=True)[1:] for line in lines]


@pytest.mark.parametrize("name", ["commands.md", "python.md", "own-kernels.md"])
def test_examples_run(name, home, tmp_path, monkeypatch, one_backend):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MANGEKYO_VALIDATE", "0")
    for language, text in blocks(ROOT / "docs" / name):
        if file := re.match(r"(?:#|//) (\w+\.\w+)\n", text):
            Path(file[1]).write_text(text)
        elif language == "python" and ('"opencl"' not in text or "opencl" in backends_here()):
            Path("example.py").write_text(text)
            runpy.run_path("example.py")
        for words in commands(text):
            if {"capture", "--capture"} & {*words} and not shutil.which("renderdoccmd"):
                continue
            done = CliRunner().invoke(main, [*words, "--backend", one_backend])
            assert done.exit_code == 0, (words, done.output)


def backends_here():
    return {adapter.backend for gpu in mangekyo.devices() for adapter in gpu.adapters}


def test_the_readmes_commands_run(home, tmp_path, monkeypatch, one_backend):
    monkeypatch.chdir(tmp_path)
    small = ["--workload", "synthpeak", "--precision", "int32", "--backend", one_backend]
    listed = [words for _, text in blocks(PAGES[0]) for words in commands(text)]
    assert len(listed) > 3
    for words in (each for each in listed if each != ["check"]):  # tests/health runs that one
        done = CliRunner().invoke(main, words + small * (words[0] == "bench"))
        assert done.exit_code == 0, (words, done.output)


def every_command(command=main, path=()):
    for name in getattr(command, "list_commands", lambda _: [])(None):
        inner = command.get_command(None, name)
        yield (*path, name), inner
        yield from every_command(inner, (*path, name))


def test_every_command_has_an_example_and_every_example_parses():
    texts = [text for page in PAGES for _, text in blocks(page)]
    known = dict(every_command())
    for path, command in known.items():
        assert any(tuple(words[: len(path)]) == path for words in commands(command.help)), path
        texts.append(command.help)
    for words in (words for text in texts for words in commands(text)):
        path = max((path for path in known if tuple(words[: len(path)]) == path), key=len)
        options = {
            name for param in known[path].params for name in param.opts + param.secondary_opts
        }
        assert {word for word in words if re.match(r"--?[a-z]", word)} <= options, words


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_manual_names_every_function_and_workload():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    for name in (*(n for n in mangekyo.__all__ if n.islower()), *catalogue.built_in()):
        assert re.search(rf"[`.]{name}[`(]", manual), name


def test_the_shell_completes(cli):
    typed = {"COMP_WORDS": "mangekyo bench --wor", "COMP_CWORD": "2"}
    assert "--workload" in cli(_MANGEKYO_COMPLETE="bash_complete", **typed).stdout
