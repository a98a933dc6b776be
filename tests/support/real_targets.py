"""The real parsers of tests/targets/real/, built on first use."""

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support.afl import Afl
from support.project import CACHE, TARGET_SOURCES, locked

SOURCES = TARGET_SOURCES / "real"
BINARY_FORMATS = ("png", "jpeg", "x509", "zip", "elf", "exr", "protobuf", "bson", "cbor")


@dataclass(frozen=True)
class Target:
    """A folder that holds `target` and `seeds/`."""

    folder: Path

    @property
    def program(self) -> Path:
        return self.folder / "target"

    @property
    def seeds(self) -> Path:
        return self.folder / "seeds"


def real_target(name: str, afl: Afl) -> Target:
    """TEST_TARGETS_DIR may name a folder that tests/targets/real/build has already filled."""
    if built := os.environ.get("TEST_TARGETS_DIR"):
        return Target(Path(built) / name)
    sources = b"".join(path.read_bytes() for path in sorted(SOURCES.rglob("*")) if path.is_file())
    out = CACHE / "real-targets" / f"{afl.version}-{hashlib.sha256(sources).hexdigest()[:16]}"
    target = Target(out / name)
    with locked(out):
        if not any(target.seeds.glob("*")):
            print(f"building the {name} target in {out}", file=sys.stderr)
            subprocess.run([SOURCES / "build", out, name], env={**os.environ, "AFL_BIN": str(afl.bin)},
                           stdout=subprocess.DEVNULL, check=True)
            shutil.rmtree(out / ".work")
    return target
