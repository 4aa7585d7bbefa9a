"""The benchmarks. To add one, add an entry to BENCHMARKS."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import datasets
import planning
from capacity import QueriesPerCore
from delta import DeltaAgainstParquet, DeltaLog
from engines import duckdb_connections, duckdb_over, serve
from files import OnePartition, SmallFiles, TextFile
from metastore import MountedAgainstDeclared, OneListedPartition
from objects import DistantLake
from peers import AmongPeers
from policies import PolicyAgainstFilter
from protocol import Fetch, RoundTrips, SchemaSync
from race import race, race_together
from upserts import Upsert
from upstream import Upstream
from writing import IcebergAgainstSparkBuckets, SortedWrite


@dataclass(frozen=True)
class Options:
    pail: Path
    runs: int
    only: frozenset[str]
    small: bool

    def chosen(self, queries: Mapping[str, str]) -> dict[str, str]:
        return {name: sql for name, sql in queries.items() if not self.only or name in self.only}


class Benchmark(Protocol):
    @property
    def about(self) -> str: ...

    def run(self, options: Options) -> bool:
        """Prints the figures, and says whether every answer was right."""


@dataclass(frozen=True)
class AgainstDuckDB:
    """Every query of a data set, on both engines over the same files."""

    about: str
    data_set: datasets.Maker
    cache: bool = False
    duckdb_loaded: bool = False

    def run(self, options: Options) -> bool:
        data = self.data_set(options.small)
        with serve(options.pail, data, self.cache) as server:
            passed = race(server.connect("pail"), duckdb_over(data, self.duckdb_loaded), options.chosen(data.queries), options.runs)
            print(f"pail's peak resident memory: {server.stop() / 2**20:.0f} MiB")
        return passed


@dataclass(frozen=True)
class OnAgainstOff:
    """What one optimization buys, on some of a data set's queries and on others."""

    about: str
    data_set: datasets.Maker
    setting: str
    standard: tuple[str, ...]
    extra: Mapping[str, str] = field(default_factory=dict)

    def run(self, options: Options) -> bool:
        data = self.data_set(options.small)
        queries = {**self.extra, **{name: data.queries[name] for name in self.standard}}
        with serve(options.pail, data) as server:
            on, off = (server.connect(value, f"{self.setting}={value}") for value in ("on", "off"))
            return race(on, off, options.chosen(queries), options.runs)


@dataclass(frozen=True)
class ManyClients:
    about: str
    clients: int

    def run(self, options: Options) -> bool:
        data = datasets.tpch_bucketed(options.small)
        with serve(options.pail, data) as server:
            ours = [server.connect("pail") for _ in range(self.clients)]
            return race_together(ours, duckdb_connections(data, self.clients), options.chosen(data.queries), options.runs)


@dataclass(frozen=True)
class Planning:
    about: str

    def run(self, options: Options) -> bool:
        data = datasets.tpch_bucketed(options.small)
        with serve(options.pail, data) as server:
            planning.report(server.connect("pail"), options.chosen(data.queries), options.runs)
        return True


@dataclass(frozen=True)
class SparkAlone:
    about: str

    def run(self, options: Options) -> bool:
        lake, queries = datasets.tpch_bucketed(options.small).folder / "lake", datasets.tpch(options.small).folder / "queries"
        datasets.run_script("spark", "spark_times.py", lake, queries)
        return True


@dataclass(frozen=True)
class DistinctEstimates:
    about: str

    def run(self, options: Options) -> bool:
        data = datasets.tpch(options.small)
        with serve(options.pail, data) as server:
            ours = server.connect("pail")
            return race(ours, duckdb_over(data, False), options.chosen(ESTIMATES), options.runs)


# The engines' estimates differ, so each query asks only whether there is one.
ESTIMATES = {
    "integers": "SELECT approx_count_distinct(l_partkey) > 0 FROM lineitem",
    "decimals": "SELECT approx_count_distinct(l_extendedprice) > 0 FROM lineitem",
    "text": "SELECT approx_count_distinct(l_comment) > 0 FROM lineitem",
    "few-groups": "SELECT l_shipmode, approx_count_distinct(l_orderkey) > 0 FROM lineitem GROUP BY 1",
    "many-groups": "SELECT l_suppkey, approx_count_distinct(l_orderkey) > 0 FROM lineitem GROUP BY 1",
}

CO_BUCKETED = {
    "join": "SELECT count(*), sum(l_extendedprice), max(o_totalprice) FROM lineitem JOIN orders ON l_orderkey = o_orderkey",
    "aggregate": "SELECT l_orderkey FROM lineitem GROUP BY l_orderkey HAVING sum(l_quantity) > 300",
}

BENCHMARKS: dict[str, Benchmark] = {
    "tpch-bucketed": AgainstDuckDB("TPC-H at scale 1, written by Spark in 8 sorted buckets", datasets.tpch_bucketed),
    "tpch": AgainstDuckDB("TPC-H at scale 1, a Parquet file for each table", datasets.tpch),
    "tpch-peers": AmongPeers("tpch on Polars' two engines and on DataFusion too"),
    "tpcds": AgainstDuckDB("TPC-DS at scale 1, a Parquet file for each table", datasets.tpcds),
    "tpch-cached": AgainstDuckDB("tpch-bucketed with pail's column cache on", datasets.tpch_bucketed, cache=True),
    "tpch-in-memory": AgainstDuckDB("tpch-cached against DuckDB's tables in memory", datasets.tpch_bucketed, cache=True, duckdb_loaded=True),
    "tpch-10": AgainstDuckDB("tpch at scale 10; the data takes 4 GB", datasets.tpch_10),
    "tpch-bucketed-10": AgainstDuckDB("tpch-bucketed at scale 10; the data takes 8 GB", datasets.tpch_bucketed_10),
    "tpch-spark": SparkAlone("Spark's own times on tpch-bucketed"),
    "dashboard": AgainstDuckDB("A web shop's queries on 10 million events and a million nested orders, in zstd pages and no order", datasets.dashboard),
    "approx-distinct": DistinctEstimates("approx_count_distinct over lineitem at scale 1, by type and by the number of groups"),
    "eight-clients": ManyClients("Eight clients that each run all of tpch-bucketed", 8),
    "capacity": QueriesPerCore("Queries a second for each core of the server, with eight clients"),
    "planning": Planning("Planning time as queries grow"),
    "exchange-elision": OnAgainstOff("lineitem joined to orders, the aggregate of TPC-H 18, and that whole query, on buckets",
                                     datasets.tpch_bucketed, "pail.exchange_elision", ("q18",), CO_BUCKETED),
    "subplan-merging": OnAgainstOff("TPC-DS 9 and 88", datasets.tpcds, "pail.subplan_merging", ("q09", "q88")),
    "row-security": PolicyAgainstFilter("tpch-bucketed under a policy on each table, beside the same filters written by hand"),
    "round-trips": RoundTrips("pgbench with one client, beside PostgreSQL 16"),
    "fetch": Fetch("Fetching 2 million rows of lineitem, beside PostgreSQL 16"),
    "upstream": Upstream("Pulling 2 million rows of lineitem from PostgreSQL 16 through pail, beside psql's COPY TO"),
    "schema-sync": SchemaSync("JDBC's getColumns over 1,000 tables, beside PostgreSQL 16; needs a JDK and pgjdbc"),
    "csv": TextFile("TPC-H 1 on lineitem at scale 1, as one CSV file", "csv", "read_csv"),
    "json-lines": TextFile("TPC-H 1 on lineitem at scale 1, as one file of JSON lines", "jsonl", "read_json"),
    "write": SortedWrite("lineitem at scale 1 into 8 sorted buckets, beside DuckDB's sorted, partitioned COPY"),
    "upsert": Upsert("An upsert of 1,000 keys into 10 million rows that are sorted by the key, beside one into 1 million"),
    "tpch-iceberg": IcebergAgainstSparkBuckets("TPC-H at scale 1 on Iceberg tables that pail wrote, beside pail on tpch-bucketed"),
    "tpch-delta": DeltaAgainstParquet("TPC-H at scale 1 on Delta tables, beside pail on the same files as plain Parquet"),
    "delta-log": DeltaLog("Opening a Delta log of 1,000 and of 10,000 commits, with and without a checkpoint"),
    "objects": DistantLake("TPC-H at scale 1 in an S3 store that adds 20 ms to each request, cold and after a restart, beside local files"),
    "one-partition": OnePartition("One partition of a table of 100,000 files, beside one of a table of 10,000", datasets.linked_files),
    "one-partition-iceberg": OnePartition("The same on Iceberg tables that pyiceberg wrote, 1,000 files to a commit", datasets.iceberg_files),
    "tpch-metastore": MountedAgainstDeclared("tpch-bucketed through a Hive Metastore, beside pail on the same files as declared tables"),
    "one-partition-metastore": OneListedPartition("One of 10,000 partitions that a Hive Metastore lists, beside one of 1,000"),
    "small-files": SmallFiles("A table of 10,000 Parquet files in 1,000 folders"),
}
DEFAULT = ("tpch-bucketed", "tpch", "tpch-cached", "dashboard", "eight-clients", "planning", "exchange-elision", "subplan-merging", "csv", "json-lines", "small-files",
           "one-partition", "one-partition-iceberg", "tpch-metastore", "one-partition-metastore",
           "write", "upsert", "tpch-iceberg", "tpch-delta", "delta-log", "objects", "round-trips", "fetch", "upstream", "schema-sync")
