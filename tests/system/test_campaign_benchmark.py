"""The campaign benchmark's instruments, and one tiny run of it."""

import json
import sys

import pytest

from bench.campaign.significance import mann_whitney
from bench.campaign.trial import Outcome
from support.campaign import make_seeds
from support.processes import descendants, is_running
from support.project import ROOT

pytestmark = pytest.mark.unsanitized

# A child that has ended, and an orphan that is still there, each use a third of a second.
METERED = """
import subprocess, sys
from bench.campaign.meter import Meter, end_descendants
spin = "import os, time\\nif {} and os.fork(): os._exit(0)\\nwhile time.process_time() < 0.33: pass\\n{}"
meter = Meter()
subprocess.run([sys.executable, "-c", spin.format(False, "")])
orphan = [sys.executable, "-c", spin.format(True, "print(flush=True); time.sleep(600)")]
subprocess.Popen(orphan, stdout=subprocess.PIPE).stdout.readline()
print(meter.seconds())
end_descendants()
"""


@pytest.mark.parametrize(
    "first, second, p",
    [
        ([1, 2, 3, 4, 5], [6, 7, 8, 9, 10], 2 / 252),
        ([1, 2, 3, 4, 6], [5, 7, 8, 9, 10], 4 / 252),
        ([1, 1, 1], [2, 2, 2], 2 / 20),
        ([3, 3], [3, 3, 3], 1),
    ],
)
def test_p_values_are_exact(first, second, p):
    assert mann_whitney(first, second) == mann_whitney(second, first) == pytest.approx(p)


def test_ended_children_and_orphans_are_charged(processes):
    assert float(processes.run(sys.executable, "-c", METERED, cwd=ROOT / "tests").stdout) >= 0.6


def test_it_reports_resumes_and_refuses_other_conditions(afl, processes, tmp_path):
    folder, results = tmp_path / "sealed", tmp_path / "results"
    (folder / "seeds").mkdir(parents=True)
    (folder / "seeds" / "seed").write_bytes(bytes(8))
    (folder / "target").symlink_to(afl.compile("sealed.c"))
    command = [ROOT / "tests/bench/run", "campaign", folder, "--results", results, "--trials", 1, "--no-bind"]

    first = processes.run(*command, "--seconds", 1, "--jobs", 2)
    assert "| sealed | shiftwork | 1 |" in first.stdout
    assert json.loads((results / "sealed/stock/0.json").read_text())["executions"] > 0
    assert (results / "sealed.svg").read_text().count("<polyline") == 2

    again = processes.run(*command, "--seconds", 1)
    assert again.stdout == first.stdout and "trials left" not in again.stderr
    assert "another seconds" in processes.run(*command, "--seconds", 2, expect=1).stderr


def test_ending_it_ends_its_trials(afl, processes, tmp_path):
    folder, results = tmp_path / "sealed", tmp_path / "results"
    make_seeds(folder / "seeds", bytes(8))
    (folder / "target").symlink_to(afl.compile("sealed.c"))
    benchmark = processes.start(ROOT / "tests/bench/run", "campaign", folder, "--results", results,
                                "--no-bind", "--seconds", 3600, "--arms", "stock")
    benchmark.wait_for(lambda: list(results.glob("sealed/stock/0/out/*/fuzzer_stats")), "a fuzzer")
    started = descendants(benchmark.pid)
    assert benchmark.stop() == 1 and "interrupted" in benchmark.output
    assert started and not any(map(is_running, started))


def test_several_fuzzers_go_on_from_stocks_queue_and_bugs_are_timed(afl, processes, tmp_path):
    folder, results = tmp_path / "sealed", tmp_path / "results"
    make_seeds(folder / "seeds", b"bug")
    (folder / "target").symlink_to(afl.compile("sealed.c"))
    (folder / "bugs").write_text('#!/bin/sh\n[ "$(wc -c <"$1")" -ge 8 ] && echo BUG1\n')
    (folder / "bugs").chmod(0o700)
    report = processes.run(
        ROOT / "tests/bench/run", "campaign", folder, "--results", results, "--trials", 1, "--jobs", 2,
        "--keep", "--seconds", 2, "--fuzzers", 2, "--starts", "levelled", "--levelling-seconds", 1,
    ).stdout
    levelled = Outcome.load(results / "levelling/sealed/stock/0.json")
    assert levelled.edges > levelled.start_edges > 0
    for arm in "stock", "shiftwork":
        assert f"| sealed-levelled | {arm} | {levelled.edges} |" in report
        assert len(list(results.glob(f"sealed-levelled/{arm}/0/out/fuzzer-*/queue"))) == 2
        assert f"| sealed-levelled | BUG1 | {arm} | " in report
    assert list(levelled.bugs) == ["BUG1"] and 0 < levelled.bugs["BUG1"] <= 1
