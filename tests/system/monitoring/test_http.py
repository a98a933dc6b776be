"""The web server's guards and API, the metrics, and the files of deploy/monitoring/."""

import base64
import json
import re
import socket
from pathlib import Path

import pytest

from support.project import ROOT
from support.sample_bugs import add_sample_bugs
from support.web import HOSTILE, request
from support.wire import Coordinator, digest

MONITORING = ROOT / "deploy/monitoring"
PATHS = "/", "/main.js", "/metrics", "/healthz", "/api/status", "/api/input/content?id=1"


def search(port, query):
    found, before = [], 0
    while True:
        page = request(port, f"/api/inputs?{query}&before={before}").json()
        found += [row["name"] for row in page["inputs"]]
        if not (before := page["next"]):
            return found


def test_it_answers_only_to_its_own_names(processes, short_tmp, port):
    Coordinator(processes, short_tmp, "--http", f"127.0.0.1:{port}", "--http-host", "fuzz.example")
    for host in f"localhost:{port}", "127.0.0.1:1", "[::1]", "FUZZ.example:443", socket.gethostname():
        assert request(port, "/", Host=host).status == 200, host
    for host in (
        "other.example",
        "127.0.0.1.example",
        "localhost.example",
        "localhost:80@a.example",
        "",
        "x" * 999,
    ):
        assert {request(port, path, Host=host).status for path in PATHS} == {403}, host


def test_a_token_guards_every_path(processes, short_tmp, port):
    Coordinator(processes, short_tmp, "--http", f"127.0.0.1:{port}", "--http-token", "s3;cret")
    for wrong in (
        {},
        {"Authorization": "Bearer s3"},
        {"Authorization": "Basic !"},
        {"Cookie": f"shiftwork-{port}="},
    ):
        assert {request(port, path, **wrong).status for path in PATHS} == {401}
    assert request(port, "/?token=").status == 401
    cookie = request(port, "/?token=s3%3Bcret").headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie
    basic = "Basic " + base64.b64encode(b"anyone:s3;cret").decode()
    for right in (
        {"Authorization": "Bearer s3;cret"},
        {"Authorization": basic},
        {"Cookie": cookie.partition(";")[0]},
    ):
        assert request(port, "/metrics", **right).status == 200


@pytest.mark.parametrize(
    "address, flags, cause",
    [
        ("0.0.0.0:{}", [], "needs a token"),
        ("[::]:{}", [], "needs a token"),
        ("127.0.0.1:{}", ["--http-token="], "empty"),
        ("127.0.0.1:{}", [], "already in use"),
        ("{}", [], "not an address and a port"),
        ("127.0.0.1:99999", [], "not an address and a port"),
    ],
)
def test_a_bad_address_is_refused_with_a_fix(processes, short_tmp, address, flags, cause):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = "--state", short_tmp, "--http", address.format(taken.getsockname()[1]), *flags
        is_wrong_call = cause == "not an address and a port"
        complaint = processes.shiftwork("coordinator", *words, expect=2 if is_wrong_call else 1).stderr
    assert cause in complaint and "fix: " in complaint


def test_it_is_read_only_and_serves_no_files(coordinator, port):
    assert {request(port, "/api/status", method).status for method in ("POST", "PUT", "DELETE")} == {405}
    for path in (
        "/../campaign.db",
        "/campaign.db",
        "/api/input?id=-1",
        "/api/input/content?id=x",
        "/api/crash?id=1",
    ):
        assert request(port, path).status == 404, path
    assert "default-src 'none'" in request(port, "/", "HEAD").headers["Content-Security-Policy"]


def test_the_search_pages_through_every_input(coordinator, port):
    worker = coordinator.worker()
    for number in range(130):
        worker.send("input", content=b"<b>%d" % number, name=f"id:{number:06}" + ",100%" * (number == 7))
    assert worker.settle()
    assert [name[:9] for name in search(port, "q=")] == [f"id:{number:06}" for number in reversed(range(130))]
    assert search(port, "q=%25") == search(port, f"q={digest(b'<b>7').hex()[:8]}") == ["id:000007,100%"]
    assert search(port, "relations=1") == []
    content = request(port, "/api/input/content?id=8")
    assert (content.body, content.headers["Content-Type"]) == (b"<b>7", "application/octet-stream")


def test_promtool_accepts_the_metrics_and_they_are_all_that_the_rules_and_dashboard_use(
    coordinator, processes, port
):
    twins = [
        coordinator.worker(name=HOSTILE),
        coordinator.worker(name=HOSTILE),
        coordinator.analyzer(name=HOSTILE),
    ]
    for worker in twins[:2]:
        worker.send("worker_report", instances=[{"name": HOSTILE}])
        worker.upload(b"same")
    metrics = request(port, "/metrics").body.decode()
    processes.run("promtool", "check", "metrics", input=metrics)
    series = [line.rpartition(" ")[0] for line in metrics.splitlines() if not line.startswith("#")]
    assert len(series) == len(set(series)) and "\nshiftwork_inputs_unique_total 1\n" in metrics
    for file in "alerts.yml", "dashboard.json":
        used = set(re.findall(r"shiftwork_\w+", (MONITORING / file).read_text()))
        assert used and used <= set(re.findall(r"^# TYPE (\w+)", metrics, re.MULTILINE))


def test_the_metrics_give_groups_by_state_and_each_sanitizer_build(coordinator, processes, port, tmp_path):
    add_sample_bugs(coordinator, tmp_path)
    metrics = request(port, "/metrics").body.decode()
    processes.run("promtool", "check", "metrics", input=metrics)
    for state, count in {"open": 3, "known": 1, "fixed": 1, "regressed": 1}.items():
        assert f'\nshiftwork_crash_groups_by_state{{state="{state}"}} {count}\n' in metrics
    progress = dict(re.findall(r"^shiftwork_sanitizer_(\w+){name=.*,build=.*} (.*)", metrics, re.MULTILINE))
    assert (progress["inputs_run_total"], progress["inputs_left"]) == ("2", "1")


@pytest.mark.unsanitized
def test_promtool_tests_the_rules_and_parses_the_dashboard(processes, tmp_path):
    processes.run("promtool", "check", "config", MONITORING / "prometheus.yml")
    processes.run("promtool", "test", "rules", Path(__file__).with_name("alerts_test.yml"))
    panels = json.loads((MONITORING / "dashboard.json").read_text())["panels"]
    queries = [
        target["expr"].replace("$__rate_interval", "5m") for panel in panels for target in panel["targets"]
    ]
    rules = [{"record": f"panel{number}", "expr": query} for number, query in enumerate(queries)]
    (tmp_path / "rules.json").write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))
    processes.run("promtool", "check", "rules", tmp_path / "rules.json")
