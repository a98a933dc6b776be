"""`shiftwork coverage`, with clang, llvm-profdata and llvm-cov."""

import json
import shutil
from pathlib import Path

import pytest

from support.campaign import figure, make_seeds
from support.project import TARGET_SOURCES
from support.wire import Coordinator

SOURCE = TARGET_SOURCES / "hard_check.c"
FLAGS = "-O1", "-fprofile-instr-generate", "-fcoverage-mapping", "-fsanitize=fuzzer"


def coverage_build(processes, folder, *flags, source=SOURCE, compiler="clang"):
    processes.run(compiler, *FLAGS, *flags, "-o", folder / "covered", source)
    return folder / "covered"


def campaign_of(processes, state, *inputs):
    hub = Coordinator(processes, state)
    hub.worker().upload(*inputs)
    return state


def report_of(processes, state, *words):
    return json.loads(processes.shiftwork("coverage", "--json", "--state", state, *words).stdout)


def line_with(text):
    return next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line)


def test_the_hard_check_of_a_running_campaign_is_the_first_blocker(afl, processes, short_tmp):
    out, seeds = short_tmp / "out", make_seeds(short_tmp / "seeds", b"plain", b"Signed", b"Signed too", b"!")
    run = processes.start_shiftwork("run", "-i", seeds, "-o", out, "--fuzzers", 1, "--", afl.compile(SOURCE))
    build = coverage_build(processes, short_tmp)
    run.wait_for(lambda: figure(processes, out, "inputs", "analyzed") >= 4, "the seeds' edges")

    report = report_of(processes, out, "--html", short_tmp / "pages", "--", build)
    assert report["inputs"]["replayed"] < report["inputs"]["in_campaign"]
    assert report["totals"]["functions"] == {"covered": 4, "total": 8}
    assert [file["path"] for file in report["files"]] == [str(SOURCE)]
    assert 0 < report["files"][0]["branches"]["covered"] < report["files"][0]["branches"]["total"]
    first, second, *rest = report["blockers"]
    assert (first["line"], first["never"]) == (line_with("hash(data, size) !="), "false")
    assert first["function"] == "read_signed" and first["source"].startswith("if (hash(")
    assert sorted(first["functions_behind"]) == ["do_add", "do_multiply", "run_program"]
    assert Path(first["input"]["path"]).read_bytes().startswith(b"S")
    assert (second["line"], second["functions_behind"]) == (line_with("case 7"), ["legacy_reader"])
    assert len(Path(second["input"]["path"]).read_bytes()) >= 2
    assert [(found["never"], found["lines_behind"]) for found in rest
            if found["line"] == line_with("2000000")] == [("true", 1)]
    assert "hard_check.c" in (short_tmp / "pages/index.html").read_text()

    text = processes.shiftwork("coverage", "--state", out, "--blockers", 1, "--", build)
    assert f"hard_check.c:{first['line']} in read_signed" in text.stdout and "4/8" in text.stdout
    assert "legacy_reader" not in text.stdout and "replaying" in text.stderr


def test_inputs_that_crash_or_hang_are_survived_and_the_one_that_gets_there_is_found(processes, short_tmp):
    others = [b"x%d" % number for number in range(140)]
    state = campaign_of(processes, short_tmp / "state", b"Crash", b"Hang", *others, b"S77")
    report = report_of(processes, state, "-t", 2000, "--", coverage_build(processes, short_tmp, "-DFRAGILE"))
    assert report["inputs"] == {"in_campaign": 143, "replayed": 143, "crashed": 1, "hung": 1, "skipped": 0}
    assert Path(report["blockers"][0]["input"]["path"]).read_bytes() == b"S77"
    in_macro = next(found for found in report["blockers"] if found["functions_behind"] == ["complain"])
    assert in_macro["source"] == "REQUIRE(size >= 2);"


def test_methods_and_templates_are_followed_in_sources_that_have_moved(processes, short_tmp):
    (short_tmp / "old").mkdir()
    (short_tmp / "old/a.cc").write_text("""
        namespace fonts {
        template <typename T> T scale(T value) { return value * 2; }
        struct Machine {
            int execute(int code) const { return scale(code) + scale(1L); }
        };
        }
        extern "C" int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
            if (size > 1000)
                return 0;
            else if (size < 2 || data[1] != 'y')
                return 0;
            return fonts::Machine().execute(data[0]) * 0;
        }""")
    build = coverage_build(processes, short_tmp, source=short_tmp / "old/a.cc", compiler="clang++")
    (short_tmp / "old").rename(short_tmp / "new")
    state = campaign_of(processes, short_tmp / "state", b"a", b"xx")
    assert "--path-equivalence" in processes.shiftwork("coverage", "--state", state, "--", build).stderr
    moved = f"{short_tmp}/old,{short_tmp}/new"
    blocker = report_of(processes, state, "--path-equivalence", moved, "--", build)["blockers"][0]
    assert (blocker["source"], blocker["never"]) == ("else if (size < 2 || data[1] != 'y')", "false")
    assert blocker["functions_behind"][0] == "fonts::Machine::execute(int) const"
    assert len(blocker["functions_behind"]) == 2 and "fonts::scale<" in blocker["functions_behind"][1]
    assert Path(blocker["input"]["path"]).read_bytes() == b"xx"


@pytest.fixture
def complaint(processes, short_tmp):
    state = campaign_of(processes, short_tmp / "state", b"Crash")
    return lambda *words: processes.shiftwork("coverage", "--state", state, *words, expect=1).stderr


def test_a_wrong_build_is_told_how_to_be_made(afl, processes, short_tmp, complaint):
    assert "-fprofile-instr-generate -fcoverage-mapping" in complaint("--", afl.compile(SOURCE))
    assert "1 crashed it" in complaint("--", coverage_build(processes, short_tmp, "-DFRAGILE"))


def test_the_version_of_llvm_that_is_needed_is_named(processes, short_tmp, complaint):
    build = coverage_build(processes, short_tmp)
    version = processes.run("clang", "-dumpversion").stdout.split(".")[0]
    assert f"install llvm-{version}" in complaint("--llvm-bin", short_tmp, "--", build)

    # As a later compiler's: the raw profile's version follows its magic number.
    wrapper = short_tmp / "wrapper"
    wrapper.write_text(f'''#!/bin/sh
        "{build}" "$1"
        printf 'c' | dd of="$(echo "$(dirname "$LLVM_PROFILE_FILE")"/*)" bs=1 seek=8 conv=notrunc\n''')
    shutil.copymode(build, wrapper)
    assert f"the tools of LLVM {version}" in complaint("--object", build, "--", wrapper, "@@")
