"""Queues that stock AFL++ made, cached by target, version and limit."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.afl import AFL_ENV, Afl
from support.project import CACHE, locked
from support.real_targets import Target


def stock_queue(afl: Afl, target: Target, *limit: str) -> Path:
    """`limit` is afl-fuzz's -E COUNT or -V SECONDS."""
    build = hashlib.sha256(target.program.read_bytes()).hexdigest()[:16]
    home = CACHE / "stock-queues" / f"{target.folder.name}-{afl.version}-{build}{''.join(limit)}"
    # A seed makes the queue repeatable, but also slows the fuzzer, which then stops favouring quick inputs.
    seed = ["-s", "1"] if "-E" in limit else []
    with locked(home):
        if not (home / "queue").exists():
            print(f"fuzzing {target.folder.name} with stock AFL++ ({' '.join(limit)})", file=sys.stderr)
            shutil.rmtree(home / "out", ignore_errors=True)
            with open(home / "log", "wb") as log:
                subprocess.run([afl.fuzz, "-i", target.seeds, "-o", home / "out", *seed, *limit, "--",
                                target.program], env={**os.environ, **AFL_ENV}, stdout=log, stderr=log,
                               check=True)
            (home / "out/default/queue").rename(home / "queue")
            shutil.rmtree(home / "out")
    return home / "queue"
