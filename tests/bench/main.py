"""Times pail beside DuckDB, or beside itself with an optimization off. A differing answer fails the run."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from benchmarks import BENCHMARKS, DEFAULT, Options


def main() -> int:
    listing = "\n".join(f"  {name:25}{benchmark.about}" for name, benchmark in BENCHMARKS.items())
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__, epilog=f"benchmarks:\n{listing}",
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="BENCHMARK", help=f"default: {' '.join(DEFAULT)}")
    parser.add_argument("--pail", type=Path, default=Path(__file__).resolve().parents[2] / "bin/pail", help="default: bin/pail")
    parser.add_argument("--runs", type=int, default=3, help="timed runs after one to warm up; the best counts (default: 3)")
    parser.add_argument("--only", default="", metavar="QUERIES", help="such as q01,q18")
    parser.add_argument("--small", action="store_true", help="use small data: for answers, not for speed")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in BENCHMARKS]:
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    options = Options(args.pail.resolve(), args.runs, frozenset(filter(None, args.only.split(","))), args.small)
    passed = True
    for name in args.names or DEFAULT:
        print(f"\n## {name}: {BENCHMARKS[name].about}\n", flush=True)
        passed &= BENCHMARKS[name].run(options)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
