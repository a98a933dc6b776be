"""When to stop, what the coverage is owed to, and the minimized corpus."""

import json
import sqlite3
from contextlib import closing

import pytest

from support.campaign import contents, figure
from support.coverage import edges_of
from support.real_targets import real_target
from support.run import Run
from support.wire import BUILD, Coordinator, digest

CRASH = 1


def analyze(analyzer, edges_by_content):
    for _ in edges_by_content:
        job = analyzer.expect("job")
        analyzer.finish(job, edges_by_content[job["content"]])


def test_an_edge_is_credited_to_the_earliest_input_whatever_the_order_of_analysis(processes, short_tmp):
    hub = Coordinator(processes, short_tmp)
    worker = hub.worker()
    worker.upload(b"seed", name="id:000000,time:0,execs:0,orig:a", instance="f")
    worker.upload(b"havoc", name="id:000001,src:000000,op:havoc,rep:2,+cov", instance="f")
    worker.upload(b"ours", name="id:000002,src:000001,op:shiftwork,by:graft,+cov", instance="f", wanted=True)
    analyzer = hub.analyzer()
    analyzer.upload(b"probe")
    analyze(analyzer, {b"ours": [1, 2, 3, 4, 5, 6], b"seed": [1], b"havoc": [1, 2, 3], b"probe": [1, 6, 7]})
    credit = {"seeds": 1, "afl": 2, "mutator": 3, "analyzers": 1, "other_engines": 0, "unknown": 0}
    assert hub.status()["edges_by"] == credit
    hub.restart()
    assert hub.status()["edges_by"] == credit
    assert hub.process.stop() == 0
    assert hub.status()["edges_by"] == credit
    text = " ".join(processes.shiftwork("status", "--state", short_tmp, expect=None).stdout.split())
    assert "our mutator 3, our analyzers 1, AFL++'s own stages 2" in text and "not a controlled" in text


def test_cpu_time_counts_from_the_last_edge_and_the_last_bug(processes, short_tmp):
    hub = Coordinator(processes, short_tmp)
    worker, analyzer = hub.worker(), hub.analyzer()

    def spend(hours):
        worker.send("worker_report", roles=[{"name": "main", "cpu_ms": hours * 3600000}])
        assert worker.settle()

    spend(1)
    assert hub.status()["outlook"]["cpu_ms_since_edge"] is None
    worker.upload(b"boom", outcome=CRASH)
    job = analyzer.expect("job")
    analyzer.send("replay", job=job["id"], input=digest(b"boom"), build=BUILD, runs=3, crashes=3,
                  signature="a")
    assert analyzer.settle()
    spend(3)
    worker.upload(b"one")
    analyze(analyzer, {b"one": [1]})
    spend(7)
    worker.upload(b"two")
    analyze(analyzer, {b"two": [1]})
    text = processes.shiftwork("status", "--state", short_tmp, expect=None).stdout
    assert "4.0 CPU hours since the last new edge; 6.0 CPU hours since the last new bug" in text


def test_another_day_is_estimated_from_the_last_doubling(processes, short_tmp):
    hub = Coordinator(processes, short_tmp)
    worker = hub.worker()
    worker.upload(b"one")
    analyze(hub.analyzer(), {b"one": list(range(1000))})
    worker.send("worker_report", totals={"executions": 86400 * 100})
    assert worker.settle() and hub.status()["outlook"]["next_day"] is None
    assert hub.process.stop() == 0
    with closing(sqlite3.connect(short_tmp / "campaign.db")) as database, database:
        database.execute("INSERT INTO history VALUES (1, 940, 1, 1, 0, 0, 86400 * 50, 300)")
    # A day at that speed makes the campaign four times as long: two doublings of 60 edges.
    assert hub.status()["outlook"]["next_day"] == {"edges": 120, "too_early": False}


@pytest.mark.parametrize("analyzers", [0, 1])
def test_a_run_ends_on_a_plateau(afl, processes, short_tmp, analyzers):
    run = Run(afl, processes, short_tmp)
    run.target = [afl.compile("hard_check.c")]
    done = processes.shiftwork(*run.words("--stop-after-plateau", 2, "--analyzers", analyzers))
    assert "stopping on a plateau" in done.stderr
    assert run.figure("outlook", "cpu_ms") > 0 and run.figure("fuzzers", "executions") > 0


def test_a_minimized_export_keeps_every_edge_in_no_more_files_than_afl_cmin(afl, processes, short_tmp):
    target, out = real_target("png", afl), short_tmp / "out"  # its edges do not depend on earlier runs
    run = processes.start_shiftwork("run", "-i", target.seeds, "-o", out, "--fuzzers", 1, "--",
                                    target.program)
    run.wait_for(lambda: figure(processes, out, "inputs", "analyzed") >= 300, "a corpus")
    assert run.stop() == 0
    # The choice is among analyzed inputs, so the backlog is worked off first.
    hub = processes.start_shiftwork("coordinator", "--state", out / ".shiftwork")
    analyzer = processes.start_shiftwork("analyzer", "--connect", f"ipc://{out}/.shiftwork/coordinator.sock",
                                         "--state", short_tmp / "node", "--", target.program)
    analyzer.wait_for(lambda: figure(processes, out, "inputs", "pending") == 0, "no backlog")
    analyzer.stop()
    hub.stop()
    processes.shiftwork("export", "--state", out, short_tmp / "all")
    processes.shiftwork("export", "--minimize", "--state", out, short_tmp / "few")
    processes.run(afl.bin / "afl-cmin", "-e", "-i", short_tmp / "all/corpus", "-o", short_tmp / "theirs",
                  "--", target.program, env={"AFL_ALLOW_TMP": "1"})
    every, few = contents(short_tmp, "all/corpus/*"), contents(short_tmp, "few/corpus/*")
    kept, reached = (set().union(*edges_of(afl, target.program, corpus).values()) for corpus in (few, every))
    assert kept == reached
    assert len(few) <= len(contents(short_tmp, "theirs/*"))


def test_a_minimized_export_does_without_crashing_inputs_and_keeps_unknown_ones(processes, short_tmp):
    hub = Coordinator(processes, short_tmp / "state")
    worker = hub.worker()
    edges = {b"a": [1, 2, 9], b"bb": [3], b"ccc": [3, 4, 5], b"a much larger one": [1, 2], b"e": [4]}
    worker.upload(*edges)
    analyzer = hub.analyzer()
    analyze(analyzer, edges)
    analyzer.vanish()
    worker.upload(b"a", outcome=CRASH)  # as when only a sanitizer build crashes
    worker.upload(b"waits", name="id:000007,src:000001,op:havoc,+cov")
    worker.upload(b"only a hit count", name="id:000008,src:000001,op:havoc")
    words = "export", "--minimize", "--state", hub.state, short_tmp / "few"
    said = processes.shiftwork(*words).stderr
    assert contents(short_tmp, "few/*/*") == {b"ccc", b"a much larger one", b"waits"}
    assert "1 edges are left out" in said and "1 of the inputs are kept only" in said
    assert "is not empty" in processes.shiftwork(*words, expect=1).stderr
    processes.shiftwork("import", "--state", short_tmp / "next", short_tmp / "few")
    status = processes.shiftwork("status", "--json", "--state", short_tmp / "next", expect=None)
    assert json.loads(status.stdout)["inputs"]["unique"] == 3
