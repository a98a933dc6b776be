"""What an analyzer does with a CmpLog build, and with the waiting inputs that come with a job."""

import os
import struct

import pytest

from support.job_giver import CRASH
from support.magic_records import SEED, record, records
from support.waiting import wait_for
from support.wire import digest

HEAD = record(b"HEAD", b"version one")


def cmplog_build(afl):
    return afl.compile("magic_records.c", env={"AFL_LLVM_CMPLOG": "1"})


def explore(giver, seed, **job):
    """Analyzes the seed and then each find, as a coordinator would have it done. Returns the finds."""
    finds, waiting = [], [(seed, {"is_seed": True})]
    while waiting:
        content, terms = waiting.pop(0)
        answer = giver.do(content, **terms, **job)
        assert answer["type"] == "analysis", answer
        relative = {"relative": content, "relative_relations": answer.get("relations", b""),
                    "relative_memo": answer.get("memo", b"")}
        for find in giver.all("input")[len(finds):]:
            finds.append(find)
            waiting += [] if find.get("outcome") else [(find["content"], relative)]
    return finds


def tags_in(finds):
    return {tag for find in finds for tag, _ in records(find["content"])}


@pytest.mark.all_afl_versions
@pytest.mark.parametrize("has_backlog", [False, True])
def test_a_chain_of_comparisons_is_solved_with_the_fields_kept_right(afl, giver, start, has_backlog):
    start([afl.compile("magic_records.c")], "--jobs", 1, "--cmplog-build", cmplog_build(afl))
    [crash] = [find for find in explore(giver, SEED, has_backlog=has_backlog) if find.get("outcome") == CRASH]
    keys = dict(records(crash["content"]))[b"KEYS"]
    assert (len(keys), keys[4:15], keys[20:24]) == (37, b"open sesame", struct.pack("<i", -77777))


@pytest.mark.parametrize("flag, is_used", [("{}", True), ("-", False), (None, False)])
def test_the_build_of_the_fuzzers_flag_is_used(afl, giver, start, flag, is_used):
    flags = ["--afl-args", "-c " + flag.format(cmplog_build(afl))] if flag else []
    start([afl.compile("magic_records.c")], "--jobs", 1, *flags)
    assert (b"KEYS" in tags_in(explore(giver, SEED))) == is_used


@pytest.mark.unsanitized
def test_the_log_does_not_count_against_the_memory_limit(afl, giver, start):
    start([afl.compile("magic_records.c")], "--jobs", 1, "-m", 64, "--cmplog-build", cmplog_build(afl))
    assert b"KEYS" in tags_in(explore(giver, SEED))


@pytest.mark.parametrize("kind, cause", [
    ("missing", "cannot find the target"), ("uninstrumented", "/bin/true"), ("plain", "logs no comparisons"),
])
def test_a_build_that_cannot_be_used_costs_one_warning_and_no_job(afl, giver, start, tmp_path, kind, cause):
    target = afl.compile("magic_records.c")
    build = {"missing": tmp_path / "gone", "uninstrumented": "/bin/true", "plain": target}[kind]
    analyzer = start([target], "--jobs", 1, "--cmplog-build", build)
    assert giver.do(SEED, is_seed=True)["relations"]
    for number in range(80):
        assert giver.do(HEAD + record(b"TEXT", b"%d" % number), relative=SEED)["type"] == "analysis"
    [warning] = [line for line in analyzer.output.splitlines() if "without the CmpLog build" in line]
    assert cause in warning


def test_a_build_that_failed_to_start_is_tried_again(afl, giver, start, tmp_path):
    mended, wrapper = tmp_path / "mended", tmp_path / "cmplog"
    wrapper.write_text(f'#!/bin/sh\ntest -e {mended} && exec {cmplog_build(afl)} "$@"\n')
    wrapper.chmod(0o755)
    analyzer = start([afl.compile("magic_records.c")], "--jobs", 1, "--cmplog-build", wrapper,
                     env={"AFL_PERSISTENT": "1", "AFL_DEFER_FORKSRV": "1"})  # which a script hides
    assert b"KEYS" not in tags_in(explore(giver, SEED))
    mended.touch()
    wait_for(lambda: giver.do(SEED, is_seed=True) and b"KEYS" in tags_in(giver.all("input")), "a solved tag")
    assert analyzer.output.count("without the CmpLog build") == 1
    assert analyzer.output.count("the CmpLog build works again") == 1


@pytest.mark.parametrize("is_there_at_first", [False, True])
def test_a_build_that_comes_late_or_is_made_again_is_taken_up(afl, giver, start, tmp_path, is_there_at_first):
    build = tmp_path / "cmplog"
    if is_there_at_first:
        build.symlink_to(afl.compile("three_sizes.c", env={"AFL_LLVM_CMPLOG": "1"}))
    analyzer = start([afl.compile("magic_records.c")], "--jobs", 1, "--cmplog-build", build)
    assert b"KEYS" not in tags_in(explore(giver, SEED))
    build.unlink(missing_ok=True)
    build.symlink_to(cmplog_build(afl))
    wait_for(lambda: giver.do(SEED, is_seed=True) and b"KEYS" in tags_in(giver.all("input")), "a solved tag")
    assert analyzer.output.count("without the CmpLog build") == (not is_there_at_first)


def test_a_build_that_hangs_is_paused(afl, giver, start):
    hanging = afl.compile("slow_magic.c", "-DRUN_US=900000", env={"AFL_LLVM_CMPLOG": "1"})
    analyzer = start([afl.compile("slow_magic.c", "-DRUN_US=0")], "--jobs", 1, "-t", 100,
                     "--cmplog-build", hanging)
    wait_for(lambda: giver.do(b"abcd") and "keeps timing out" in analyzer.output, "the warning")
    assert "works again" not in analyzer.output


def test_comparisons_are_solved_though_the_search_runs_out_of_time(afl, giver, start):
    start([afl.compile("slow_magic.c")], "--jobs", 1,
          "--cmplog-build", afl.compile("slow_magic.c", env={"AFL_LLVM_CMPLOG": "1"}))
    seed = b"abcd" + b"x" * 220

    def crashes():
        assert not giver.do(seed, relative=seed, budget_ms=500).get("complete")  # a thorough search, anew
        return [find["content"] for find in giver.all("input") if find.get("outcome") == CRASH]

    assert wait_for(crashes, "the crash")[0].startswith(b"SYEK")


def test_a_bare_name_is_found_on_the_path(afl, giver, start, tmp_path):
    (tmp_path / "logging-build").symlink_to(cmplog_build(afl))
    start([afl.compile("magic_records.c")], "--jobs", 1, "--cmplog-build", "logging-build",
          env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert b"KEYS" in tags_in(explore(giver, SEED))


def test_the_edges_of_waiting_inputs_are_no_finds(afl, giver, start):
    start([afl.compile("magic_records.c")], "--jobs", 1, "--cmplog-build", cmplog_build(afl))
    keys = HEAD + record(b"KEYS", b"first")
    content = bytes(4) + b"open sesame".ljust(16) + struct.pack("<i", -77777).ljust(17)
    waiting = [keys, HEAD + record(b"KEYS", b"other"), HEAD + record(b"KEYS", content)]
    answer = giver.do(SEED, is_seed=True, batch=[{"content": each} for each in waiting])
    assert (answer["novel"], answer["familiar"]) == (digest(waiting[0]), digest(waiting[1]))
    assert giver.all("input") and b"KEYS" not in tags_in(giver.all("input"))


def test_waiting_inputs_are_run_though_the_jobs_own_crashes(afl, giver, start):
    start([afl.compile("slow_magic.c")])
    answer = giver.do(b"SYEK", batch=[{"content": b"abcd"}, {"content": b"efgh"}])
    assert answer["outcome"] == CRASH
    assert (answer["novel"], answer["familiar"]) == (digest(b"abcd"), digest(b"efgh"))
