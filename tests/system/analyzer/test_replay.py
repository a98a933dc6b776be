"""Crash replay: one signature for each bug, whatever the path to it and wherever the program was loaded."""

import random
import shlex
import shutil
import sys

import pytest

from support.job_giver import ANSWERS
from support.project import TARGET_SOURCES

REPLAY = 1


def build(afl, *flags, sanitizer=None):
    entry = () if "-DFROM_STDIN" in flags else ("-fsanitize=fuzzer",)
    return afl.compile("bugs.c", *entry, *flags, env={f"AFL_USE_{sanitizer}": "1"} if sanitizer else None)


def replay_all(giver, bugs, count):
    """The answers for each bug."""
    rng = random.Random(1)
    answers = {bug: [] for bug in bugs}
    for index in range(count):
        bug = bugs[index % len(bugs)]
        job = giver.give(bug.encode() + rng.randbytes(rng.randrange(300)), kind=REPLAY)
        answers[bug].append(giver.next(*ANSWERS, job=job))
    return answers


def assert_one_group_each(answers):
    signatures = {bug: {answer["signature"] for answer in group} for bug, group in answers.items()}
    assert all(len(group) == 1 for group in signatures.values()), signatures
    assert len(set.union(*signatures.values())) == len(answers), signatures


def test_500_crashes_from_three_bugs_give_three_groups(afl, giver, start):
    start([build(afl, "-DFROM_STDIN")])
    answers = replay_all(giver, "nca", 500)
    assert_one_group_each(answers)
    assert all(answer["runs"] == answer["crashes"] for group in answers.values() for answer in group)


def test_a_sanitizer_build_gives_one_group_for_a_bug_with_several_paths(afl, giver, start):
    start([build(afl, "-DFROM_STDIN")], "--sanitizer-build", build(afl, "-DFROM_STDIN", sanitizer="ASAN"))
    answers = replay_all(giver, "hca", 30)
    assert_one_group_each(answers)
    assert {"descend" in answer["report"] for answer in answers["h"]} == {True, False}


@pytest.mark.parametrize(
    "flags", [(), ("-s",), ("-no-pie", "-O3")], ids=["debug", "stripped", "fixed-address"]
)
def test_each_kind_of_crash_has_its_own_place(afl, flags, giver, start):
    start([build(afl, *flags)])
    answers = replay_all(giver, "ncabrwt", 28)
    assert_one_group_each(answers)
    if flags != ("-s",):
        assert {bug: group[0]["title"].split(" (")[0] for bug, group in answers.items()} == {
            "n": "SIGSEGV in write_to_null",
            "c": "SIGSEGV in copy_to_null",
            "a": "SIGABRT in fail_checks",
            "b": "SIGABRT in fail_checks",
            "r": "stack overflow in ping",
            "w": "SIGSEGV in go_wrong",
            "t": "SIGSEGV in in_thread",
        }


def test_a_sanitizer_build_groups_by_its_report(afl, giver, start, tmp_path):
    sanitized = shutil.copy(build(afl, sanitizer="ASAN"), tmp_path / "with (odd) name")
    start([build(afl)], "--jobs", 1, "-m", 500, "--sanitizer-build", sanitized)
    answers = replay_all(giver, "hncar", 25)
    assert_one_group_each(answers)
    heap = answers["h"][0]
    assert heap["title"].startswith("heap-buffer-overflow in overflow_heap (bugs.c:")
    assert heap["signature"].endswith(" < go_wrong")
    assert heap["report"].count("overflow_heap (bugs.c:") == 2, "the write, and the allocation"
    assert "copy_to_null" in answers["c"][0]["title"] and str(sanitized) in heap["command"]


@pytest.mark.all_afl_versions
@pytest.mark.parametrize("flags", [(), ("-DFROM_STDIN",)], ids=["libfuzzer", "stdin"])
def test_the_command_replays_the_crash(afl, flags, giver, start, processes, tmp_path):
    start([build(afl, *flags)])
    answer = giver.do(b"n", kind=REPLAY)
    assert answer["signal"] == 11 and "#0 write_to_null (bugs.c:" in answer["report"]
    (tmp_path / "a crash").write_bytes(b"n")
    command = answer["command"].replace("@@", shlex.quote(str(tmp_path / "a crash")))
    processes.run("sh", "-c", f"ulimit -c 0; {command}; exit $?", expect=128 + 11)


def test_a_fault_that_the_target_catches_is_placed_at_the_fault(afl, giver, start):
    start([build(afl)])
    assert giver.do(b"H", kind=REPLAY)["signature"] == giver.do(b"n", kind=REPLAY)["signature"]


def test_crashes_that_do_not_always_come_again_are_labelled(afl, giver, start):
    start([build(afl)])
    flaky = replay_all(giver, "f", 12)["f"]
    assert any(0 < answer.get("crashes", 0) < answer["runs"] for answer in flaky)
    never = giver.do(b"z", kind=REPLAY)
    assert never["runs"] and not never.get("crashes") and not never.get("signature")
    assert "fork server" in giver.do(b"s", kind=REPLAY)["signature"]


def test_a_python_crash_is_placed_by_its_traceback(giver, start):
    start([sys.executable, TARGET_SOURCES / "shim.py"])
    first, second = (giver.do(content, kind=REPLAY) for content in (b"!", b"?"))
    assert first["title"].startswith("IndexError in parse (shim.py:")
    assert second["title"].startswith("ValueError in parse (shim.py:")
    assert first["signature"] != second["signature"]


def test_exceptions_and_a_smashed_stack_are_placed_in_the_programs_own_code(afl, giver, start):
    start([afl.compile("bugs.cc", "-O2", "-fno-stack-protector", "-lstdc++")])
    answers = replay_all(giver, "ves", 12)
    assert_one_group_each(answers)
    assert [answers[bug][0]["title"].split()[2] for bug in "ves"] == ["cell", "refuse", "smash"]


def test_undefined_behaviour_is_placed_by_its_report(afl, giver, start):
    sanitized = afl.compile("bugs.cc", "-fsanitize=signed-integer-overflow", "-lstdc++")
    start([afl.compile("bugs.cc", "-O2", "-fno-stack-protector", "-lstdc++")], "--sanitizer-build", sanitized)
    answer = giver.do(b"u", kind=REPLAY)
    assert answer["title"].startswith("undefined-behavior in LLVMFuzzerTestOneInput (bugs.cc:")
    assert "signed integer overflow" in answer["report"]
