"""Which inputs the coordinator sends to the hosts that lack them."""

import sqlite3
from contextlib import closing

import pytest

from support.campaign import exported
from support.wire import CORPUS, Coordinator, digest

EDGES = {b"first": [1, 2], b"same edges": [1, 2], b"fewer": [2], b"new edge": [2, 3], b"a mixture": [1, 3]}


def analyze(analyzer, count):
    for _ in range(count):
        job = analyzer.expect("job")
        analyzer.finish(job, EDGES[job["content"]])


@pytest.fixture
def coordinator(processes, short_tmp):
    return Coordinator(processes, short_tmp / "state")


def test_only_inputs_that_add_an_edge_are_sent_and_all_are_kept(coordinator, processes, short_tmp):
    analyzer, finder, other = coordinator.analyzer(), coordinator.worker(), coordinator.worker()
    finder.upload(*EDGES)
    assert other.fetch(CORPUS)[0] == []  # their edges are still to come
    analyze(analyzer, len(EDGES))
    shared, end = other.fetch(CORPUS)
    assert shared == [b"first", b"new edge"] and end["cursor"] == len(EDGES)
    assert finder.fetch(CORPUS)[0] == []

    coordinator.restart()
    assert coordinator.worker().fetch(CORPUS, 1)[0] == [b"new edge"]
    corpus = exported(processes, coordinator.state, short_tmp / "export") / "corpus"
    assert {path.read_bytes() for path in corpus.iterdir()} == set(EDGES)


def test_share_all_sends_everything_at_once(processes, short_tmp):
    coordinator = Coordinator(processes, short_tmp / "state", "--share", "all")
    analyzer, finder = coordinator.analyzer(), coordinator.worker()
    finder.upload(*EDGES)
    analyze(analyzer, 2)
    assert coordinator.worker().fetch(CORPUS)[0] == list(EDGES)


def test_with_no_analyzer_everything_is_sent(coordinator):
    coordinator.worker().upload(*EDGES, name="id:000001,src:000000,op:havoc")
    assert coordinator.worker().fetch(CORPUS)[0] == list(EDGES)


def age_inputs(coordinator):
    """Past the time for which sharing waits for their edges."""
    assert coordinator.process.stop() == 0
    with closing(sqlite3.connect(coordinator.state / "campaign.db")) as db, db:
        db.execute("UPDATE inputs SET added = added - 60000")
    coordinator.start()


def test_behind_a_backlog_the_fuzzers_word_decides(coordinator):
    finder = coordinator.worker()
    finder.upload(b"first", name="id:000000,orig:seed")
    finder.upload(b"same edges", name="id:000001,src:000000,op:havoc")
    finder.upload(b"new edge", name="id:000002,src:000000,op:havoc,+cov")
    age_inputs(coordinator)
    stalled = coordinator.analyzer()
    assert stalled.expect("job") and coordinator.worker().fetch(CORPUS)[0] == [b"first", b"new edge"]


def test_a_new_build_numbers_its_edges_afresh(coordinator):
    analyzer, finder, other = coordinator.analyzer(), coordinator.worker(), coordinator.worker()
    finder.upload(b"first")
    analyze(analyzer, 1)
    cursor = other.fetch(CORPUS)[1]["cursor"]
    assert coordinator.process.stop() == 0
    coordinator.flags = "--build", digest(b"second build").hex()
    coordinator.start()
    coordinator.worker().upload(b"same edges", new_edges=True)
    analyzer = coordinator.analyzer(build=digest(b"second build"))
    job = analyzer.expect("job")
    assert job["content"] == b"same edges"
    analyzer.finish(job, [1, 2])
    assert coordinator.process.stop() == 0
    coordinator.start()
    assert coordinator.worker().fetch(CORPUS, cursor)[0] == [b"same edges"]


def test_an_input_withheld_for_its_name_is_sent_once_it_proves_to_add_an_edge(coordinator):
    finder = coordinator.worker()
    finder.upload(b"first", name="id:000000,orig:seed")
    finder.upload(b"same edges", b"new edge", name="id:000001,src:000000,op:havoc")
    age_inputs(coordinator)
    analyzer, other = coordinator.analyzer(), coordinator.worker()
    assert other.fetch(CORPUS)[0] == [b"first"]
    analyze(analyzer, 3)
    assert other.expect("shared")["content"] == b"new edge"


def test_a_withheld_input_is_sent_once_it_adds_an_edge_of_a_new_build(coordinator):
    analyzer, other = coordinator.analyzer(), coordinator.worker()
    coordinator.worker().upload(b"first", b"fewer", b"same edges")
    analyze(analyzer, 3)
    assert other.fetch(CORPUS)[0] == [b"first"]
    assert coordinator.process.stop() == 0
    coordinator.flags = "--build", digest(b"second build").hex()
    coordinator.start()
    other, analyzer = coordinator.worker(), coordinator.analyzer(build=digest(b"second build"))
    other.send("hold", digests=digest(b"first"))
    assert other.settle()
    for _ in range(3):
        job = analyzer.expect("job")
        analyzer.finish(job, [1, 9] if job["content"] == b"same edges" else [1])
    assert other.expect("shared")["content"] == b"same edges"
