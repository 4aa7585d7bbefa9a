"""bucketed.py LAKE OUT: has Spark rewrite TPC-H's Parquet files as bucketed tables, in OUT/lake/TABLE/ and OUT/catalog.sql."""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from pyspark.sql import SparkSession

BUCKETS = 8
KEYS = {"lineitem": "l_orderkey", "orders": "o_orderkey", "part": "p_partkey", "partsupp": "ps_partkey",
        "customer": "c_custkey", "supplier": "", "nation": "", "region": ""}


def write(spark: SparkSession, name: str, key: str, source: Path, out: Path) -> str:
    """Returns the statement that declares the table to pail."""
    rows = spark.read.parquet(str(source / f"{name}.parquet"))
    options = f"location 'lake/{name}', format 'parquet'"
    if key:
        # Repartitioning uses the bucket hash, so each task holds one bucket and writes one file.
        writer = rows.repartition(BUCKETS, key).write.bucketBy(BUCKETS, key).sortBy(key)
        options += f", bucketed_by '{key}', bucket_count '{BUCKETS}', sorted_by '{key}'"
    else:
        writer = rows.coalesce(1).write
    writer.saveAsTable(name, format="parquet", compression="snappy", path=str(out / "lake" / name))
    return f"CREATE FOREIGN TABLE {name} () SERVER files\n  OPTIONS ({options});\n"


@contextlib.contextmanager
def local_spark(more: dict[str, str]) -> Iterator[SparkSession]:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    with tempfile.TemporaryDirectory(prefix="pail-spark-") as scratch:
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.memory": "4g",
            "spark.local.dir": scratch,
            "spark.log.level": "OFF",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.warehouse.dir": f"{scratch}/warehouse",
        }
        with SparkSession.builder.master("local[2]").config(map=settings | more).getOrCreate() as spark:
            yield spark


def main(source: Path, out: Path) -> None:
    with local_spark({"spark.sql.adaptive.enabled": "false"}) as spark:
        catalog = [write(spark, name, key, source, out) for name, key in KEYS.items()]
    for checksum in out.rglob(".*.crc"):
        checksum.unlink()
    (out / "catalog.sql").write_text("\n".join(catalog))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
