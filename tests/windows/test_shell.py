"""What Windows does otherwise: its shell expands no wildcard, and an open file keeps its name."""

import json
import sys
import threading

import msgspec
import pytest

import mangekyo
from made_runs import run
from mangekyo.results import store

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@windows_only
def test_wildcards_name_files(cli, tmp_path):
    for day in (1, 2):
        (tmp_path / f"Zoë {day}.json").write_bytes(msgspec.json.encode(run(day=day)))
    assert len(json.loads(cli("compare", "Zoë*.json", "--json").stdout)["rows"]) == 1


def test_a_code_page_that_lacks_a_character(cli):
    store.save(run(label="万華鏡"))
    assert r"\u4e07" in cli("results", "show", PYTHONIOENCODING="cp437").stdout
    assert "万華鏡" in cli("results", "list", "--json", PYTHONIOENCODING="cp437").stdout


def test_a_run_is_saved_again_while_it_is_being_read(home):
    first = run(label="first")
    reader = store.save(first).open("rb")
    threading.Timer(0.2, reader.close).start()
    store.save(msgspec.structs.replace(first, label="second"))
    assert mangekyo.load().label == "second"
