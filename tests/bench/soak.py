"""Twenty minutes of nodes coming and going: memory, descriptors and write-ahead logs must stay flat.

A coordinator, a worker with a real afl-fuzz and an analyzer stay up throughout, over CURVE on loopback.
Every few seconds another worker or analyzer joins, and an earlier one is ended with SIGTERM or SIGKILL;
half of the workers come back with their old folder. New inputs and crashes are fed in all the while. A
measure is flat if its peak in the last quarter is within a margin of its peak in the first half. At the end
every crash must be in the campaign.
"""

import argparse
import os
import random
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from support.afl import newest_afl
from support.campaign import (FakeInstance, contents, exported, make_seeds, resident_mib, status, three_sizes,
                              workbench)
from support.ports import free_port
from support.processes import Process, Processes

TURN_S = 2
INPUTS_PER_TURN = 20
VISITORS = 4


@dataclass
class Measure:
    name: str
    read: Callable[[], float]
    slack: float
    samples: list[float] = field(default_factory=list)

    def peaks(self) -> tuple[float, float]:
        count = len(self.samples)
        return max(self.samples[:count // 2 + 1]), max(self.samples[count * 3 // 4:])

    def is_flat(self) -> bool:
        early, late = self.peaks()
        return late <= early * 1.1 + self.slack


def descriptors(pid: int) -> float:
    return len(os.listdir(f"/proc/{pid}/fd"))


def file_mib(path: Path) -> float:
    return path.stat().st_size / 2**20 if path.exists() else 0


class Soak:
    def __init__(self, processes: Processes, folder: Path, seed: int) -> None:
        self.processes, self.folder, self.rng = processes, folder, random.Random(seed)
        self.afl = newest_afl()
        self.target = self.afl.compile("three_sizes.c")
        self.state, self.key = folder / "state", folder / "key"
        self.endpoint = f"tcp://127.0.0.1:{free_port()}"
        self.key.write_text(processes.shiftwork("keys", "add", "soak", "--state", self.state).stdout)
        self.hosts: dict[str, FakeInstance] = {}
        self.visitors: dict[str, Process] = {}
        self.crashes: set[bytes] = set()
        self.visits = 0
        seeds = make_seeds(folder / "seeds", three_sizes())
        self.residents = {
            "coordinator": processes.start_shiftwork("coordinator", "--state", self.state, "--listen",
                                                     self.endpoint, "--sync-interval", 5),
            "worker": self.worker("home", "-i", seeds, "--fuzzers", 1, "--afl-fuzz", self.afl.fuzz, "--",
                                  self.target),
            "analyzer": self.analyzer(),
        }

    def worker(self, name: str, *flags: object) -> Process:
        if name not in self.hosts:
            self.hosts[name] = FakeInstance(self.folder / name / "fed")
        return self.processes.start_shiftwork("worker", "--connect", self.endpoint, "--key", self.key,
                                              "--name", name, "-o", self.folder / name, *flags)

    def analyzer(self) -> Process:
        return self.processes.start_shiftwork("analyzer", "--connect", self.endpoint, "--key", self.key,
                                              "--jobs", 1, "--state", self.folder, "--", self.target)

    def measures(self) -> list[Measure]:
        local = self.folder / "home/.shiftwork"
        logs = self.state / "campaign.db-wal", local / "relations.db-wal", local / "worker.db-wal"
        pids = {role: process.pid for role, process in self.residents.items()}
        return [*(Measure(f"{role}, MiB", partial(resident_mib, pid), 8) for role, pid in pids.items()),
                *(Measure(f"{role}, files", partial(descriptors, pid), 4) for role, pid in pids.items()),
                *(Measure(f"{log.name}, MiB", partial(file_mib, log), 4) for log in logs)]

    def churn(self) -> None:
        if len(self.visitors) == VISITORS:
            leaver = self.visitors.pop(self.rng.choice(list(self.visitors)))
            leaver.stop(self.rng.choice([signal.SIGTERM, signal.SIGKILL]))
        self.visits += 1
        away = [name for name in self.hosts if name != "home" and name not in self.visitors]
        if self.rng.random() < 0.4:
            self.visitors[f"analyzer{self.visits}"] = self.analyzer()
        else:
            name = self.rng.choice(away) if away and self.rng.random() < 0.5 else f"host{self.visits}"
            self.visitors[name] = self.worker(name)

    def feed(self) -> None:
        present = [self.hosts[name] for name in self.hosts if name == "home" or name in self.visitors]
        for _ in range(INPUTS_PER_TURN):
            self.rng.choice(present).add(three_sizes(self.rng.randbytes(12), self.rng.randbytes(200)))
        crash = three_sizes(self.rng.randbytes(30), self.rng.randbytes(50))
        self.rng.choice(present).add(crash, "crashes")
        self.crashes.add(crash)

    def kept_crashes(self, export: str) -> set[bytes]:
        return contents(exported(self.processes, self.state, self.folder / export), "crashes/*")

    def lost_crashes(self) -> int:
        """A host that was killed is given one more start, as its disk still holds what it had not sent."""
        for visitor in self.visitors.values():
            visitor.stop()
        self.residents["worker"].stop()
        kept = self.kept_crashes("first-export")
        for name, host in self.hosts.items():
            if contents(host.folder, "crashes/*") - kept:
                worker = self.worker(name)
                worker.wait_for_output("serving")
                worker.stop()
        return len(self.crashes - self.kept_crashes("second-export"))


def soak(processes: Processes, folder: Path, options: argparse.Namespace) -> bool:
    fleet = Soak(processes, folder, options.seed)
    measures, ends = fleet.measures(), time.monotonic() + options.minutes * 60
    while time.monotonic() < ends:
        fleet.churn()
        fleet.feed()
        time.sleep(TURN_S)
        for role, process in fleet.residents.items():
            assert process.running, f"the {role} died:\n{process.output[-4000:]}"
        for measure in measures:
            measure.samples.append(measure.read())
    inputs, lost = status(processes, fleet.state)["inputs"], fleet.lost_crashes()
    print(f"{options.minutes:g} minutes, {fleet.visits} visits, {inputs['unique']} inputs, "
          f"{inputs['analyzed']} analyzed, {inputs['set_aside']} set aside; "
          f"{lost} of {len(fleet.crashes)} crashes lost\n")
    print("| Peak | First half | Last quarter | |\n| --- | --- | --- | --- |")
    for measure in measures:
        early, late = measure.peaks()
        print(f"| {measure.name} | {early:.1f} | {late:.1f} | {'flat' if measure.is_flat() else 'GROWING'} |")
    return lost == 0 and all(measure.is_flat() for measure in measures)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with workbench() as (processes, folder):
        return int(not soak(processes, folder, options))


if __name__ == "__main__":
    sys.exit(main())
