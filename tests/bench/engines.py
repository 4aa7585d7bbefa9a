"""Starts the engines that race."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import duckdb
import psycopg

from datasets import DataSet
from race import Contender


def duckdb_over(data: DataSet, loaded: bool = False) -> Contender:
    """DuckDB in this process. Like pail with no cache, it keeps footers and no column data, unless it is loaded."""
    return duckdb_connections(data, 1, loaded)[0]


def duckdb_connections(data: DataSet, count: int, loaded: bool = False) -> list[Contender]:
    db = duckdb.connect(config={"integer_division": True, "default_null_order": "nulls_last_on_asc_first_on_desc"})
    db.sql("SET GLOBAL parquet_metadata_cache = true")
    for entry in (data.folder / "lake").iterdir():
        files = str(entry / "*.parquet" if entry.is_dir() else entry).replace("'", "''")
        db.sql(f"CREATE {'TABLE' if loaded else 'VIEW'} \"{entry.stem}\" AS FROM read_parquet('{files}')")

    def contender(connection: duckdb.DuckDBPyConnection) -> Contender:
        return Contender(f"DuckDB {duckdb.__version__}", lambda sql: connection.execute(data.for_duckdb.get(sql, sql)).fetchall(),
                         duckdb.Error)

    return [contender(db.cursor()) for _ in range(count)]


@dataclass
class Server:
    process: subprocess.Popen[str]
    port: int

    def connect(self, name: str, *settings: str) -> Contender:
        """A benchmark times work, so no query is given a stored result."""
        settings = ("pail.result_cache=off", *settings)
        db = psycopg.connect(host="127.0.0.1", port=self.port, user="pail", dbname="pail", autocommit=True, prepare_threshold=None,
                             options=" ".join(f"-c {setting}" for setting in settings))
        return Contender(name, lambda sql: cursor.fetchall() if (cursor := db.execute(sql)).description else [], psycopg.Error)

    def stop(self) -> int:
        """Returns the process's peak resident bytes."""
        # On Linux, a child's ru_maxrss counts what its parent held when it forked.
        status = Path(f"/proc/{self.process.pid}/status").read_text() if sys.platform == "linux" else ""
        self.process.terminate()
        _, _, usage = os.wait4(self.process.pid, 0)
        return 1024 * int(status.split("VmHWM:")[1].split()[0]) if status else usage.ru_maxrss


@contextlib.contextmanager
def serve(pail: Path, data: DataSet, cache: bool = False, lake: str = "lake", variables: Mapping[str, str] | None = None,
          flags: Sequence[str] = (), data_dir: str = "") -> Iterator[Server]:
    """Runs pail on free loopback ports, with a fresh data directory unless one is given."""
    with tempfile.TemporaryDirectory(prefix="pail-bench-") as state:
        command = [str(pail), "serve", lake, "--data-dir", data_dir or state, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0", *flags]
        if not cache:
            command += ["--cache-size", "0"]
        if (data.folder / "catalog.sql").exists():
            command += ["--init", "catalog.sql"]
        with subprocess.Popen(command, cwd=data.folder, env={**os.environ, **(variables or {})}, stdout=subprocess.PIPE, text=True) as process:
            try:
                yield Server(process, _port(process))
            finally:
                process.kill()


def _port(process: subprocess.Popen[str]) -> int:
    for line in process.stdout or ():
        if found := re.match(r"Connect: psql .* -p (\d+)", line):
            return int(found[1])
    raise RuntimeError("pail did not start")
