"""Writes one table of ten small Parquet files in each of many key=value folders. Usage: small_files.py FOLDERS FOLDER"""

import shutil
import sys
from pathlib import Path

import duckdb

folders, table = int(sys.argv[1]), Path(sys.argv[2]) / "lake/events"
first = table / "shop=0"
first.mkdir(parents=True)
for part in range(10):
    target = str(first / f"part-{part}.parquet").replace("'", "''")
    duckdb.execute(f"COPY (SELECT range + {100 * part} AS id, 'kind ' || range % 7 AS kind, range * 3 AS amount FROM range(100)) TO '{target}'")
for shop in range(1, folders):
    shutil.copytree(first, table / f"shop={shop}")
