"""Compares the edges that shiftwork and stock AFL++ reach in the same CPU time.

Every process of an arm is charged. Run the same command again to go on after an interruption, or with more
trials, targets or arms to add to the results.
"""

import argparse
import hashlib
import json
import multiprocessing
import os
import re
import signal
import sys
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from pathlib import Path
from typing import Optional

from bench.campaign.plan import BASELINE, Arm, Settings, Trial, interleaved
from bench.campaign.report import write_report
from bench.campaign.stock_mix import MOST_FUZZERS
from bench.campaign.trial import Outcome, TrialError, run_trial
from support.afl import afl_versions, newest_afl
from support.project import BUILD, MUTATOR, SHIFTWORK
from support.real_targets import BINARY_FORMATS, Target, real_target

NAMED_ARMS = {
    arm.name: arm
    for arm in (
        Arm(BASELINE),
        Arm("shiftwork", BUILD),
        Arm("quarter-libfuzzer", BUILD, libfuzzer_share=0.25),
        Arm("half-libfuzzer", BUILD, libfuzzer_share=0.5),
        Arm("frameshift-off", env={"AFL_FRAMESHIFT_DISABLE": "1"}),
        Arm("deterministic-off", flags=("-z",)),
    )
}


def arm_of(text: str) -> Arm:
    name, _, build = text.partition("=")
    arm = (
        Arm(name, Path(build).resolve()) if build and re.fullmatch(r"[\w-]+", name) else NAMED_ARMS.get(text)
    )
    if not arm:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not one of {', '.join(NAMED_ARMS)} or NAME=BUILD_FOLDER"
        )
    return arm


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/bench/run campaign", description=__doc__)
    add = parser.add_argument
    add(
        "targets",
        nargs="+",
        metavar="TARGET",
        help="a folder that holds `target` and `seeds/`, or the name of a parser in tests/targets/real",
    )
    add("--results", type=Path, default=BUILD / "campaign", help="where trials and the report are kept")
    add("--seconds", type=positive, default=30, help="CPU seconds for each trial (default 30)")
    add("--trials", type=positive, default=5, help="for each arm and case (default 5)")
    add(
        "--arms",
        type=arm_of,
        nargs="+",
        default=[NAMED_ARMS[BASELINE], NAMED_ARMS["shiftwork"]],
        metavar="ARM",
        help="stock and shiftwork (the default), frameshift-off, deterministic-off, "
        "quarter-libfuzzer, half-libfuzzer, "
        "or NAME=BUILD_FOLDER for another build",
    )
    add("--starts", nargs="+", choices=["seeded", "empty", "levelled"], default=["seeded"])
    add("--levelling-seconds", type=positive, default=900, help="stock's time to level off (default 900)")
    add("--fuzzers", type=int, choices=range(1, MOST_FUZZERS + 1), default=1, help="in each arm (default 1)")
    add("--cmplog", action="store_true", help="give every arm the `cmplog` build that lies beside `target`")
    add("--engine", choices=["libfuzzer", "libafl"], help="fuzz the build of that name, and not with AFL++")
    add("--afl", choices=[afl.version for afl in afl_versions()], default=newest_afl().version)
    add("--jobs", type=positive, default=1, help="trials at a time (default 1)")
    add("--no-bind", action="store_true", help="on a shared machine: do not bind each fuzzer to a core")
    add("--keep", action="store_true", help="keep each trial's output folder")
    add("--report-only", action="store_true", help="report the trials that are finished, and run none")
    return parser.parse_args()


def target_of(text: str, settings: Settings, arms: list[Arm]) -> Target:
    if text in (*BINARY_FORMATS, "json") and not Path(text).exists():
        engine = "libfuzzer" if any(arm.libfuzzer_share for arm in arms) else settings.engine
        return real_target(text, settings.afl, settings.cmplog, engine)
    return Target(Path(text).resolve())


def fingerprint(*files: Path) -> str:
    for file in files:
        if not file.is_file():
            sys.exit(f"campaign: {file} is missing: build it first (see --help)")
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]


def pin_conditions(settings: Settings, targets: list[Target], arms: list[Arm]) -> None:
    """Refuses to mix these trials with earlier ones that ran under other conditions."""
    now = {"seconds": str(settings.seconds), "AFL++": settings.afl.version, "cmplog": str(settings.cmplog)}
    now |= {"fuzzers": str(settings.fuzzers), "levelling time": str(settings.levelling_seconds)}
    now["engine"] = settings.engine or "afl++"
    for target in targets:
        cmplog = [target.cmplog] if settings.cmplog else []
        seeds = sorted(path for path in target.seeds.rglob("*") if path.is_file()) or [target.seeds / "*"]
        now[f"target {target.folder.name}"] = fingerprint(target.program, *cmplog, *seeds)
    for arm in arms:
        if arm.build:
            now[f"arm {arm.name}"] = fingerprint(arm.build / SHIFTWORK.name, arm.build / MUTATOR.name)
    path = settings.results / "conditions.json"
    before = json.loads(path.read_text()) if path.exists() else {}
    if changed := [key for key in now if before.get(key, now[key]) != now[key]]:
        sys.exit(
            f"campaign: {settings.results} has trials with another {', '.join(changed)}: "
            "name a new folder with --results, or remove that one"
        )
    settings.results.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({**before, **now}, indent=1))


def run_all(trials: list[Trial], free_cores: list[Optional[int]]) -> None:
    """Each trial is watched by a process of its own, so that all below that process is the trial's."""
    waiting = [trial for trial in trials if not trial.record.exists()]
    running: dict[Future[Outcome], tuple[Trial, Optional[int]]] = {}
    with ProcessPoolExecutor(len(free_cores)) as pool:
        while waiting or running:
            while waiting and free_cores:
                job = waiting.pop(0), free_cores.pop()
                running[pool.submit(run_trial, *job)] = job
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                trial, core = running.pop(future)
                free_cores.append(core)
                print(
                    f"{trial.case} {trial.arm.name} {trial.number}: {future.result().edges} edges; "
                    f"{len(waiting) + len(running)} trials left",
                    file=sys.stderr,
                )


def interrupt(*_: object) -> None:
    """As Ctrl-C does. The trials' processes inherit this handler, and so end their campaigns."""
    for child in multiprocessing.active_children():
        child.terminate()
    raise KeyboardInterrupt


def main() -> None:
    signal.signal(signal.SIGTERM, interrupt)
    options = parse_arguments()
    afl = next(afl for afl in afl_versions() if afl.version == options.afl)
    settings = Settings(afl, options.seconds, options.cmplog, options.results.resolve(), options.keep,
                        options.fuzzers, options.levelling_seconds, options.engine)
    if options.engine and (options.fuzzers > 1 or options.cmplog):
        sys.exit("campaign: --engine runs one fuzzer, with its own tracing of comparisons")
    targets = [target_of(text, settings, options.arms) for text in options.targets]
    for names in ([target.folder.name for target in targets], [arm.name for arm in options.arms]):
        if len(set(names)) < len(names):
            sys.exit(f"campaign: two of these have the same name: {' '.join(names)}")
    is_bound = options.fuzzers == 1 and not options.no_bind
    cores: list[Optional[int]] = (
        [*sorted(os.sched_getaffinity(0))] if is_bound else [None] * options.jobs
    )
    if options.jobs > len(cores):
        sys.exit(f"campaign: there are only {len(cores)} cores: lower --jobs, or add --no-bind")
    trials = interleaved(settings, targets, options.starts, options.arms, options.trials)
    pin_conditions(settings, targets, [] if options.report_only else options.arms)
    try:
        levelling = {trial.target: trial.levelling for trial in trials if trial.start == "levelled"}
        for batch in () if options.report_only else (list(levelling.values()), trials):
            run_all(batch, cores[-options.jobs :])
    except TrialError as error:
        sys.exit(f"campaign: {error}")
    except KeyboardInterrupt:
        sys.exit("campaign: interrupted; the same command goes on from here")
    print(write_report(settings, trials))
    print(f"The report and its plots are in {settings.results}/report.md", file=sys.stderr)


if __name__ == "__main__":
    main()
