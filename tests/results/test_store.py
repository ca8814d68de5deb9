import json
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

import made_files
import mangekyo
from made_runs import row, run
from mangekyo.errors import StoreError, UsageError
from mangekyo.results import store
from mangekyo.results.document import System
from mangekyo.results.schema import schema_text

SAVER = """
import sys
from mangekyo.results import store
from mangekyo.results.document import Run, System
for at in range(int(sys.argv[1])):
    store.save(Run(system=System(os="x" * int(sys.argv[2]), cpu="y")))
    print(at, flush=True)
"""


def test_the_published_schema_is_current():
    published = Path(__file__).parents[2] / "docs/run.schema.json"
    advice = "run: python -m mangekyo.results.schema > docs/run.schema.json"
    assert json.loads(published.read_text("utf-8")) == json.loads(schema_text()), advice


def test_names_for_a_run(caplog):
    for day, label in ((1, "Old driver"), (2, "twice"), (3, "twice")):
        store.save(run(day=day, label=label, id=f"202603{day:02}-120000-abc{day}def0"))
    names = [
        "old DRIVER",
        "20260301",
        "abc1de",
        "latest~2",
        store.folder() / "20260301-120000-abc1def0.json",
    ]
    assert {mangekyo.load(name).started.day for name in names} == {1}
    assert mangekyo.load().started.day == mangekyo.load("twice").started.day == 3
    assert "using the newest" in caplog.text
    with pytest.raises(UsageError, match="fits 3 runs"):
        mangekyo.load("2026")
    for name in ("latest~3", "", "../runs", "x" * 5000, "a\0b"):
        with pytest.raises(UsageError):
            mangekyo.load(name)


@pytest.mark.parametrize("checked_whole", [0, 200], ids=["large store", "small store"])
def test_damaged_and_newer_files_are_named_skipped_and_kept(mk, caplog, monkeypatch, checked_whole):
    monkeypatch.setattr(store, "CHECKED_WHOLE", checked_whole)
    good = store.save(run(label="good")).read_bytes()
    bad = {
        "cut.json": good[:-9],
        "empty.json": b"",
        "zeros.json": bytes(5000),
        "other.json": b'{"a": 1}',
        "newer.json": good.replace(b'"schema":1', b'"schema":2'),
        "reshaped.json": b'{"schema": 7, "results": 3}',
    }
    for name, content in bad.items():
        (store.folder() / name).write_bytes(content)
    assert [r["label"] for r in json.loads(mk("results", "list", "--json").stdout)] == ["good"]
    assert all(name in caplog.text for name in bad)
    assert caplog.text.count("newer version") == 2
    assert "newer version" in mk("results", "show", "newer", code=2).stderr
    mk("results", "delete", "--all", "--yes")
    assert {file.name: file.read_bytes() for file in store.folder().iterdir()} == bad


def test_a_count_too_large_for_a_float_is_damage(mk):
    path = store.save(run(system=System(os="a", cpu="b", memory_bytes=10**400)))
    assert "damaged" in mk("compare", path, path, code=2).stderr


def test_damage_within_a_file_of_a_large_store(mk, caplog, monkeypatch):
    monkeypatch.setattr(store, "CHECKED_WHOLE", 0)
    store.save(run(label="good"))
    path = store.save(run(label="bad"))
    path.write_bytes(path.read_bytes().replace(b'"stream"', b"\0\0\0\0"))
    for command in (["list"], ["list", "--gpu", "card"], ["export"]):
        caplog.clear()
        said = mk("results", *command).stdout
        assert ("good" in said, "bad" in said, path.name in caplog.text) == (True, False, True)


def test_a_large_store_is_listed_without_reading_rows(monkeypatch):
    monkeypatch.setattr(store, "CHECKED_WHOLE", 0)
    store.save(run(*[row()] * 50, label='tricky ,"results": label'))
    monkeypatch.setattr("mangekyo.results.reader.read_run", None)
    assert [entry.head.label for entry in store.entries()] == ['tricky ,"results": label']


def test_stores_merge_by_copying():
    path = store.save(run())
    copy = path.with_name("copy of it.json")
    copy.write_bytes(msgspec.json.format(path.read_bytes()))
    assert len(mangekyo.runs()) == 1
    mangekyo.delete("latest")
    assert not any(store.folder().iterdir())


def test_eight_at_once_and_a_kill_lose_nothing(caplog):
    def saver(count, size):
        command = [sys.executable, "-c", SAVER, str(count), str(size)]
        return subprocess.Popen(command, stdout=subprocess.PIPE)

    savers = [saver(5, 10) for _ in range(8)]
    with saver(1000, 3_000_000) as killed:
        assert [killed.stdout.readline().strip() for _ in range(2)] == [b"0", b"1"]
        killed.kill()
    for each in savers:
        each.communicate(timeout=120)
    sizes = [len(each.system.os) for each in mangekyo.runs()]
    assert sizes.count(10) == 40
    assert sizes.count(3_000_000) >= 2
    assert not caplog.text


def test_a_save_that_fails_leaves_the_earlier_state(monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    growing = run()
    path = store.save(growing)
    growing.results.append(row("nbody"))
    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(StoreError, match="No space"):
        store.save(growing)
    assert len(mangekyo.load().results) == 1
    assert list(store.folder().iterdir()) == [path]


def test_an_id_cannot_leave_the_store(mk):
    Path("run.json").write_bytes(msgspec.json.encode(run(id="../outside")))
    assert "../outside" in mk("import", "run.json", code=2).stderr


def test_gpu_benchmarks_own_file_shows_and_is_never_written(mk, home):
    home.mkdir()
    theirs = home / "results.json"
    theirs.write_text(made_files.GPU_BENCHMARK)
    assert list(mangekyo.history()["source"]) == ["gpu_benchmark"] * 2
    assert "never written" in mk("results", "delete", "latest", code=2).stderr
    mk("results", "export", "-o", theirs, code=2)
    mk("import", theirs)
    assert len(mangekyo.runs()) == 2
    mk("results", "delete", "--all", "--yes")
    assert theirs.read_text() == made_files.GPU_BENCHMARK
