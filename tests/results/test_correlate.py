import json
from pathlib import Path

import pytest
from scipy import stats

import made_files
import mangekyo
from made_runs import gpu, row, run
from mangekyo.results import store
from mangekyo.results.gpu_names import model_words

OURS = {
    "AMD Radeon RX 9070 XT (RADV GFX1201)": 900,
    "NVIDIA GeForce GTX 970/PCIe/SSE2": 150,
    "Radeon RX 580 Series": 100,
    "NVIDIA GeForce RTX 5090": 800,
    "AMD Radeon HD 5700 Series": 10,
}
THEIRS = {"RTX 5090": 40_000, "RX 9070 XT": 28_000, "RX 580": 4000, "GTX 970": 4000}
THEIRS |= {"RX 9070": 25_000, "HD 5770": 500}


@pytest.fixture
def scores():
    for name, score in OURS.items():
        device = gpu(name)
        slower = row(score=score / 2, backend="opengl", device=device)
        store.save(run(slower, row(score=score, device=device), row("nbody", 7, device=device)))
    Path("scores.json").write_text(made_files.scores_table(THEIRS, baseline="RX 580"))
    mangekyo.import_file("scores.json")


def test_the_figures(mk, scores):
    found = mangekyo.correlate()
    assert (found.workload, found.test) == ("stream", "Time Spy")
    assert [(r.backend, r.our_ratio, r.their_ratio) for r in found.rows] == [
        ("vulkan", 8, 10),
        ("vulkan", 9, 7),
        ("vulkan", 1.5, 1),
        ("vulkan", 1, 1),
    ]
    assert [r.deviation for r in found.rows] == pytest.approx([-0.2, 2 / 7, 0.5, 0])
    pair = [8, 9, 1.5, 1], [10, 7, 1, 1]
    assert found.r_squared == pytest.approx(stats.pearsonr(*pair).statistic ** 2)
    assert found.rank_correlation == pytest.approx(stats.spearmanr(*pair).statistic)
    assert found.unmatched_ours == ["AMD Radeon HD 5700 Series"]
    assert found.unmatched_theirs == ["HD 5770", "RX 9070"]
    said = mk("correlate").stdout
    assert said.startswith(f"Across 4 GPUs, R² is {found.r_squared:.3f}")
    assert all(text in said for text in ("-20.0%", "--alias", "HD 5770"))


def test_options(mk, scores):
    options = ("--alias", "HD 5700=HD 5770", "--exclude", "970,580", "--baseline", "5090")
    found = json.loads(mk("correlate", *options, "--test", "timespy", "--json").stdout)
    assert [each["our_ratio"] for each in found["rows"]] == [1, 9 / 8, 1 / 80]
    assert mangekyo.correlate(workload="nbody").r_squared is None


def test_two_gpus_give_no_fit(mk, scores):
    assert mangekyo.correlate(exclude=["970", "580"]).r_squared is None
    assert "R² needs 3" in mk("correlate", "--exclude", "970,580").stdout


def test_result_files_count_too(scores):
    Path("hd").write_bytes(made_files.archive(Arielle=made_files.arielle("Radeon HD 5700", 400)))
    mangekyo.import_file("hd")
    assert mangekyo.correlate().rows[-1].deviation == pytest.approx(0)


@pytest.mark.parametrize(
    "options",
    [
        ["--alias", "HD 5700"],
        ["--alias", "HD 5700=nothing"],
        ["--baseline", "HD 5770"],
        ["--exclude", "nothing"],
        ["--workload", "fft"],
        ["--test", "Port Royal"],
        ["--metric", "fps"],
    ],
    ids=" ".join,
)
def test_bad_usage(mk, scores, options):
    assert "Error" in mk("correlate", *options, code=2).stderr


def test_one_side_missing(mk):
    store.save(run())
    assert "mangekyo import" in mk("correlate", code=2).stderr
    Path("scores.json").write_text(made_files.scores_table(THEIRS))
    mk("import", "scores.json")
    assert "--alias" in mk("correlate", code=2).stderr


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("RX 9070 XT", "AMD Radeon RX 9070 XT", True),
        ("rx 9070xt", "AMD Radeon RX 9070 XT (FL 12_1)", True),
        ("Arc A770", "Intel(R) Arc(TM) A770 Graphics", True),
        ("RTX 4090", "zink Vulkan 1.3(NVIDIA GeForce RTX 4090 (NVIDIA_PROPRIETARY))", True),
        ("Vega FE", "Radeon Vega Frontier Edition #2", True),
        ("RX 9070", "AMD Radeon RX 9070 XT", False),
        ("RX 7900 XT", "RX 7900 XTX", False),
        ("RTX 4070 Ti", "RTX 4070 Ti SUPER", False),
        ("RTX 4090", "NVIDIA GeForce RTX 4090 Laptop GPU", False),
        ("AMD Radeon Graphics (RADV RENOIR)", "AMD Radeon Graphics (RADV GFX1200)", False),
    ],
)
def test_names_across_tools(a, b, same):
    assert (model_words(a) == model_words(b)) == same
