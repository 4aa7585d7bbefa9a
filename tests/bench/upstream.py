"""What it costs to read a PostgreSQL table through pail, and not from its server."""

from __future__ import annotations

import hashlib
import os
import subprocess
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import psycopg

import datasets
from engines import serve
from protocol import compare, header, load_lineitem, postgres_server, programs, target

if TYPE_CHECKING:
    from benchmarks import Options

COPY = "COPY (SELECT * FROM upstream.lineitem) TO STDOUT"


def _psql(port: int) -> list[str]:
    return [str(programs() / "psql"), "-Xq", target(port), "-c", COPY]


def _milliseconds(port: int) -> float:
    start = time.perf_counter()
    subprocess.run([*_psql(port), "-o", os.devnull], check=True)
    return 1000 * (time.perf_counter() - start)


def _fingerprint(port: int) -> tuple[int, int]:
    """The number of rows, and a sum of their hashes, which their order does not change."""
    rows = subprocess.check_output(_psql(port)).splitlines()
    return len(rows), sum(int.from_bytes(hashlib.blake2b(row, digest_size=8).digest()) for row in rows)


@dataclass(frozen=True)
class Upstream:
    about: str

    def run(self, options: Options) -> bool:
        with (serve(options.pail, datasets.tpch(options.small)) as server, postgres_server() as postgres,
              psycopg.connect(target(server.port), autocommit=True) as ours, psycopg.connect(target(postgres), autocommit=True) as theirs):
            load_lineitem(ours, theirs)
            theirs.execute("CREATE SCHEMA upstream; ALTER TABLE lineitem SET SCHEMA upstream")
            ours.execute(f"CREATE SERVER up FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '{postgres}', dbname 'postgres');"
                         "CREATE USER MAPPING FOR PUBLIC SERVER up OPTIONS (user 'pail');"
                         "CREATE SCHEMA upstream; IMPORT FOREIGN SCHEMA upstream FROM SERVER up INTO upstream")
            header("Client", "ms")
            compare("psql's COPY TO", _milliseconds, (server.port, postgres), options.runs, min)
            got, want = _fingerprint(server.port), _fingerprint(postgres)
        print(f"\n{got[0]} rows against {want[0]}. They {'agree' if got == want else 'differ'}.")
        return got == want and want[0] > 0
