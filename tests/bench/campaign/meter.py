"""The CPU time of every process below this one, living or ended."""

import ctypes
import os
import signal
from contextlib import suppress
from pathlib import Path

from support.processes import PR_SET_CHILD_SUBREAPER, descendants

TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


def _children(pid: int) -> list[int]:
    return [
        int(child)
        for task in Path(f"/proc/{pid}/task").iterdir()
        for child in (task / "children").read_text().split()
    ]


def _ticks(pid: int) -> list[int]:
    """User and system time, and the same for the children that it has waited for."""
    return [int(word) for word in Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[11:15]]


def _ticks_below(pid: int) -> int:
    """A parent is read before its children, so one that ends meanwhile is missed once, not counted twice."""
    total = 0
    for child in _children(pid):
        with suppress(OSError):
            total += sum(_ticks(child))
            total += _ticks_below(child)
    return total


class Meter:
    """One at a time in a process, which starts nothing else meanwhile."""

    def __init__(self) -> None:
        # Orphans, such as a fork server whose fuzzer has died, stay below us and are still charged.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        self._ticks_before = sum(_ticks(os.getpid())[2:])
        self._ticks = 0

    def seconds(self) -> float:
        now = sum(_ticks(os.getpid())[2:]) - self._ticks_before + _ticks_below(os.getpid())
        self._ticks = max(self._ticks, now)
        return self._ticks / TICKS_PER_SECOND


def end_descendants() -> None:
    while pids := descendants(os.getpid()):
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
    with suppress(ChildProcessError):
        while True:
            os.wait()
