"""The coordinator under load: 256 workers, one of them stalled, and 64 analyzers, over CURVE on loopback.

The inputs are 1 KiB and all new. Each analyzer answers a job after 50 ms. The same is done with a tenth of
the inputs, to show how the time grows. The state folder needs about 2 GB for a million inputs.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from support.ports import free_port
from support.project import BUILD, SHIFTWORK

MIB = 1 << 20


@dataclass
class Figures:
    seconds: float
    cpu_seconds: float
    analyses: int
    peak_bytes: int
    log_bytes: int
    database_bytes: int
    restart_s: float
    status_s: float
    stopped_status_s: float


def start_coordinator(state: Path, endpoint: str) -> "subprocess.Popen[bytes]":
    """Returns once it answers."""
    command = [
        str(SHIFTWORK),
        "coordinator",
        "--state",
        str(state),
        "--listen",
        endpoint,
        "--log-level",
        "error",
    ]
    coordinator = subprocess.Popen(command)
    ask = [str(SHIFTWORK), "status", "--json", "--connect", f"ipc://{state}/coordinator.sock"]
    while json.loads(subprocess.run(ask, capture_output=True).stdout)["health"] == "stopped":
        if coordinator.poll() is not None:
            raise SystemExit("the coordinator did not start")
    return coordinator


def time_status(state: Path, inputs: int) -> float:
    times = []
    for _ in range(9):
        started = time.monotonic()
        printed = subprocess.run(
            [SHIFTWORK, "status", "--json", "--state", state], capture_output=True
        ).stdout
        times.append(time.monotonic() - started)
        if json.loads(printed)["inputs"]["unique"] < inputs:
            raise SystemExit("acknowledged inputs are missing")
    return statistics.median(times)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_bytes(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024


def measure(folder: Path, inputs: int) -> Figures:
    state, key, endpoint = folder / "state", folder / "load.key", f"tcp://127.0.0.1:{free_port()}"
    key.write_bytes(subprocess.check_output([SHIFTWORK, "keys", "add", "load", "--state", state]))
    coordinator = start_coordinator(state, endpoint)
    try:
        run = json.loads(subprocess.check_output([BUILD / "tests/load_bench", endpoint, key, str(inputs)]))
        cpu, peak = cpu_seconds(coordinator.pid), peak_bytes(coordinator.pid)
        log = (state / "campaign.db-wal").stat().st_size
        coordinator.kill()
        coordinator.wait()
        started = time.monotonic()
        coordinator = start_coordinator(state, endpoint)
        restart_s = time.monotonic() - started
        status_s = time_status(state, inputs)
    finally:
        coordinator.terminate()
        coordinator.wait()
    size = (state / "campaign.db").stat().st_size
    stopped_s = time_status(state, inputs)
    return Figures(run["seconds"], cpu, run["analyses"], peak, log, size, restart_s, status_s, stopped_s)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=1_000_000)
    parser.add_argument("--folder", help="where to put the state folder, whose disk is part of the measure")
    options = parser.parse_args()
    inputs = options.inputs
    results = []
    for count in inputs // 10, inputs:
        with tempfile.TemporaryDirectory(prefix="shiftwork-load-", dir=options.folder) as folder:
            results.append(measure(Path(folder), count))
    tenth, full = results
    rows = [
        ("Inputs taken in durably, a second", f"{inputs / full.seconds:,.0f}", "10,000"),
        ("Analyses stored meanwhile, a second", f"{full.analyses / full.seconds:,.0f}", ""),
        ("Coordinator's CPU time per input", f"{full.cpu_seconds / inputs * 1e6:.0f} µs", ""),
        ("Its peak memory, one peer stalled", f"{full.peak_bytes / MIB:.0f} MiB", "256 MiB"),
        ("Its restart after kill -9", f"{full.restart_s:.2f} s", "5 s"),
        ("`status`, running", f"{full.status_s * 1000:.0f} ms", "100 ms"),
        ("`status`, stopped", f"{full.stopped_status_s * 1000:.0f} ms", "100 ms"),
        ("Time for ten times the inputs", f"{full.seconds / tenth.seconds:.1f} times", "15 times"),
        ("Database per input", f"{full.database_bytes / inputs:,.0f} bytes", ""),
        ("Write-ahead log", f"{full.log_bytes / MIB:.0f} MiB", ""),
    ]
    print(f"| Measure, with {inputs:,} inputs | Result | Bar |\n| --- | --- | --- |")
    for row in rows:
        print("| " + " | ".join(row) + " |")


if __name__ == "__main__":
    main()
