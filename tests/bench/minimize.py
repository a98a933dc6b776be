"""The time that `export --minimize` takes on a large campaign, whose rows are written directly."""

import argparse
import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from support.campaign import workbench
from support.wire import Coordinator, digest, pack_edges

EDGES, EDGES_PER_INPUT, PATHS = 20000, 400, 20000


def fill(path: Path, count: int) -> None:
    """As in a parser, low edges are common, high ones are rare, and many inputs share a path."""
    rng = random.Random(1)
    paths = [sorted({int(EDGES * rng.random() ** 8) for _ in range(EDGES_PER_INPUT)}) for _ in range(PATHS)]
    packed = [pack_edges(edges) for edges in paths]
    smallest: dict[int, tuple[int, int]] = {}
    with closing(sqlite3.connect(path)) as database, database:
        for number in range(1, count + 1):
            content, way = rng.randbytes(rng.randrange(100, 600)), rng.randrange(PATHS)
            name = digest(content)
            database.execute("INSERT INTO inputs VALUES (?, ?, ?, ?, 0, 0, 1, '', '', '')",
                             (number, int.from_bytes(name[:8], "big") >> 17, name, len(content)))
            database.execute("INSERT INTO contents VALUES (?, ?)", (number, content))
            database.execute("INSERT INTO results VALUES (?, 1, 0, 0, 1, 1, 0, 0, 0, x'', ?, x'')",
                             (number, packed[way]))
            smallest[way] = min(smallest.get(way, (len(content), number)), (len(content), number))
        for way in sorted(smallest, key=smallest.__getitem__):
            size, number = smallest[way]
            database.executemany("INSERT OR IGNORE INTO edges VALUES (?, ?, ?, 0, 0)",
                                 ((edge, number, size) for edge in paths[way]))
        facts = {"inputs": count, "analyzed": count, "generation": 1}
        database.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", facts.items())


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/run minimize", description=__doc__)
    parser.add_argument("--inputs", type=int, default=1_000_000)
    options = parser.parse_args()
    with workbench() as (processes, folder):
        Coordinator(processes, folder / "state").process.stop()
        fill(folder / "state/campaign.db", options.inputs)
        began = time.monotonic()
        said = processes.shiftwork("export", "--minimize", "--state", folder / "state", folder / "few").stdout
        print(f"{said.split(', to ')[0]}, in {time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    main()
