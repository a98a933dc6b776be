"""A real coordinator's intake, scheduling and deliveries, with scripted nodes."""

import msgpack
import pytest

from support.ports import free_port, is_listening
from support.waiting import wait_for
from support.wire import CLIENT, CORPUS, CRASH, HANG, REPLAY, SAMPLE, SEEDS
from support.wire import Coordinator, Node, digest, pack_edges, pack_length

FRAMED = b"\x04abcd"
ITS_LENGTH = pack_length(0, 1, 5)


@pytest.fixture
def hub(processes, short_tmp):
    return Coordinator(processes, short_tmp / "state", "--idle-share", "1")


def analyze_all(analyzer, count, **fields):
    """Returns the jobs."""
    jobs = []
    for _ in range(count):
        jobs.append(analyzer.expect("job"))
        analyzer.finish(jobs[-1], **fields)
    return jobs


def test_copies_cause_one_analysis_and_every_holder_gets_it(hub):
    first, second, bystander, late = (hub.worker() for _ in range(4))
    first.upload(FRAMED, FRAMED)
    second.upload(FRAMED)
    analyzer = hub.analyzer(slots=4)
    analyze_all(analyzer, 1, relations=ITS_LENGTH)
    late.send("hold", digests=digest(FRAMED) + digest(b"unknown"))

    for holder in first, second, late:
        got = holder.expect("relations")
        assert (got["input"], got["content"], got["relations"]) == (digest(FRAMED), FRAMED, ITS_LENGTH)
    assert late.expect("missing")["digests"] == digest(b"unknown")
    assert bystander.take_all("relations") == analyzer.take_all("job") == []
    status = hub.status()
    assert [status["inputs"][key] for key in ("unique", "analyzed", "with_relations", "pending")] == [
        1,
        1,
        1,
        0,
    ]


def test_relations_wait_for_a_worker_that_has_not_acknowledged_them(hub):
    worker = hub.worker()
    worker.upload(FRAMED)
    worker.acknowledges = False
    analyze_all(hub.analyzer(), 1, relations=ITS_LENGTH)
    worker.expect("relations")
    hub.process.kill()
    hub.start()

    back = hub.worker(node=worker.hello["node"], mark=worker.mark)
    assert not back.answer.get("resync")
    assert back.expect("relations")["input"] == digest(FRAMED)
    back.settle()
    back.greet()
    assert back.take_all("relations") == []


def test_wanted_inputs_go_first_then_those_with_new_edges(hub):
    worker = hub.worker()
    worker.upload(b"plain", b"wanted later")
    worker.upload(b"new edges", new_edges=True)
    worker.send("want", digests=digest(b"wanted later"))
    worker.settle()
    assert [job["content"] for job in analyze_all(hub.analyzer(), 3)] == [
        b"wanted later",
        b"new edges",
        b"plain",
    ]


def test_a_backlog_is_run_once_and_then_ordered_by_what_that_shows(hub):
    worker, inputs = hub.worker(), [b"input %d" % number for number in range(300)]
    worker.upload(*inputs[:100], new_edges=True)
    worker.upload(*inputs[100:])
    analyzer = hub.analyzer(search_version=2)
    first = analyzer.expect("job")
    assert first["has_backlog"] and [each["content"] for each in first["batch"]] == inputs[1:257]
    analyzer.finish(first, novel=digest(inputs[200]), familiar=b"".join(map(digest, inputs[1:99])))

    jobs = analyze_all(analyzer, 3)
    assert [job["content"] for job in jobs] == [inputs[99], inputs[200], inputs[1]]
    assert [[each["content"] for each in job["batch"]] for job in jobs] == [inputs[257:], [], []]


def test_a_second_run_after_a_restart_demotes_nothing(hub):
    """The analyzer has seen their edges by then."""
    worker, inputs = hub.worker(), [b"input %d" % number for number in range(40)]
    worker.upload(*inputs[:-2])
    worker.upload(*inputs[-2:], new_edges=True)
    hub.restart()
    analyzer = hub.analyzer(search_version=2)
    analyzer.finish(analyzer.expect("job"), familiar=digest(inputs[-1]))
    assert analyzer.expect("job")["content"] == inputs[-1]


def test_a_slow_target_is_sent_no_more_than_it_can_run_within_the_budget(hub):
    inputs = [b"input %d" % number for number in range(300)]
    hub.worker().upload(*inputs)
    jobs = analyze_all(hub.analyzer(search_version=2), 3, executions=10, microseconds=500_000)
    batches = [[each["content"] for each in job["batch"]] for job in jobs]
    assert batches[1:] == [inputs[257:268], inputs[268:279]]


def test_a_few_waiting_inputs_are_no_backlog(hub):
    hub.worker().upload(*(b"input %d" % number for number in range(31)))
    job = hub.analyzer(search_version=2).expect("job")
    assert not job["batch"] and not job.get("has_backlog")


def test_an_analyzer_of_the_first_release_is_sent_no_batch(hub):
    hub.worker().upload(*(b"input %d" % number for number in range(40)))
    assert hub.analyzer().expect("job")["batch"] == []


def test_a_job_carries_its_nearest_analyzed_relative(hub):
    worker, analyzer = hub.worker(), hub.analyzer()
    stranger = bytes(range(200))
    worker.upload(FRAMED, b"untrimmed", stranger, b"the latest")
    analyze_all(analyzer, 4, relations=ITS_LENGTH, memo=b"memo")
    cases = [
        (b"child", {"parent": digest(FRAMED)}, FRAMED),
        (b"trimmed", {"parent": digest(FRAMED), "untrimmed": digest(b"untrimmed")}, b"untrimmed"),
        (stranger + b"!", {"parent": digest(b"never sent")}, stranger),
    ]
    for content, hints, relative in cases:
        worker.upload(content, **hints)
        [job] = analyze_all(analyzer, 1)
        assert (job["relative"], job["relative_relations"], job["relative_memo"]) == (
            relative,
            ITS_LENGTH,
            b"memo",
        )


def test_a_child_yields_to_other_work_while_its_parent_is_analyzed(hub):
    worker = hub.worker()
    worker.upload(b"parent")
    worker.upload(b"child", parent=digest(b"parent"))
    worker.upload(b"unrelated")
    analyzer = hub.analyzer(slots=3)
    assert [analyzer.expect("job")["content"] for _ in range(3)] == [b"parent", b"unrelated", b"child"]


def test_a_search_that_was_cut_short_goes_on_after_other_work(hub):
    worker, analyzer = hub.worker(), hub.analyzer()
    worker.upload(FRAMED, b"other")
    [first] = analyze_all(analyzer, 1, complete=False, memo=b"half way")
    analyzer.finish(first, complete=False, memo=b"a repeat")
    other, again = analyze_all(analyzer, 2, relations=ITS_LENGTH)
    assert other["content"] == b"other"
    assert (again["content"], again["relative"], again["relative_memo"]) == (FRAMED, FRAMED, b"half way")
    assert [got.get("relations") for got in worker.take_all("relations")] == [None, ITS_LENGTH, ITS_LENGTH]
    assert hub.status()["inputs"]["incomplete"] == 0


def test_edges_are_a_union_and_analyzers_are_told_them(hub):
    hub.worker().upload(b"a", b"b", b"c")
    analyzer = hub.analyzer()
    analyze_all(analyzer, 1, edges=[1, 2, 300])
    analyze_all(analyzer, 1, edges=[2, 300, 70000])
    analyzer.send("goodbye")
    assert hub.analyzer().expect("known_edges")["edges"] == pack_edges([1, 2, 300, 70000])
    assert hub.status()["edges"] == 4


def test_a_find_goes_to_the_holder_of_its_parent_and_on_to_another_if_that_stalls(hub):
    other, holder, analyzer = hub.worker(), hub.worker(), hub.analyzer()
    holder.upload(b"parent")
    analyzer.upload(b"find", parent=digest(b"parent"))
    assert holder.expect("find")["content"] == b"find"
    holder.take_all("find"), other.take_all("find")

    analyzer.upload(b"crash", parent=digest(b"parent"), outcome=CRASH)
    assert other.expect("find") == {"content": b"crash", "outcome": CRASH}


def test_crashes_and_hangs_are_kept_once_and_crashes_replayed(hub):
    for worker in hub.worker(), hub.worker():
        worker.upload(b"boom", outcome=CRASH)
        worker.upload(b"spin", outcome=HANG)
    analyzer = hub.analyzer(slots=2)
    [job] = analyzer.take_all("job")
    assert (job["kind"], job["content"]) == (REPLAY, b"boom")
    for _ in range(2):
        analyzer.send("replay", job=job["id"], input=digest(b"boom"), runs=3, crashes=3, signature="here")
    assert analyzer.take_all("job") == []
    status = hub.status()
    assert (status["crashes"]["inputs"], status["crashes"]["groups"], status["inputs"]["unique"]) == (1, 1, 0)


def test_the_corpus_is_shared_without_echo(hub):
    finder, other = hub.worker(), hub.worker()
    found = [b"%04d" % i * 500 for i in range(600)]
    finder.upload(*found)
    other.upload(found[7])

    shared, end = other.fetch(CORPUS)
    assert shared == found[:7] + found[8:]
    other.send("hold", digests=digest(found[0]))
    other.upload(b"its own")
    assert other.fetch(CORPUS, end["cursor"])[0] == []
    assert finder.fetch(CORPUS)[0] == [b"its own"]


def test_seeds_cover_the_edges_and_samples_come_from_other_hosts(hub):
    edges = {
        b"\x04tiny": [1],
        b"\x04broad one": [1, 2, 3],
        b"\x04broad and long": [1, 2, 3],
        b"\x04rare!": [9],
    }
    finder, analyzer, newcomer = hub.worker(), hub.analyzer(), hub.worker()
    assert newcomer.fetch(SEEDS)[0] == []
    finder.upload(*edges)
    assert newcomer.fetch(SEEDS)[0] == list(edges), "with nothing analyzed, the first inputs will do"
    for reached in edges.values():
        analyze_all(analyzer, 1, edges=reached, relations=ITS_LENGTH)
    finder.upload(b"not analyzed")

    seeds, end = newcomer.fetch(SEEDS)
    assert sorted(seeds) == [b"\x04broad one", b"\x04rare!"]
    assert newcomer.fetch(CORPUS, end["corpus_cursor"])[0] == [b"not analyzed"]
    assert newcomer.fetch(SAMPLE)[0] == list(edges)
    finder.take_all("relations")
    assert finder.fetch(SAMPLE)[0] == []


def test_a_stalled_worker_is_sent_one_window_and_holds_up_nobody(hub):
    stalled, healthy = hub.worker(), hub.worker()
    contents = [b"\x04%04d" % i + bytes(100_000) for i in range(20)]
    for worker in stalled, healthy:
        worker.upload(*contents)
    stalled.acknowledges = False
    analyze_all(hub.analyzer(), len(contents), relations=ITS_LENGTH)
    assert [healthy.expect("relations")["content"] for _ in contents] == contents
    assert len(stalled.take_all("relations")) == 3


def test_counters_add_up_over_restarts_of_both_sides(hub):
    def report(worker, finds):
        worker.send("worker_report", totals={"mutator": {"finds": finds}})
        worker.settle()

    worker = hub.worker()
    report(worker, 3)
    report(worker, 5)
    hub.process.stop()
    assert hub.status()["mutator"]["finds"] == 5
    hub.start()
    report(hub.worker(node=worker.hello["node"], incarnation=worker.hello["incarnation"], session=2), 6)
    report(hub.worker(node=worker.hello["node"]), 2)
    status = hub.status()
    assert (status["mutator"]["finds"], len(status["workers"])) == (8, 1)


def test_a_node_that_stays_away_is_retired_and_resyncs_when_it_returns(processes, short_tmp):
    hub = Coordinator(processes, short_tmp, "--forget-after", "1")
    worker = hub.worker()
    worker.upload(b"kept")
    worker.vanish()
    wait_for(lambda: hub.status()["workers"] == [], "the worker to be retired")
    assert hub.worker(node=worker.hello["node"], mark=worker.mark).answer["resync"]
    assert hub.status()["inputs"]["unique"] == 1


def kill_with_job(hub, **hello):
    analyzer = hub.analyzer(**hello)
    job = analyzer.expect("job")
    analyzer.vanish()
    return job


def test_an_input_that_keeps_killing_analyzers_is_set_aside_and_its_neighbour_is_not(hub):
    hub.worker().upload(b"poison", b"innocent")
    assert not kill_with_job(hub, node=7, slots=2).get("alone")
    for _ in range(3):
        job = kill_with_job(hub, node=7, slots=2)
        assert (job["content"], job["alone"]) == (b"poison", True)
    analyzer = hub.analyzer(node=7, slots=2)
    assert analyze_all(analyzer, 1)[0]["content"] == b"innocent"
    assert analyzer.take_all("job") == []
    status = hub.status()
    assert [status["inputs"][key] for key in ("set_aside", "analyzed", "pending")] == [1, 1, 0]
    assert status["set_aside"][0]["input"] == digest(b"poison").hex()


def test_preempted_and_departing_analyzers_are_no_mark_against_an_input(hub):
    hub.worker().upload(b"unlucky")
    leaving = hub.analyzer()
    leaving.expect("job")
    leaving.send("goodbye")
    assert not kill_with_job(hub).get("alone")
    for _ in range(6):
        kill_with_job(hub)
    analyze_all(hub.analyzer(), 1)
    assert hub.status()["inputs"]["set_aside"] == 0


def test_relations_outside_their_input_are_refused(hub):
    worker, analyzer = hub.worker(), hub.analyzer()
    worker.upload(FRAMED)
    analyze_all(analyzer, 1, relations=pack_length(0, 1, 6))
    assert "outside their input" in analyzer.expect("rejection")["reason"]
    assert worker.take_all("relations") == []
    analyze_all(analyzer, 1, relations=ITS_LENGTH)
    assert worker.expect("relations")["relations"] == ITS_LENGTH
    assert hub.status()["bad_messages"] == 1


def test_bad_messages_are_refused_and_counted_and_harm_nobody(hub):
    bad, good = hub.worker(), hub.worker()
    whole = msgpack.packb(["input", 1, 99, {"content": b"x" * 100}])
    garbage = [[b""], [whole[:-1]], [whole + b"\0"], [whole, b"a second frame"], [b"\x91" * 10_000 + b"\0"]]
    garbage += [[b"\xdd\xff\xff\xff\xff"], [msgpack.packb(bytes(9 << 20))]]
    for frames in garbage:
        bad.socket.send_multipart(frames)
    lies = [
        ("input", {"content": bytes((1 << 20) + 1)}),
        ("input", {"content": 5}),
        ("hold", {"digests": b"odd"}),
    ]
    lies += [("analysis", {}), ("welcome", {}), ("request", {"verb": "status"}), ("gossip", {})]
    for kind, body in lies:
        bad.send(kind, **body)
    assert len(bad.take_all("rejection")) == len(garbage) + len(lies)

    bad.upload(b"still heard", from_the_future=[1, {"a": 2}])
    good.upload(b"unharmed")
    status = hub.status()
    assert (status["bad_messages"], status["inputs"]["unique"]) == (len(garbage) + len(lies), 2)


def test_refusals_name_both_sides(hub):
    newer = Node(hub.endpoint, CLIENT, protocol=9, version="9.9", name={"a": "new form"})
    assert "version 9" in newer.answer["reason"] and "version 1" in newer.answer["reason"]
    assert hub.analyzer(build=digest(b"one")).is_welcome
    reason = hub.analyzer(build=digest(b"two")).answer["reason"]
    assert digest(b"one").hex()[:16] in reason and digest(b"two").hex()[:16] in reason


def test_a_state_folder_or_an_endpoint_in_use_is_refused(hub, processes, short_tmp):
    assert "in use" in processes.shiftwork("coordinator", "--state", hub.state, expect=1).stderr
    other = ("coordinator", "--state", short_tmp / "other", "--listen")
    assert "in use" in processes.shiftwork(*other, hub.endpoint, expect=1).stderr
    assert "not an endpoint" in processes.shiftwork(*other, "nowhere", expect=2).stderr
    assert hub.worker().is_welcome


def test_a_long_path_with_odd_bytes_works(processes, tmp_path):
    hub = Coordinator(processes, tmp_path / ("long \udcff name" * 12))
    assert hub.status()["health"] != "stopped"
    assert hub.process.stop() == 0
    assert hub.status()["health"] == "stopped"


def test_a_node_waits_for_a_coordinator_whose_long_path_is_not_there_yet(processes, tmp_path):
    state = tmp_path / ("long name" * 14)
    worker = processes.start_shiftwork(
        "worker", "--connect", f"ipc://{state}/coordinator.sock", "--out", tmp_path / "out"
    )
    worker.wait_for_output("waiting for the coordinator")
    hub = Coordinator(processes, state)
    worker.wait_for(lambda: hub.status()["workers"], "the worker to join")


def test_it_may_be_told_to_listen_on_its_own_socket_and_on_localhost(processes, short_tmp):
    port = free_port()
    own_socket = f"ipc://{short_tmp}/./coordinator.sock"
    hub = Coordinator(processes, short_tmp, "--listen", own_socket, "--listen", f"localhost:{port}")
    assert hub.worker().is_welcome and is_listening(port)


def test_it_watches_several_folders_and_instances_that_start_later(processes, short_tmp):
    hub = Coordinator(processes, short_tmp / "state", "--watch", short_tmp / "a", "--watch", short_tmp / "b")
    for out in "ab":
        queue = short_tmp / out / "main/queue"
        queue.mkdir(parents=True)
        (queue / "id:000000,orig:seed").write_bytes(b"the same seed")
        (queue / "id:000001,src:000000,op:havoc").write_bytes(out.encode())
    wait_for(lambda: hub.status()["inputs"]["unique"] == 3, "the inputs of both")
    assert hub.process.stop() == 0
    status = hub.status()
    assert (len(status["workers"]), status["inputs"]["seen"] >= 4) == (2, True)
