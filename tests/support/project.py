"""Where the checkout, the build under test and the caches are."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("TEST_BUILD_DIR", ROOT / "build")).resolve()
SHIFTWORK = BUILD / "shiftwork"
MUTATOR = BUILD / "libshiftwork-mutator.so"
FRONT = BUILD / "libshiftwork-libfuzzer.so"
TARGET_SOURCES = ROOT / "tests" / "targets"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "shiftwork"


def is_sanitized() -> bool:
    settings = BUILD / "CMakeCache.txt"
    return settings.exists() and "SHIFTWORK_SANITIZE:BOOL=ON" in settings.read_text()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Creates `folder`, and keeps parallel test runs from filling it at once."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
