"""The mix of roles with a real afl-fuzz, on one host and over a fleet."""

import re
import shlex
import shutil

import pytest

from bench.campaign.stock_mix import stock_flags
from support import magic_records
from support.afl import fuzzer_stats
from support.campaign import contents, make_seeds, status, three_sizes
from support.ports import free_port
from support.processes import command_line, descendants
from support.project import MUTATOR
from support.run import Run
from support.waiting import wait_for
from support.web import request
from support.wire import Coordinator, digest

BUILDS = {"cmplog": "AFL_LLVM_CMPLOG", "laf": "AFL_LLVM_LAF_ALL", "sanitizer": "AFL_USE_ASAN"}


def build(afl, kind):
    return afl.compile("three_sizes.c", env={BUILDS[kind]: "1"})


def instances(document):
    return [instance for worker in document.get("workers", []) for instance in worker["instances"]]


def running(processes, state, count):
    def all_running():
        document = status(processes, state)
        return [instance["state"] for instance in instances(document)].count("running") == count and document

    return wait_for(all_running, f"{count} fuzzers")


def roles(document):
    return [instance["role"] for instance in instances(document)]


def setup_of(instance):
    """Its variables, and its command line after afl-fuzz's name."""
    *lines, command = (instance / "fuzzer_setup").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if "=" in line), shlex.split(command)[1:]


def own_flags(instance):
    """Those after the name, -i and -o, and then the target."""
    return " ".join(setup_of(instance)[1][6:])


def fuzz_briefly(run, fuzzers, *flags):
    """Each fuzzer ends at its -E. A refusal would give 1, or a warning."""
    words = run.words("--fuzzers", fuzzers, "--analyzers", 0, "--afl-args", "-E 300", *flags)
    return run.processes.shiftwork(*words).stderr


@pytest.fixture
def run(afl, processes, short_tmp):
    return Run(afl, processes, short_tmp)


@pytest.mark.unsanitized
@pytest.mark.all_afl_versions
def test_afl_fuzz_accepts_every_role(afl, run, processes):
    builds = [word for kind in BUILDS for word in (f"--{kind}-build", build(afl, kind))]
    assert "cannot have the role" not in fuzz_briefly(run, 14, *builds, "-t", 5000)
    assert len(set(roles(status(processes, run.out)))) == 14
    target, cmplog, laf, asan = run.target[0], *builds[1::2]
    quick = "-z " if afl.at_least("4.21") else ""
    assert [own_flags(run.out / f"fuzzer-{index}").removeprefix("-t 5000 -E 300 ") for index in range(4)] == [
        f"-c {cmplog} {quick}-- {target}",
        f"-c {cmplog} -l 2AT {quick}-- {target}",
        f"{quick}-- {laf}",
        f"-- {asan}",
    ]
    for index in range(14):
        assert int(fuzzer_stats(run.out / f"fuzzer-{index}")["execs_done"]) >= 300


@pytest.mark.unsanitized
@pytest.mark.all_afl_versions
def test_afl_fuzz_accepts_every_role_of_a_main(run, processes):
    (run.out / ".shiftwork/roles").mkdir(parents=True)
    for seat, role in (3, "main-fast"), (5, "main-exploit"):
        (run.out / ".shiftwork/roles/fuzzer-0").write_text(f"seat {seat}\n")
        fuzz_briefly(run, 2)
        assert roles(status(processes, run.out))[0] == role


@pytest.mark.unsanitized
def test_a_target_that_forks_has_its_sanitizer_build_run_beside_it(afl, run, short_tmp):
    source = short_tmp / "forks.c"
    source.write_text("#include <stdio.h>\nint main(void) { return getchar() == 'S' ? 0 : puts(\"no\"); }")
    run.target, asan = [afl.compile(source)], afl.compile(source, env={"AFL_USE_ASAN": "1"})
    assert "cannot have the role" not in fuzz_briefly(run, 2, "--sanitizer-build", asan)
    expected = f"-w {asan} -- {run.target[0]}" if afl.at_least("4.31") else f"-- {asan}"
    assert own_flags(run.out / "fuzzer-1") == f"-E 300 {expected}"


@pytest.mark.unsanitized
def test_the_benchmark_gives_stock_the_same_mix(afl, run):
    cmplog = build(afl, "cmplog")
    fuzz_briefly(run, 4, "--cmplog-build", cmplog)
    for index in range(4):
        flags, env = stock_flags(afl, index, cmplog)
        variables, command = setup_of(run.out / f"fuzzer-{index}")
        assert command[8:-2] == flags + ["-z"] * afl.at_least("4.21"), "stock has no analyzers"
        assert env.items() <= variables.items()
        assert ("AFL_DISABLE_TRIM" in env) == ("AFL_DISABLE_TRIM" in variables)


def test_the_analyzer_of_a_run_gets_the_cmplog_build(afl, run, processes, short_tmp):
    run.target = [afl.compile("magic_records.c")]
    run.seeds = make_seeds(short_tmp / "records", magic_records.SEED)
    cmplog = afl.compile("magic_records.c", env={BUILDS["cmplog"]: "1"})
    run.start("--fuzzers", 1, "--cmplog-build", cmplog, "--afl-args", "-c -")
    wait_for(lambda: any(b"open sesame" in crash for crash in contents(run.out, "*/crashes/id*")),
             "the crash")


@pytest.mark.parametrize("lines, expected", [
    ("[fuzzer.a]\ncmplog-build = {0}", [0]),
    ("[fuzzer.a]\nafl-args = -c -\n[fuzzer.b]\nafl-args = -c {1}", [1]),
    ("cmplog-build = {1}\n[fuzzer.a]\ncmplog-build = {0}", [1]),
    ("afl-args = -c {1}\n[fuzzer.a]\ncmplog-build = {0}", []),
])
def test_a_sections_cmplog_build_goes_to_an_analyzer_that_has_none(afl, run, short_tmp, lines, expected):
    builds = build(afl, "cmplog"), shutil.copy(build(afl, "cmplog"), short_tmp / "other")
    (short_tmp / "roles.ini").write_text(lines.format(*builds))
    run.start("--config", short_tmp / "roles.ini", "--fuzzers", 2)
    analyzer, *_ = wait_for(
        lambda: [line for line in map(command_line, descendants(run.process.pid)) if " analyzer " in line],
        "the analyzer")
    assert re.findall(r"--cmplog-build=(\S+)", analyzer) == [str(builds[index]) for index in expected]


def test_status_and_metrics_show_roles_and_what_they_find(afl, run, processes):
    port = free_port()
    run.start("--fuzzers", 2, "--laf-build", build(afl, "laf"), "--http", f"127.0.0.1:{port}")
    main, laf = instances(running(processes, run.out, 2))
    assert [main[key] for key in ("engine", "role", "old_build")] == ["afl++", "main", False]
    assert [laf[key] for key in ("role", "old_build")] == ["laf", False]
    assert laf["build"] == digest(build(afl, "laf").read_bytes()).hex()
    wait_for(lambda: all(role["cpu_ms"] >= 1000 for role in status(processes, run.out)["roles"]), "CPU time")
    metrics = request(port, "/metrics").body.decode()
    assert f'fuzzer="fuzzer-1",engine="afl++",role="laf",build="{laf["build"]}"}} 1' in metrics
    assert 'shiftwork_role_fuzzers_running{role="laf"} 1' in metrics
    assert run.process.stop() == 0

    document = status(processes, run.out)
    assert main["build"] == document["build"]
    for index, role in enumerate(document["roles"]):
        assert role["finds"] == int(fuzzer_stats(run.out / f"fuzzer-{index}")["corpus_found"])
        assert role["finds_per_cpu_hour"] == pytest.approx(role["finds"] * 3_600_000 / role["cpu_ms"], 1e-4)
    assert "finds per CPU hour" in processes.shiftwork("status", "--state", run.out, expect=None).stdout


def test_mix_none_runs_them_alike(run):
    fuzz_briefly(run, 3, "--mix", "none")
    assert {own_flags(run.out / f"fuzzer-{index}") for index in range(3)} == {f"-E 300 -- {run.target[0]}"}
    assert not {"AFL_SYNC_TIME", "AFL_DISABLE_TRIM"} & set(setup_of(run.out / "fuzzer-1")[0])


def test_sections_give_roles_and_their_number(afl, run, processes, short_tmp):
    config = short_tmp / "roles.ini"
    config.write_text(f"""
        afl-args = -p explore -E 300
        [fuzzer.first]
        count = 1
        [Fuzzer.Second_Kind]
        count = 2
        build = {build(afl, "laf")}
        afl-args = -p rare
        env = AFL_DISABLE_TRIM=1
        env = AFL_FRAMESHIFT_DISABLE=
    """)
    flags = "-i", run.seeds, "-o", run.out, "--analyzers", 0, "--config", config
    processes.shiftwork("run", *flags, "--", *run.target)
    assert roles(status(processes, run.out)) == ["first", "second-kind", "second-kind"]
    assert own_flags(run.out / "fuzzer-2") == f"-E 300 -p rare -- {build(afl, 'laf')}"
    variables = setup_of(run.out / "fuzzer-2")[0]
    assert variables["AFL_DISABLE_TRIM"] == variables["AFL_FRAMESHIFT_DISABLE"] == "1"
    assert variables["AFL_CUSTOM_MUTATOR_LIBRARY"] == str(MUTATOR)
    assert "AFL_DISABLE_TRIM" not in setup_of(run.fuzzer)[0]
    processes.shiftwork("status", "--config", config, "--state", run.out, expect=1)  # not a wrong call


@pytest.mark.parametrize("text, complaint", [
    ("[fuzzer.a]\ncuont = 1", 'roles.ini:2: unknown key "cuont" in [fuzzer.a]\n  fix: did you mean "count"?'),
    ("[fuzzer.a]\ncount = 1\ncount = 1", "already set on line 2"),
    ("[fuzzer.a]\ncount = 2", "ask for 2 fuzzers, and at most 1 may run"),
    ("[fuzzer.a]\nbuild = ./missing", "there is no program at ./missing"),
    ("[fuzzer.a]\nafl-args = -S mine", "[fuzzer.a]: --afl-args cannot hold -S"),
    ("[fuzzer.a]\nafl-args = -f file", "cannot be one role's"),
    ("[fuzzer.a]\nenv = TRIM", "sets no variable"),
    ("[fuzzer.<b>]\ncount = 1", "a role's name has"),
    ("[fuzzer]\ncount = 1", "is not named after a command"),
])
def test_a_bad_section_is_refused(run, short_tmp, text, complaint):
    (short_tmp / "roles.ini").write_text(text)
    assert complaint in run.fails("--config", short_tmp / "roles.ini", expect=2)
    assert not run.out.exists()


@pytest.mark.unsanitized
@pytest.mark.all_afl_versions
def test_a_fuzzer_that_is_resumed_on_a_slower_build_chooses_its_timeout_again(afl, run):
    quick, slow = (afl.compile("slow_magic.c", f"-DRUN_US={delay}") for delay in (0, 150_000))
    run.target = [quick]
    fuzz_briefly(run, 1)
    first = int(fuzzer_stats(run.fuzzer)["exec_timeout"])
    fuzz_briefly(run, 1)
    assert int(fuzzer_stats(run.fuzzer)["exec_timeout"]) == first < 150
    run.target = [slow]
    run.start("--fuzzers", 1, "--analyzers", 0, "--allow-other-program")
    run.process.wait_for(lambda: int(fuzzer_stats(run.fuzzer).get("exec_timeout", 0)) > 150, "a new timeout")


@pytest.mark.unsanitized
def test_a_crash_that_only_a_sections_build_shows_is_replayed_on_it(afl, run, processes, short_tmp):
    source = short_tmp / "overflows.c"
    source.write_text("#include <stddef.h>\nstatic volatile char table[128], sink;\n"
                      "int LLVMFuzzerTestOneInput(const unsigned char *data, size_t size)\n"
                      "{ if (size && data[0] < 140) sink = table[data[0]]; return 0; }")
    run.target, run.seeds = [afl.compile(source)], make_seeds(short_tmp / "letters", b"a")
    asan = afl.compile(source, env={"AFL_USE_ASAN": "1"})
    (short_tmp / "roles.ini").write_text(f"[fuzzer.asan]\nbuild = {asan}")
    run.start("--config", short_tmp / "roles.ini")

    def titles():
        return processes.shiftwork("crashes", "--state", run.out, expect=None).stdout

    run.process.wait_for(lambda: "global-buffer-overflow" in titles(), "the sanitizer's report")


@pytest.mark.parametrize("fuzzers, mix, is_used", [(1, "auto", False), (2, "auto", True), (2, "none", False)])
def test_a_laf_build_that_no_fuzzer_runs_is_named(afl, run, fuzzers, mix, is_used):
    said = fuzz_briefly(run, fuzzers, "--mix", mix, "--laf-build", build(afl, "laf"))
    assert ("no fuzzer runs the --laf-build" not in said) == is_used


def test_a_missing_build_is_refused(run):
    assert "--cmplog-build: there is no program at ./nowhere" in run.fails("--cmplog-build", "./nowhere")


@pytest.mark.unsanitized
def test_a_sanitizer_build_that_afl_fuzz_refuses_costs_no_fuzzer(afl, run, short_tmp):
    source = short_tmp / "dies.c"
    source.write_text("#include <unistd.h>\n"
                      "__attribute__((constructor)) void die(void) { _exit(1); }\nint main(void) {}")
    dies = afl.compile(source, env={"AFL_USE_ASAN": "1"})
    assert "fuzzer-1 cannot have the role sanitizer" in fuzz_briefly(run, 2, "--sanitizer-build", dies)
    assert int(fuzzer_stats(run.out / "fuzzer-1")["execs_done"]) >= 300


def test_the_coordinator_hands_out_the_lowest_free_seats(processes, short_tmp):
    coordinator = Coordinator(processes, short_tmp / "state")
    two_cores = {"mains": 1, "secondaries": 1}
    hosts = [coordinator.worker(seats=two_cores) for _ in range(40)]
    assert [host.answer["seats"] for host in hosts] == [[2 * n + 1, 2 * n + 2] for n in range(40)]
    hosts[3].send("goodbye")
    wait_for(lambda: coordinator.status()["workers"][3]["state"] == "left", "its leaving")
    assert coordinator.worker(seats=two_cores).answer["seats"] == [7, 8]

    coordinator.restart()
    resumed = coordinator.worker()
    resumed.send("worker_report", instances=[{"name": "a", "seat": 2}, {"name": "b", "seat": 2**40}])
    assert resumed.settle() and not resumed.answer.get("seats")
    assert coordinator.worker(seats={"secondaries": 2}).answer["seats"] == [4, 6]


def test_hosts_take_different_roles_keep_them_and_show_an_old_build(afl, processes, short_tmp):
    target, old = afl.compile("three_sizes.c"), afl.compile("three_sizes.c", "-O0")
    seeds = make_seeds(short_tmp / "seeds", three_sizes())
    coordinator = Coordinator(processes, short_tmp / "state", "--build", digest(target.read_bytes()).hex())

    def host(name, program):
        return processes.start_shiftwork("worker", "--connect", coordinator.endpoint, "--name", name,
                                         "-i", seeds, "-o", short_tmp / name, "--fuzzers", 1, "--", program)

    first = host("a", target)
    running(processes, coordinator.state, 1)
    second = host("b", shutil.copy(old, short_tmp / "target"))
    document = running(processes, coordinator.state, 2)
    assert len(set(roles(document))) == 2
    assert [worker["old_build"] for worker in document["workers"]] == [False, True]
    assert [note["host"] for note in document["notes"] if note["code"] == "old_build"] == ["b"]

    assert first.stop() == second.stop() == 0
    host("b", target)
    resumed = running(processes, coordinator.state, 1)
    assert roles(resumed) == roles(document) and not resumed["workers"][1]["old_build"]


def test_a_build_id_turns_the_note_on_old_builds_off(processes, short_tmp):
    coordinator = Coordinator(processes, short_tmp / "state")
    plain, worker = coordinator.analyzer(), coordinator.worker()
    ours, variant = {"name": "a", "build": plain.hello["build"]}, {"name": "b", "build": digest(b"laf")}

    def is_flagged(*attached):
        worker.send("worker_report", instances=attached)
        return worker.settle() and coordinator.status()["workers"][0]["old_build"]

    assert not is_flagged(ours, variant) and is_flagged(variant)
    named = coordinator.analyzer(has_build_id=True)
    assert named.is_welcome and not is_flagged(variant)
