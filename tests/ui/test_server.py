"""The dashboard's server: whom it answers, what it refuses, and one measurement at a time."""

import http.client
import re
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import msgspec
import psutil
import pytest

import mangekyo
from made_runs import run
from mangekyo.results import store
from mangekyo.ui.routes import application
from mangekyo.ui.session import Session

pytestmark = pytest.mark.usefixtures("home")

OWN = {"Origin": "http://localhost"}


@pytest.fixture
def session():
    made = Session()
    yield made
    made.stop()


@pytest.fixture
def client(session):
    return application(session, "token", "dark").test_client()


def test_every_route_needs_the_token(client):
    for rule in client.application.url_map.iter_rules():
        assert rule.rule.startswith("/token/")
        path = re.sub("<.*>", "json", rule.rule).replace("token", "tokem")
        method = "POST" if "POST" in rule.methods else "GET"
        assert client.open(path, method=method, headers=OWN).status_code == 403
    assert [client.get(path).status_code for path in ("/", "/é/", "/token/")] == [403, 403, 200]


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("127.0.0.1:8642", "http://127.0.0.1:8642", 200),
        ("localhost:9000", "http://localhost:9000", 200),  # the near end of a tunnel
        ("localhost:9000", "http://localhost:9001", 403),
        ("localhost:9000", "null", 403),
        ("localhost:9000", None, 403),
        ("localhost.example", "http://localhost.example", 403),
    ],
)
def test_host_and_origin_must_be_its_own(client, host, origin, status):
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    assert client.post("/token/stop", headers=headers).status_code == status


def test_no_request_reaches_a_file(client, session, tmp_path):
    workload, loaded, saved = tmp_path / "w.py", tmp_path / "loaded", tmp_path / "run.json"
    workload.write_text(f"open({str(loaded)!r}, 'w')")
    saved.write_bytes(msgspec.json.encode(run()))
    for options in (
        {"workload": str(workload)},
        {"WORKLOAD": f"stream, {workload} "},
        {"workload": [str(workload)]},
        {"like": str(saved)},
        {"screenshot": str(tmp_path / "shot.png")},
    ):
        for route in ("command", "start"):
            assert client.post(f"/token/{route}", json=options, headers=OWN).status_code == 400
    for route in ("view", "export.json", "export.html"):
        answer = client.get(f"/token/{route}", query_string={"run": str(saved)})
        assert "no saved run" in answer.json["error"]
    assert not loaded.exists()
    assert session.state.version == 0


def test_a_bad_option_gets_the_command_lines_own_message(client):
    answer = client.post("/token/command", json={"particles": "lots"}, headers=OWN).json
    assert answer["command"] == "mangekyo bench --particles lots"
    assert "--particles 'lots'" in answer["objection"]


def test_each_export_holds_the_run(client):
    store.save(saved := run(label="findme"))
    for format in ("html", "md", "csv", "json", "xml"):
        assert b"findme" in client.get(f"/token/export.{format}?run={saved.id}").data


def test_one_measurement_at_a_time_and_stop_keeps_its_rows(client, session, one_backend):
    options = {"workload": "stream", "particles": "1k,2k", "headless": True, "time": "0.3"}
    options |= {"backend": one_backend, "repeat": "1000"}
    assert client.post("/token/start", json=options, headers=OWN).status_code == 200
    assert client.post("/token/start", json=options, headers=OWN).status_code == 409
    state = {"version": -1, "rows": ""}
    while "particles=1024" not in state["rows"]:
        state = client.get(f"/token/state?after={state['version']}").json
        assert state["running"], state["status"]
    client.post("/token/stop", headers=OWN)
    assert "Stopped after" in client.get("/token/state").json["status"]
    assert mangekyo.load().interrupted
    assert mangekyo.load().results[0].status == "ok"


def test_a_measurement_that_cannot_start_says_why(client, session):
    client.post("/token/start", json={"gpu": "no such card"}, headers=OWN)
    session.stop()
    assert "no such card" in client.get("/token/state").json["status"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_the_command_gives_way_on_a_taken_port_and_ends_on_a_signal():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        arguments = [sys.executable, "-m", "mangekyo", "ui", "--no-browser", "--port", str(port)]
        with subprocess.Popen(arguments, stdout=-1, stderr=-1, text=True) as process:
            try:
                url = urlsplit(process.stdout.readline().strip())
                listening = psutil.Process(process.pid).net_connections()
                assert [tuple(each.laddr) for each in listening] == [("127.0.0.1", url.port)]
                assert url.port != port
                connection = http.client.HTTPConnection(url.netloc)
                connection.request("GET", url.path)
                assert b"<title>Mangekyo" in connection.getresponse().read()
                connection.close()
            finally:
                process.send_signal(signal.SIGTERM)
            assert f"Port {port} is not free" in process.communicate(timeout=60)[1]
    assert process.returncode == 0


def test_each_start_has_its_own_token():
    with mangekyo.dashboard(0, browser=False) as one, mangekyo.dashboard(0, browser=False) as two:
        assert urlsplit(one.url).path != urlsplit(two.url).path


def test_a_filter_narrows_the_list_its_report_and_its_export(client):
    for label in ("first", "second"):
        store.save(run(label=label))
    for route in ("runs", "view", "export.csv"):
        text = client.get(f"/token/{route}?label=eco").text
        assert "second" in text
        assert mangekyo.load("first").id not in text
