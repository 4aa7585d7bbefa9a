"""What the protocol and the catalog cost, beside PostgreSQL 16."""

from __future__ import annotations

import atexit
import contextlib
import functools
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import psycopg

import datasets
from engines import serve

if TYPE_CHECKING:
    from benchmarks import Options

HERE = Path(__file__).resolve().parent
LINEITEM = "SELECT * FROM lineitem LIMIT 2000000"


@functools.cache
def programs() -> Path:
    """PostgreSQL's. They are installed anew, since the user nobody may have to run them and cannot enter root's home."""
    if given := os.environ.get("PAIL_POSTGRES_BIN"):
        return Path(given)
    tools = Path(tempfile.mkdtemp(prefix="pail-bench-tools-"))
    atexit.register(shutil.rmtree, tools)
    tools.chmod(0o755)
    subprocess.run(["micromamba", "create", "-y", "-q", "-p", tools / "postgres", "-c", "conda-forge", "postgresql=16"], check=True)
    return tools / "postgres/bin"


@contextlib.contextmanager
def postgres_server() -> Iterator[int]:
    """Runs a new PostgreSQL on a free loopback port: as nobody if this is root, which it refuses."""
    with tempfile.TemporaryDirectory(prefix="pail-bench-postgres-") as home, socket.socket() as probe:
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(home, user)

        def run(program: str, *args: str) -> None:
            subprocess.run([programs() / program, "-D", "data", *args], cwd=home, user=user, check=True, stdout=subprocess.DEVNULL)

        probe.bind(("127.0.0.1", 0))
        port: int = probe.getsockname()[1]
        probe.close()
        run("initdb", "-U", "pail", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync")
        run("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F -c shared_buffers=1GB -c max_wal_size=4GB")
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "-m", "immediate")


def target(port: int) -> str:
    return f"host=127.0.0.1 port={port} user=pail dbname=postgres sslmode=disable"


def _pgbench(port: int, sql: str, *flags: str) -> float:
    """Transactions a second."""
    done = subprocess.run([programs() / "pgbench", "-n", "-f", "-", *flags, target(port)], input=sql, capture_output=True, text=True, check=True)
    return float(re.findall(r"tps = ([\d.]+)", done.stdout)[0])


def header(subject: str, unit: str) -> None:
    print(f"| {subject} | pail ({unit}) | PostgreSQL 16 ({unit}) | Ratio |\n| --- | ---: | ---: | ---: |")


def compare(name: str, measure: Callable[[int], float], ports: tuple[int, int], runs: int, best: Callable[[list[float]], float]) -> None:
    """Measures the servers in turn, after a round to warm up."""
    rounds = [[measure(port) for port in ports] for _ in range(runs + 1)][1:]
    ours, theirs = (best(list(figures)) for figures in zip(*rounds))
    print(f"| {name} | {ours:.0f} | {theirs:.0f} | {ours / theirs:.2f} |", flush=True)


def _create_like(source: psycopg.Connection, table: str) -> str:
    """The CREATE TABLE of one with the same name and columns."""
    listed = source.execute("SELECT string_agg(format('%%I %%s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum) "
                            "FROM pg_attribute WHERE attrelid = %s::regclass", (table,)).fetchall()
    return f"CREATE TABLE {table} ({listed[0][0]})"


def load_lineitem(ours: psycopg.Connection, theirs: psycopg.Connection) -> None:
    """Copies 2 million rows from pail to PostgreSQL."""
    theirs.execute(_create_like(ours, "lineitem"))
    rows = subprocess.check_output([programs() / "psql", "-X", target(ours.info.port), "-c", f"COPY ({LINEITEM}) TO STDOUT"])
    subprocess.run([programs() / "psql", "-Xq", target(theirs.info.port), "-c", "COPY lineitem FROM STDIN"], check=True, input=rows)
    theirs.execute("VACUUM ANALYZE lineitem")


@dataclass(frozen=True)
class RoundTrips:
    about: str

    def run(self, options: Options) -> bool:
        with serve(options.pail, datasets.tpch(True)) as server, postgres_server() as postgres:
            header("Statement", "a second")
            for name, sql, mode in (("SELECT 1, prepared", "SELECT 1", "prepared"), ("SELECT 1, simple", "SELECT 1", "simple"),
                                    ("SELECT $1 + 1, prepared", "SELECT :client_id + 1", "prepared")):
                compare(name, lambda port: _pgbench(port, sql, "-M", mode, "-T", "1" if options.small else "3"),
                         (server.port, postgres), options.runs, max)
        return True


@dataclass(frozen=True)
class Fetch:
    about: str

    def run(self, options: Options) -> bool:
        with (serve(options.pail, datasets.tpch(options.small)) as server, postgres_server() as postgres,
              psycopg.connect(target(server.port), autocommit=True) as ours, psycopg.connect(target(postgres), autocommit=True) as theirs):
            load_lineitem(ours, theirs)
            connections, counts = {server.port: ours, postgres: theirs}, set[int]()

            def milliseconds(port: int, binary: bool) -> float:
                """Until libpq holds the whole result, which Python then leaves alone."""
                start = time.perf_counter()
                result = connections[port].pgconn.exec_params(LINEITEM.encode(), None, result_format=int(binary))
                counts.add(result.ntuples)
                return 1000 * (time.perf_counter() - start)

            header("Form", "ms")
            for form in ("text", "binary"):
                compare(form, lambda port: milliseconds(port, form == "binary"), (server.port, postgres), options.runs, min)
            print(f"\nRows fetched: {sorted(counts)}")
            return len(counts) == 1 and 0 not in counts


@dataclass(frozen=True)
class SchemaSync:
    about: str

    def run(self, options: Options) -> bool:
        names = [f"table_{i}" for i in range(20 if options.small else 1000)]
        jar, counts = os.environ.get("PGJDBC_JAR", "/usr/share/java/postgresql.jar"), set[str]()

        def milliseconds(port: int) -> float:
            columns, took = subprocess.check_output(["java", "-cp", jar, HERE / "GetColumns.java", str(port)], text=True).split()
            counts.add(columns)
            return float(took)

        with tempfile.TemporaryDirectory(prefix="pail-bench-") as folder:
            (lake := Path(folder, "lake")).mkdir()
            for name in names:
                shutil.copy(datasets.tpch(True).folder / "lake/part.parquet", lake / f"{name}.parquet")
            with (serve(options.pail, datasets.DataSet(Path(folder), {})) as server, postgres_server() as postgres,
                  psycopg.connect(target(server.port), autocommit=True) as ours, psycopg.connect(target(postgres), autocommit=True) as theirs):
                for name in names:
                    theirs.execute(_create_like(ours, name))
                theirs.execute("ANALYZE")
                header("Call", "ms")
                compare("getColumns", milliseconds, (server.port, postgres), 1, min)
        print(f"\nColumns listed: {sorted(counts)}")
        return len(counts) == 1 and "0" not in counts
