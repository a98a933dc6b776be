"""`shiftwork add`, new seeds on a resume, zips, and the files that OSS-Fuzz leaves beside a harness."""

import json
import shutil
import struct
import zipfile
from pathlib import Path

import pytest

from support.afl import fuzzer_stats
from support.campaign import contents, figure, make_seeds, three_sizes
from support.ports import free_port
from support.run import Run
from support.wire import Coordinator

LOCKED = b"open sesame, twice over"
DOOR = """
#include <stdint.h>
#include <stdlib.h>
static volatile int state;
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++) sum = sum * 31 + data[i];
    if (sum == %d) state++;
    if (sum == %d) abort();
    return 0;
}
"""


def sum_of(content):
    return sum(byte * 31**place for place, byte in enumerate(reversed(content))) % 2**32


def zip_of(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def add(processes, *words):
    return json.loads(processes.shiftwork("add", "--json", *words).stdout)


@pytest.fixture
def run(afl, processes, short_tmp):
    (short_tmp / "door.c").write_text(DOOR % (sum_of(LOCKED), sum_of(b"and now it breaks")))
    campaign = Run(afl, processes, short_tmp)
    campaign.target = [afl.compile(short_tmp / "door.c")]
    return campaign


def wait_for_the_queue_to_have(run, content):
    run.process.wait_for(lambda: content in contents(run.out, "fuzzer-0/queue/id*"), "the fuzzer to keep it")


def test_added_files_reach_a_running_fuzzer_and_are_counted(processes, short_tmp, run):
    run.start()
    run.wait_for_figure("edges")
    folder = make_seeds(short_tmp / "more", three_sizes(), three_sizes(b"shiftwerk"), b"")
    archive = zip_of(short_tmp / "more.zip", {"a/clé": LOCKED, "b": b"and now it breaks"})
    told = add(processes, "--state", run.out, folder, archive)
    keys = "inputs", "new", "with_new_edges", "crashing", "skipped", "waiting"
    assert [told[key] for key in keys] == [4, 3, 1, 1, 1, 0]
    wait_for_the_queue_to_have(run, LOCKED)
    run.wait_for_figure("crashes", "groups")
    assert "read 2 inputs: 0 new" in processes.shiftwork("add", "--state", run.out, archive).stdout


def test_a_stopped_campaign_takes_files_and_a_resume_takes_new_seeds(processes, short_tmp, run):
    run.start()
    run.wait_for_figure("edges")
    assert run.process.stop() == 0
    (short_tmp / "key").write_bytes(LOCKED)
    assert "is stopped" in processes.shiftwork("add", "--state", run.out, short_tmp / "key").stdout
    (run.seeds / "later").write_bytes(b"and now it breaks")
    run.start().wait_for_output("added 1 new seed")
    wait_for_the_queue_to_have(run, LOCKED)
    run.wait_for_figure("crashes", "groups")
    assert run.process.stop() == 0
    assert run.figure("inputs", "seen") == run.figure("inputs", "unique"), "a resume counts nothing again"


def test_every_connected_host_is_sent_what_is_added_over_tcp(processes, short_tmp):
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    hub = Coordinator(processes, short_tmp / "state", "--listen", endpoint)
    (short_tmp / "key").write_text(processes.shiftwork("keys", "add", "me", "--state", hub.state).stdout)
    (short_tmp / "key").chmod(0o600)
    workers = hub.worker(), hub.worker()
    large = [bytes([number]) * (1 << 20) for number in range(3)]
    folder = make_seeds(short_tmp / "more", *large, bytes((1 << 20) + 1))
    told = add(processes, "--connect", endpoint, "--key", short_tmp / "key", folder)
    assert (told["new"], told["waiting"], told["skipped"]) == (3, 3, 1)
    for worker in workers:
        assert [worker.expect("find")["content"] for _ in large] == large
    archive = zip_of(short_tmp / "itself.zip", {"a": b"a", "b": b"b"})
    assert add(processes, "--state", hub.state, "--no-unzip", archive)["new"] == 1
    assert workers[0].expect("find")["content"] == archive.read_bytes()


def spoilt(change):
    return lambda path: path.write_bytes(change(zip_of(path, {"a": b"good", "b": b"x" * 999}).read_bytes()))


def with_a_link(path):
    entry = zipfile.ZipInfo("link")
    entry.external_attr = 0o120777 << 16
    zip_of(path, {"a": b"good", entry: "/etc/passwd"})


def without_bound(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("a", b"good")
        with archive.open("zeros", "w") as file:
            for _ in range(300):
                file.write(bytes(1 << 20))


BAD_ZIPS = {
    "cut": (spoilt(lambda data: data[:-30]), "is damaged"),
    "flipped": (spoilt(lambda data: data.replace(struct.pack("<I", zipfile.crc32(b"x" * 999)), b"oops")),
                "is damaged"),
    "text": (lambda path: path.write_text("not a zip"), "or no zip"),
    "climbing": (lambda path: zip_of(path, {"a": b"good", "x/../../b": b"b"}), "leaves its folder"),
    "absolute": (lambda path: zip_of(path, {"a": b"good", "/tmp/b": b"b"}), "leaves its folder"),
    "link": (with_a_link, "a link"),
    "bomb": (without_bound, "expands to more than"),
}


@pytest.mark.parametrize("kind", BAD_ZIPS)
def test_a_bad_zip_is_refused_whole(afl, processes, short_tmp, kind):
    make, reason = BAD_ZIPS[kind]
    make(short_tmp / "bad.zip")
    hub = Coordinator(processes, short_tmp / "state")
    assert reason in processes.shiftwork("add", "--state", hub.state, short_tmp / "bad.zip", expect=1).stderr
    assert hub.status()["inputs"]["unique"] == 0
    run = Run(afl, processes, short_tmp)
    run.seeds = short_tmp / "bad.zip"
    assert reason in run.fails()
    assert not run.out.exists()


@pytest.fixture
def harness(afl, short_tmp):
    (short_tmp / "OUT").mkdir()
    path = short_tmp / "OUT/harness"
    shutil.copy(afl.compile("three_sizes.c"), path)
    zip_of(short_tmp / "OUT/harness_seed_corpus.zip", {"deep/one": three_sizes(), "one": three_sizes(b"n")})
    path.with_suffix(".dict").write_text('"SW"\n')
    path.with_suffix(".options").write_text(
        "[libfuzzer]\nmax_len = 300\ntimeout = 3\nclose_fd_mask = 3\n[asan]\ndetect_odr_violation=1\n")
    return path


def fuzz(processes, harness, *flags):
    """What `run` said, and the command and the environment that afl-fuzz got."""
    out = harness.parent.parent / "out"
    process = processes.start_shiftwork("run", "-o", out, "--fuzzers", 1, *flags, "--", harness)
    stats = process.wait_for(lambda: fuzzer_stats(out / "fuzzer-0"), "afl-fuzz to start")
    process.wait_for(lambda: figure(processes, out, "relations"), "relations")
    environment = Path(f"/proc/{stats['fuzzer_pid']}/environ").read_text()
    assert process.stop() == 0
    return process.output, stats["command_line"], environment


@pytest.mark.all_afl_versions
def test_the_layout_of_oss_fuzz_needs_no_flags(processes, harness):
    said, command, environment = fuzz(processes, harness)
    for taken in "harness.dict", "harness_seed_corpus.zip", "max_len=300", "timeout=3", "odr_violation=1":
        assert taken in said
    assert "no use for them: close_fd_mask" in said
    assert "-G 300" in command and "-t 3000" in command and "harness.dict" in command
    assert len(list(harness.parent.parent.glob("out/fuzzer-0/queue/*orig:*-one"))) == 2
    assert "detect_leaks=0:malloc_context_size=0:detect_odr_violation=1" in environment


def test_flags_override_the_files_beside_the_harness(processes, short_tmp, harness):
    (short_tmp / "own.dict").write_text('"own"\n')
    seeds = make_seeds(short_tmp / "seeds", three_sizes())
    flags = "-i", seeds, "-x", short_tmp / "own.dict", "-t", 700, "--afl-args", "-G 500"
    said, command, _ = fuzz(processes, harness, *flags)
    assert "-G 500" in command and "-t 700" in command and "own.dict" in command
    for left in "harness.dict", "-G 300", "-t 3000", "seed_corpus":
        assert left not in command + said


def test_the_options_may_name_a_dictionary_and_a_bad_value_is_refused(processes, harness):
    (harness.parent / "shared.dict").write_text('"shared"\n')
    harness.with_suffix(".options").write_text("[libfuzzer]\ndict = shared.dict\nmax_len = lots\n")
    complaint = processes.shiftwork("run", "-o", harness.parent / "x", "--", harness, expect=1).stderr
    assert "harness.options:3: max_len" in complaint and "--ignore-harness-files" in complaint
    ignoring = "run", "-o", harness.parent / "x", "--ignore-harness-files", "--", harness
    assert "no seeds are given" in processes.shiftwork(*ignoring, expect=2).stderr
    harness.with_suffix(".options").write_text("[libfuzzer]\ndict = shared.dict\n")
    assert "shared.dict" in fuzz(processes, harness)[1]
