import json
import threading
from xml.etree import ElementTree

import pytest

import mangekyo
from made_runs import row, run
from made_sensors import Told
from mangekyo.gpu.sensors import MemoryFaults
from mangekyo.health.choices import TESTS
from mangekyo.results import store

FLIP = """
edit("cells[GLOBAL_X] = following;",
     "if (FRAME == 6u && GLOBAL_X == 4660u) following.y ^= 1u << 17; cells[GLOBAL_X] = following;")
"""


def findings(gpu):
    return {each["test"]: (each["verdict"], each["reason"]) for each in gpu["findings"]}


def checked(rig, *options, code):
    return json.loads(rig.run("check", "--json", *options, code=code).stdout)


def test_a_flipped_bit_is_named(rig, tmp_path):
    rig.inject(FLIP)
    said = rig.run("check", "--junit", "c.xml", "-o", "c.json", code=1).stdout
    assert "FAIL" in said
    assert "1 wrong word: bit 17 flipped at 0x12344" in said
    [word] = json.loads((tmp_path / "c.json").read_text())["gpus"][0]["memory"]["examples"]
    assert (word["address"], word["bits"]) == (0x12344, [17])
    suites = ElementTree.parse(tmp_path / "c.xml").getroot()
    assert (suites.get("tests"), suites.get("failures")) == (str(len(TESTS)), "1")
    assert "bit 17" in suites.find(".//testcase[@name='memory']/failure").get("message")


def test_half_speed_fails_beside_a_twin_and_a_baseline(rig):
    rig.twins()
    rig.inject("milliseconds(lambda index: 1 + index)")
    fast, slow = checked(rig, "--skip", "memory", "--label", "good", "-o", "good.json", code=1)[
        "gpus"
    ]
    assert (fast["verdict"], slow["verdict"]) == ("PASS", "FAIL")
    assert "is 50% of their" in findings(slow)["twins"][1]
    assert findings(fast)["memory"][0] == "SKIPPED"
    for baseline in ("good", "good.json"):
        [slow] = checked(rig, "--skip", "memory", "--gpu", 1, "--baseline", baseline, code=1)[
            "gpus"
        ]
        for speed in ("bandwidth", "flops"):
            assert findings(slow)[speed][0] == "FAIL"
            assert "50% of the baseline's" in findings(slow)[speed][1]


def test_a_passing_slowness_is_measured_again(rig, tmp_path, monkeypatch):
    monkeypatch.setattr("mangekyo.health.checkup.RETRIES", 1)
    rig.twins()
    rig.inject("""
        slow = not os.path.exists("seen")
        on(1, lambda gpu: open("seen", "w").close())
        milliseconds(lambda index: 1 + index * slow)
    """)
    check = mangekyo.check(skip="memory", save=False)
    assert (tmp_path / "seen").exists()
    assert check.verdict == "PASS"


def test_a_hang_fails_and_leaves_the_rest_unknown(rig):
    rig.inject("on(0, lambda gpu: time.sleep(999))")
    found = findings(checked(rig, "--timeout", 6, code=1)["gpus"][0])
    assert found["answers"][0] == "FAIL"
    assert "hung: no progress for 6 s" in found["answers"][1]
    assert found["memory"] == ("UNKNOWN", "not tested: the GPU had hung")


def test_a_dead_worker_and_a_wrong_answer_fail(rig):
    rig.inject("on(0, lambda gpu: os._exit(9), 'patterns'); edit('leg != 0u', 'leg != 1u')")
    found = findings(checked(rig, code=1)["gpus"][0])
    assert found["memory"][0] == found["answers"][0] == "FAIL"
    assert "the worker process died (exit code 9)" in found["memory"][1]
    assert "synthpeak fp32" in found["answers"][1]


def test_a_cards_sensors_are_judged(rig):
    rig.card(Told(throttled=("heat",), width=8, faults=MemoryFaults(0, 2, 1)))
    document = checked(rig, "--expect-gpus", 2, code=1)
    [gpu] = document["gpus"]
    found = findings(gpu)
    assert gpu["serial"] == "1650123"
    assert findings(document) == {"gpus": ("FAIL", "found 1 of 2 expected GPUs")}
    assert [found[test][0] for test in TESTS] == (
        ["PASS", "PASS", "UNKNOWN", "UNKNOWN", "FAIL", "FAIL", "FAIL", "N/A"]
    )
    assert "x8 under load, not PCIe 4.0 x16" in found["link"][1]
    assert "slowed by heat" in found["throttling"][1]
    assert "2 uncorrected errors" in found["ecc"][1]


def test_what_could_not_be_tested_is_never_a_pass(rig):
    rig.card(Told())
    [gpu] = checked(rig, "--skip", "memory", code=3)["gpus"]
    unknown = [test for test, (verdict, _) in findings(gpu).items() if verdict == "UNKNOWN"]
    assert unknown == ["bandwidth", "flops"]
    assert {findings(gpu)[test][0] for test in ("link", "throttling", "ecc")} == {"PASS"}


def test_a_stopped_check_is_unknown_and_still_reports(rig, tmp_path, monkeypatch):
    monkeypatch.setattr("mangekyo.api.check.cards_on_the_bus", lambda: ["0000:41:00.0"])
    rig.inject("on(0, lambda gpu: time.sleep(999))")
    stop = threading.Event()
    stop.set()
    check = mangekyo.check(stop=stop, output=tmp_path / "fleet", node="../rack 1")
    assert (check.verdict, check.interrupted) == ("UNKNOWN", True)
    assert "no API reaches the card at 0000:41:00.0" in check.findings[0].reason
    assert mangekyo.check_fleet(tmp_path / "fleet").verdicts == {"UNKNOWN": 1}


@pytest.mark.parametrize(
    ("fault", "options", "code", "words"),
    [
        ("raise Unsupported('no driver')", (), 3, "no driver"),
        ("raise Unsupported('no driver')", ("--expect-gpus", 8), 1, "found 0 of 8"),
        ("os.abort()", (), 1, "failed while listing devices"),
    ],
)
def test_no_gpu_still_gives_a_verdict(rig, fault, options, code, words):
    rig.inject(f"""
        import mangekyo.gpu.adapters
        from mangekyo.errors import Unsupported
        def broken(backend): {fault}
        mangekyo.gpu.adapters.list_adapters = broken
    """)
    assert words in rig.run("check", *options, code=code).stdout


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("check --skip answers", "choose from memory"),
        ("check --expect-gpus none", "--expect-gpus takes a whole number"),
        ("check --expect-nodes a,b", "needs --fleet"),
        ("check --fleet . --gpu 0", "clashes with --gpu"),
        ("check --fleet nowhere", "not a folder"),
        ("check --fleet .", "holds no checks"),
        ("check --junit .", "it is a folder"),
        ("check --baseline nothing", "no run or file"),
        ("check --baseline other", "--baseline has no figure"),
        ("burn --time never", "--time takes a time"),
        ("burn --load fur", "choose from auto"),
        ("burn --max-temp 200F", "degrees Celsius"),
    ],
)
def test_bad_input_is_named(rig, arguments, words):
    store.save(run(row("nbody"), label="other"))
    assert words in rig.run(*arguments.split(), code=2).stderr
