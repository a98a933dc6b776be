"""Joining over TCP: keys, refusals and revocation, with real workers."""

import json

import pytest
import zmq
from zmq.utils.monitor import recv_monitor_message

from support.ports import free_port
from support.waiting import wait_for
from support.wire import CLIENT, WORKER, Coordinator, Node, read_key_file


@pytest.fixture
def endpoint():
    return f"tcp://127.0.0.1:{free_port()}"


@pytest.fixture
def hub(processes, short_tmp, endpoint):
    return Coordinator(processes, short_tmp / "state", "--listen", endpoint)


def add_key(processes, state, name):
    path = state.parent / f"{state.name}-{name}.key"
    path.write_text(processes.shiftwork("keys", "add", name, "--state", state).stdout)
    return path


def connected(hub):
    return sum(worker["connected"] for worker in hub.status()["workers"])


def test_nodes_share_a_key_start_first_and_come_back(processes, short_tmp, endpoint):
    key = add_key(processes, short_tmp / "state", "pool")
    for name in "ab":
        worker = processes.start_shiftwork(
            "worker", "--connect", endpoint, "--key", key, "-o", short_tmp / name
        )
    worker.wait_for_output("waiting for the coordinator")
    hub = Coordinator(processes, short_tmp / "state", "--listen", endpoint)
    wait_for(lambda: connected(hub) == 2, "both workers")
    hub.process.kill()
    hub.start()
    wait_for(lambda: connected(hub) == 2, "both workers again")


def test_a_revoked_key_stops_working_at_once_and_others_go_on(hub, processes, short_tmp, endpoint):
    lost, kept = add_key(processes, hub.state, "lost"), add_key(processes, hub.state, "kept")
    thief, honest = Node(endpoint, WORKER, lost.read_text()), Node(endpoint, WORKER, kept.read_text())
    worker = processes.start_shiftwork(
        "worker", "--connect", endpoint, "--key", lost, "-o", short_tmp / "out"
    )
    wait_for(lambda: connected(hub) == 3, "the worker")

    processes.shiftwork("keys", "revoke", "lost", "--state", hub.state)
    thief.send("input", content=b"too late")
    assert "revoked" in thief.expect("refusal")["reason"]
    thief.greet()
    assert not thief.is_welcome
    worker.wait_for_output("revoked")
    honest.upload(b"in time")
    assert hub.status()["inputs"]["unique"] == 1
    assert processes.shiftwork("keys", "list", "--state", hub.state).stdout.split()[::2] == ["kept"]
    refused = processes.shiftwork("status", "--connect", endpoint, "--key", lost, expect=1)
    assert '"lost"' in refused.stderr and "not listed" in refused.stderr and endpoint in refused.stderr


def test_the_key_of_another_coordinator_is_named_as_such(hub, processes, short_tmp, endpoint):
    key = add_key(processes, short_tmp / "elsewhere", "stray")
    worker = processes.start_shiftwork("worker", "--connect", endpoint, "--key", key, "-o", short_tmp / "out")
    expected = read_key_file(key.read_text())["coordinator-key"][:16]
    worker.wait_for_output(f"wrong coordinator.*{expected}.*{endpoint}")
    assert hub.status()["workers"] == []


def test_tcp_needs_a_key_and_cannot_change_the_campaign(hub, processes, endpoint):
    assert "needs a key" in processes.shiftwork("status", "--connect", endpoint, expect=1).stderr
    client = Node(endpoint, CLIENT, add_key(processes, hub.state, "viewer").read_text())
    client.send("request", verb="build", arguments=json.dumps({"build": "11" * 32}))
    assert not client.expect("reply").get("ok")
    assert hub.status()["build"] is None


def test_a_connection_without_curve_is_never_heard(hub, endpoint):
    with zmq.Context.instance().socket(zmq.DEALER) as plain:
        plain.linger = 0
        with plain.get_monitor_socket(zmq.EVENT_HANDSHAKE_SUCCEEDED | zmq.EVENT_DISCONNECTED) as monitor:
            plain.connect(endpoint)
            assert recv_monitor_message(monitor)["event"] == zmq.EVENT_DISCONNECTED
            plain.disable_monitor()


def test_a_key_file_survives_an_editor_and_a_typo_is_named(hub, processes, endpoint):
    key = add_key(processes, hub.state, "edited")
    fields = read_key_file(key.read_text())
    key.write_bytes(
        b"\xef\xbb\xbf" + "".join(f'{k.upper()} = "{v}"  \r\n' for k, v in fields.items()).encode()
    )
    ask = ("status", "--json", "--connect", endpoint, "--key", key)
    assert json.loads(processes.shiftwork(*ask, expect=None).stdout)["health"] != "stopped"

    key.write_text(f"name = edited\nsecert-key = {fields['secret-key']}\n")
    said = processes.shiftwork(*ask, expect=1).stderr
    assert f"{key}:2:" in said and '"secret-key"' in said and fields["secret-key"][:8] not in said


def test_wrong_calls_change_nothing(processes, short_tmp):
    add_key(processes, short_tmp / "state", "once")
    listed = processes.shiftwork("keys", "list", "--state", short_tmp / "state").stdout
    for words, code, said in [
        (["add", "once"], 1, "already"),
        (["add", "../escape"], 1, "cannot name a key"),
        (["revoke", "never"], 1, "no key named never"),
        (["add"], 2, "add NAME"),
    ]:
        done = processes.shiftwork("keys", *words, "--state", short_tmp / "state", expect=code)
        assert said in done.stderr and not done.stdout
    assert processes.shiftwork("keys", "list", "--state", short_tmp / "state").stdout == listed
