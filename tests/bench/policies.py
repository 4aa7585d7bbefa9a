"""What row security costs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import datasets
from engines import serve
from race import race

if TYPE_CHECKING:
    from benchmarks import Options

FILTERS = {
    "lineitem": "l_suppkey > 100", "orders": "o_custkey > 1000", "customer": "c_nationkey <> 1", "part": "p_size <> 2",
    "partsupp": "ps_suppkey > 100", "supplier": "s_nationkey <> 1", "nation": "n_nationkey <> 1", "region": "r_regionkey <> 0",
}


@dataclass(frozen=True)
class PolicyAgainstFilter:
    """A role reads each table under a policy. The other side reads plain views with the same filters."""

    about: str

    def run(self, options: Options) -> bool:
        data = datasets.tpch_bucketed(options.small)
        with serve(options.pail, data) as server:
            by_hand = server.connect("by hand", "search_path=filtered")
            by_hand.run("CREATE ROLE analyst; CREATE SCHEMA filtered; GRANT SELECT ON ALL TABLES IN SCHEMA public TO analyst")
            for table, condition in FILTERS.items():
                by_hand.run(f"""CREATE VIEW {table} AS SELECT * FROM public.{table} WHERE {condition};
                    ALTER TABLE public.{table} ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON public.{table} USING ({condition})""")
            return race(server.connect("under a policy", "role=analyst"), by_hand, options.chosen(data.queries), options.runs)
