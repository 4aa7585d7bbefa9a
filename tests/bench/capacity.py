"""How many queries a server answers for each of its cores."""

from __future__ import annotations

import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import datasets
from engines import Server, serve

if TYPE_CHECKING:
    from benchmarks import Options

CLIENTS = 8


def _cpu_seconds(server: Server) -> float:
    """Those of the server alone, so that the clients may share its machine. It needs Linux."""
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _measure(name: str, server: Server, queries: list[str], seconds: float) -> None:
    """Each client runs whole rounds of the queries, from a place of its own, so that every query counts as often."""
    clients = [server.connect("pail") for _ in range(CLIENTS)]
    for sql in queries * 2:
        clients[0].run(sql)

    def work(client: int) -> int:
        first, answered = client * len(queries) // CLIENTS, 0
        while time.perf_counter() < start + seconds:
            for sql in queries[first:] + queries[:first]:
                clients[client].run(sql)
            answered += len(queries)
        return answered

    start, used = time.perf_counter(), _cpu_seconds(server)
    with ThreadPoolExecutor(CLIENTS) as pool:
        total = sum(pool.map(work, range(CLIENTS)))
    elapsed, used = time.perf_counter() - start, _cpu_seconds(server) - used
    print(f"| {name} | {total / elapsed:.1f} | {used / elapsed:.2f} | {total / used:.1f} |", flush=True)


@dataclass(frozen=True)
class QueriesPerCore:
    about: str

    def run(self, options: Options) -> bool:
        tpch, dashboard = datasets.tpch(options.small), datasets.dashboard(options.small)
        lookups = [f"SELECT o_totalprice FROM orders WHERE o_orderkey = {key}" for key in range(1, 6_000_000, 60_000)]
        print("| Queries | A second | Cores used | A second for each core |\n| --- | ---: | ---: | ---: |")
        for name, data, queries in (("One order by its key", tpch, lookups), ("TPC-H at scale 1", tpch, list(tpch.queries.values())),
                                    ("A dashboard on 10 million events", dashboard, list(dashboard.queries.values()))):
            with serve(options.pail, data, cache=True) as server:
                _measure(name, server, queries, 1 if options.small else 10)
        return True
