"""Answers each line of its input, which describes a table as pail reads it, with "same" or with what pyiceberg reads otherwise."""

import json
import sys
from datetime import date, time
from decimal import Decimal
from uuid import UUID

from pyiceberg.table import StaticTable


def as_json(column: str, value: object) -> object:
    """Converts a value as to_jsonb does."""
    match value:
        case str() if column == "document":
            return json.loads(value)
        case bytes() if column == "token":
            return str(UUID(bytes=value))
        case bytes():
            return "\\x" + value.hex()
        case date() | time():
            return value.isoformat()
        case UUID():
            return str(value)
    return value


def difference(line: str) -> str:
    expected = json.loads(line, parse_float=Decimal)
    table = StaticTable.from_metadata(expected["Location"])
    rows = [{column: as_json(column, value) for column, value in row.items()} for row in table.scan().to_arrow().sort_by("id").to_pylist()]
    for got, want in zip(rows, expected["Rows"], strict=True):
        if got != want:
            return f"got {got}, want {want}"
    for condition, ids in expected["IDs"].items():
        found = sorted(table.scan(row_filter=condition, selected_fields=("id",)).to_arrow()["id"].to_pylist())
        if found != [int(n) for n in ids]:
            return f"where {condition}, got {found}, want {ids}"
    return "same"


for request in sys.stdin:
    print(difference(request), flush=True)
