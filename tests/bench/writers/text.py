"""Writes TPC-H's lineitem as CSV or as JSON lines. Usage: text.py SUFFIX PARQUET_LAKE FOLDER"""

import sys
from pathlib import Path

import duckdb

suffix, source, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
(folder / "lake").mkdir()
duckdb.execute("CREATE TABLE lineitem AS FROM read_parquet(?)", [str(source / "lineitem.parquet")])
target = str(folder / "lake" / f"lineitem.{suffix}").replace("'", "''")
duckdb.execute(f"COPY lineitem TO '{target}' (FORMAT {'csv' if suffix == 'csv' else 'json'})")
