"""`report`: its findings, and its two formats."""

import re
import shlex
from html import unescape
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import mangekyo
from made_checks import card as checked_card
from made_checks import healthy_nodes, node, write_fleet
from made_reports import HOSTILE, card, cards_with_3dmark, long_history
from made_runs import gpu, row, run
from mangekyo.api.reports import rendered, subject_of
from mangekyo.cli.main import main
from mangekyo.report.page.findings import findings
from mangekyo.report.page.of_runs import page_of
from mangekyo.results import store
from mangekyo.results.document import FrameTimes, Limit, Roofline, Sensors
from mangekyo.text import printable

pytestmark = pytest.mark.usefixtures("home")

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def said(*runs):
    return "\n".join(finding.text for finding in findings(subject_of(runs)))


def test_every_size_of_a_sweep_counts_against_a_library():
    rows = [
        row("fft", score, library=library, params={"size": size})
        for size, ours in (("8", 25), ("16", 100), ("32", 400))
        for library, score in ((None, ours), ("cuFFT", 100))
    ]
    assert "1.00x the speed of cuFFT (0.25x to 4.00x in 3 tests)" in said(run(*rows))


def command(*arguments, code=0):
    done = CliRunner().invoke(main, list(map(str, arguments)))
    assert done.exit_code == code, done.output or done.exception
    return done


def test_the_best_api_is_judged_on_the_tests_that_all_ran():
    rows = [row(score=80.0), row(backend="cuda"), row(score=99.0, backend="opencl")]
    text = said(run(*rows, row("stress", 9000.0)))
    assert "CUDA and OpenCL are level, within 2%, over the 1 test that all ran." in text
    assert "Vulkan trails by 20%." in text


def test_the_best_api_for_a_time_has_the_least():
    times = {"unit": "us", "lower_is_better": True}
    text = said(run(row(score=20.0, **times), row(score=10.0, backend="cuda", **times)))
    assert text.startswith("CUDA is the fastest API")
    assert "stream on Vulkan has 50% of its speed on CUDA" in text


def test_a_limit_is_quoted_only_where_it_is_certain():
    def limited(certain):
        return said(run(row(limit=Limit(peak=125, share=0.8, certain=certain))))

    assert "stream on Vulkan reaches 80% (100.0 of 125.0 GB/s)" in limited(True)
    assert "limit" not in limited(False)


def test_wrong_rows_come_first_and_throttled_ones_are_named():
    wrong = row("nbody", None, status="wrong", reason="body 7 differs")
    text = said(run(row(sensors=Sensors(throttled=["heat"])), row("stress"), wrong))
    assert text.startswith("1 row gave a wrong result: nbody on Vulkan. The cause: body 7 differs.")
    assert "Throttled by heat: stream on Vulkan." in text


def test_only_a_run_far_under_the_usual_is_an_outlier():
    runs = long_history(12, ["vulkan"])
    assert "usual" not in said(*runs)
    runs[3].results[3].score *= 0.7
    assert "1 row: stream particles=16M on Vulkan in r0003 (-3" in said(*runs)


def test_imported_figures_are_never_called_verified():
    text = said(run(row(verified=False), source="clpeak"))
    assert text == "Figures from clpeak are not verified by Mangekyo."


def test_two_runs_lead_with_their_comparison():
    runs = run(label="old"), run(row(score=80.0), label="new")
    page = page_of(subject_of(runs))
    assert page.findings[0] == (mangekyo.compare(*runs).summary, "bad")
    assert (page.title, page.sections[0].title) == ("new against old", "Comparison")


def test_two_runs_that_do_not_compare_say_why():
    assert "have no row in common" in said(run(), run(row("nbody"))).splitlines()[0]


def test_a_long_history_shows_its_newest_figures(tmp_path):
    for day in range(1, 12):
        store.save(run(row(score=100.0 + day), day=day))
    page = page_of(subject_of([], everything=True))
    sections = {section.title: section for section in page.sections}
    assert [tile.figure for tile in page.tiles] == ["111.0"]
    assert len(sections["Runs"].tables[0].lines) == 11
    assert "History" in sections


def test_markdown_holds_its_pictures_and_keeps_names_as_text(tmp_path):
    shown = run(row(HOSTILE, device=gpu(HOSTILE)), label="- " + HOSTILE)
    html = MARKDOWN.render(
        mangekyo.write_report(shown, output=tmp_path / "a.MD").read_text("utf-8")
    )
    assert re.findall(r'src="([^,]*)', html) == ["data:image/png;base64"]
    assert "<script>" not in html
    assert printable(HOSTILE) in map(unescape, re.findall("<h1>(.*)</h1>", html))
    assert f"<p>- {printable(HOSTILE)}" in unescape(html)
    assert html.count("<td") == html.count("</td>")


_TAGS = re.compile(r"<(\w+)")
_FIGURES = st.floats(1e-9, 1e12)
_ROWS = st.builds(
    row,
    st.sampled_from(["stream", "gemm"]),
    st.none() | _FIGURES,
    variant=st.sampled_from([None, "naive", "tiled"]),
    backend=st.sampled_from(["vulkan", "cuda", "unknown"]),
    library=st.sampled_from([None, None, "cuBLAS"]),
    device=st.sampled_from([gpu(), gpu("Card B", kind="software"), card()]),
    params=st.fixed_dictionaries({"size": st.sampled_from([0, 1, 64, "8x8", "big", 1.5])}),
    fps=st.none() | _FIGURES,
    ms=st.none() | st.builds(FrameTimes, compute=_FIGURES, total=_FIGURES, cpu=_FIGURES),
    roofline=st.none() | st.builds(Roofline, intensity=_FIGURES, gflops=_FIGURES),
    bottleneck=st.sampled_from([None, "cpu", "gpu"]),
    captured=st.sampled_from([False, False, True]),
    lower_is_better=st.booleans(),
)


@given(st.lists(st.lists(_ROWS, min_size=1, max_size=8), min_size=1, max_size=3))
def test_any_rows_are_all_in_the_table(rows):
    page = page_of(subject_of([run(*each, day=at + 1) for at, each in enumerate(rows)]))
    [results] = [section for section in page.sections if section.title == "Results"]
    assert len(results.tables[0].lines) == sum(map(len, rows))


@given(st.text("<>&|*_`[]()!#-+1. \\\n~:/@a", min_size=1, max_size=12))
def test_no_label_adds_markup(label):
    def tags(text):
        shown = run(row(f"w{text}w", device=gpu(f"g{text}g", driver=f"d{text}")), label=text)
        page = page_of(subject_of([shown]), charts=False)
        markdown = MARKDOWN.render(rendered(page, "md", "dark").decode())
        return _TAGS.findall(markdown), _TAGS.findall(rendered(page, "html", "dark").decode())

    assert tags(label) == tags("plain")


def test_a_fleets_report_names_the_slow_and_the_missing(tmp_path):
    checks = [*healthy_nodes(9), node("laggard", checked_card(bandwidth=0.7))]
    folder, output = write_fleet(tmp_path / "fleet", checks), tmp_path / "fleet.md"
    command(
        "report", "--fleet", folder, "--expect-nodes", "n0001,gone", "-o", output, "--no-charts"
    )
    text = output.read_text("utf-8")
    assert "FAIL: 9 of 11 nodes passed." in text
    assert "in laggard, at 70% of the median bandwidth" in text
    assert "1 node never reported: gone." in text
    command("report", folder, "-o", output, "--no-charts")
    assert "FAIL: 9 of 10 nodes passed." in output.read_text("utf-8")


def test_bad_input_is_refused_and_no_file_is_touched(tmp_path):
    kept = tmp_path / "kept.html"
    kept.write_text("mine")
    assert "no runs are saved yet" in command("report", "-o", kept, code=2).stderr
    assert "no run or file 'gone'" in command("report", "gone", "-o", kept, code=2).stderr
    assert "cannot write" in command("report", "gone", "-o", kept / "a.html", code=2).stderr
    assert ".html or a .md" in command("report", "-o", tmp_path / "a.pdf", code=2).stderr
    assert kept.read_text() == "mine"


def test_the_examples_in_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for at, label in enumerate(("old-driver", "new-driver")):
        store.save(run(row(), row(backend="opengl"), label=label, day=at + 2))
    for each in cards_with_3dmark():
        store.save(each)
    write_fleet(tmp_path / "accept", healthy_nodes(3))
    manual = (Path(__file__).parents[2] / "docs" / "reports.md").read_text("utf-8")
    lines = re.findall(r"^mangekyo ((?:plot|report|correlate) .*)", manual, re.MULTILINE)
    assert lines
    for line in lines:
        command(*shlex.split(line, comments=True))
    [script] = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    exec(script, {})
    assert {path.suffix for path in tmp_path.glob("charts/correlation.*")} == {".png", ".svg"}
