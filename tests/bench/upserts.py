"""What an upsert costs as its table grows."""

from __future__ import annotations

import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from datasets import DataSet
from engines import serve
from race import Contender

if TYPE_CHECKING:
    from benchmarks import Options

KEYS = 1000


def _upsert(db: Contender, rows: int, first: int, step: int) -> float:
    """Times an upsert of KEYS keys. The table has the even numbers, so with an odd step half of them are new."""
    start = time.perf_counter()
    db.run(f"INSERT INTO t{rows} SELECT {first} + g * {step}, 1, 'new' FROM generate_series(1, {KEYS}) g "
           f"ON CONFLICT (id) DO UPDATE SET n = t{rows}.n + excluded.n")
    return time.perf_counter() - start


@dataclass(frozen=True)
class Upsert:
    about: str

    def run(self, options: Options) -> bool:
        sizes = (20_000, 200_000) if options.small else (1_000_000, 10_000_000)
        rounds = 1 + 3 * options.runs  # each is too brief for fewer to be steady
        with tempfile.TemporaryDirectory(prefix="pail-bench-") as empty, serve(options.pail, DataSet(Path(empty), {}), lake=".") as server:
            db = server.connect("pail")
            for rows in sizes:
                db.run(f"CREATE TABLE t{rows} (id bigint PRIMARY KEY, n int, note text) WITH (sorted_by = 'id')")
                db.run(f"INSERT INTO t{rows} SELECT 2 * g, 0, md5(g::text) FROM generate_series(1, {rows}) g")
            for name, spread in (("Adjacent keys", False), ("Keys from all over the table", True)):
                times = [[_upsert(db, rows, 2 * i if spread else i * (rows // rounds), 2 * rows // KEYS - 1 if spread else 1) for rows in sizes]
                         for i in range(rounds)]
                small, large = map(min, zip(*times[1:]))
                print(f"{name}: {1000 * small:.1f} ms into {sizes[0]:,} rows, {1000 * large:.1f} ms into {sizes[1]:,}, a ratio of {large / small:.2f}.")
            return all(db.run(f"SELECT sum(n), count(*) - count(DISTINCT id + 0) FROM t{rows}") == [(2 * rounds * KEYS, 0)] for rows in sizes)
