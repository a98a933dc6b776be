"""Runs one campaign until it has used its CPU seconds, and measures its queue."""

import json
import os
import shutil
import subprocess
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Optional

from bench.campaign.meter import Meter, end_descendants
from bench.campaign.plan import Trial
from support.afl import AFL_ENV, fuzzer_stats, saved_inputs
from support.coverage import edges_of

POLL_S = 0.1
STALL_S = 120  # with no CPU time used
STOP_S = 30


class TrialError(Exception):
    pass


@dataclass(frozen=True)
class Outcome:
    curve: list[tuple[float, int]]  # CPU seconds and edges, at each rise
    executions: int
    mutator: dict[str, object]  # from `shiftwork status --json`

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
    (trial.folder / "seeds").mkdir()
    (trial.folder / "seeds" / "empty").write_bytes(b"\n")  # afl-fuzz refuses a file of no bytes
    return trial.folder / "seeds"


def _instance(out: Path) -> Optional[Path]:
    return next(
        (queue.parent for queue in out.glob("[!.]*/queue") if queue.parent.name != "shiftwork-sync"), None
    )


def _watch(trial: Trial, campaign: "subprocess.Popen[bytes]", meter: Meter, out: Path) -> dict[str, float]:
    """The CPU seconds by which each queue entry was there. Those that come after the budget are left out."""
    seen: dict[str, float] = {}
    used, progress_at = 0.0, time.monotonic()
    while used < trial.settings.seconds:
        time.sleep(min(POLL_S, max(0.01, (trial.settings.seconds - used) / 2)))
        if campaign.poll() is not None or time.monotonic() > progress_at + STALL_S:
            raise TrialError(
                f"the campaign stopped or stalled after {used:.1f} CPU seconds: see {trial.folder}/log"
            )
        instance = _instance(out)
        names = os.listdir(instance / "queue") if instance else []
        if (now := meter.seconds()) > used:
            used, progress_at = now, time.monotonic()
        seen.update({name: min(used, trial.settings.seconds) for name in names if name not in seen})
    return seen


def _curve(trial: Trial, instance: Path, seen: dict[str, float]) -> list[tuple[float, int]]:
    entries = [
        (seen[path.name], path.read_bytes()) for path in saved_inputs(instance / "queue") if path.name in seen
    ]
    edges = edges_of(trial.settings.afl, trial.target.program, [data for _, data in entries])
    reached: set[bytes] = set()
    curve: dict[float, int] = {}
    for when, data in sorted(entries):
        if not edges[data] <= reached:
            reached |= edges[data]
            curve[when] = len(reached)
    return list(curve.items())


def _mutator_status(trial: Trial, out: Path) -> dict[str, object]:
    if not trial.arm.build:
        return {}
    status = subprocess.run(
        [trial.arm.build / "shiftwork", "status", "--json", "--state", out], capture_output=True
    )
    return dict(json.loads(status.stdout)["mutator"])


def _fuzz(trial: Trial, out: Path, core: Optional[int]) -> dict[str, float]:
    meter = Meter()
    with open(trial.folder / "log", "wb") as log:
        campaign = subprocess.Popen(
            trial.command(_seeds(trial), out, core),
            env=_environment(trial, core),
            cwd=trial.folder,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        return _watch(trial, campaign, meter, out)
    finally:
        campaign.terminate()
        with suppress(subprocess.TimeoutExpired):
            campaign.wait(STOP_S)
        end_descendants()


def run_trial(trial: Trial, core: Optional[int]) -> Outcome:
    """Writes trial.record. The fuzzer is bound to `core`, if there is one."""
    shutil.rmtree(trial.folder, ignore_errors=True)
    trial.folder.mkdir(parents=True)
    out = trial.folder / "out"
    seen = _fuzz(trial, out, core)
    instance = _instance(out)
    if not instance or not seen:
        raise TrialError(f"fuzzing never began: see {trial.folder}/log")
    executions = int(fuzzer_stats(instance).get("execs_done", 0))
    outcome = Outcome(_curve(trial, instance, seen), executions, _mutator_status(trial, out))
    partial = trial.record.with_suffix(".partial")
    partial.write_text(json.dumps(asdict(outcome)))
    partial.rename(trial.record)
    if not trial.settings.keep:
        shutil.rmtree(trial.folder)
    return outcome
