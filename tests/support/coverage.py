"""The edges that inputs reach, as afl-showmap sees them."""

import os
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from support.afl import AFL_ENV, Afl

Edges = frozenset[bytes]


def edges_of(afl: Afl, program: Path, inputs: Iterable[bytes]) -> dict[bytes, Edges]:
    """Runs each distinct input once, in one batch. An empty one reaches nothing."""
    distinct = [data for data in dict.fromkeys(inputs) if data]
    edges: dict[bytes, Edges] = {b"": frozenset()}
    if not distinct:
        return edges
    with tempfile.TemporaryDirectory() as scratch:
        files, maps = Path(scratch, "inputs"), Path(scratch, "maps")
        files.mkdir()
        for index, data in enumerate(distinct):
            (files / f"{index:08}").write_bytes(data)
        # Its exit code tells only how the last input ended.
        done = subprocess.run(
            [afl.showmap, "-q", "-e", "-t", "1000", "-i", files, "-o", maps, "--", program],
            env={**os.environ, **AFL_ENV},
            cwd=scratch,
            capture_output=True,
        )
        if len(list(maps.glob("*"))) != len(distinct):
            raise RuntimeError(
                f"afl-showmap failed on {program}: {done.stdout[-500:]!r} {done.stderr[-500:]!r}"
            )
        for index, data in enumerate(distinct):
            edges[data] = frozenset((maps / f"{index:08}").read_bytes().split())
    return edges
