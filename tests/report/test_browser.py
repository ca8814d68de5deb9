"""Reports and the dashboard, in headless Chromium."""

import json
import shlex
import shutil
from pathlib import Path

import msgspec
import pytest
from click.testing import CliRunner

import mangekyo
from browsing import DESKTOP, PHONE, Browser
from made_checks import healthy_nodes
from made_reports import HOSTILE, card, cards_with_3dmark, rich_run
from made_runs import row, run
from mangekyo.api import reports
from mangekyo.cli.main import main
from mangekyo.results import store
from mangekyo.results.fleet import summarise
from mangekyo.text import printable

pytestmark = [
    pytest.mark.usefixtures("home"),
    pytest.mark.skipif(not shutil.which("chromedriver"), reason="needs chromium-driver"),
]


@pytest.fixture(scope="module")
def browser():
    library, opened = reports.chart_library(), Browser()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reports, "chart_library", lambda: library)  # each test's cache is empty
        yield opened
    opened.driver.quit()


def assert_sound(browser, origin):
    assert browser.errors() == []
    assert [url for url in browser.requests() if not url.startswith(origin)] == []
    assert not browser.overflows()
    assert browser.value("document.querySelectorAll('.panel:not(:has(svg))').length") == 0


def opened(browser, folder, *shown, width=DESKTOP, **options):
    url = mangekyo.write_report(*shown, output=folder / "report.html", **options).as_uri()
    browser.open(url, width)
    assert_sound(browser, url)


def test_every_chart_is_drawn_offline_on_a_phone_and_names_stay_text(browser, tmp_path):
    device = card(HOSTILE, HOSTILE)
    runs = [rich_run(device, backends=["vulkan"], day=n, label=f"{n}{HOSTILE}") for n in (1, 2)]
    opened(browser, tmp_path, *runs, mangekyo.correlate(*cards_with_3dmark()), width=PHONE)
    assert len(browser.texts("[data-chart]")) == 11
    assert browser.texts("h1") == [printable(f"2{HOSTILE} against 1{HOSTILE}")]


@pytest.mark.parametrize(
    ("shown", "said"),
    [
        (run(), "the score matched"),
        (run(row(score=None, reason="lost")), "No row has a score."),
        (summarise(healthy_nodes(5)), "PASS: 5 of 5 nodes passed."),
    ],
    ids=["one row", "only a failure", "a fleet"],
)
def test_small_pages_make_sense(browser, tmp_path, shown, said):
    opened(browser, tmp_path, shown)
    assert said in browser.find(".findings").text


def test_tables_sort_by_value_and_the_theme_switches(browser, tmp_path):
    scores = {"a": 90.0, "b": None, "c": 1000.0, "d": 200.0}
    opened(browser, tmp_path, run(*map(row, scores, scores.values())), theme="light", charts=False)
    for expected in ("cdab", "adcb"):
        browser.find("th.figure button").click()
        assert "".join(text[0] for text in browser.texts("td:first-child")) == expected
    paper = "getComputedStyle(document.body).backgroundColor"
    assert browser.value(paper) == "rgb(244, 246, 249)"
    browser.find("#theme").click()
    assert browser.value(paper) == "rgb(11, 14, 20)"


def test_the_dashboard_measures_what_its_command_line_says(browser, one_backend):
    with mangekyo.dashboard(0, browser=False) as served:
        browser.open(served.url)
        browser.until("!document.querySelector('#start').disabled")
        browser.find("[data-suite=core]").click()
        browser.until("document.querySelector('#objection').textContent.includes('one workload')")
        browser.find("[value=stream]").click()
        for api in browser.value(
            "document.querySelector('[data-list=backend]').dataset.usual"
        ).split(","):
            if api != one_backend:
                browser.find(f"[value={api}]").click()
        browser.find("summary").click()
        typed = {"particles": "4k", "resolution": "160x90", "benchmark": "5", "label": "it's <b>"}
        for name, text in typed.items():
            browser.find(f"[name={name}]").send_keys(text)
        browser.until("document.querySelector('#command').textContent.includes('<b>')")
        browser.find("#start").click()
        browser.until("document.querySelector('#status a')")

        measured = mangekyo.load("it's <b>")
        [result] = measured.results
        assert (
            browser.value("+document.querySelector('#rows .figure[data-order]').dataset.order")
            == result.score
        )
        if result.mode != "headless":
            browser.until("document.querySelector('#frame img').naturalWidth === 160")
        assert browser.value("document.getAnimations().length") == 0
        words = shlex.split(browser.texts("#command")[0])
        [case] = json.loads(CliRunner().invoke(main, [*words[1:], "--dry-run", "--json"]).stdout)[
            "cases"
        ]
        assert (case["backend"], case["params"]) == (result.backend, result.params)
        browser.resize(PHONE)
        assert_sound(browser, served.url)


def test_the_dashboard_imports_compares_and_exports(browser, tmp_path):
    file, broken = tmp_path / "new.json", tmp_path / "broken.txt"
    file.write_bytes(msgspec.json.encode(run(row(score=80.0), label=HOSTILE, day=2)))
    broken.write_text("no results here")
    with mangekyo.dashboard(0, browser=False) as served:
        browser.open(served.url + "#history", PHONE)
        browser.until("document.querySelector('#runs').textContent.includes('No runs are saved')")
        store.save(run(label="old"))
        browser.find("#files").send_keys(f"{file}\n{broken}")
        browser.until("!document.querySelector('#message').hidden")
        assert "new.json: 1 run stored.\ncannot import broken.txt" in browser.find("#message").text
        assert browser.texts("#runs a") == [printable(HOSTILE), "old"]
        assert_sound(browser, served.url)

        for box in browser.driver.find_elements("css selector", "#runs input"):
            box.click()
        browser.find("#show").click()
        browser.until("document.querySelector('.panel svg') && 'drawn' in document.body.dataset")
        assert "is slower than old" in browser.texts("#page .findings li")[0]
        assert_sound(browser, served.url)

        saving = {"behavior": "allow", "downloadPath": str(tmp_path)}
        browser.driver.execute_cdp_cmd("Browser.setDownloadBehavior", saving)
        browser.find("[data-export=json]").click()
        browser.wait_for(Path(tmp_path, "mangekyo.json").exists)
        assert [each.label for each in mangekyo.runs(tmp_path / "mangekyo.json")] == [
            "old",
            HOSTILE,
        ]
