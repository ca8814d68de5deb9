import re
import shlex
from pathlib import Path

import pytest

import made_files
from made_runs import gpu, row, run
from mangekyo import compare
from mangekyo.results import store

CARDS = {"RX 9070 XT": 900, "RX 580": 100, "RTX 5090": 1500, "GTX 970": 90, "HD 5700": 10}


@pytest.mark.parametrize("page", ["compare.md", "results.md"])
def test_every_example_runs(mk, one_backend, page):
    for name, score in CARDS.items():
        store.save(run(row(score=score, device=gpu(name))))
    theirs = {name.replace("5700", "5770"): 30 * score for name, score in CARDS.items()}
    Path("3dmark_scores.json").write_text(made_files.scores_table(theirs))
    Path("vkfft-old.txt").write_text(made_files.vkfft(4))
    Path("vkfft-new.txt").write_text(made_files.vkfft(5))
    text = (Path(__file__).parents[2] / "docs" / page).read_text("utf-8")
    blocks = re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL)
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, {})
        elif language == "csv":
            Path("cards.csv").write_text(code)
        else:
            for program, command, *options in map(shlex.split, code.splitlines()):
                assert program == "mangekyo"
                brief = ["--backend", one_backend, "--benchmark", 5] * (command == "bench")
                fails = "--fail-on-regression" in options and compare(*options[:2]).regressed
                assert mk(command, *options, *brief, code=int(fails)).output
