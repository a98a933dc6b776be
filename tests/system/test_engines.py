"""libFuzzer and LibAFL beside AFL++, with the real engines."""

import json
import re
import struct
import zlib

import pytest

from support.campaign import contents, figure, make_seeds, status
from support.engines import NoLibAfl, engine_build, libafl_library
from support.project import BUILD, FRONT, TARGET_SOURCES
from support.wire import Coordinator

pytestmark = pytest.mark.unsanitized  # gcc's sanitizers cannot share a process with clang's

NESTED, DOORS = TARGET_SOURCES / "nested_crc.c", TARGET_SOURCES / "doors.c"
OWN_MUTATOR = """
#include <stddef.h>
#include <string.h>
size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t max_size, unsigned seed) {
    memcpy(data, "the left door", 13);
    return 13;
}
"""


def nested(name=b"shiftwork", body=b"sixteen bytes ok"):
    inner = bytes([len(name)]) + name + struct.pack(">H", len(body)) + body
    head = b"NC" + struct.pack(">H", len(inner)) + inner
    return head + struct.pack(">I", zlib.crc32(head))


@pytest.fixture(params=["libfuzzer", pytest.param("libafl", marks=pytest.mark.libafl)])
def engine(request):
    try:
        request.param == "libafl" and libafl_library()
    except NoLibAfl as why:
        pytest.skip(str(why))
    return request.param


class Campaign:
    def __init__(self, afl, processes, folder):
        self.afl, self.processes, self.folder, self.out = afl, processes, folder, folder / "out"

    def words(self, source, seeds, *flags, config=""):
        (self.folder / "roles.ini").write_text(config)
        if not (self.folder / "seeds").exists():
            make_seeds(self.folder / "seeds", *seeds)
        return ("run", "--config", self.folder / "roles.ini", "-i", self.folder / "seeds", "-o", self.out,
                *flags,
                "--", self.afl.compile(source))

    def start(self, *words, **options):
        self.process = self.processes.start_shiftwork(*self.words(*words, **options))

    def instances(self):
        workers = status(self.processes, self.out)["workers"]
        return {row["name"]: row for worker in workers for row in worker["instances"]}

    def wait_for_instance(self, name, condition):
        def meets():
            row = self.instances().get(name)
            return row and condition(row) and row

        return self.process.wait_for(meets, f"{name} to be so")

    def wait_for_file(self, pattern, start):
        self.process.wait_for(lambda: any(content.startswith(start) for content in contents(self.out,
                                                                                            pattern)),
                              f"{start} in {pattern}")


@pytest.fixture
def campaign(afl, processes, short_tmp):
    return Campaign(afl, processes, short_tmp)


def test_an_engine_reaches_a_bug_behind_nested_sizes_and_a_crc(engine, processes, short_tmp, campaign):
    build = engine_build(engine, NESTED, short_tmp / engine)
    campaign.start(NESTED, [nested()], config=f"[fuzzer.lone]\nengine = {engine}\nbuild = {build}\n")
    campaign.wait_for_file("lone-0/artifacts/*", b"NC")
    campaign.process.wait_for(lambda: figure(processes, campaign.out, "crashes", "groups"), "a group")
    row = campaign.wait_for_instance("lone-0", lambda row: row["mutator"]["finds"] and row["restarts"])
    assert (row["engine"], row["role"], list(campaign.instances())) == (engine, "lone", ["lone-0"])
    assert 0 < row["mutator"]["executions"] < row["executions"], "the engine's own mutations run too"
    assert row["mutator"]["hits"] > 0 and row["crashes"] > 0


def test_libfuzzer_alone_does_not_reach_that_bug(processes, short_tmp):
    build = engine_build("libfuzzer", NESTED, short_tmp / "alone")
    done = processes.run(build, "-seed=1", "-runs=500000", make_seeds(short_tmp / "corpus", nested()))
    assert "Done 500000 runs" in done.stderr


def test_a_find_of_each_engine_reaches_the_other(engine, short_tmp, campaign):
    build = engine_build(engine, DOORS, short_tmp / engine)
    for side in "left", "right":
        (short_tmp / side).write_text(f'"the {side} door"\n')
    campaign.start(DOORS, [b"some seed, long enough"], config=f"""
        [fuzzer.afl]
        afl-args = -x {short_tmp}/left
        [fuzzer.other]
        engine = {engine}
        build = {build}
        args = -dict={short_tmp}/right
    """)
    campaign.wait_for_file("other-0/corpus/*", b"the left door")
    campaign.wait_for_file("fuzzer-0/queue/*sync:*", b"the right door")


def test_a_share_of_the_fuzzers_run_libfuzzer_and_resume(processes, short_tmp, campaign):
    flags = "--libfuzzer-build", engine_build("libfuzzer", DOORS, short_tmp / "build"), "--fuzzers"
    assert "--fuzzers 2 or more" in processes.shiftwork(*campaign.words(DOORS, [b"a"], *flags, 1),
                                                        expect=2).stderr
    for _ in range(2):
        campaign.start(DOORS, [], *flags, 2, "--libfuzzer-share", 1)
        row = campaign.wait_for_instance("libfuzzer-0", lambda row: row["state"] == "running"
                                         and row["executions_per_second"] and row["mutator"]["lookups"])
        assert row["edges"] and row["queue_size"] and row["mutator_loaded"] and row["restarts"] == 0
        engines = {name: row["engine"] for name, row in campaign.instances().items()}
        assert engines == {"fuzzer-0": "afl++", "libfuzzer-0": "libfuzzer"}
        campaign.process.wait_for(lambda: status(processes, campaign.out)["health"] == "ok", "health")
        assert campaign.process.stop() == 0


def test_a_build_that_cannot_start_is_refused_with_its_words(afl, processes, short_tmp, campaign):
    words = campaign.words(DOORS, [b"a"], "--libfuzzer-build", afl.compile(DOORS))
    assert "was built for AFL++" in processes.shiftwork(*words, expect=2).stderr
    build = engine_build("libfuzzer", DOORS, short_tmp / "build")
    words = campaign.words(DOORS, [], "--libfuzzer-build", build, "--libfuzzer-args", "/no/such/folder")
    assert "/no/such/folder" in processes.shiftwork(*words, expect=1).stderr
    words = campaign.words(DOORS, [], config="[fuzzer.x]\nengine = libafl\n")
    assert "names no build" in processes.shiftwork(*words, expect=2).stderr


def test_faults_in_the_corpus_are_collected_and_end_libfuzzer_only_once(processes, short_tmp, campaign):
    build = engine_build("libfuzzer", DOORS, short_tmp / "build", "-DFAULTS", "-fsanitize=address")
    faults = {b"an overflow", b"a leak", b"a hang"}
    flags = "--libfuzzer-build", build, "--libfuzzer-args", "-timeout=1 -use_cmp=0 -use_memmem=0"
    campaign.start(DOORS, [b"calm", *faults], *flags)
    campaign.wait_for_instance("libfuzzer-0", lambda row: row["state"] == "running" and row["crashes"] >= 3)
    assert contents(campaign.out, "libfuzzer-0/set-aside/*") == faults
    assert {path.name.split("-")[0] for path in campaign.out.glob("libfuzzer-0/artifacts/*")} == {
        "crash", "leak", "timeout"}
    assert not faults & contents(campaign.out, "libfuzzer-0/corpus/*")

    def titles():
        listed = processes.shiftwork("crashes", "--json", "--state", campaign.out, expect=None).stdout
        return " ".join(group["title"] for group in json.loads(listed)["groups"])

    campaign.process.wait_for(lambda: "heap-buffer-overflow" in titles(), "the build's own report")
    processes.shiftwork("export", "--state", campaign.out, short_tmp / "export")
    assert contents(short_tmp, "export/crashes/*") >= {b"an overflow", b"a leak"}
    assert b"a hang" in contents(short_tmp, "export/hangs/*")


def test_a_bug_that_ends_every_start_slows_the_restarts_and_is_told(processes, short_tmp, campaign):
    build = engine_build("libfuzzer", DOORS, short_tmp / "build", "-DSHALLOW")
    campaign.start(DOORS, [b"seed"], config=f"[fuzzer.lone]\nengine = libfuzzer\nbuild = {build}\n")
    row = campaign.wait_for_instance("lone-0", lambda row: row["state"] == "restarting")
    assert "deadly signal" in row["trouble"] and row["restarts"] < 10
    assert "fuzzer_failed" in [reason["code"] for reason in status(processes, campaign.out)["reasons"]]


@pytest.mark.parametrize("way", ["preloaded", "linked", "address", "memory", "undefined"])
def test_a_libfuzzer_of_your_own_is_served(afl, processes, short_tmp, way):
    flags = {"preloaded": [], "linked": [BUILD / "libshiftwork-libfuzzer.a", "-s"]}.get(way,
                                                                                        [f"-fsanitize={way}"])
    build = engine_build("libfuzzer", NESTED, short_tmp / "build", *flags)
    out, hub = short_tmp / "out", Coordinator(processes, short_tmp / "state")
    corpus = make_seeds(out / "mine/corpus", nested())
    (out / "mine/artifacts").mkdir()
    worker = processes.start_shiftwork("worker", "--connect", hub.endpoint, "-o", out)
    processes.start_shiftwork("analyzer", "--connect", hub.endpoint, "--jobs", 1, "--", afl.compile(NESTED))
    worker.wait_for(lambda: hub.status()["relations"] >= 4, "the seed's fields")
    env = {} if way == "linked" else {"LD_PRELOAD": FRONT}
    done = processes.run(build, f"-artifact_prefix={out}/mine/artifacts/", corpus, env=env, expect=None)
    assert re.search(r"deadly signal(.|\n)* in use ", done.stderr) or way == "linked", done.stderr
    assert "Sanitizer:" not in done.stderr.replace("NOTE: libFuzzer", "")
    worker.wait_for(lambda: hub.status()["crashes"]["groups"], "the crash")
    (row,) = hub.status()["workers"][0]["instances"]
    assert (row["engine"], row["role"], row["mutator_loaded"]) == ("libfuzzer", "attached", True)


def run_preloaded(processes, folder, build):
    corpus = make_seeds(folder / "out/mine/corpus", b"some seed, long enough")
    (folder / "keys").write_text('"the right door"\n')
    words = build, "-seed=1", "-runs=100000", f"-dict={folder}/keys", corpus
    said = processes.run(*words, env={"LD_PRELOAD": FRONT}).stderr
    return said, {content[:10] for content in contents(corpus, "*") if b" door" in content[:14]}


def test_the_engines_mutations_go_on_with_no_worker_and_we_add_no_coverage(processes, short_tmp):
    build = engine_build("libfuzzer", DOORS, short_tmp / "build")
    linked = engine_build("libfuzzer", DOORS, short_tmp / "linked", BUILD / "libshiftwork-libfuzzer.a")
    said, doors = run_preloaded(processes, short_tmp, build)
    assert b"the right " in doors and "shiftwork:" not in said
    counters = [re.search(r"(\d+) inline 8-bit", text)[1] for text in
                (said, processes.run(build, "-runs=0").stderr, processes.run(linked, "-runs=0").stderr)]
    assert len(set(counters)) == 1


def test_a_stripped_program_fuzzes_on_without_us(processes, short_tmp):
    said, doors = run_preloaded(processes, short_tmp,
                                engine_build("libfuzzer", DOORS, short_tmp / "build", "-s"))
    assert b"the right " in doors and said.count("the program is stripped") == 1


@pytest.mark.parametrize("place", ["program", "library", "beside ours"])
def test_a_harness_keeps_its_own_mutator(processes, short_tmp, place):
    own = short_tmp / "own.c"
    own.write_text(OWN_MUTATOR)
    flags = [own, BUILD / "libshiftwork-libfuzzer.a"] if place == "beside ours" else [own]
    if place == "library":
        processes.run("cc", "-shared", "-fPIC", "-o", short_tmp / "own.so", own)
        flags = ["-Wl,--no-as-needed", short_tmp / "own.so"]
    said, doors = run_preloaded(processes, short_tmp,
                                engine_build("libfuzzer", DOORS, short_tmp / "build", *flags))
    assert doors == {b"the left d"} and "a custom mutator of its own" in said
