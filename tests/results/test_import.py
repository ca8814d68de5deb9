import io
import json
import re
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import jsonschema
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import made_files as files
import mangekyo
from mangekyo.errors import UsageError
from mangekyo.report.import_table import imported_run_table
from mangekyo.results.document import Run
from mangekyo.results.importers import build, read_file
from mangekyo.results.schema import schema_text

each_text = pytest.mark.parametrize("text", files.TEXTS.values(), ids=files.TEXTS)


def write(content, name="file"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Path(name)


def read(content):
    return read_file(write(content))


def outcomes(run):
    return {row.variant: row.score or row.status for row in run.results}


def test_vkpeak():
    [run] = read(files.VKPEAK)
    assert outcomes(run) == {
        "fp32-scalar": 1200.5,
        "fp64-scalar": "unsupported",
        "int32-vec4": 300.25,
        "copy-d2d": 88,
    }
    assert [row.unit for row in run.results] == ["GFLOP/s", "GFLOP/s", "GOP/s", "GB/s"]
    assert run.results[0].device.driver == "radv / Mesa 25.0"
    assert read(files.VKPEAK.replace("GIOPS", "GILOPS"))[0].id == run.id


def test_vkpeak_without_its_device_line_twice_over():
    log = files.VKPEAK.partition("\n\n")[2]
    first, second = read(log + log.replace("88.00", "99.00"))
    assert (outcomes(first)["copy-d2d"], outcomes(second)["copy-d2d"]) == (88, 99)
    assert first.results[0].device.name == "unknown"


def test_clpeak_1():
    [run] = read(files.CLPEAK_1)
    assert outcomes(run) == {
        "global_memory_bandwidth/float": 200.1,
        "global_memory_bandwidth/float8": "failed",
        "single_precision_compute/float": 5000,
        "single_precision_compute/float8": 5100,
        "single_precision_compute/float16": 5050,
        "double_precision_compute": "unsupported",
        "transfer_bandwidth/enqueuemapbuffer": "unsupported",
        "kernel_launch_latency": 12.5,
    }
    assert (run.system.os, run.results[0].device.compute_units) == ("Linux x64", 40)


@pytest.mark.parametrize("form", [name for name in files.TEXTS if name.startswith("clpeak")])
def test_clpeak_names_a_test_alike_in_every_form(form):
    [run] = read(files.TEXTS[form])
    [row] = [row for row in run.results if row.variant == "single_precision_compute/float"]
    assert (row.score, row.unit, row.lower_is_better) == (5000, "GFLOP/s", False)
    assert (row.device.name, row.device.driver) == ("Rocket 9", "3.1")
    assert row.backend == ("opencl" if "1" in form else "vulkan" if "2.0" in form else "cuda")
    latencies = [
        (r.score, r.unit, r.lower_is_better) for r in run.results if "latency" in r.variant
    ]
    assert latencies == [(12.5, "us", True)] * (form not in ("clpeak 2.0", "clpeak 2 json"))


def test_clpeak_tells_twins_apart():
    [run] = read(files.CLPEAK_1 + files.CLPEAK_1.replace("200.10", "100.00"))
    first = [row for row in run.results if row.variant == "global_memory_bandwidth/float"]
    assert [(row.device.index, row.score) for row in first] == [(0, 200.1), (1, 100)]


def test_vkfft_keeps_a_size_that_recurs_apart():
    [run] = read(files.vkfft())
    assert [(r.library, r.backend, *r.params.values(), r.score) for r in run.results] == [
        ("VkFFT", "vulkan", "8", "fp32", 262144),
        ("VkFFT", "vulkan", "16", "fp32", 209715),
        ("VkFFT", "vulkan", "8", "fp64", 131072),
        ("cuFFT", "cuda", "8", "fp32", 524288),
    ]
    first = run.results[0]
    assert first.device.name == "Rocket 9"
    assert first.figures == {"ms": 4, "gib_per_s": 9.5, "section_score": 235929}
    assert first.ci95[0] < first.score < first.ci95[1], "an error of 0.000 is only rounding"


def test_vkfft_titles_survive_a_forums_dashes():
    assert read(files.vkfft().replace(" - ", " \N{EN DASH} "))[0].id == read(files.vkfft())[0].id


def test_vkfft_accuracy_is_no_timing():
    [row] = read(files.VKFFT_ACCURACY)[0].results
    assert (row.workload, row.score, row.lower_is_better) == ("fft-accuracy", 2e-6, True)


def test_two_vkfft_logs_compare_row_by_row(mk):
    write(files.vkfft(4), "old.txt")
    write(files.vkfft(5), "new.txt")
    rows = mangekyo.compare("old.txt", "new.txt").rows
    assert [round(row.ratio, 3) for row in rows] == [0.8, 1, 1, 1]
    assert [row.verdict == "slower" for row in rows] == [True, False, False, False]
    said = mk("compare", "old.txt", "new.txt", "--fail-on-regression", code=1).stdout
    assert said.startswith("new.txt is slower than old.txt in 1 of 4 tests")
    assert "not verified" in said
    assert "--repeat" not in said


def test_phoronix():
    old, new = read(files.PHORONIX)
    assert (old.label, new.label) == ("old", "new")
    assert old.system.cpu == "Chip 1 (4 Cores, 8 Threads)"
    assert [(r.workload, r.status, r.score, r.lower_is_better) for r in old.results] == [
        ("Frames", "ok", 100, False),
        ("Encode", "ok", 10, True),
        ("Conform", "ok", None, False),
        ("Power", "ok", 30, True),
    ]
    assert old.results[0].repeats.standard_error == pytest.approx(3**-0.5)
    assert [row.status for row in new.results] == ["ok", "ok", "failed"]
    encode = next(row for row in mangekyo.compare("file").rows if row.workload == "Encode")
    assert (encode.ratio, encode.verdict) == (0.5, "slower")


def test_a_test_that_passed_and_now_fails_is_a_regression():
    write(files.PHORONIX)
    comparison = mangekyo.compare("file", workload="frames,conform")
    assert [(gap.workload, gap.b, gap.regression) for gap in comparison.gaps] == [
        ("Conform", "failed", True)
    ]


def test_3dmark_names_the_tested_card_and_not_the_first():
    [run] = read(files.THREEDMARK)
    assert outcomes(run) == {
        "TimeSpyGraphicsScoreP": 5000,
        "TimeSpyGt1P": 31.5,
        "TimeSpyGt2P": "failed",
    }
    gpu = run.results[0].device
    assert (gpu.name, gpu.driver, gpu.memory_bytes) == ("Rocket 9", "31.8192", 8 * 2**30)
    assert run.started == datetime(2026, 1, 2, 2, 4, 5, 100_000, UTC)
    assert outcomes(read(files.archive(Arielle=files.arielle(), SI=""))[0]) == outcomes(run)


def test_3dmark_says_when_it_guesses_the_card(mk):
    path = write(files.archive(Arielle=files.arielle(gpu=""), SI=files.SYSTEM_INFO))
    assert "the first of 2 GPUs" in mk("import", path).stdout


def test_gpu_benchmark():
    early, later = (run.results[0] for run in read(files.GPU_BENCHMARK))
    assert (early.score, early.unit, early.ms.compute) == (900.5, "fps", 0.25)
    assert (later.score, later.unit, later.fps) == (32.5, "GB/s", 900.5)
    assert (early.backend, early.device.name, early.device.index) == ("dx12", "Rocket 9", 2)
    assert read(files.GPU_BENCHMARK.replace("0.25", "-nan(ind)"))[0].results[0].ms.compute is None


def test_one_message_with_the_logs_of_three_tools():
    runs = read("\nand then:\n".join((files.CLPEAK_1, files.VKPEAK, files.vkfft())))
    alone = [read(text)[0] for text in (files.CLPEAK_1, files.vkfft(), files.VKPEAK)]
    assert [run.id for run in runs] == [run.id for run in alone]


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 with no bom": lambda text: text.encode("utf-16-le"),
    "colour": lambda text: re.sub(r"(?m)^(.+)$", "\x1b[1;32m\\1\x1b[0m", text).encode(),
    "pasted": lambda text: f"Hi, Zoë: my [new] card\n```\n{text}\n```\nDevice: ok? {{}}\n".encode(),
    "indented": lambda text: re.sub(r"(?m)^", "    ", text).encode(),
}


@each_text
def test_however_a_file_was_saved_it_reads_the_same(text):
    plain = [run.id for run in read(text)]
    for how, save in SAVED_AS.items():
        assert [run.id for run in read(save(text))] == plain, how


@pytest.mark.parametrize("log", [files.VKPEAK, files.CLPEAK_1, files.CLPEAK_2, files.vkfft()])
def test_a_quoted_log_reads_the_same(log):
    assert read(re.sub(r"(?m)^", "> ", log))[0].id == read(log)[0].id


def test_every_format_is_stored_once_listed_shown_and_exported(mk, home):
    contents = [*files.TEXTS.values(), files.THREEDMARK]
    paths = [write(content, f"{files.SECRET}-{at}") for at, content in enumerate(contents)]
    runs = json.loads(mk("import", *paths, "--json").stdout)
    assert json.loads(mk("import", *paths, "--json").stdout) == runs
    assert "1 run already stored" in mk("import", paths[0]).stdout
    stored = [file.read_text("utf-8") for file in (home / "runs").iterdir()]
    assert len(stored) == len(runs) == len(contents) + 2
    assert not any(files.SECRET in text for text in stored)
    validator = jsonschema.Draft202012Validator(json.loads(schema_text()))
    for run in runs:
        validator.validate(run)
        assert not any(row["verified"] for row in run["results"])
        assert "not verified" in mk("results", "show", run["id"]).stdout
    assert "not verified" in mk("results", "list").stdout
    assert "not verified" in mk("results", "rank").stdout
    for format in ("csv", "json", "md", "xml"):
        assert "Rocket 9" in mk("results", "export", "--format", format).stdout


def test_labels():
    path = write(files.PHORONIX)
    assert [run.label for run in mangekyo.import_file(path, label="a")] == ["a: old", "a: new"]
    path = write(files.VKPEAK)
    assert mangekyo.import_file(path, label="first")[0].label == "first"
    assert mangekyo.import_file(path)[0].label == "first"
    mangekyo.import_file(path, label="second")
    assert {run.label for run in mangekyo.runs()} == {"second", "a: new", "a: old"}


def _bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        packed.writestr("Arielle.xml", "x")
        packed.infolist()[0].file_size = 300 * 2**20
    return file.getvalue()


BAD = {
    "empty": ("", "empty"),
    "blank": (" \r\n".encode("utf-16"), "empty"),
    "prose": ("My Device is slow (GFLOPS)\n", "unknown"),
    "binary": (bytes(range(256)) * 8, "unknown"),
    "large binary": (bytes(range(256)) * 800, "unknown"),
    "other json": ('{"a": [1]}', "unknown"),
    "entity": ('<!DOCTYPE a [<!ENTITY b "c">]>' + files.PHORONIX, "entities"),
    "packed entity": (files.archive(Arielle="<!ENTITY" + files.arielle()), "entities"),
    "bomb": (_bomb(), "256 MB"),
    "other archive": (files.archive(notes="x"), "no 3DMark result"),
    "cut archive": (files.THREEDMARK[:-30], "cut off"),
    "cut xml": (files.PHORONIX[:-40], "cut off"),
    "cut json": (files.GPU_BENCHMARK[:-9], "cut off"),
    "cut vkfft row": (files.vkfft()[:130], "cut off"),
    "cut vkfft section": (files.vkfft().rpartition("Benchmark")[0], "cut off"),
    "cut vkpeak": (files.VKPEAK[:-8], "cut off"),
    "cut clpeak number": (files.CLPEAK_1[: files.CLPEAK_1.index("5000.00") + 6], "cut off"),
    "cut clpeak test": (files.CLPEAK_1[: files.CLPEAK_1.index("float16")], "cut off"),
    "decimal comma": (files.VKPEAK.replace("1200.50", "1200,50"), "not a number"),
    "newer clpeak": (files.CLPEAK_3_JSON.replace('version": 3', 'version": 4'), "format 4"),
    "wrong type": (files.GPU_BENCHMARK.replace("900.5", "[]"), "not as the tool writes"),
    "deep": ('[{"graphicsApi": ' + "[" * 100_000, "nested"),
}


@pytest.mark.parametrize(("content", "said"), BAD.values(), ids=BAD)
def test_a_bad_file_is_named_and_the_others_still_import(mk, content, said):
    done = mk("import", write(content, "bad.txt"), write(files.VKPEAK), code=2)
    assert "bad.txt" in done.stderr
    assert said in done.stderr
    assert [run.source for run in mangekyo.runs()] == ["vkpeak"]


def test_a_huge_file_a_folder_and_no_file(mk):
    with Path("huge").open("wb") as file:
        file.truncate(257 * 2**20)
    said = mk("import", "huge", ".", "absent", code=2).stderr.splitlines()
    assert len(said) == 3
    assert "256 MB" in said[0]


@pytest.mark.parametrize(
    "path", ["/home/ann/x.so", "C:\\Users\\Ann Lee\\x", "\\\\nas\\ann", "~ann/x", "-I/opt/ann/inc"]
)
def test_paths_are_left_out(path):
    assert "ann" not in build.plain(f"failed in {path}").casefold()


@pytest.mark.parametrize("text", ["GB/s", "R2C / C2R", "GeForce GTX 970/PCIe/SSE2", "pts/x-1.0"])
def test_what_is_no_path_stays(text):
    assert build.plain(text) == text


_PIECES = ["", "0", "-1", "1e308", "1e-320", "9" * 400, "nan", "inf", "null", "[]", '"', "\n", "<"]
_PIECES += ["\\ud800", "\\u0000", "\x1b]0;x\x07", "0001-01-01T00:00:00+23:00", "²", "true", ":"]
_TOKEN = re.compile(r"[\d.]+|[A-Za-z_]+|.", re.DOTALL)


@settings(max_examples=600)
@given(st.sampled_from(sorted(files.TEXTS)), st.data())
def test_a_mangled_file_is_refused_or_gives_a_sound_run(name, data):
    tokens = _TOKEN.findall(files.TEXTS[name])
    values = [at for at, token in enumerate(tokens) if token[0].isalnum()]
    for at in data.draw(st.lists(st.sampled_from(values), min_size=1, max_size=3)):
        tokens[at] = data.draw(st.sampled_from(_PIECES))
    try:
        runs = read("".join(tokens))
    except UsageError as error:
        assert "file" in str(error)
        return
    for run in runs:
        assert msgspec.json.decode(msgspec.json.encode(run), type=Run) == run
        assert all(row.score is None or row.score > 0 for row in run.results)
        imported_run_table(run)
        if any(row.score for row in run.results):
            assert not mangekyo.compare(run, run).regressed
