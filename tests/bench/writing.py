"""Writing bucketed, sorted Iceberg tables, and reading them."""

from __future__ import annotations

import shutil
import tempfile
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import datasets
from engines import duckdb_over, serve
from race import Contender, race

if TYPE_CHECKING:
    from benchmarks import Options

# As in writers/bucketed.py.
BUCKETS = 8
KEYS = {"lineitem": "l_orderkey", "orders": "o_orderkey", "part": "p_partkey", "partsupp": "ps_partkey",
        "customer": "c_custkey", "supplier": "", "nation": "", "region": ""}


def _create(name: str, source: str) -> str:
    layout = f"WITH (partitioned_by = 'bucket({BUCKETS}, {KEYS[source]})', sorted_by = '{KEYS[source]}')" if KEYS[source] else ""
    return f"CREATE TABLE {name} {layout} AS TABLE public.{source}"


def _seconds(contender: Contender, sql: str) -> float:
    start = time.perf_counter()
    contender.run(sql)
    return time.perf_counter() - start


@dataclass(frozen=True)
class SortedWrite:
    about: str

    def run(self, options: Options) -> bool:
        data = datasets.tpch(options.small)
        check = "SELECT count(*), sum(l_orderkey), sum(l_extendedprice), max(l_comment) FROM "
        with serve(options.pail, data) as server, tempfile.TemporaryDirectory(prefix="pail-bench-") as scratch:
            ours, theirs, out = server.connect("pail"), duckdb_over(data), f"{scratch}/out".replace("'", "''")
            copy = (f"COPY (SELECT *, hash(l_orderkey) % {BUCKETS} AS bucket FROM lineitem ORDER BY bucket, l_orderkey) "
                    f"TO '{out}' (FORMAT parquet, PARTITION_BY bucket)")
            times = []
            for _ in range(options.runs):
                ours.run("DROP TABLE IF EXISTS written")
                shutil.rmtree(f"{scratch}/out", ignore_errors=True)
                times.append((_seconds(ours, _create("written", "lineitem")), _seconds(theirs, copy)))
            agree = ours.run(check + "written") == theirs.run(check + f"read_parquet('{out}/*/*.parquet')")
            a, b = map(min, zip(*times))
            print(f"{ours.name} {a:.2f} s, {theirs.name} {b:.2f} s, a ratio of {a / b:.2f}. The rows {'agree' if agree else 'differ'}.")
            print(f"pail's peak resident memory: {server.stop() / 2**20:.0f} MiB")
        return agree


@dataclass(frozen=True)
class IcebergAgainstSparkBuckets:
    about: str

    def run(self, options: Options) -> bool:
        data = datasets.tpch_bucketed(options.small)
        with serve(options.pail, data) as server:
            iceberg = server.connect("Iceberg", "search_path=ice")
            iceberg.run("CREATE SCHEMA ice")
            for name in KEYS:
                iceberg.run(_create(name, name))
            return race(iceberg, server.connect("Spark's buckets"), options.chosen(data.queries), options.runs)
