"""Runs queries on two contenders in turn, compares the answers, and prints the times as a Markdown table."""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

Rows = Sequence[Sequence[object]]
Cell = tuple[str, float]  # a number has no text, and anything else is 0


@dataclass(frozen=True)
class Contender:
    name: str
    run: Callable[[str], Rows]
    error: type[Exception]


class WrongAnswer(Exception):
    pass


def race(ours: Contender, theirs: Contender, queries: Mapping[str, str], runs: int) -> bool:
    print(f"| Query | {ours.name} (ms) | {theirs.name} (ms) | Ratio |\n| --- | ---: | ---: | ---: |")
    times: dict[str, tuple[float, float]] = {}
    for name, sql in queries.items():
        try:
            rounds = [_round(ours, theirs, sql) for _ in range(runs + 1)][1:]
        except (WrongAnswer, ours.error, theirs.error) as error:
            print(f"| {name} | failed: {' '.join(str(error).split())} | | |", flush=True)
            continue
        times[name] = min(a for a, _ in rounds), min(b for _, b in rounds)
        _print_row(name, *times[name])
    if times:
        a, b = zip(*times.values())
        _print_row("Total", sum(a), sum(b))
        _print_row("Geometric mean", statistics.geometric_mean(a), statistics.geometric_mean(b))
    print(f"\n{len(times)} of {len(queries)} answers agree.")
    return 0 < len(times) == len(queries)


def _print_row(name: str, ours: float, theirs: float) -> None:
    print(f"| {name} | {ours * 1000:.1f} | {theirs * 1000:.1f} | {ours / theirs:.2f} |", flush=True)


def _round(ours: Contender, theirs: Contender, sql: str) -> tuple[float, float]:
    start = time.perf_counter()
    got = ours.run(sql)
    middle = time.perf_counter()
    want = theirs.run(sql)
    end = time.perf_counter()
    if len(got) != len(want):
        raise WrongAnswer(f"{len(got)} rows against {len(want)}")
    for a, b in zip(_canonical(got), _canonical(want)):
        if len(a) != len(b) or not all(s == t and math.isclose(x, y, rel_tol=1e-9, abs_tol=1e-9) for (s, x), (t, y) in zip(a, b)):
            raise WrongAnswer(f"{a} against {b}")
    return middle - start, end - middle


def _canonical(rows: Rows) -> list[list[Cell]]:
    """Drops what the engines' types decide: DuckDB averages in floats, and makes dates of some timestamps."""
    def cell(value: object) -> Cell:
        if isinstance(value, (int, float, Decimal)):
            return "", float(value)
        return "null" if value is None else "=" + str(value).rstrip().removesuffix(" 00:00:00"), 0

    return sorted(([cell(value) for value in row] for row in rows), key=lambda row: [(s, float(f"{x:.6g}")) for s, x in row])
