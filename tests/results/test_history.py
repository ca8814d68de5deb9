import csv
import io
import json
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pytest

import mangekyo
from made_runs import gpu, row, run
from mangekyo.errors import UsageError
from mangekyo.results import store
from mangekyo.results.document import FrameTimes, Repeats


@pytest.fixture
def stored():
    other = gpu("Card B")
    runs = [
        run(row(), row("nbody", backend="dx12"), day=1, label="mesa-24"),
        run(row(device=other), row("nbody", None, device=other), day=5, label="mesa-25"),
        run(row(backend="cuda"), label="today", started=datetime.now(UTC)),
    ]
    for each in runs:
        store.save(each)
    return runs


def labels(mk, *options):
    return [each["label"] for each in json.loads(mk("results", "list", "--json", *options).stdout)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], ["today", "mesa-25", "mesa-24"]),
        (["--limit", 1], ["today"]),
        (["--gpu", "card b"], ["mesa-25"]),
        (["--backend", "CUDA,Direct3D 12"], ["today", "mesa-24"]),
        (["--workload", "nbody", "--api", "vulkan"], ["mesa-25"]),
        (["--label", "MESA-*"], ["mesa-25", "mesa-24"]),
        (["--label", "mesa"], []),
        (["--since", "2026-03-03", "--until", "2026-03-06"], ["mesa-25"]),
        (["--since", "2h"], ["today"]),
        (["--until", "2026-03-01T12:00Z"], ["mesa-24"]),
    ],
    ids=str,
)
def test_filters(mk, stored, options, expected):
    assert labels(mk, *options) == expected


@pytest.mark.parametrize("when", ["03/01/2026", "soon", "2026-13-01", "0000-01-01"])
def test_a_bad_date(mk, when):
    assert "2027-01-04" in mk("results", "list", "--since", when, code=2).stderr


def test_an_empty_history(mk, home):
    assert "mangekyo bench" in mk("results", "list").stderr
    assert "mangekyo bench" in mk("results", "show", code=2).stderr
    assert "nothing to rank" in mk("results", "rank").stderr
    mk("results", "export", "-o", "a.csv", code=2)
    assert {"score", "started"} < set(mangekyo.history().columns)
    assert not home.exists()


def test_list_and_show(mk, stored):
    listed = mk("results", "list").stdout
    assert all(text in listed for text in (stored[0].id, "Card B", "1 ok, 1 failed", "Direct3D 12"))
    shown = mk("results", "show", "mesa-24", "--workload", "nbody").stdout
    assert all(text in shown for text in (stored[0].id, "nbody", "Chip 1"))
    assert "stream" not in shown
    mk("results", "show", "mesa-24", "--workload", "fft", code=2)


def test_a_long_list_says_that_it_is_cut(mk):
    for day in range(1, 23):
        store.save(run(day=day))
    done = mk("results", "list")
    assert (done.stdout.count("Card A"), "--all" in done.stderr) == (20, True)
    assert mk("results", "list", "--all").stdout.count("Card A") == 22


def test_a_label_is_only_text(mk):
    label = "[red]\x1b]0;x\x07 :smile:"
    store.save(run(label=label))
    store.save(run(label="b"))
    for command in (["results", "list"], ["results", "show", label], ["compare", label, "b"]):
        said = mk(*command, color=True).stdout
        assert "[red]\\x1b]0;x\\x07 :smile:" in said
        assert "\x07" not in said


def test_history_is_tidy(stored):
    store.save(run(row(params={"score": 3}, ms=FrameTimes(render=2.5)), day=9))
    frame = mangekyo.history()
    assert len(frame) == 6
    assert (frame["score"].dtype, frame["verified"].dtype) == (float, bool)
    assert str(frame["started"].dt.tz) == "UTC"
    assert frame["score"].isna().tolist() == (frame["status"] != "ok").tolist()
    assert frame.loc[1, ["param_score", "render_ms"]].tolist() == [3, 2.5]
    assert mangekyo.history(workload="nbody", gpu="card a")["backend"].tolist() == ["dx12"]
    pd.testing.assert_frame_equal(mangekyo.history(label="today"), stored[2].to_frame())
    with pytest.raises(UsageError, match="unknown filter"):
        mangekyo.history(card="a")


def test_delete_names_what_it_removes(mk, stored):
    assert stored[0].id in mk("results", "delete", "--label", "mesa-*", "--dry-run").stdout
    assert "--yes" in mk("results", "delete", "--label", "mesa-*", code=2).stderr
    mk("results", "delete", code=2)
    mk("results", "delete", "today", "nobody", code=2)
    assert len(labels(mk)) == 3
    assert stored[2].id in mk("results", "delete", "today").stdout
    assert mangekyo.delete(gpu="card b") == [stored[1].id]
    assert labels(mk) == ["mesa-24"]
    assert mangekyo.delete(everything=True) == [stored[0].id]


@pytest.mark.parametrize(("answer", "code", "left"), [("n", 1, 3), ("", 1, 3), ("y", 0, 2)])
def test_delete_asks_on_a_terminal(mk, stored, answer, code, left):
    class Terminal(io.BytesIO):
        def isatty(self):
            return True

    done = mk("results", "delete", "today", input=Terminal(f"{answer}\n".encode()), code=code)
    assert "Delete 1 run?" in done.stderr
    assert len(labels(mk)) == left


@pytest.mark.parametrize("label", ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=x", '=é,"\n'])
def test_csv_cells_stay_text(label):
    store.save(run(row(params={"=key": "=value", "offset": -3}, score=1.5), label=label))
    content = mangekyo.export(output="out.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf") == (not label.isascii())
    [line] = csv.DictReader(io.StringIO(content.decode("utf-8-sig"), newline=""))
    assert (line["label"], line["'=key"]) == (f"'{label}", "'=value")
    assert (line["score"], line["offset"], line["fps"]) == ("1.5", "-3", "")


def test_exported_json_imports_as_it_was(mk, stored):
    mk("results", "export", "-o", "all.json")
    mangekyo.delete(everything=True)
    mk("import", "all.json")
    assert mangekyo.runs() == stored[::-1]


def test_markdown_keeps_its_columns(mk):
    store.save(run(row(device=gpu("a|b <i>\n*c*")), label="# [x](y)"))
    lines = mk("results", "export", "--format", "md").stdout.splitlines()
    assert lines[0] == r"## \# \[x\](y)"
    assert r"| a\|b &lt;i&gt;\\n\*c\* |" in lines[6]
    assert lines[6].replace(r"\|", "").count("|") == lines[4].count("|")


def test_phoronix_xml_reads_back():
    for label, scale in (("a <&\x01>", 1), ("b", 2)):
        repeats = Repeats(n=2, scores=[9.0 * scale, 11.0 * scale])
        timed = row("launch", 10.0 * scale, unit="us", lower_is_better=True, repeats=repeats)
        store.save(run(row(), timed, row("nbody", None, reason="lost"), day=scale, label=label))
    b, a = mangekyo.import_file(mangekyo.export(output="out.XML"))
    assert (a.label, a.results[0].device.name) == (r"a <&\x01>", "Card A")
    assert [(r.score, r.lower_is_better, r.reason) for r in b.results] == [
        (100, False, None),
        (20, True, None),
        (None, False, "failed: lost"),
    ]
    assert b.results[1].repeats.scores == [18, 22]
    assert [change.ratio for change in mangekyo.compare(a, b).rows] == [1, 0.5]


def test_export_refuses_and_loses_nothing(mk, stored):
    Path("out.txt").write_text("mine")
    for path in ("out.txt", ".", "out.txt/a.csv", store.folder() / "a.json"):
        mk("results", "export", "-o", path, code=2)
    mk("results", "export", "--json", "--format", "csv", code=2)
    assert Path("out.txt").read_text() == "mine"
