"""How long planning takes, as EXPLAIN reports it."""

from __future__ import annotations

import statistics
from collections.abc import Callable

from race import Contender

DEPTHS = (10, 100, 1000)
BASE = "SELECT l_orderkey AS k, l_quantity AS q FROM lineitem"


def _nested(step: str) -> Callable[[int], str]:
    def query(depth: int) -> str:
        chain = ", ".join(f"t{i + 1} AS ({step.format(i=i)})" for i in range(depth))
        return f"WITH t0 AS ({BASE}), {chain} SELECT k, sum(q) FROM t{depth} GROUP BY k"
    return query


SHAPES: dict[str, Callable[[int], str]] = {
    "Stacked projections": _nested("SELECT k, q + {i} AS q FROM t{i}"),
    "Stacked aliases": _nested("SELECT k, q FROM (SELECT k AS a, k AS b, q FROM t{i}) x(k, other, q)"),
    "Stacked groupings": _nested("SELECT k, max(q) AS q FROM t{i} GROUP BY k"),
    "Aliases of one key": lambda n: f"SELECT {', '.join(f'k AS k{i}' for i in range(n))} FROM ({BASE}) t GROUP BY k",
    "Scalar subqueries": lambda n: "SELECT " + ", ".join(f"(SELECT max(l_tax) FROM lineitem WHERE l_partkey = {i})" for i in range(n)),
}


def milliseconds(pail: Contender, sql: str, runs: int) -> float:
    lines = (str(pail.run(f"EXPLAIN (SUMMARY) {sql}")[-1][0]) for _ in range(runs + 1))
    return min(float(line.split()[-2]) for line in lines)


def report(pail: Contender, typical: dict[str, str], runs: int) -> None:
    print(f"| Query | {' | '.join(f'{depth:,} (ms)' for depth in DEPTHS)} |\n| --- |{' ---: |' * len(DEPTHS)}")
    for name, shape in SHAPES.items():
        print(f"| {name} | {' | '.join(f'{milliseconds(pail, shape(depth), runs):.2f}' for depth in DEPTHS)} |", flush=True)
    times = [milliseconds(pail, sql, runs) for sql in typical.values()]
    print(f"\nTPC-H: a median of {statistics.median(times):.2f} ms, and at most {max(times):.2f} ms.")
