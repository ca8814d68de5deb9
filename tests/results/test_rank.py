import json
from pathlib import Path

import pytest

import mangekyo
from made_runs import gpu, row, run
from mangekyo.errors import UsageError
from mangekyo.results import store
from mangekyo.results.document import Sensors, System

BIG = gpu("AMD Radeon RX 9070 XT", compute_units=64, peak_gb_per_s=800, peak_fp32_gflops=50_000)
SMALL = gpu("AMD Radeon RX 9070", compute_units=20, peak_gb_per_s=200, peak_fp32_gflops=10_000)


@pytest.fixture
def cards():
    store.save(run(row(score=400, device=BIG, fps=10, sensors=Sensors(mean_watts=200))))
    store.save(run(row(score=200, device=SMALL, fps=20, sensors=Sensors(mean_watts=50))))


def places(**options):
    [board] = mangekyo.rank(**options).boards
    return [(place.gpu.removeprefix("AMD Radeon RX "), place.value) for place in board.places]


def test_a_baseline(mk, cards):
    assert "50.0%" in mk("results", "rank").stdout
    ranking = json.loads(mk("results", "rank", "--baseline", "rx 9070", "--json").stdout)
    assert [place["ratio"] for place in ranking["boards"][0]["places"]] == [2, 1]
    assert "choose from" in mk("results", "rank", "--baseline", "9080", code=2).stderr
    assert places(metric="fps") == [("9070", 20), ("9070 XT", 10)]


@pytest.mark.parametrize(
    ("per", "small", "big"),
    [("cu", 10, 6.25), ("bandwidth", 1, 0.5), ("tflops", 20, 8), ("watt", 4, 2)],
)
def test_per(cards, per, small, big):
    assert places(per=per) == [("9070", small), ("9070 XT", big)]


def test_like_with_like_and_the_newest_figure():
    store.save(run(row(score=900), row(params={"particles": 64}), row("nbody", None), day=1))
    store.save(run(row(score=300), row(score=999, captured=True, device=BIG), day=2))
    boards = mangekyo.rank().boards
    assert [[place.figure for place in board.places] for board in boards] == [[300], [100]]


def test_lower_is_better():
    for score, device in ((5, BIG), (10, SMALL)):
        store.save(run(row(score=score, device=device, unit="us", lower_is_better=True)))
    assert places() == [("9070 XT", 5), ("9070", 10)]
    assert places(per="cu") == [("9070", 200), ("9070 XT", 320)]


def test_software_devices_are_told_apart_by_their_cpu():
    software = gpu("llvmpipe (LLVM 15.0.6, 256 bits)", kind="software")
    for score, cpu in ((1, "Chip 1"), (2, "Chip 2")):
        store.save(run(row(score=score, device=software), system=System(os="Linux", cpu=cpu)))
    assert places() == [("llvmpipe on Chip 2", 2), ("llvmpipe on Chip 1", 1)]


@pytest.mark.parametrize(
    "text",
    [
        "gpu,price\nRX 9070 XT,1600\nRX 9070,400\n",
        '\ufeffName, CU, Price\r\n\r\nrx 9070xt,,"$1,600.00"\r\nRadeon RX 9070,56,400\r\n,,\r\n',
        "sep=;\ngpu;price\nRX 9070 XT;1.600,00 €\nRX 9070;400,0\nOther;\n",
        "price\tgpu\n1 600\tRX 9070 XT\n400\tRX 9070",
        "gpu,price\nRX 9070 XT,1.6E+03\nRX 9070,400\nOther,n/a\n,2000\n",
        "Cards, March\n\ngpu,price\nRX 9070 XT,1600\nRX 9070,400\n",
    ],
)
def test_specs_as_spreadsheets_save_them(cards, text):
    Path("cards.csv").write_bytes(text.encode())
    assert places(per="price", specs="cards.csv") == [("9070", 0.5), ("9070 XT", 0.25)]


def test_specs_come_before_the_driver_and_gaps_are_marked(mk, cards):
    Path("cards.csv").write_text("gpu,cu,price\nRX 9070,100,400\n")
    assert places(per="cu", specs="cards.csv") == [("9070 XT", 6.25), ("9070", 2)]
    said = mk("results", "rank", "--per", "price", "--specs", "cards.csv").stdout
    assert "price is not known" in said
    assert "--specs" in mk("results", "rank", "--per", "price", code=2).stderr
    assert "--per" in mk("results", "rank", "--specs", "cards.csv", code=2).stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "column called 'gpu'"),
        ("gpu,watt\nA,3", "column called 'price'"),
        ("gpu,price\nA,1,600", "line 2 has more cells"),
        ("gpu;price\nA;1.600", "thousands or decimals"),
        ("gpu,price\nA,5\nA,6", "line 3"),
        *((f"gpu,price\nA,{cell}", "line 2") for cell in ("0", "-5", "cheap", "2k", "1e9")),
    ],
)
def test_bad_specs(cards, text, said):
    Path("cards.csv").write_text(text)
    with pytest.raises(UsageError, match=f"cards.csv.*{said}"):
        mangekyo.rank(per="price", specs="cards.csv")
