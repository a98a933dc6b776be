"""How long a 1 KiB queue entry takes to have usable relations, with an idle analyzer. Bar: 250 ms.

Runs `shiftwork run`, pauses its fuzzer so that the analyzer goes idle, and then writes distinct PNG files,
with no parent in their names, to another instance's queue. The clock runs from each file's close until the
database that the mutators read has relations for it.
"""

import argparse
import os
import random
import signal
import statistics
import struct
import sys
import time
import zlib
from pathlib import Path

from support.afl import fuzzer_stats, newest_afl
from support.campaign import FakeInstance, figure, local_relations, workbench
from support.processes import Processes
from support.real_targets import real_target

BAR_MS = 250
ENTRY_BYTES = 1024
GIVE_UP_S = 30


def chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(rng: random.Random) -> bytes:
    """Random pixels, then a comment that brings it to ENTRY_BYTES."""
    width, height = rng.randint(10, 17), rng.randint(10, 17)
    pixels = b"".join(b"\0" + rng.randbytes(3 * width) for _ in range(height))
    image = (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0)) +
             chunk(b"IDAT", zlib.compress(pixels)))
    end = chunk(b"IEND", b"")
    return image + chunk(b"tEXt", b"c" * (ENTRY_BYTES - len(image) - len(end) - 12)) + end


def latency_ms(instance: FakeInstance, out: Path, content: bytes) -> float:
    instance.add(content)
    began = time.monotonic()
    while not local_relations(out, content):
        if time.monotonic() - began > GIVE_UP_S:
            return float("inf")
        time.sleep(0.002)
    return (time.monotonic() - began) * 1000


def measure(processes: Processes, out: Path, entries: int) -> list[float]:
    afl = newest_afl()
    target = real_target("png", afl)
    run = processes.start_shiftwork("run", "-i", target.seeds, "-o", out, "--fuzzers", 1, "--analyzers", 1,
                                    "--afl-fuzz", afl.fuzz, "--", target.program)
    fuzzer = int(run.wait_for(lambda: fuzzer_stats(out / "fuzzer-0").get("fuzzer_pid"), "afl-fuzz to start"))
    os.kill(fuzzer, signal.SIGSTOP)
    run.wait_for(lambda: figure(processes, out, "inputs", "analyzed"), "the analyzer to start")
    instance, rng, latencies = FakeInstance(out / "bench"), random.Random(1), []
    for _ in range(entries):
        run.wait_for(lambda: figure(processes, out, "inputs", "pending") == 0, "an idle analyzer")
        latencies.append(latency_ms(instance, out, png(rng)))
    return latencies


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=31)
    entries = parser.parse_args().entries
    with workbench() as (processes, folder):
        latencies = measure(processes, folder / "out", entries)
    median = statistics.median(latencies)
    print(f"{entries} entries of {ENTRY_BYTES} bytes: median {median:.0f} ms (bar {BAR_MS} ms), "
          f"from {min(latencies):.0f} to {max(latencies):.0f} ms")
    return int(median > BAR_MS)


if __name__ == "__main__":
    sys.exit(main())
