"""Harnesses built for libFuzzer and LibAFL."""

import subprocess
from functools import cache
from pathlib import Path

from support.project import CACHE, TARGET_SOURCES, locked

CANNOT_BE_HAD = 3  # the exit status of tests/targets/libafl/build


class NoLibAfl(Exception):
    pass


@cache
def libafl_library() -> Path:
    """The first call on a machine takes minutes."""
    with locked(CACHE / "libafl"):
        done = subprocess.run([TARGET_SOURCES / "libafl/build", CACHE / "libafl"], capture_output=True,
                              text=True)
    if done.returncode == CANNOT_BE_HAD:
        raise NoLibAfl(done.stderr.strip())
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return Path(done.stdout.strip())


def engine_build(engine: str, source: Path, program: Path, *flags: object) -> Path:
    linking = ["-fsanitize=fuzzer"]
    if engine == "libafl":
        linking = ["-fsanitize=fuzzer-no-link", "-ulibafl_main", str(libafl_library()), "-lm"]
    subprocess.run(["clang", "-O1", "-g", "-o", program, source, *linking, *map(str, flags)], check=True)
    return program
