import json
import random
from pathlib import Path
from xml.etree import ElementTree

import msgspec
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import mangekyo
from made_checks import card, healthy_nodes, node, write_fleet
from mangekyo.cli.main import main
from mangekyo.errors import UsageError
from mangekyo.results.fleet import summarise
from mangekyo.results.health import Finding
from mangekyo.results.hosts import absent, hosts_in

DEPLOY = Path(__file__).parents[2] / "deploy"


def test_five_thousand_nodes_give_the_planted_outliers_and_no_other():
    nodes = healthy_nodes(5000)
    planted = set()
    for at in random.Random(2).sample(range(5000), 50):
        figure = ("bandwidth", "flops")[at % 2]
        nodes[at].gpus[at % 4] = card(at % 4, **{figure: 0.5 + at / 12_500})
        planted.add((f"n{at:04}", f"0000:{at % 4 + 1:02x}:00.0", figure))
    fleet = summarise(nodes)
    assert {(each.host, each.gpu, each.figure) for each in fleet.outliers} == planted
    assert (fleet.verdict, fleet.verdicts) == ("FAIL", {"PASS": 4950, "FAIL": 50})


@given(st.integers(1, 40), st.sampled_from([0, 0.001, 0.01]), st.integers(0, 999))
def test_healthy_fleets_of_any_size_pass_and_half_speed_never_does(count, noise, seed):
    nodes = healthy_nodes(count, cards=2, noise=noise, seed=seed)
    assert summarise(nodes).verdict == "PASS"
    assert [o.host for o in summarise([*nodes, node("slow", card(flops=0.5))]).outliers] == ["slow"]


def test_only_like_gpus_and_like_tests_are_compared():
    small = [node(f"s{at}", card(name="Card B", flops=0.2)) for at in range(3)]
    other_size = card(bandwidth=0.3)
    other_size.figures["bandwidth"].test = "a smaller size"
    fleet = summarise([*healthy_nodes(5), *small, node("x", other_size)])
    assert [(g.name, g.gpus) for g in fleet.groups] == [
        ("Card A, 80 GiB", 21),
        ("Card B, 80 GiB", 3),
    ]
    assert fleet.verdict == "PASS"


def test_a_card_that_lost_memory_stays_with_its_model():
    maimed = card(bandwidth=0.8)
    maimed.device.memory_bytes = 64 * 2**30
    assert [o.host for o in summarise([*healthy_nodes(5), node("x", maimed)]).outliers] == ["x"]


def test_the_newest_check_of_a_host_counts():
    broken = card(findings=[Finding("ecc", "FAIL", "bad")])
    assert summarise([node("a", card(), day=2), node("a", broken)]).verdict == "PASS"
    assert summarise([node("a", broken, day=2), node("a", card())]).verdict == "FAIL"


def test_the_summary_names_everything(tmp_path):
    nodes = healthy_nodes(20)
    nodes[3].gpus[1] = card(1, bandwidth=0.8)
    nodes[5].gpus.pop()
    nodes[9] = node("n0009", card(findings=[Finding("link", "FAIL", "[red]x8\x1b[2J <&>")]))
    folder = write_fleet(tmp_path / "fleet", nodes)
    (folder / "expected-nodes.txt").write_text("n[0000-0021]\n")
    (folder / "cut.json").write_bytes(msgspec.json.encode(nodes[0])[:300])
    arguments = ["check", "--fleet", str(folder), "--expect-gpus", "4"]
    done = CliRunner().invoke(
        main, [*arguments, "--junit", str(tmp_path / "f.xml")], env={"COLUMNS": "200"}
    )
    assert done.exit_code == 1
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert "n0003 0000:02:00.0 S1 bandwidth 2,400 80%" in lines
    assert "n0005 gpus FAIL found 3 of 4 expected GPUs" in lines
    assert r"n0009 0000:01:00.0 link FAIL [red]x8\x1b[2J <&>" in lines
    assert "n0020, n0021" in lines
    assert "cut.json is damaged" in done.stdout
    suites = ElementTree.parse(tmp_path / "f.xml").getroot()
    assert (suites.get("failures"), suites.get("errors")) == ("6", "1")

    summary = CliRunner().invoke(main, [*arguments, "--json"]).stdout
    (folder / "summary.json").write_text(summary)
    again = mangekyo.check_fleet(folder, expect_gpus=4)
    assert json.loads(msgspec.json.encode(again)) == json.loads(summary)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_that_windows_saved(tmp_path, encoding):
    (tmp_path / "a.json").write_text(msgspec.json.encode(node("A", card())).decode(), encoding)
    (tmp_path / "list").write_bytes('# rack 1\r\n"a"\r\n\r\nnode/b \r\n'.encode(encoding))
    assert mangekyo.check_fleet(tmp_path, expect_nodes=tmp_path / "list").missing == ["b"]


def test_host_lists():
    assert hosts_in("g[08-10,3],r[1-2]n[1,2] x;x") == (
        ["g08", "g09", "g10", "g3", "r1n1", "r1n2", "r2n1", "r2n2", "x"]
    )
    assert absent(["a", "b.lab", "c.lab", "10.0.0.2"], ["a.lab", "b", "c.other", "10.0.0.1"]) == (
        ["c.lab", "10.0.0.2"]
    )


@pytest.mark.parametrize(
    "typed", ["", "g[1-", "g[5-1]", "g[a]", "g[1-999999999999]", "g[1-9999][1-9999]", "no/such.txt"]
)
def test_a_bad_host_list_is_refused(typed):
    with pytest.raises(UsageError):
        hosts_in(typed)


def test_the_kubernetes_job_fits_its_schema_and_our_options():
    validator = pytest.importorskip("kubernetes_validate")
    import yaml

    job = yaml.safe_load((DEPLOY / "kubernetes/job.yaml").read_text())
    validator.validate(job, "1.33", strict=True)
    # The schema takes any text for these.
    pod = job["spec"]["template"]["spec"]
    assert (job["apiVersion"], job["kind"]) == ("batch/v1", "Job")
    assert (pod["restartPolicy"], job["spec"]["completionMode"]) == ("Never", "Indexed")
    name, *arguments = pod["containers"][0]["args"]
    options = main.get_command(None, name).make_context(name, arguments).params
    assert options["output"].startswith(pod["containers"][0]["volumeMounts"][0]["mountPath"])
    job["spec"]["backofLimit"] = 0
    with pytest.raises(validator.ValidationError):
        validator.validate(job, "1.33", strict=True)
