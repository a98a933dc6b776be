"""The installed AFL++ versions, and small targets compiled with them."""

import hashlib
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from support.project import BUILD, CACHE, ROOT, TARGET_SOURCES, is_sanitized, locked

# Lets afl-fuzz share a machine that nobody has tuned for it.
AFL_ENV = {
    "AFL_NO_AFFINITY": "1",
    "AFL_SKIP_CPUFREQ": "1",
    "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES": "1",
    "AFL_NO_UI": "1",
}


@dataclass(frozen=True)
class Afl:
    version: str
    bin: Path

    @property
    def fuzz(self) -> Path:
        return self.bin / "afl-fuzz"

    @property
    def showmap(self) -> Path:
        return self.bin / "afl-showmap"

    @property
    def cc(self) -> Path:
        return self.bin / "afl-clang-fast"

    def at_least(self, version: str) -> bool:
        return _version_key(self.version) >= _version_key(version)

    def compile(self, source: str | Path, *flags: str, env: dict[str, str] | None = None) -> Path:
        """Compiles a file under tests/targets/, or at an absolute path, into a cache: never change it.

        A source that defines LLVMFuzzerTestOneInput and no main becomes a persistent-mode target.
        """
        path = TARGET_SOURCES / source
        text = path.read_bytes()
        if b"LLVMFuzzerTestOneInput" in text and not re.search(rb"\bmain\(", text):
            flags = ("-fsanitize=fuzzer", *flags)
        headers = [header.read_bytes() for header in sorted(path.parent.glob("*.h"))]
        key = hashlib.sha256(repr((self.version, text, headers, flags, env)).encode()).hexdigest()[:16]
        target = CACHE / "small-targets" / f"{self.version}-{key}" / path.stem
        with locked(target.parent):
            if not target.exists():
                partial = target.with_suffix(".partial")
                subprocess.run([str(self.cc), "-O1", "-g", "-o", str(partial), str(path), *flags], check=True,
                               env={**os.environ, "AFL_QUIET": "1", **(env or {})})
                partial.rename(target)
        return target


def _version_key(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def _with_asan(afl: Afl) -> Afl:
    """A copy whose afl-fuzz starts with ASan's runtime, which a sanitized mutator needs to see the heap.

    LD_PRELOAD would do that too, but the targets would inherit it.
    """
    folder = BUILD / "sanitized-afl" / afl.version
    with locked(folder):
        if not (folder / "afl-fuzz").exists():
            defaults, program = folder / "asan_defaults.so", folder / "afl-fuzz.partial"
            source = ROOT / "tests/support/asan_defaults.c"
            subprocess.run(["gcc", "-shared", "-fPIC", "-o", defaults, source], check=True)
            runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
            shutil.copy(afl.fuzz, program)
            for library in os.path.realpath(runtime), str(defaults):  # each goes before those already there
                subprocess.run(["patchelf", "--add-needed", library, program], check=True)
            for tool in afl.bin.glob("afl-*"):
                if tool != afl.fuzz:
                    (folder / tool.name).unlink(missing_ok=True)
                    (folder / tool.name).symlink_to(tool)
            program.rename(folder / "afl-fuzz")
    return Afl(afl.version, folder)


def _afl_in(folder: Path) -> Afl:
    usage = subprocess.run([str(folder / "afl-fuzz"), "-h"], capture_output=True, text=True, errors="replace")
    found = re.search(r"afl-fuzz\+\+(\d+\.\d+\w*)", usage.stdout + usage.stderr)
    if not found:
        raise RuntimeError(f"{folder}/afl-fuzz does not say which version of AFL++ it is")
    return Afl(found[1], folder)


@cache
def afl_versions() -> list[Afl]:
    """Oldest first: those in TEST_AFL_BINS (folders, as in PATH), else the system's and those unpacked.

    A sanitized build is tested with the newest alone.
    """
    if named := os.environ.get("TEST_AFL_BINS"):
        folders = [Path(folder) for folder in named.split(":")]
    else:
        folders = [done.parent / "bin" for done in CACHE.glob("afl/*/.done")]
        for prefix in ("/usr", "/usr/local"):
            folders += [program.parent for program in Path(prefix).glob("bin/afl-fuzz")]
    if not folders:
        raise RuntimeError("AFL++ is not installed: tests/run installs it")
    by_version = {afl.version: afl for afl in map(_afl_in, folders)}
    found = [by_version[version] for version in sorted(by_version, key=_version_key)]
    return [_with_asan(found[-1])] if is_sanitized() else found


def newest_afl() -> Afl:
    return afl_versions()[-1]


def fuzzer_stats(instance: Path) -> dict[str, str]:
    """Empty until the instance has written them."""
    try:
        lines = (instance / "fuzzer_stats").read_text(errors="replace").splitlines()
    except FileNotFoundError:
        return {}
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}


def saved_inputs(folder: Path) -> list[Path]:
    """The entries of a queue/, crashes/ or hangs/ folder, in order. The folder need not exist."""
    return sorted(folder.glob("id:*"))
