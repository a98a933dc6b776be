"""`shiftwork worker` against a real coordinator."""

import errno
import os
import shutil
import signal
from pathlib import Path

import pytest

from support.afl import fuzzer_stats
from support.campaign import (FakeInstance, contents, exported, figure, local_relations, make_seeds, status,
                              three_sizes)
from support.project import MUTATOR, SHIFTWORK
from support.waiting import wait_for


class Fleet:
    def __init__(self, afl, processes, folder):
        self.processes, self.folder = processes, folder
        self.target = afl.compile("three_sizes.c")
        self.state, self.endpoint = folder / "state", f"ipc://{folder}/hub"

    def coordinator(self, *flags):
        return self.processes.start_shiftwork("coordinator", "--state", self.state, "--listen", self.endpoint,
                                              *flags)

    def worker(self, name, *flags):
        return self.processes.start_shiftwork("worker", "--connect", self.endpoint, "-o", self.folder / name,
                                              "--name", name, *flags)

    def analyzer(self):
        return self.processes.start_shiftwork("analyzer", "--connect", self.endpoint, "--jobs", 1,
                                              "--state", self.folder, "--", self.target)

    def instance(self, host, name="one"):
        return FakeInstance(self.folder / host / name)

    def shared_with(self, host):
        return [path.read_bytes() for path in sorted((self.folder / host).glob("shiftwork-sync/queue/id:*"))]

    def wait_for_count(self, count, *keys):
        wait_for(lambda: figure(self.processes, self.state, *keys) == count, f"{count} {' '.join(keys)}")


@pytest.fixture
def fleet(afl, processes, short_tmp):
    yield Fleet(afl, processes, short_tmp)
    processes.close()


def test_copies_and_renumbering_add_nothing_and_crashes_and_hangs_are_kept(fleet):
    fleet.coordinator()
    worker = fleet.worker("a")
    one, two = fleet.instance("a"), fleet.instance("a", "two")
    for number in range(20):
        os.link(one.add(b"input %d" % number), two.folder / f"queue/id:{19 - number:06}")
    one.add(b"crash", "crashes")
    one.add(b"hang", "hangs")
    big = one.add(bytes(2**20 + 1))
    fleet.wait_for_count(20, "inputs", "unique")

    (one.folder / "crashes/id:000001").write_bytes(b"crash before the resume")
    (one.folder / "crashes").rename(one.folder / "crashes.2031-01-01-00:00:00")
    (one.folder / "queue").rename(one.folder / "_resume")
    resumed = fleet.instance("a")
    for number, entry in enumerate(sorted((one.folder / "_resume").iterdir(), reverse=True)):
        entry.rename(one.folder / f"queue/id:{number + 1:06},orig:{entry.name}")
    resumed.add(b"after the resume")
    assert worker.stop() == 0 and worker.output.count(big.name) == 1

    dest = exported(fleet.processes, fleet.state, fleet.folder / "export")
    assert contents(dest, "corpus/*") == {b"after the resume", *(b"input %d" % n for n in range(20))}
    assert contents(dest, "crashes/*") == {b"crash", b"crash before the resume"}
    assert contents(dest, "hangs/*") == {b"hang"}


def test_the_corpus_is_shared_without_echo_or_gaps_across_restarts(fleet):
    fleet.coordinator("--sync-interval", 1)
    a, b = fleet.instance("a"), fleet.instance("b")
    a.add(b"on both")
    b.add(b"on both")
    fleet.worker("a")
    worker_b = fleet.worker("b")
    a.add(b"from a")
    wait_for(lambda: fleet.shared_with("b"), "a's input to reach b")
    b.add(b"from a", suffix=",sync:shiftwork-sync,src:000000")
    b.add(b"from b")
    wait_for(lambda: fleet.shared_with("a"), "b's input to reach a")
    worker_b.kill()
    a.add(b"while b was away")
    fleet.worker("b")
    wait_for(lambda: b"while b was away" in fleet.shared_with("b"), "b to catch up")
    assert fleet.shared_with("a") == [b"from b"]
    assert fleet.shared_with("b") == [b"from a", b"while b was away"]
    assert sorted(os.listdir(fleet.folder / "b/shiftwork-sync/queue")) == ["id:000000", "id:000001"]


def test_a_host_with_no_seeds_waits_for_the_campaigns(fleet):
    worker = fleet.worker("new", "--fuzzers", 1, "--", fleet.target)
    fleet.coordinator()
    worker.wait_for(lambda: status(fleet.processes, fleet.state).get("workers"), "the worker to join")
    assert not (fleet.folder / "new/fuzzer-0").exists()
    fleet.instance("old").add(three_sizes())
    fleet.worker("old")
    worker.wait_for(lambda: fuzzer_stats(fleet.folder / "new/fuzzer-0"), "afl-fuzz to start")
    assert contents(fleet.folder / "new", "fuzzer-0/queue/*,orig:*") == {three_sizes()}
    assert worker.stop() == 0


def test_sigterm_hands_in_a_backlog_larger_than_any_buffer(fleet):
    coordinator = fleet.coordinator()
    instance, worker = fleet.instance("a"), fleet.worker("a")
    instance.add(b"first")
    fleet.wait_for_count(1, "inputs", "unique")
    coordinator.kill()
    for number in range(2500):
        instance.add(b"%1024d" % number)
    instance.add(b"crash", "crashes")
    worker.popen.send_signal(signal.SIGTERM)
    fleet.coordinator()
    assert worker.wait() == 0
    campaign = status(fleet.processes, fleet.state)
    assert (campaign["inputs"]["unique"], campaign["crashes"]["inputs"]) == (2501, 1)


def test_sigterm_does_not_wait_for_ever_for_a_coordinator(fleet):
    fleet.instance("a").add(b"crash", "crashes")
    worker = fleet.worker("a")
    worker.wait_for_output("serving")
    assert worker.stop() == 0 and "sent at the next start" in worker.output
    fleet.coordinator()
    fleet.worker("a")
    fleet.wait_for_count(1, "crashes", "inputs")


@pytest.mark.parametrize("restarts", [False, True], ids=["running", "restarted"])
def test_it_fills_in_a_coordinator_restored_from_an_older_backup(fleet, restarts):
    coordinator, instance, worker = fleet.coordinator(), fleet.instance("a"), fleet.worker("a")
    instance.add(b"before the backup")
    fleet.wait_for_count(1, "inputs", "unique")
    assert coordinator.stop() == 0
    shutil.copytree(fleet.state, fleet.folder / "backup", ignore=shutil.ignore_patterns("*.sock"))
    coordinator = fleet.coordinator()
    instance.add(b"crash after the backup", "crashes")
    instance.add(b"after the backup")
    fleet.wait_for_count(2, "inputs", "unique")
    if restarts:
        assert worker.stop() == 0
    assert coordinator.stop() == 0
    shutil.rmtree(fleet.state)
    (fleet.folder / "backup").rename(fleet.state)
    fleet.coordinator()
    if restarts:
        fleet.worker("a")
    fleet.wait_for_count(2, "inputs", "unique")
    fleet.wait_for_count(1, "crashes", "inputs")


def test_its_databases_are_only_caches(fleet):
    fleet.coordinator()
    fleet.analyzer()
    out, seed = fleet.folder / "a", three_sizes()
    fleet.instance("a").add(seed)
    worker = fleet.worker("a")
    worker.wait_for(lambda: local_relations(out, seed), "relations")
    FakeInstance(out / "two").add(b"rejected")
    worker.wait_for(lambda: local_relations(out, b"rejected") == b"", "an empty result")
    (out / ".shiftwork/relations.db").unlink()
    worker.wait_for(lambda: local_relations(out, seed), "relations in a new database")
    assert worker.stop() == 0
    for database in (out / ".shiftwork").glob("*.db*"):
        database.write_bytes(b"damaged" * 1000)
    fleet.worker("a").wait_for(lambda: local_relations(out, seed), "relations after the damage")


def test_a_full_disk_pauses_intake_lets_crashes_out_and_recovers(fleet):
    mount = ("unshare", "--map-root-user", "--mount", "sh", "-c",
             'mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"')
    (fleet.folder / "small").mkdir()
    if fleet.processes.run(*mount, fleet.folder / "small", "true", expect=None).returncode != 0:
        pytest.skip("mounting a small disk needs user and mount namespaces, which are not allowed here")
    fleet.coordinator("--sync-interval", 1)
    worker = fleet.processes.start(*mount, fleet.folder / "small", SHIFTWORK, "worker",
                                   "--connect", fleet.endpoint, "-o", fleet.folder / "small")
    worker.wait_for_output("serving")
    out = Path(f"/proc/{worker.pid}/root{fleet.folder}/small")
    instance, seed = FakeInstance(out / "one"), three_sizes()
    (out / "crash").write_bytes(b"crash")
    (out / "seed").write_bytes(seed)
    with pytest.raises(OSError) as failure:
        (out / "ballast").write_bytes(bytes(8 << 20))
    assert failure.value.errno == errno.ENOSPC

    fleet.analyzer()
    fleet.instance("b").add(b"from b")
    fleet.worker("b")
    # After the analyzer's finds it would have no new edge, and would not be shared.
    wait_for(lambda: status(fleet.processes, fleet.state)["inputs"]["unique"], "b's input to come first")
    (out / "seed").rename(instance.folder / "queue/id:000000")
    worker.wait_for_output("intake is paused")
    (out / "crash").rename(instance.folder / "crashes/id:000000")
    wait_for(lambda: b"crash" in contents(exported_afresh(fleet), "crashes/*"), "the crash to get out")
    wait_for(lambda: "intake is paused" in str(status(fleet.processes, fleet.state)), "status to say so")

    (out / "ballast").unlink()
    worker.wait_for_output("intake goes on")
    worker.wait_for(lambda: b"from b" in contents(out, "shiftwork-sync/queue/id:*"), "b's input")
    worker.wait_for(lambda: local_relations(copy_of_database(out, fleet.folder), seed), "the lost relations")


def exported_afresh(fleet):
    shutil.rmtree(fleet.folder / "export", ignore_errors=True)
    return exported(fleet.processes, fleet.state, fleet.folder / "export")


def copy_of_database(out, folder):
    """SQLite resolves /proc/PID/root, and so cannot open a file in another mount namespace."""
    shutil.rmtree(folder / ".shiftwork", ignore_errors=True)
    (folder / ".shiftwork").mkdir()
    for name in "relations.db", "relations.db-wal":
        shutil.copy(out / ".shiftwork" / name, folder / ".shiftwork")
    return folder


def test_a_fuzzer_started_by_hand_is_served_by_a_watching_coordinator(fleet, afl):
    out, seeds = fleet.folder / "out", make_seeds(fleet.folder / "seeds", three_sizes())
    fuzzer = fleet.processes.start(afl.fuzz, "-i", seeds, "-o", out, "--", fleet.target,
                                   env={"AFL_CUSTOM_MUTATOR_LIBRARY": MUTATOR, "AFL_FRAMESHIFT_DISABLE": 1})
    fuzzer.wait_for(lambda: fuzzer_stats(out / "default"), "afl-fuzz to start")
    fleet.coordinator("--watch", out)
    fleet.analyzer()
    fuzzer.wait_for(lambda: figure(fleet.processes, fleet.state, "mutator", "hits"), "relations to be used")
    fuzzer.wait_for(lambda: contents(out, "default/crashes/id:*"), "the crash")


def test_an_output_folder_that_is_wiped_and_used_again_is_still_served(fleet, afl):
    out, seeds = fleet.folder / "a", make_seeds(fleet.folder / "seeds", three_sizes())
    fleet.coordinator()
    fleet.analyzer()
    worker = fleet.worker("a")
    worker.wait_for(lambda: status(fleet.processes, fleet.state).get("workers"), "the worker to join")
    out.rename(fleet.folder / "old")
    fleet.processes.start(afl.fuzz, "-i", seeds, "-o", out, "--", fleet.target,
                          env={"AFL_CUSTOM_MUTATOR_LIBRARY": MUTATOR, "AFL_FRAMESHIFT_DISABLE": 1})
    worker.wait_for(lambda: figure(fleet.processes, fleet.state, "mutator", "hits"), "relations to be used")


def test_an_instances_own_folder_is_refused(fleet):
    folder = fleet.instance("out").folder
    (folder / "fuzzer_setup").touch()
    done = fleet.processes.shiftwork("worker", "--connect", fleet.endpoint, "-o", folder, expect=1)
    assert "the folder above it" in done.stderr and not (folder / ".shiftwork").exists()


def test_flags_for_fuzzers_need_a_target(fleet):
    done = fleet.processes.shiftwork("worker", "--connect", fleet.endpoint, "-o", "out", "--fuzzers", 2,
                                     expect=2)
    assert "no target is given" in done.stderr
