"""How long serving the web page holds up a coordinator that has a million inputs."""

import argparse
import json
import os
import sqlite3
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

from support.campaign import workbench
from support.ports import free_port
from support.web import request
from support.wire import CLIENT, Coordinator, Node

LIMIT_MS = 100
FUZZERS_PER_HOST = 16
PATHS = [
    "/",
    "/dygraph.js",
    "/api/status",
    "/api/history",
    "/api/crashes",
    "/api/inputs",
    "/api/inputs?relations=1",
    "/api/input?id=1",
    "/api/input/content?id=1",
    "/metrics",
    "/healthz",
]

FILL = """
WITH RECURSIVE numbers(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < {inputs})
INSERT INTO inputs SELECT n, n, randomblob(32), 64, n / 2, 0, n, 'host-' || (n % 100), 'fuzzer-0',
    printf('id:%06d,src:%06d,time:%d,execs:%d,op:havoc,rep:4', n, n / 2, n * 7, n * 1000) FROM numbers;
INSERT INTO contents SELECT id, zeroblob(64) FROM inputs WHERE id > 1;
INSERT INTO results SELECT id, 1, id, 0, 1, 1, 500, 50000, 0, x'', x'', x'' FROM inputs WHERE id > 1;
INSERT INTO history SELECT id * 1000, id, id, id, 0, 0, id, 1000 FROM inputs LIMIT 2000;
INSERT OR REPLACE INTO facts VALUES ('inputs', {inputs}), ('analyzed', {inputs} - 1);
"""


def fill(coordinator: Coordinator, inputs: int) -> None:
    """The first input is a mebibyte. The rest go straight into the database, which is far quicker."""
    coordinator.worker().upload(bytes(1 << 20))
    coordinator.process.stop()
    with closing(sqlite3.connect(Path(coordinator.state, "campaign.db"))) as db:
        db.executescript(FILL.format(inputs=inputs))
    os.sync()
    coordinator.start()


def join_hosts(coordinator: Coordinator, count: int) -> list[Node]:
    hosts = [coordinator.worker(name=f"host-{number}") for number in range(count)]
    for host in hosts:
        host.send("worker_report", instances=[{"name": f"fuzzer-{n}"} for n in range(FUZZERS_PER_HOST)])
    return hosts


def visit(port: int) -> float:
    """Loads every view, and searches the whole corpus in vain. Returns the seconds that the search took."""
    for path in PATHS:
        assert request(port, path).status in (200, 503), path
    started = time.monotonic()
    before = 0
    while before := request(port, f"/api/inputs?q=abcdef0123456789&before={before}").json()["next"]:
        pass
    return time.monotonic() - started


def measure(node: Node, port: int, visitors: int) -> dict[str, float]:
    """A node's pings, one after another, for as long as the visitors stay. Each waits out any hold-up."""
    delays_ms = []
    with ProcessPoolExecutor(visitors, initializer=os.nice, initargs=(10,)) as pool:
        visits = [pool.submit(visit, port) for _ in range(visitors)]
        while not all(each.done() for each in visits):
            started = time.monotonic()
            node.send("ping")
            node.socket.recv()
            delays_ms.append(1000 * (time.monotonic() - started))
            time.sleep(0.002)
    return {
        "visitors": visitors,
        "median_ms": round(statistics.median(delays_ms), 1),
        "longest_ms": round(max(delays_ms), 1),
        "whole_search_s": round(max(each.result() for each in visits), 2),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--inputs", type=int, default=1_000_000)
    parser.add_argument("--hosts", type=int, default=64, help=f"each with {FUZZERS_PER_HOST} fuzzers")
    parser.add_argument("--visitors", type=int, nargs="+", default=[1, 16])
    arguments = parser.parse_args()
    with workbench() as (processes, folder):
        port = free_port()
        coordinator = Coordinator(processes, folder / "state", "--http", f"127.0.0.1:{port}")
        fill(coordinator, arguments.inputs)
        hosts = join_hosts(coordinator, arguments.hosts)
        assert all(host.settle() for host in hosts)
        rows = [measure(Node(coordinator.endpoint, CLIENT), port, count) for count in arguments.visitors]
    for row in rows:
        print(json.dumps({"inputs": arguments.inputs, **row}))
    return int(any(row["longest_ms"] > LIMIT_MS for row in rows))


if __name__ == "__main__":
    raise SystemExit(main())
