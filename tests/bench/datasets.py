"""The data sets. Each is written on first use, by a script of writers/ in an environment of its own."""

from __future__ import annotations

import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

PEERS = Path(os.environ["PAIL_PEERS"]).resolve()
WRITERS = Path(__file__).resolve().parent / "writers"
# DuckDB 1.1.3 has the TPC generators built in; later versions download them.
PACKAGES = {"deltalake": "deltalake=1.5 pyarrow", "generator": "python-duckdb=1.1.3", "spark": "pyspark=4.1.2",
            "pyiceberg": "pyiceberg=0.11.1 pyarrow sqlalchemy", "dataframes": "polars=1.44 datafusion=44"}
ONE_PARTITION = "SELECT count(*), sum(amount) FROM events WHERE shop = 7"


@dataclass(frozen=True)
class DataSet:
    folder: Path  # holds lake/, and perhaps catalog.sql
    queries: dict[str, str]
    for_duckdb: dict[str, str] = field(default_factory=dict)  # from a query's text to DuckDB's spelling, where it has its own


Maker = Callable[[bool], DataSet]  # takes whether to make the small one


def tpch(small: bool) -> DataSet:
    return _generated("tpch", "0.01" if small else "1", "tpch-small" if small else "tpch")


def tpcds(small: bool) -> DataSet:
    return _generated("tpcds", "0.1" if small else "1", "tpcds-small" if small else "tpcds")


def tpch_bucketed(small: bool) -> DataSet:
    return _bucketed(tpch(small))


def tpch_delta(small: bool) -> DataSet:
    plain = tpch(small)
    return DataSet(_written(f"{plain.folder.name}-delta", "deltalake", "delta_tables.py", str(plain.folder / "lake")), plain.queries)


def warehouse(small: bool) -> Path:
    bucketed = tpch_bucketed(small).folder
    return _written(f"{bucketed.name}-metastore", "spark", "warehouse.py", str(bucketed))


def delta_log(commits: int) -> DataSet:
    return DataSet(_written(f"delta-log-{commits}", "deltalake", "delta_log.py", str(commits)), {})


def lineitem_text(suffix: str, small: bool) -> DataSet:
    plain = tpch(small)
    folder = _written(f"{plain.folder.name}-{suffix}", "generator", "text.py", suffix, str(plain.folder / "lake"))
    return DataSet(folder, {"q01": plain.queries["q01"]})


def small_files(small: bool) -> DataSet:
    folders = "10" if small else "1000"
    folder = _written(f"folders-{folders}", "generator", "small_files.py", folders)
    return DataSet(folder, {"one-folder": "SELECT count(*), sum(amount) FROM events WHERE shop = 7"})


def linked_files(partitions: int) -> DataSet:
    folder = _written(f"linked-{partitions}", "generator", "linked_files.py", str(partitions))
    return DataSet(folder, {"one-partition": ONE_PARTITION})


def iceberg_files(partitions: int) -> DataSet:
    folder = _written(f"iceberg-{partitions}", "pyiceberg", "iceberg_files.py", str(partitions))
    return DataSet(folder, {"one-partition": ONE_PARTITION})


def dashboard(small: bool) -> DataSet:
    """In dashboard.sql, a query follows its name, and may be followed by `-- duckdb:` and DuckDB's spelling of it."""
    events = "50000" if small else "10000000"
    data = DataSet(_written(f"dashboard-{events}", "generator", "dashboard.py", events), {})
    for block in (WRITERS.parent / "dashboard.sql").read_text().split("\n\n"):
        name, text = block.removeprefix("-- ").split("\n", 1)
        sql, _, respelled = text.partition("\n-- duckdb:\n")
        data.queries[name] = sql
        if respelled:
            data.for_duckdb[sql] = respelled
    return data


def tpch_10(small: bool) -> DataSet:
    scale = "0.1" if small else "10"
    return _generated("tpch", scale, f"tpch-{scale}")


def tpch_bucketed_10(small: bool) -> DataSet:
    return _bucketed(tpch_10(small))


def _bucketed(plain: DataSet) -> DataSet:
    return DataSet(_written(f"{plain.folder.name}-bucketed", "spark", "bucketed.py", str(plain.folder / "lake")), plain.queries)


def _generated(kind: str, scale: str, name: str) -> DataSet:
    folder = _written(name, "generator", "tpc.py", kind, scale)
    return DataSet(folder, {path.stem: path.read_text() for path in sorted((folder / "queries").glob("*.sql"))})


def python_of(environment: str) -> Path:
    python = PEERS / environment / "bin/python"
    if not python.exists():
        subprocess.run(["micromamba", "create", "-y", "-q", "-p", PEERS / environment, "-c", "conda-forge", *PACKAGES[environment].split()], check=True)
    return python


def run_script(environment: str, script: str, *args: str | Path) -> None:
    subprocess.run([python_of(environment), WRITERS / script, *args], check=True)


def _written(name: str, environment: str, script: str, *args: str) -> Path:
    folder = PEERS / "data" / name
    if folder.exists():
        return folder
    print(f"Writing {folder}", flush=True)
    unfinished = folder.with_suffix(".part")
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    run_script(environment, script, *args, unfinished)
    return unfinished.rename(folder)
