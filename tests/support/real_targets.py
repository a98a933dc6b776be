"""The real parsers of tests/targets/real/, built on first use."""

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from support.afl import Afl
from support.engines import libafl_library
from support.project import CACHE, TARGET_SOURCES, locked

SOURCES = TARGET_SOURCES / "real"
SOURCES_FOR_DEBIAN = SOURCES / "debian"
SMALL_PARSERS = ("png", "jpeg", "x509", "zip", "elf", "exr", "protobuf", "bson", "cbor")
# The rest are built from Debian's source packages, which only benchmarks download.
LIBRARIES = ("libjpeg", "mbedtls", "libtiff", "freetype", "woff2", "tpm", "libpng", "libpng-nocrc", "libpcap")
HELD_OUT = ("sndfile", "lcms")  # never used for tuning, so that they show how well the search generalizes
BINARY_FORMATS = (*SMALL_PARSERS, *LIBRARIES, *HELD_OUT)


@dataclass(frozen=True)
class Target:
    """A folder that holds `target` and `seeds/`."""

    folder: Path

    @property
    def program(self) -> Path:
        return self.folder / "target"

    @property
    def cmplog(self) -> Path:
        return self.folder / "cmplog"

    @property
    def bugs(self) -> Path:
        """Need not exist. Given an input's path, it prints the names of the known bugs that this triggers."""
        return self.folder / "bugs"

    @property
    def seeds(self) -> Path:
        return self.folder / "seeds"


def _sources_digest(name: str) -> str:
    """A change to the libraries' harnesses leaves the small parsers built."""
    paths = [path for path in sorted(SOURCES.rglob("*")) if path.is_file()]
    if name not in (*LIBRARIES, *HELD_OUT):
        paths = [path for path in paths if SOURCES_FOR_DEBIAN not in path.parents]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def _build(target: Target, afl: Afl, *flags: str) -> None:
    out, name = target.folder.parent, target.folder.name
    print(f"building the {name} target in {out}", *flags, file=sys.stderr)
    try:
        subprocess.run([SOURCES / "build", *flags, out, name], env={**os.environ, "AFL_BIN": str(afl.bin)},
                       stdout=subprocess.DEVNULL, check=True)
    except BaseException:
        shutil.rmtree(target.folder, ignore_errors=True)  # or some of its seeds would pass for all
        raise
    shutil.rmtree(out / ".work")


def real_target(name: str, afl: Afl, cmplog: bool = False, engine: Optional[str] = None) -> Target:
    """TEST_TARGETS_DIR may name a folder that tests/targets/real/build has already filled."""
    if built := os.environ.get("TEST_TARGETS_DIR"):
        return Target(Path(built) / name)
    out = CACHE / "real-targets" / f"{afl.version}-{_sources_digest(name)}"
    target = Target(out / name)
    with locked(out):
        if not any(target.seeds.glob("*")):
            _build(target, afl)
        if cmplog and not target.cmplog.exists():
            _build(target, afl, "--cmplog")
        if engine and not (target.folder / engine).exists():
            _build(target, afl, f"--{engine}", *([str(libafl_library())] if engine == "libafl" else []))
    return target
