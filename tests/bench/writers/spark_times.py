"""spark_times.py LAKE QUERIES: prints Spark's best time of two for each query, after one to warm up, on the tables of bucketed.py."""

from __future__ import annotations

import statistics
import sys
import time
from pathlib import Path

from bucketed import BUCKETS, KEYS, local_spark


def main(lake: Path, queries: Path) -> None:
    with local_spark({"spark.sql.shuffle.partitions": str(BUCKETS)}) as spark:
        for name, key in KEYS.items():
            layout = f"CLUSTERED BY ({key}) SORTED BY ({key}) INTO {BUCKETS} BUCKETS" if key else ""
            columns = spark.read.parquet(str(lake / name)).schema.toDDL()
            spark.sql(f"CREATE TABLE {name} ({columns}) USING parquet {layout} LOCATION {str(lake / name)!r}")
        print("| Query | Spark (ms) |\n| --- | ---: |")
        best = []
        for path in sorted(queries.glob("*.sql")):
            times = []
            for _ in range(3):
                start = time.perf_counter()
                spark.sql(path.read_text().strip().rstrip(";")).collect()
                times.append(1000 * (time.perf_counter() - start))
            best.append(min(times[1:]))
            print(f"| {path.stem} | {best[-1]:.0f} |", flush=True)
        print(f"| Geometric mean | {statistics.geometric_mean(best):.0f} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
