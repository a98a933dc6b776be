"""shiftwork doctor: each fault is reported with its fix, and the steps to attach work as printed."""

import json
import re

import pytest

from support import magic_records
from support.afl import afl_versions, fuzzer_stats, saved_inputs
from support.campaign import make_seeds
from support.moods import GOOD, moods
from support.waiting import wait_for

NESTED = b"RECSN\x00\x0dA\x00\x03abcB\x00\x04defgC\x00\x02hi"


@pytest.fixture
def doctor(afl, processes, tmp_path):
    def run(*flags, seeds=(GOOD,), target=None, env=None, expect=0):
        (tmp_path / "seeds").mkdir()
        for index, seed in enumerate(seeds):
            (tmp_path / "seeds" / f"seed{index}").write_bytes(seed)
        return processes.shiftwork(
            "doctor",
            "-i",
            "seeds",
            *flags,
            "--",
            *(target or moods(afl)),
            cwd=tmp_path,
            env=env,
            expect=expect,
        ).stdout

    return run


def finding(output, grade, text):
    """The fix that goes with it."""
    found = re.search(
        rf"^  {grade} .*{re.escape(text)}.*\n(?: {{8}}.*\n)*? {{8}}fix: (.+)", output, re.MULTILINE
    )
    assert found, output
    return found[1]


def records(afl, *flags):
    return [afl.compile("strict/records.c", "-DENCODING=BE", "-DWIDTH=2", *flags)]


@pytest.mark.all_afl_versions
def test_a_healthy_target_with_fields_is_likely_to_gain(afl, doctor):
    output = doctor(seeds=[NESTED], target=records(afl))
    for expected in (
        f"afl-fuzz {afl.version}",
        "persistent mode",
        "runs a second",
        "stability: 100%",
        "with the mutator loaded",
        "is likely to gain",
    ):
        assert expected in output
    assert "FAIL" not in output


def test_a_target_with_no_fields_is_unlikely_to_gain(doctor):
    assert "unlikely to gain" in doctor(seeds=[b"plain words"])


def test_what_would_slow_a_campaign_is_a_warning(afl, doctor):
    output = doctor("--timeout", 500, seeds=[b"slow", b"crash"], target=moods(afl, "fork-file"), expect=None)
    assert "__AFL_LOOP" in finding(output, "warn", "forks for every input")
    assert "smaller" in finding(output, "warn", "speed: only")
    assert "survives" in finding(output, "warn", "crashes on seeds/seed1")


def test_unstable_edges_are_measured(afl, doctor):
    assert "state" in finding(
        doctor(seeds=[NESTED], target=records(afl, "-DUNSTABLE=true")), "warn", "stability: only"
    )


@pytest.mark.parametrize(
    "flags, options, cause, fix",
    [
        ((), {"target": ["./absent"]}, "cannot find the target", "path"),
        ((), {"target": ["cat"]}, "not instrumented", "afl-clang-fast"),
        ((), {"seeds": []}, "no seeds", "file"),
        ((), {"seeds": [b""]}, "is empty", "byte"),
        ((), {"seeds": [b"crash"]}, "crashes on", "survives"),
        (("-t", 50), {"seeds": [b"spin"]}, "hangs on", "-t"),
        (("--afl-fuzz", "./absent"), {}, "no afl-fuzz", "install"),
        (("--afl-fuzz", "/bin/true"), {}, "not AFL++'s", "install"),
        (("--mutator", "absent.so"), {}, "absent.so", "--mutator"),
        (("--mutator", "/bin/true"), {}, "afl-fuzz refuses", "do as it says"),
        ((), {"env": {"ASAN_OPTIONS": "symbolize=1"}}, "ASAN_OPTIONS", "abort_on_error=1"),
    ],
)
def test_each_failure_names_its_fix(doctor, flags, options, cause, fix):
    assert fix in finding(doctor(*flags, expect=1, **options), "FAIL", cause)


def test_a_target_that_ignores_its_input_fails(afl, doctor):
    assert "@@" in finding(
        doctor(target=[*moods(afl, "fork-stdin"), "/dev/null"], expect=1), "FAIL", "very same"
    )


def test_an_afl_fuzz_too_old_for_the_target_fails(afl, doctor):
    oldest = afl_versions()[0]
    if oldest.at_least("4.20") or not afl.at_least("4.20"):
        pytest.skip("it takes an AFL++ from before the new handshake, and one from after")
    assert "one version" in finding(doctor("--afl-fuzz", oldest.fuzz, expect=1), "FAIL", "afl-fuzz refuses")


def test_a_folder_that_is_no_campaign_is_refused(processes, tmp_path):
    assert "not an AFL++ output folder" in processes.shiftwork("doctor", tmp_path, expect=1).stderr


@pytest.mark.all_afl_versions
def test_the_printed_steps_attach_to_a_running_campaign(afl, processes, tmp_path):
    home = tmp_path / "it's here"
    (home / "seeds").mkdir(parents=True)
    (home / "seeds" / "seed").write_bytes(NESTED)
    (home / "target").symlink_to(records(afl)[0])
    instance, env = home / "out" / "one", {"XDG_STATE_HOME": tmp_path}
    fuzzer = processes.start(
        afl.fuzz, "-S", "one", "-t", 900, "-i", "seeds", "-o", "out", "--", "./target", cwd=home
    )
    fuzzer.wait_for(lambda: fuzzer_stats(instance) and len(saved_inputs(instance / "queue")) > 2, "finds")
    output = processes.shiftwork("doctor", home / "out", env=env).stdout
    assert finding(output, "warn", "one is running, without the mutator")
    coordinator, analyzer, stop, resume, status = re.findall(r"^ {6}(\S.*)", output, re.MULTILINE)

    def start(command):
        return processes.start("sh", "-c", re.sub(r"^(cd .*? && )?", r"\1exec ", command), env=env)

    start(coordinator)
    start(analyzer)
    stopping = processes.start("sh", "-c", stop)
    assert fuzzer.wait() == 0 and stopping.wait() == 0
    kept = {path.read_bytes() for path in saved_inputs(instance / "queue")}
    start(resume)

    def hits():
        shown = processes.run("sh", "-c", f"{status} --json", expect=None).stdout
        return shown and json.loads(shown)["mutator"]["hits"]

    wait_for(hits, "the mutator to use relations")
    assert len(saved_inputs(instance / "queue")) >= len(kept) and "AFL_AUTORESUME=1" in resume
    output = processes.shiftwork("doctor", instance, env=env).stdout
    assert "one is running with the mutator" in output
    assert re.findall(r"^ {6}(\S.*)", output, re.MULTILINE) == [status] and output.count(". Done: ") == 3


def test_the_steps_keep_the_users_own_mutators(afl, processes, tmp_path):
    (tmp_path / "seeds").mkdir()
    (tmp_path / "seeds" / "seed").write_bytes(NESTED)
    source = "void *afl_custom_init(void *a, unsigned s) { return a; } void afl_custom_deinit(void *d) {}"
    for name in ("a.so", "b.so"):
        processes.run("cc", "-shared", "-fPIC", "-o", tmp_path / name, "-x", "c", "-", input=source)
    command = (afl.fuzz, "-i", "seeds", "-o", "out", "--", *records(afl))
    fuzzer = processes.start(*command, cwd=tmp_path, env={"AFL_CUSTOM_MUTATOR_LIBRARY": "./a.so;./b.so"})
    fuzzer.wait_for(lambda: fuzzer_stats(tmp_path / "out" / "default"), "its statistics")
    output = processes.shiftwork("doctor", tmp_path / "out").stdout
    assert re.search(r"AFL_CUSTOM_MUTATOR_LIBRARY=\./a\.so;\./b\.so;/[^;]*libshiftwork-mutator\.so'", output)


def test_the_analyzer_is_given_the_cmplog_build_of_another_instance(afl, processes, tmp_path):
    make_seeds(tmp_path / "seeds", magic_records.SEED)
    (tmp_path / "cmplog").symlink_to(afl.compile("magic_records.c", env={"AFL_LLVM_CMPLOG": "1"}))
    for flags in ("-M", "main"), ("-S", "second", "-c", "./cmplog"):
        fuzzer = processes.start(afl.fuzz, *flags, "-i", "seeds", "-o", "out", "--",
                                 afl.compile("magic_records.c"), cwd=tmp_path)
        fuzzer.wait_for(lambda: fuzzer_stats(tmp_path / "out" / flags[1]), "its statistics")
    output = processes.shiftwork("doctor", tmp_path / "out").stdout
    assert f" --instance {tmp_path}/out/main --cmplog-build {tmp_path}/cmplog -- " in output
