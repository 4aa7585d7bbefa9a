"""Writes the ORC files that the tests of this package, of Iceberg and of tables read. It needs pyarrow and pyspark 4.

The values of the larger ones follow from a row's number, so that the tests can compute them.
"""
import os
import shutil
import tempfile
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.orc
from pyspark.sql import SparkSession

HERE = Path(__file__).parent
ICEBERG = HERE.parent.parent / "iceberg" / "testdata"
LAKE = HERE.parents[3] / "tests" / "cases" / "files" / "lake"


def field(name: str, kind: pa.DataType, number: int, **attributes: str) -> pa.Field:
    named = {f"iceberg.{key.replace('_', '-')}": value for key, value in attributes.items()}
    return pa.field(name, kind, metadata={"iceberg.id": str(number), **named})


def write(path: Path, columns: dict[str, list | pa.Array], *fields: pa.Field) -> None:
    pyarrow.orc.write_table(pa.table(columns, schema=pa.schema(fields) if fields else None), path, compression="zlib")


def write_with_arrow() -> None:
    branches = [pa.array([1, None, 3, 4]), pa.array(["a", "b", None, "d"])]
    write(HERE / "shapes.orc", {
        "choice": pa.UnionArray.from_sparse(pa.array([0, 1, 0, 1], pa.int8()), branches),
        "by_list": pa.array([[([1], "x")], [], None, [([], None)]], pa.map_(pa.list_(pa.int8()), pa.string())),
        "by_number": pa.array([[(1, 0.5)], [], None, [(-2, None)]], pa.map_(pa.int32(), pa.float64())),
        "at": pa.array([-1_500_000_001, 0, None, 1_999], pa.timestamp("ns", "UTC")),
    })
    events = ["operation", "originalTransaction", "bucket", "rowId", "currentTransaction", "row"]
    write(HERE / "acid.orc", {name: [0] for name in events})
    write(HERE / "not_utf8.orc", {"s": pa.array([b"\xc3", b"\xa9"]).view(pa.string())})
    write(LAKE / "hive_orc" / "part=7" / "000000_0", {"_col0": [1, 2], "_col1": ["a", "b"]})

    record = pa.struct([field("old", pa.int32(), 3), field("gone", pa.list_(pa.string()), 4)])
    write(ICEBERG / "data.orc", {
        "n": [1, 2, 3, 4],
        "s": [{"old": n, "gone": ["x"]} for n in range(4)],
        "u": [uuid.UUID(int=n).bytes for n in range(4)],
        "t": [12 * 3600 * 10**6] * 4,
    }, field("n", pa.int32(), 1), field("s", record, 2),
        field("u", pa.binary(), 7, binary_type="UUID"), field("t", pa.int64(), 8, long_type="TIME"))
    write(ICEBERG / "equality.orc", {"n": [2]}, field("n", pa.int32(), 1))
    write(ICEBERG / "unnumbered.orc", {"first_name": [5]})


def write_lists() -> None:
    """Some lists are longer than a batch. There are nulls at every depth."""
    rows = range(3000)
    places = [range(2500 if row % 1400 == 1 else row % 4) for row in rows]

    def item(n: int) -> dict[str, dict[str, int | None] | None] | None:
        return None if n % 701 == 0 else {"inner": None if n % 5 == 0 else {"n": None if n % 3 == 0 else n % 10}}

    pyarrow.orc.write_table(pa.table({
        "id": list(rows),
        "tags": [None if row % 7 == 0 else [None if (row + k) % 5 == 0 else f"t{(row + k) % 9}" for k in places[row]] for row in rows],
        "items": [None if row % 7 == 0 else [item(row + k) for k in places[row]] for row in rows],
    }), HERE / "lists.orc", compression="zlib", row_index_stride=1000, dictionary_key_size_threshold=1)


def write_with_spark(folder: str) -> None:
    spark = SparkSession.builder.master("local[1]").config(map={
        "spark.ui.enabled": "false", "spark.driver.extraJavaOptions": "-Duser.timezone=America/Los_Angeles",
        "spark.sql.session.timeZone": "America/Los_Angeles",
    }).getOrCreate()

    def save(name: str, query: str, **options: object) -> None:
        spark.sql(query).coalesce(1).write.options(**options).orc(f"{folder}/{name}")
        shutil.copy(next(Path(folder, name).glob("*.orc")), HERE / f"{name}.orc")

    save("groups", """
        SELECT id, id DIV 500 * 7 % 10 * 100 AS scattered, IF(id % 7 = 0, NULL, 'w' || id DIV 500 * 3 % 10) AS word,
               IF(id % 5 = 0, NULL, 'row ' || id) AS text, CAST(id % 200 / 4 AS decimal(9, 2)) AS price,
               IF(id % 3 = 0, NULL, id % 2 = 0) AS flag, IF(id = 1000, double('NaN'), id DIV 100) AS ratio,
               IF(id % 4 = 0, NULL, array_repeat(named_struct('n', id % 10), int(id % 3))) AS items
        FROM range(4500)""", **{
        "compression": "lzo", "orc.compress.size": 1024, "orc.row.index.stride": 1000, "orc.stripe.row.count": 3072,
        "orc.bloom.filter.columns": "scattered,word", "orc.bloom.filter.fpp": 0.3,
    })
    save("times", """
        SELECT date(at) AS day, timestamp(at) AS clock, CAST(at AS timestamp_ntz) AS plain,
               INTERVAL '1-2' YEAR TO MONTH AS months, INTERVAL '1 02:00:00.5' DAY TO SECOND AS hours
        FROM VALUES ('0001-01-01 00:00:00'), ('1582-10-04 23:59:59.999999'), ('1880-06-01 12:00:00.25'),
                    ('1969-12-31 15:59:58.001'), ('2024-07-15 12:00:00'), ('2100-01-15 12:00:00') AS t(at)""")
    spark.stop()


if __name__ == "__main__":
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    write_with_arrow()
    write_lists()
    with tempfile.TemporaryDirectory() as scratch:
        write_with_spark(scratch)
