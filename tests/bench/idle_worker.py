"""What an idle worker costs while it watches 64 instances of 20,000 entries each. The bar is 1% of a core.

The instances hold the same inputs, as hard links, as they would after syncing. The clock starts once the
worker has read every file and a real coordinator has every input. Each instance's plot_data grows every
five seconds, as a live fuzzer's does.
"""

import argparse
import os
import sys
import time
from pathlib import Path

from support.campaign import FakeInstance, cpu_seconds, figure, resident_mib, workbench
from support.processes import Process, Processes

BAR_PERCENT = 1.0
PLOT_EVERY_S = 5


def make_instances(out: Path, count: int, entries: int) -> list[Path]:
    folders = [FakeInstance(out / f"fuzzer-{number}").folder for number in range(count)]
    first = FakeInstance(folders[0])
    for number in range(entries):
        entry = first.add(b"%256d" % number, suffix=f",src:{number // 2:06},time:1,execs:1,op:havoc,rep:2")
        for folder in folders[1:]:
            os.link(entry, f"{folder}/queue/{entry.name}")
    return folders


def files_read(pid: int) -> int:
    return int(Path(f"/proc/{pid}/io").read_text().split("syscr:")[1].split()[0])


def wait_until_read(worker: Process, files: int) -> None:
    """Its count of read calls passes the number of files, and then all but stops."""
    before = -files
    while (now := files_read(worker.pid)) < files or now - before > 1000:
        assert worker.running, worker.output
        before = now
        time.sleep(1)


def idle_percent(worker: Process, folders: list[Path], seconds: int) -> float:
    began, spent = time.monotonic(), cpu_seconds(worker.pid)
    for step in range(0, seconds, PLOT_EVERY_S):
        for folder in folders:
            with open(folder / "plot_data", "a") as plot:
                plot.write(f"{step}, 0, 0, 20000, 0, 0, 30.09%, 0, 0, 2, 5000.00, {step * 5000}, 294\n")
        time.sleep(PLOT_EVERY_S)
    return 100 * (cpu_seconds(worker.pid) - spent) / (time.monotonic() - began)


def measure(processes: Processes, folder: Path, options: argparse.Namespace) -> float:
    out, state, endpoint = folder / "out", folder / "state", f"ipc://{folder}/hub"
    folders = make_instances(out, options.instances, options.entries)
    processes.start_shiftwork("coordinator", "--state", state, "--listen", endpoint)
    worker = processes.start_shiftwork("worker", "--connect", endpoint, "-o", out)
    wait_until_read(worker, options.instances * options.entries)
    entries: int = options.entries
    worker.wait_for(lambda: figure(processes, state, "inputs", "unique") == entries, "every input")
    print(f"reading the entries took {cpu_seconds(worker.pid):.1f} CPU seconds")
    percent = idle_percent(worker, folders, options.seconds)
    print(f"idle for {options.seconds} s: {percent:.3f}% of a core (bar {BAR_PERCENT:g}%), "
          f"{resident_mib(worker.pid):.0f} MiB resident")
    return percent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=64)
    parser.add_argument("--entries", type=int, default=20000)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    with workbench() as (processes, folder):
        return int(measure(processes, folder, options) >= BAR_PERCENT)


if __name__ == "__main__":
    sys.exit(main())
