"""Runs one campaign until it has used its CPU seconds, and measures its queue."""

import json
import os
import re
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Optional

from bench.campaign.bugs import first_triggers
from bench.campaign.meter import Meter, end_descendants
from bench.campaign.plan import Trial
from support.afl import AFL_ENV, fuzzer_stats
from support.coverage import edges_of

POLL_S = 0.1
STALL_S = 120  # with no CPU time used
STOP_S = 30

Process = subprocess.Popen[bytes]


class TrialError(Exception):
    pass


@dataclass(frozen=True)
class Outcome:
    curve: list[tuple[float, int]]  # CPU seconds and edges, at each rise
    executions: int
    mutator: dict[str, object]  # from `shiftwork status --json`
    start_edges: int = 0  # of the inputs that it began with
    bugs: dict[str, float] = field(default_factory=dict)  # CPU seconds to each known one

    @property
    def edges(self) -> int:
        return self.edges_at(float("inf"))

    def edges_at(self, seconds: float) -> int:
        return max((edges for when, edges in self.curve if when <= seconds), default=0)

    def seconds_to(self, wanted: float) -> float:
        return min((when for when, edges in self.curve if edges >= wanted), default=float("inf"))

    @staticmethod
    def load(path: Path) -> "Outcome":
        return Outcome(**json.loads(path.read_text()))


def _environment(trial: Trial, core: Optional[int]) -> dict[str, str]:
    env = {name: value for name, value in os.environ.items() if not name.startswith(("AFL_", "SHIFTWORK_"))}
    env.update({**AFL_ENV, **trial.arm.env})
    if core is not None:
        del env["AFL_NO_AFFINITY"]
    return env


def _seeds(trial: Trial) -> Path:
    if trial.start == "seeded":
        return trial.target.seeds
    if trial.start == "levelled":
        return trial.levelling.folder / "corpus"
    (trial.folder / "seeds").mkdir()
    (trial.folder / "seeds" / "empty").write_bytes(b"\n")  # afl-fuzz refuses a file of no bytes
    return trial.folder / "seeds"


def _instances(out: Path) -> list[Path]:
    return [queue.parent for queue in out.glob("[!.]*/queue") if queue.parent.name != "shiftwork-sync"]


def _saved(out: Path) -> set[str]:
    """As text, which is cheap enough to list ten times a second."""
    folders = [folder for at in _instances(out) for name in ("queue", "crashes") for folder in at.glob(name)]
    of_engines = [folder.parent / name for folder in out.glob("*/artifacts")
                  for name in ("corpus", "artifacts")]
    return {f"{folder}/{name}" for folder in folders + of_engines if folder.exists()
            for name in os.listdir(folder)
            if name.startswith("id:") or (folder in of_engines and not name.startswith("."))}


def _watch(trial: Trial, campaign: list[Process], meter: Meter, out: Path) -> dict[Path, float]:
    """The CPU seconds by which each input was saved. Those that come after the budget are left out."""
    seen: dict[str, float] = {}
    used, progress_at = 0.0, time.monotonic()
    while used < trial.settings.seconds:
        time.sleep(min(POLL_S, max(0.01, (trial.settings.seconds - used) / 2)))
        has_ended = any(process.poll() is not None for process in campaign)
        if has_ended or time.monotonic() > progress_at + STALL_S:
            raise TrialError(
                f"the campaign stopped or stalled after {used:.1f} CPU seconds: see {trial.folder}/log"
            )
        saved = _saved(out)
        if (now := meter.seconds()) > used:
            used, progress_at = now, time.monotonic()
        seen.update(dict.fromkeys(saved - seen.keys(), min(used, trial.settings.seconds)))
    return {Path(path): when for path, when in seen.items()}


def _curve(trial: Trial, queue: dict[Path, float], seeds: Path) -> tuple[list[tuple[float, int]], int]:
    """Also returns the seeds' edges."""
    first = [(0.0, path.read_bytes()) for path in seeds.rglob("*") if path.is_file()]
    entries = first + [(when, path.read_bytes()) for path, when in queue.items()]
    edges = edges_of(trial.settings.afl, trial.target.program, [data for _, data in entries])
    reached: set[bytes] = set()
    curve: dict[float, int] = {}
    for when, data in sorted(entries):
        if not edges[data] <= reached:
            reached |= edges[data]
            curve[when] = len(reached)
    return list(curve.items()), curve.get(0.0, 0)


def _status(trial: Trial, out: Path) -> dict[str, dict[str, object]]:
    if not trial.arm.build:
        return {"mutator": {}}
    status = subprocess.run(
        [trial.arm.build / "shiftwork", "status", "--json", "--state", out], capture_output=True
    )
    return dict(json.loads(status.stdout))


def _executions(trial: Trial, out: Path, status: dict[str, dict[str, object]]) -> int:
    if not (trial.settings.engine or trial.arm.libfuzzer_share):
        return sum(int(fuzzer_stats(instance).get("execs_done", 0)) for instance in _instances(out))
    if trial.arm.build:
        return int(str(status["fuzzers"]["executions"]))
    log = (trial.folder / "log").read_text(errors="replace")
    counts = [int(count) for count in re.findall(r"^(?:#|stat::number_of_executed_units: )(\d+)", log, re.M)]
    return sum(count for count, following in zip(counts, [*counts[1:], 0]) if following < count)


def _fuzz(trial: Trial, seeds: Path, out: Path, core: Optional[int]) -> dict[Path, float]:
    meter = Meter()
    out.mkdir()
    with open(trial.folder / "log", "ab") as log:
        campaign = [
            subprocess.Popen(command, env=_environment(trial, core) | env, cwd=trial.folder,
                             stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            for command, env in trial.commands(seeds, out, core)
        ]
    try:
        return _watch(trial, campaign, meter, out)
    finally:
        for process in campaign:
            process.terminate()
        for process in campaign:
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_S)
        end_descendants()


def _keep_corpus(trial: Trial, queue: dict[Path, float]) -> None:
    (trial.folder / "corpus").mkdir()
    for number, path in enumerate(sorted(queue)):
        shutil.copyfile(path, trial.folder / "corpus" / f"{number:06}")


def run_trial(trial: Trial, core: Optional[int]) -> Outcome:
    """Writes trial.record. The fuzzer is bound to `core`, if there is one."""
    shutil.rmtree(trial.folder, ignore_errors=True)
    trial.folder.mkdir(parents=True)
    seeds, out = _seeds(trial), trial.folder / "out"
    seen = {path: when for path, when in _fuzz(trial, seeds, out, core).items() if path.exists()}
    queue = {path: when for path, when in seen.items() if path.parent.name in ("queue", "corpus")}
    if not queue:
        raise TrialError(f"fuzzing never began: see {trial.folder}/log")
    status = _status(trial, out)
    curve, start_edges = _curve(trial, queue, seeds)
    bugs = first_triggers(trial.target, seen)
    outcome = Outcome(curve, _executions(trial, out, status), status["mutator"], start_edges, bugs)
    if trial.settings.keep:
        _keep_corpus(trial, queue)
    partial = trial.record.with_suffix(".partial")
    partial.write_text(json.dumps(asdict(outcome)))
    partial.rename(trial.record)
    if not trial.settings.keep:
        shutil.rmtree(trial.folder)
    return outcome
