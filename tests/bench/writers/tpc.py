"""tpc.py tpch|tpcds SCALE OUT: writes OUT/lake/TABLE.parquet and OUT/queries/qNN.sql with DuckDB's generators."""

from __future__ import annotations

import sys
from pathlib import Path

import duckdb


def main(kind: str, scale: float, out: Path) -> None:
    (out / "lake").mkdir(parents=True)
    (out / "queries").mkdir()
    db = duckdb.connect(str(out / "scratch.db") if scale > 1 else ":memory:")
    db.sql(f"CALL {'dbgen' if kind == 'tpch' else 'dsdgen'}(sf = {scale})")
    for (table,) in db.sql("SHOW TABLES").fetchall():
        db.table(table).write_parquet(str(out / "lake" / f"{table}.parquet"), compression="snappy")
    for number, query in db.sql(f"FROM {kind}_queries()").fetchall():
        # TPC-DS 90 has an alias AT, which later versions of DuckDB reserve.
        (out / "queries" / f"q{number:02}.sql").write_text(query.replace(") AT,", ") AS am,"))
    db.close()
    (out / "scratch.db").unlink(missing_ok=True)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3]))
