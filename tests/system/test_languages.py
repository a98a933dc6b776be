"""Targets in other languages need no change to shiftwork."""

import hashlib
import subprocess

import pytest

from support.afl import saved_inputs
from support.analysis import parse_analyses
from support.project import CACHE, TARGET_SOURCES, locked

pytestmark = pytest.mark.unsanitized

PYTHON_TARGET = TARGET_SOURCES / "python" / "der.py"
PNG_SEED = TARGET_SOURCES / "real" / "seeds" / "seed.png"
# SEQUENCE { OCTET STRING, SEQUENCE { BIT STRING }, PrintableString }
DER_SEED = b"\x30\x1a" b"\x04\x07shifted" b"\x30\x07\x03\x05\x00bits" b"\x13\x06fields"


@pytest.fixture
def rust_target():
    sources = b"".join(path.read_bytes() for path in sorted((TARGET_SOURCES / "rust").iterdir()))
    folder = CACHE / "rust-target" / hashlib.sha256(sources).hexdigest()[:16]
    with locked(folder):
        if not (folder / "target").exists():
            subprocess.run([TARGET_SOURCES / "rust" / "build", folder], check=True)
    return folder / "target"


def fields_of(processes, seed, target):
    output = processes.shiftwork("analyze", "--json", seed, "--", target).stdout
    return {(field.kind, field.pos) for field in parse_analyses(output)[seed.name].fields}


def fuzz_until_our_mutator_finds(processes, folder, seed, target, **env):
    (folder / "seeds").mkdir()
    (folder / "seeds" / "seed").write_bytes(seed)
    out = folder / "out"
    env["AFL_CUSTOM_MUTATOR_ONLY"] = 1  # on such slow targets one round of AFL++'s own stages takes minutes
    command = ["run", "-i", folder / "seeds", "-o", out, "--fuzzers", 1, "--", target]
    run = processes.start_shiftwork(*command, env=env)

    def finds():
        entries = [entry for queue in out.glob("*/queue") for entry in saved_inputs(queue)]
        return [entry for entry in entries if "op:shiftwork" in entry.name]

    run.wait_for(finds, "a find by the mutator")


def test_pythons_lengths_are_found(processes, tmp_path):
    (tmp_path / "seed").write_bytes(DER_SEED)
    assert fields_of(processes, tmp_path / "seed", PYTHON_TARGET) == {
        ("length", pos) for pos in (1, 3, 12, 14, 21)
    }


def test_rusts_lengths_and_checksums_are_found(processes, rust_target):
    seed = PNG_SEED.read_bytes()
    start = seed.index(b"tEXt")
    checksum = start + 4 + int.from_bytes(seed[start - 4 : start], "big")
    assert fields_of(processes, PNG_SEED, rust_target) >= {("length", start - 4), ("crc32", checksum)}


def test_a_python_campaign_runs(processes, tmp_path):
    fuzz_until_our_mutator_finds(processes, tmp_path, DER_SEED, PYTHON_TARGET, AFL_SKIP_BIN_CHECK=1)


def test_a_rust_campaign_runs(processes, tmp_path, rust_target):
    fuzz_until_our_mutator_finds(processes, tmp_path, PNG_SEED.read_bytes(), rust_target)
