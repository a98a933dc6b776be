"""Runs `shiftwork analyze`, and accounts for all that it uses."""

import os
import resource
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from support.analysis import Analysis, parse_analyses
from support.processes import adopt_orphans
from support.project import SHIFTWORK


@dataclass(frozen=True)
class Run:
    analyses: dict[str, Analysis]
    cpu_s: float  # the target's included
    peak_mib: float


def _children_cpu_s() -> float:
    with suppress(ChildProcessError):  # a child's time counts only once it has been waited for
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Analyzer:
    program: Path
    flags: tuple[str, ...]

    def run(self, path: Path) -> Run:
        """`path` is a file, or a folder whose inputs may inherit from one another."""
        adopt_orphans()
        before_s = _children_cpu_s()
        # Started straight from here, it would inherit this process's peak memory.
        done = subprocess.run(
            [
                "/usr/bin/time",
                "-f",
                "\n%M",
                SHIFTWORK,
                "analyze",
                "--json",
                *self.flags,
                path,
                "--",
                self.program,
            ],
            capture_output=True,
            text=True,
            errors="replace",
        )
        if done.returncode:
            raise SystemExit(f"shiftwork analyze failed on {path}:\n{done.stderr}")
        return Run(
            parse_analyses(done.stdout), _children_cpu_s() - before_s, int(done.stderr.split()[-1]) / 1024
        )

    def run_alone(self, data: bytes) -> Run:
        """A search from nothing, in a process of its own."""
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(data)
            return self.run(Path(file.name))

    def alone(self, data: bytes) -> Analysis:
        (analysis,) = self.run_alone(data).analyses.values()
        return analysis
