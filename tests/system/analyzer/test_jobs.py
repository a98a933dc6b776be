"""The analyzer daemon and its fork-server client, given jobs one by one."""

import os
import shutil
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from support.job_giver import CRASH, HANG, OK
from support.moods import GOOD, MODES, moods
from support.processes import descendants
from support.project import SHIFTWORK, TARGET_SOURCES
from support.waiting import wait_for


def showmap_edges(afl, processes, target, content, folder):
    """Those of the last of three runs, since a child's first run can differ."""
    (folder / "in").mkdir()
    for name in "abc":
        (folder / "in" / name).write_bytes(content)
    processes.run(
        afl.showmap, "-q", "-r", "-i", folder / "in", "-o", folder / "maps", "--", *target, cwd=folder
    )
    last = max((folder / "maps").iterdir(), key=lambda path: (len(path.read_text().split()), path.name))
    return [edge for line in last.read_text().split() if (edge := int(line.split(":")[0]))]


def segments_of(pid):
    rows = [line.split() for line in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]]
    return [row for row in rows if int(row[4]) == pid]


@pytest.mark.all_afl_versions
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_gives_steady_edges_through_crashes_and_hangs(
    afl, mode, giver, start, processes, tmp_path
):
    target = moods(afl, mode)
    start(target, "--jobs", 1, "-t", 200 if mode == "libfuzzer" else 50)
    expected = showmap_edges(afl, processes, target[:1] if "libfuzzer" in mode else target, GOOD, tmp_path)
    assert giver.run(GOOD) == (OK, expected)
    assert giver.run(GOOD[:-1])[1] != expected, "the end of a longer input was left in place"
    for upset, outcome in [(b"crash", CRASH), (b"sleep", HANG), (b"exit", OK), (b"unlink", OK), (b"", OK)]:
        assert giver.run(upset)[0] == outcome
        assert giver.run(GOOD) == (OK, expected), f"after {upset}"
    assert giver.run(GOOD + bytes((1 << 20) - len(GOOD)))[0] == OK
    assert giver.do(GOOD)["relations"]


@pytest.mark.all_afl_versions
def test_a_dictionary_in_the_handshake_is_passed_over(afl, giver, start):
    start([afl.compile("moods.c", "-DSHARED_LOOP", env={"AFL_CC_COMPILER": "LTO"})])
    assert giver.do(GOOD)["relations"]


def test_a_map_over_eight_megabytes(afl, giver, start):
    if not afl.at_least("4.20"):
        pytest.skip("the old handshake cannot state a map of this size")
    start([afl.compile("huge_map.c")])
    assert giver.run(b"x")[1][-1] > 9 << 20


def test_a_script_named_by_a_relative_path(giver, start):
    start([sys.executable, "shim.py"], cwd=TARGET_SOURCES)
    assert giver.run(b"\x01\xff") == (OK, [255, 255 * 255])


def test_afl_preload_reaches_the_target_alone(afl, giver, start):
    analyzer = start(moods(afl), env={"AFL_PRELOAD": "libanl.so.1"})
    giver.run(GOOD)
    assert "libanl" in Path(f"/proc/{descendants(analyzer.pid)[0]}/maps").read_text()
    assert "libanl" not in Path(f"/proc/{analyzer.pid}/maps").read_text()


def test_memory_limit_and_crash_exit_code(afl, giver, start):
    start(moods(afl), "--jobs", 1, "-m", 200, env={"AFL_CRASH_EXITCODE": 7})
    assert [giver.run(content)[0] for content in (GOOD, b"greedy", b"exit")] == [OK, CRASH, CRASH]


@pytest.mark.all_afl_versions
@pytest.mark.parametrize("victim", [0, 1], ids=["server", "child"])
def test_a_killed_server_or_child_is_replaced_unnoticed(afl, victim, giver, start):
    analyzer = start(moods(afl))
    before = giver.run(GOOD)
    os.kill(descendants(analyzer.pid)[victim], signal.SIGKILL)
    for _ in range(3):
        assert giver.run(GOOD) == before
    assert not giver.all("input")


def test_an_input_that_kills_the_server_is_blamed_and_the_next_runs(afl, giver, start):
    start(moods(afl))
    answer = giver.do(b"parricide", alone=True)
    assert (answer["type"], answer.get("blameless", False)) == ("failure", False)
    assert giver.run(GOOD)[0] == OK


@pytest.mark.all_afl_versions
@pytest.mark.parametrize("doing", [GOOD, b"spin"], ids=["idle", "spinning"])
def test_kill_9_leaves_no_process_and_no_shared_memory(
    afl, doing, giver, start, processes, scratch, tmp_path
):
    analyzer = start(moods(afl), "--jobs", 1, "-t", 60000)
    giver.run(GOOD)
    giver.give(doing)
    giver.all()
    assert len(descendants(analyzer.pid)) == 2 and segments_of(analyzer.pid)
    analyzer.kill()
    wait_for(lambda: not processes.alive() and not segments_of(analyzer.pid), "everything to go")
    (tmp_path / "seed").write_bytes(GOOD)
    processes.shiftwork("analyze", tmp_path / "seed", "--", *moods(afl), env={"TMPDIR": scratch})
    assert not list(scratch.iterdir())


def test_the_targets_litter_and_output_are_bounded(afl, giver, start, scratch):
    analyzer = start(moods(afl))
    for _ in range(4):
        assert giver.run(b"litter")[0] == OK
    assert len(list(scratch.rglob("litter-*"))) <= 900
    assert len(analyzer.output) < 1000
    assert analyzer.stop() == 0
    assert not list(scratch.iterdir())


def test_a_child_that_has_leaked_a_gigabyte_is_replaced(afl, giver, start):
    analyzer = start(moods(afl), "--jobs", 1, "-t", 20000)
    giver.run(GOOD)
    before = descendants(analyzer.pid)
    assert giver.run(b"leak")[0] == giver.run(GOOD)[0] == OK
    assert not set(before) & set(descendants(analyzer.pid))


def test_an_idle_analyzer_is_confined_to_no_core(afl, giver, start):
    analyzer = start(moods(afl))
    giver.do(GOOD + bytes(range(256)))
    threads = [int(name) for name in os.listdir(f"/proc/{analyzer.pid}/task")]
    for pid in threads + descendants(analyzer.pid):
        assert os.sched_getaffinity(pid) == os.sched_getaffinity(0)


def test_a_probe_with_new_edges_is_sent_before_the_result_and_only_once(afl, giver, start):
    start(moods(afl))
    giver.give(GOOD)
    find = giver.next("input", "analysis")
    assert find["type"] == "input" and find["content"] != GOOD
    assert find["parent"] == giver.next("analysis")["input"]
    giver.received.clear()
    giver.do(GOOD)
    assert not giver.all("input")


def test_edges_that_the_campaign_has_are_no_finds(afl, giver, start):
    start(moods(afl))
    giver.next("analyzer_report")
    giver.send("known_edges", edges=bytes(1000))
    giver.do(GOOD)
    assert not giver.all("input")


@pytest.mark.parametrize("overrun, outcome", [("crash", CRASH), ("slow", OK), ("sleep", HANG)])
def test_a_probe_that_crashes_or_is_slow_in_a_new_place_is_kept(afl, overrun, outcome, giver, start):
    analyzer = start(moods(afl), "--jobs", 1, "--search", "paper", env={"MOODS_OVERRUN": overrun})
    for _ in range(2):
        giver.do(GOOD)
    overruns = [
        find
        for find in giver.all("input")
        if find["content"][:1] == b"M"
        and len(find["content"]) >= 2
        and len(find["content"]) < 5 + find["content"][1]
    ]
    assert [find.get("outcome", OK) for find in overruns] == [outcome]
    analyzer.popen.terminate()
    giver.next("goodbye")
    assert bool(giver.all("analyzer_report")[-1]["totals"].get("crashing_probes")) == (outcome == CRASH)


def test_slots_work_side_by_side_and_renew_the_lease_of_a_slow_job(afl, giver, start):
    start(moods(afl), "--jobs", 2, "-t", 60000)
    slow = giver.give(b"sleep")
    assert giver.run(GOOD)[0] == OK
    giver.next("analyzer_report", jobs=[slow])


def test_slots_default_to_the_cpus_that_it_may_use(afl, giver, start):
    start(
        moods(afl),
        "--log-level",
        "info",
        preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]),
    )
    assert giver.next("hello")["slots"] == 1


def test_sigterm_cuts_a_long_run_short_and_says_goodbye(afl, giver, start):
    analyzer = start(moods(afl), "--jobs", 1, "-t", 600000)
    giver.run(GOOD)
    giver.give(b"sleep")
    giver.all()
    analyzer.popen.terminate()
    giver.next("goodbye")
    assert analyzer.wait() == 0
    assert not giver.all("failure")


def test_what_was_not_acknowledged_is_sent_again_even_while_stopping(afl, giver, start):
    analyzer = start(moods(afl))
    giver.acknowledging = False
    result = giver.do(GOOD)
    finds = giver.all("input")
    giver.received.clear()
    analyzer.popen.terminate()
    giver.acknowledging = True
    giver.send("refusal", code=0)
    assert giver.next("analysis") == result
    assert finds and giver.all("input") == finds
    assert analyzer.wait() == 0


def test_a_restart_keeps_the_node_and_a_build_id_changes_the_build(afl, giver, start):
    hellos = []
    for flags in [(), (), ("--build-id", "v2")]:
        analyzer = start(moods(afl), "--jobs", 1, *flags)
        hellos.append(giver.next("hello"))
        analyzer.kill()
    assert len({hello["node"] for hello in hellos}) == 1
    assert hellos[0]["build"] == hellos[1]["build"] != hellos[2]["build"]


def test_a_rebuilt_target_never_answers_for_the_old_build(afl, giver, start, tmp_path):
    target = shutil.copy(moods(afl)[0], tmp_path / "target")
    analyzer = start([target])
    giver.run(GOOD)
    target.unlink()
    shutil.copy(moods(afl, "shared-loop")[0], target)
    for pid in descendants(analyzer.pid):
        os.kill(pid, signal.SIGKILL)
    assert giver.do(GOOD)["blameless"]
    giver.next("goodbye")
    assert analyzer.wait() == 1
    assert "built again" in analyzer.output


def test_trouble_of_its_own_is_no_mark_against_the_input_and_passes(afl, giver, start, scratch):
    start(moods(afl), "--jobs", 2, "-t", 60000)
    giver.give(b"sleep")
    scratch.rename(scratch.with_name("away"))
    assert giver.do(GOOD)["blameless"]
    assert "scratch folder" in giver.next("analyzer_report")["trouble"]
    scratch.with_name("away").rename(scratch)
    assert giver.run(GOOD)[0] == OK


def test_a_target_that_cannot_run_ends_the_analyzer_at_once(start):
    analyzer = start(["/bin/true"])
    assert analyzer.wait() == 1
    assert "not instrumented" in analyzer.output


@pytest.mark.parametrize("user", [0, 65534], ids=["root", "unprivileged"])
def test_the_target_cannot_reach_the_key(user, processes, short_tmp):
    """This target writes down what it can read, and ends."""
    if os.geteuid() != 0:
        pytest.skip("it takes root to try both users")
    with tempfile.TemporaryDirectory(dir="/run") as name:
        folder = Path(name)
        (folder / "key").write_text(f"name = n\ncoordinator-key = {'1' * 64}\nsecret-key = {'2' * 64}\n")
        (folder / "neighbour").write_text("may be read")
        (folder / "link").symlink_to("key")
        (folder / "seen").touch()
        shiftwork = shutil.copy(SHIFTWORK, short_tmp)
        short_tmp.chmod(0o755)
        for path in [folder, *folder.iterdir()]:
            os.chown(path, user, user)
        script = f"cd {folder}; (cat key link neighbour; env; ls -l /proc/self/fd/) > seen"
        done = processes.run(
            shiftwork,
            "analyzer",
            "--connect",
            f"ipc://{folder}/socket",
            "--",
            "sh",
            "-c",
            script,
            env={"SHIFTWORK_KEY": folder / "key", "HOME": folder},
            user=user,
            cwd="/",
            expect=1,
        )
        if "Landlock" in done.stderr:
            pytest.skip("this kernel has no Landlock")
        seen = (folder / "seen").read_text()
        assert "may be read" in seen
        assert "secret-key" not in seen and "SHIFTWORK_" not in seen and "socket" not in seen
        assert "secret-key" in (folder / "key").read_text()
