"""shiftwork's share of the CPU time, minute by minute, beside an engine on a target with nothing to learn."""

import argparse
import re
import shutil
import sys

from bench.mutator import OUR_LIBRARIES
from support.afl import newest_afl
from support.campaign import workbench
from support.project import SHIFTWORK
from support.real_targets import real_target

ROW = re.compile(r"^ *(\d+) +(\S+) +(\S+) *$", re.MULTILINE)
CLOCK = "[vdso]"  # the engine reads it too, so counting it as ours errs against us


def shares(report: str, engine: str) -> tuple[float, float]:
    """Those of the mutator, and of every process but the engine's."""
    rows = [(int(samples), command, library) for samples, command, library in ROW.findall(report)]
    total = sum(samples for samples, _, _ in rows)
    mutator = sum(samples for samples, command, library in rows
                  if command == engine and (OUR_LIBRARIES.match(library) or library == CLOCK))
    return mutator / total, sum(samples for samples, command, _ in rows if command != engine) / total


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run idle_engine", description=__doc__)
    parser.add_argument("--engine", choices=("libfuzzer", "libafl"), default="libfuzzer")
    parser.add_argument("--minutes", type=int, choices=(1, 2, 4, 5, 10), default=4)
    options = parser.parse_args()
    if not shutil.which("perf"):
        sys.exit("idle_engine: perf is missing: install linux-perf")
    afl, engine, seconds = newest_afl(), options.engine, 60 * options.minutes
    target = real_target("json", afl, False, engine)
    with workbench() as (processes, folder):
        config, profile = folder / "roles.ini", folder / "perf.data"
        config.write_text(f"[fuzzer.{engine}]\nengine = {engine}\nbuild = {target.folder / engine}\n")
        run = processes.start("perf", "record", "-e", "cpu-clock", "-F", 500, "-o", profile, "--",
                              SHIFTWORK, "run", "--config", config, "--analyzers", 1, "--afl-fuzz", afl.fuzz,
                              "--time", seconds, "-i", target.seeds, "-o", folder / "out",
                              "--", target.program)
        if run.wait(seconds + 60):
            sys.exit(run.output)
        print(f"| Minute | The mutator in {engine} | The other processes |\n| --- | --- | --- |")
        for minute in range(1, options.minutes + 1):
            report = processes.run("perf", "report", "-i", profile, "--stdio", "--fields", "sample,comm,dso",
                                   "--sort", "comm,dso", "--time", f"{100 // options.minutes}%/{minute}")
            mutator, others = shares(report.stdout, engine)
            print(f"| {minute} | {mutator:.1%} | {others:.1%} |")


if __name__ == "__main__":
    main()
