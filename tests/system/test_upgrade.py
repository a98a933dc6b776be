"""What release 0.1.0 stored opens whole, and nodes that speak as it did are served."""

import json
import shutil
import sqlite3
import struct
from contextlib import closing

from support import every_kind
from support.campaign import FakeInstance, local_relations
from support.project import ROOT
from support.wire import Coordinator, digest, pack_fact, pack_length

FIXTURES = ROOT / "tests/fixtures"
FRAMED = b"\x04abcd"
ITS_LENGTH = pack_length(0, 1, 5)


def load(fixture, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript((FIXTURES / fixture).read_text())
    return path


def test_a_database_of_the_first_format_serves_and_its_results_are_improved(processes, short_tmp):
    load("campaign-format-1.sql", short_tmp / "campaign.db")
    hub = Coordinator(processes, short_tmp, "--idle-share", "1")
    status = hub.status()
    assert [status["inputs"][key] for key in ("unique", "analyzed", "pending")] == [2, 1, 1]
    assert (status["edges"], status["crashes"]["groups"], status["mutator"]["finds"]) == (2, 1, 5)
    assert hub.worker(node=1).expect("relations")["relations"] == ITS_LENGTH
    analyzer = hub.analyzer(search_version=1000)
    for content in b"\x05abcde", FRAMED:
        job = analyzer.expect("job")
        assert (job["content"], job["relative"], job["relative_relations"]) == (content, FRAMED, ITS_LENGTH)
        analyzer.finish(job)
    hub.restart()
    assert hub.analyzer(search_version=1000).take_all("job") == []


def test_commands_read_a_backup_of_the_first_format_and_leave_it_as_it_is(processes, short_tmp):
    path = load("campaign-format-1.sql", short_tmp / "old/campaign.db")
    before, state = path.read_bytes(), ("--state", path.parent)
    assert json.loads(processes.shiftwork("status", "--json", *state, expect=None).stdout)["relations"] == 1
    assert "abort in parse" in processes.shiftwork("crashes", *state, expect=None).stdout
    processes.shiftwork("export", *state, short_tmp / "export")
    line = json.loads((short_tmp / "export/relations.jsonl").read_text().splitlines()[0])
    assert (line["search_version"], line["relations"][0]["end"]) == (0, 5)
    processes.shiftwork("backup", *state, short_tmp / "copy")
    assert Coordinator(processes, short_tmp / "copy").status()["relations"] == 1
    assert path.read_bytes() == before


def test_a_database_of_the_second_format_serves(processes, short_tmp):
    load("campaign-format-2.sql", short_tmp / "campaign.db")
    hub = Coordinator(processes, short_tmp)
    assert hub.status()["relations"] == every_kind.FIELD_COUNT + 1
    assert hub.worker(node=1).expect("relations")["relations"] == every_kind.PACKED
    job = hub.analyzer(search_version=2).expect("job")
    assert (job["content"], job["relative_memo"]) == (FRAMED, b"half way")
    assert job["knowledge"] == pack_fact(b"first", 3)


def test_a_database_of_the_third_format_serves(processes, short_tmp):
    load("campaign-format-3.sql", short_tmp / "campaign.db")
    hub = Coordinator(processes, short_tmp)
    assert hub.status()["damaged"] == {"inputs": 0, "crashes": 1, "mended": 0}
    worker = hub.worker(node=1, takes_sizes=True)
    assert worker.expect("missing")["digests"] == digest(b"boom")
    assert [sent.get("content", sent.get("size")) for sent in worker.take_all("relations")] == [FRAMED, 5]


def test_edges_of_an_earlier_format_have_no_credit_and_those_of_the_fifth_keep_theirs(processes, short_tmp):
    load("campaign-format-1.sql", short_tmp / "first/campaign.db")
    assert Coordinator(processes, short_tmp / "first").status()["edges_by"]["unknown"] == 2
    load("campaign-format-5.sql", short_tmp / "fifth/campaign.db")
    hub = Coordinator(processes, short_tmp / "fifth")
    assert [hub.status()["edges_by"][finder] for finder in ("seeds", "mutator", "unknown")] == [1, 2, 0]
    assert hub.worker(node=1).expect("find")["content"] == b"added"


def test_an_emptied_database_of_the_release_is_refused(processes, short_tmp):
    load("campaign-format-1.sql", short_tmp / "campaign.db").write_bytes(b"")
    assert "is empty" in processes.shiftwork("coordinator", "--state", short_tmp, expect=1).stderr


def test_an_export_of_the_release_is_imported(processes, short_tmp):
    done = processes.shiftwork("import", "--state", short_tmp, FIXTURES / "export-0.1.0")
    assert "2 new inputs" in done.stdout and "1 new crashes" in done.stdout
    worker = Coordinator(processes, short_tmp).worker()
    worker.upload(FRAMED)
    assert worker.expect("relations")["relations"] == ITS_LENGTH


def test_a_worker_resumes_in_a_folder_of_the_release(processes, short_tmp):
    out = short_tmp / "out"
    for name in "relations.db", "worker.db":
        load(f"worker-0.1.0/{name}.sql", out / ".shiftwork" / name)
    node_id = out / ".shiftwork/worker-id/node-id"
    node_id.parent.mkdir()
    shutil.copy(FIXTURES / "worker-0.1.0/node-id", node_id)
    FakeInstance(out / "one").add(FRAMED, suffix=",orig:seed")
    hub = Coordinator(processes, short_tmp / "state")
    worker = processes.start_shiftwork("worker", "--connect", hub.endpoint, "-o", out)
    worker.wait_for(lambda: hub.status()["inputs"]["unique"] == 1, "the input to be sent again")
    assert hub.status()["restores_noticed"] == 1, "the worker forgot the coordinator that it had"
    assert worker.stop() == 0
    assert local_relations(out, FRAMED) == ITS_LENGTH
    assert node_id.read_text() == (FIXTURES / "worker-0.1.0/node-id").read_text()


def as_the_release_reads(packed):
    """It knows two kinds and five encodings, and skips every other slot."""
    return [slot for slot in struct.iter_unpack("<4B5I", packed) if slot[0] < 2 and slot[1] < 5]


def test_nodes_of_the_release_are_sent_only_what_they_can_read(processes, short_tmp):
    first = Coordinator(processes, short_tmp / "first")
    first.worker().upload(every_kind.CONTENT)
    analyzer = first.analyzer(search_version=2)
    analyzer.finish(analyzer.expect("job"), relations=every_kind.PACKED, knowledge=pack_fact(b"first", 1))
    # By way of an export, so that the product packs the relations.
    processes.shiftwork("export", "--state", first.state, short_tmp / "export")
    processes.shiftwork("import", "--state", short_tmp / "second", short_tmp / "export")

    hub = Coordinator(processes, short_tmp / "second")
    worker = hub.worker()
    worker.upload(every_kind.CONTENT)
    worker.upload(b"child", parent=digest(every_kind.CONTENT))
    analyzer = hub.analyzer()
    job = analyzer.expect("job")
    the_offset = [(0, 0, 1, 1, 12, 0, 18, 0, 0)]
    assert as_the_release_reads(worker.expect("relations")["relations"]) == the_offset
    assert as_the_release_reads(job["relative_relations"]) == the_offset
    assert "knowledge" not in job and hub.status()["facts"] == 1
    analyzer.finish(job)
    analyzer.finish(analyzer.expect("job"), relations=pack_length(12, 0, 18))
    assert len(worker.take_all("relations")) == 2 and hub.status()["bad_messages"] == 0
