"""Compares the analyzer's fork-server client with afl-fuzz, and measures an analysis's bookkeeping.

Speed is runs a second on a trivial target, against the same version's afl-fuzz bound to a core, as it is
by default. Trials are interleaved, and medians are shown. Bookkeeping is the share of an analysis's time
that passes outside the target's runs: making probes, handing them over, reading the map and judging it.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

from support.afl import AFL_ENV, Afl, afl_versions, fuzzer_stats, newest_afl
from support.moods import GOOD, MODES, moods
from support.project import BUILD
from support.real_targets import real_target

SPEED_BAR = 0.95
BOOKKEEPING_BAR = 0.10


def measure(mode: str, seconds: int, sample: Path, target: list[str]) -> dict[str, int]:
    command = [str(BUILD / "tests" / "forkserver_bench"), mode, str(seconds), str(sample), *target]
    figures: dict[str, int] = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return figures


def our_speed(seconds: int, seed: Path, target: list[str]) -> float:
    figures = measure("runs", seconds, seed, target)
    return figures["executions"] / figures["elapsed_us"] * 1e6


def afl_speed(afl: Afl, seconds: int, seed: Path, target: list[str]) -> float:
    env = {**os.environ, **AFL_ENV, "AFL_TRY_AFFINITY": "1"}
    del env["AFL_NO_AFFINITY"]
    with tempfile.TemporaryDirectory() as out:
        command = [str(afl.fuzz), "-V", str(seconds), "-G", "64", "-i", str(seed.parent), "-o", out, "--"]
        subprocess.run([*command, *target], env=env, capture_output=True, check=True)
        return float(fuzzer_stats(Path(out, "default"))["execs_per_sec"])


def report_speed(modes: list[str], trials: int, seconds: int, seed: Path) -> None:
    print(f"| AFL++ | Target | afl-fuzz, runs/s | shiftwork, runs/s | Ratio (bar: {SPEED_BAR}) |")
    print("| --- | --- | --- | --- | --- |")
    for afl in afl_versions():
        for mode in modes:
            target = moods(afl, mode, "-DTRIVIAL")
            their_trials, our_trials = [], []
            for _ in range(trials):
                their_trials.append(afl_speed(afl, seconds, seed, target))
                our_trials.append(our_speed(seconds, seed, target))
            theirs, ours = median(their_trials), median(our_trials)
            print(
                f"| {afl.version} | {mode} | {theirs:,.0f} | {ours:,.0f} | {ours / theirs:.2f} |", flush=True
            )


def report_bookkeeping(trials: int, seconds: int, sample: Path | None) -> None:
    png = real_target("png", newest_afl())
    sample = sample or min(png.seeds.iterdir())
    print(f"| Search of {sample.name} | Time per run, µs | Bookkeeping (bar: {BOOKKEEPING_BAR:.0%}) |")
    print("| --- | --- | --- |")
    for search in ("default", "paper"):
        runs = [measure(search, seconds, sample, [str(png.program)]) for _ in range(trials)]
        per_run = median(run["elapsed_us"] / run["executions"] for run in runs)
        share = median(1 - run["target_us"] / run["elapsed_us"] for run in runs)
        print(f"| {search} | {per_run:.1f} | {share:.1%} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run forkserver", description=__doc__)
    parser.add_argument("--trials", type=int, default=3)
    parser.add_argument("--seconds", type=int, default=3, help="of each trial")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=["libfuzzer", "fork-stdin", "fork-file"])
    parser.add_argument("--png", type=Path, help="the PNG to analyze, instead of the target's seed")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as seeds:
        seed = Path(seeds, "seed")
        seed.write_bytes(GOOD)
        report_speed(options.modes, options.trials, options.seconds, seed)
    print()
    report_bookkeeping(options.trials, options.seconds, options.png)


if __name__ == "__main__":
    main()
