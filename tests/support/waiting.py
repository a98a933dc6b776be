"""Waiting for a condition, never for a fixed time."""

import time
from collections.abc import Callable
from typing import Optional, TypeVar

T = TypeVar("T")

# Only a failing test waits this long, so it is generous enough for a loaded machine.
PATIENCE_S = 90.0


def wait_for(condition: Callable[[], Optional[T]], what: str, timeout_s: float = PATIENCE_S) -> T:
    """Returns the first true value that `condition` gives."""
    deadline = time.monotonic() + timeout_s
    pause_s = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout_s:g} s for {what}")
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.5, 0.25)
    return value
