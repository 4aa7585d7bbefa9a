// Package rule names the planner's rules, for the planner and for the setting pail.disabled_rules.
package rule

import "slices"

// Rule is one change that the planner makes to plans.
type Rule struct {
	Name string
	// Does describes the rule for the manual.
	Does string
	// bit is the rule's member of a Set. It is 0 for a rule without which no query can run.
	bit Set
}

// The rules that every query needs.
var (
	Lower        = Rule{Name: "lower"}
	Decorrelate  = Rule{Name: "decorrelate"}
	KeepAppended = Rule{Name: "keep_appended"}
	ChooseEngine = Rule{Name: "choose_engine"}
	Place        = Rule{Name: "place"}
)

// The optional rules that rewrite the logical plan, in the order in which they run.
var (
	FoldSets          = optional("fold_sets", "Runs a subquery that aggregates or searches the outer row's own array or document as it takes that apart, with no join.")
	PushFilters       = optional("push_filters", "Moves each condition as near to the scans as it can go, where it can also skip files.")
	PruneColumns      = optional("prune_columns", "Stops reading and computing the columns that nothing uses.")
	UseViews          = optional("use_views", "Reads materialized views in place of their tables.")
	UseKeys           = optional("use_keys", "Leaves out a `DISTINCT` or a left join that a table's unique key, or an earlier grouping, makes needless.")
	MergeSubplans     = optional("merge_subplans", "Runs subplans over the same data as one.")
	ReadNestedParts   = optional("read_nested_parts", "Reads only the members of a nested column that the query uses.")
	GroupWindows      = optional("group_windows", "Computes `sum(x) OVER (PARTITION BY k)` and the like by a grouping and a join, with no sort.")
	FilterCases       = optional("filter_cases", "Computes `sum(CASE WHEN c THEN x END)` and the like as `sum(x) FILTER (WHERE c)`.")
	SeparateExtremes  = optional("separate_extremes", "Gives `min` and `max` of a large table a scan of their own, which can skip most files.")
	SeparateDistincts = optional("separate_distincts", "Computes each `count(DISTINCT ...)` of a large aggregate in an aggregate of its own.")
	SplitDistinct     = optional("split_distinct", "Removes the duplicates for a `DISTINCT` aggregate in a grouping that runs in parallel.")
	FactorSums        = optional("factor_sums", "Computes `sum(x + 1)`, `sum(x * 2)` and the like from one `sum(x)`.")
	InlineDocuments   = optional("inline_documents", "Takes fields straight from JSON text, without building the document first.")
	GatherJSONFields  = optional("gather_json_fields", "Parses JSON text once for both the keys and the arguments of an aggregate.")
	OrderJoins        = optional("order_joins", "Chooses the order of joins, and the side that each one builds its hash table from.")
	Delegate          = optional("delegate", "Sends parts of the query to PostgreSQL or Spark.")
	Preaggregate      = optional("preaggregate", "Groups one side of a join before the join.")
	ReduceLists       = optional("reduce_lists", "Computes `cardinality(tags)`, `x = ANY (tags)` and the like beside the scan, and not in the aggregate that uses them.")
)

// The optional rules that choose physical operators. Place applies them.
var (
	ReusePartitioning = optional("reuse_partitioning", "Leaves out a shuffle when the rows are already partitioned as needed.")
	ReuseOrder        = optional("reuse_order", "Leaves out a sort when the rows are already in order.")
	MergeJoin         = optional("merge_join", "Merges the sides of a join when both are sorted by its key.")
	BandJoin          = optional("band_join", "Answers a join's inequalities by searching sorted rows.")
	OrJoin            = optional("or_join", "Answers a join on an `OR` of equalities by indexing its rows for each arm.")
	FilterByJoinKeys  = optional("filter_by_join_keys", "Lets a scan drop the rows whose keys the other side of a join lacks.")
	StreamAggregate   = optional("stream_aggregate", "Aggregates sorted rows one group at a time, with no hash table.")
	SkipDependentKeys = optional("skip_dependent_keys", "Does not hash the grouping keys that follow from a unique key.")
	TopN              = optional("top_n", "Keeps only the first rows in a sort under `LIMIT`.")
	TopNPerGroup      = optional("top_n_per_group", "Keeps only each group's first rows in a sort under a filter on `row_number` or `rank`.")
	BoundScans        = optional("bound_scans", "Lets a scan skip the rows that cannot beat the current top N, `min` or `max`.")
	KeepLists         = optional("keep_lists", "Leaves a file's arrays as a column of elements, where only `unnest`, subscripts, lengths and searches read them.")
)

var optionals []Rule

func optional(name, does string) Rule {
	r := Rule{Name: name, Does: does, bit: 1 << len(optionals)}
	optionals = append(optionals, r)
	return r
}

// Optional lists the rules that can be turned off.
func Optional() []Rule { return slices.Clone(optionals) }

// Set is a set of optional rules. The zero value is empty.
type Set uint64

// Has reports whether r is in the set.
func (s Set) Has(r Rule) bool { return s&r.bit != 0 }

// With returns the set with r added.
func (s Set) With(r Rule) Set { return s | r.bit }

// Find returns the set that a name stands for: one optional rule, or all of them for "all".
func Find(name string) (s Set, ok bool) {
	for _, r := range optionals {
		if name == r.Name || name == "all" {
			s = s.With(r)
		}
	}
	return s, s != 0
}
