package settings

import (
	"math"
	"strings"
)

// tuning are the settings that steer PostgreSQL's own planner and storage. They cannot
// change an answer, so pail checks and shows them, and scripts that set them run.
func tuning() []*Definition {
	const description = "Has no effect."
	all := []*Definition{
		define("jit", boolean(nil), "off", description),
		define("work_mem", kilobytes(64), "4MB", description),
		define("maintenance_work_mem", kilobytes(1024), "64MB", description),
		define("max_parallel_workers_per_gather", integer(0, 1024, nil), "2", description),
		define("join_collapse_limit", integer(1, math.MaxInt32, nil), "8", description),
		define("from_collapse_limit", integer(1, math.MaxInt32, nil), "8", description),
		define("plan_cache_mode", choice(nil, "auto", "force_generic_plan", "force_custom_plan"), "auto", description),
		define("synchronous_commit", choice(nil, "on", "off", "local", "remote_write", "remote_apply"), "on", description),
		define("synchronize_seqscans", boolean(nil), "on", description),
		define("default_tablespace", anyText(), "", description),
		define("default_table_access_method", choice(nil, "heap"), "heap", description),
		define("xmloption", choice(nil, "content", "document"), "content", description),
	}
	for method := range strings.FieldsSeq("bitmapscan hashagg hashjoin indexonlyscan indexscan material memoize mergejoin nestloop seqscan sort") {
		all = append(all, define("enable_"+method, boolean(nil), "on", description))
	}
	return all
}

func kilobytes(least int64) Kind {
	units := []unit{{"TB", 1 << 30}, {"GB", 1 << 20}, {"MB", 1 << 10}, {"kB", 1}, {"B", 1.0 / 1024}}
	return quantity{low: least, high: math.MaxInt32, units: units}.kind("size, in kB if bare", nil)
}
