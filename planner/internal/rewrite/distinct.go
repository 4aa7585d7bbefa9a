package rewrite

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// Splitting a DISTINCT call makes the aggregate's other calls run in two steps. That is done only from largeInput rows
// on, so that a small sum of floats is added in PostgreSQL's order, and only if each partial result covers rowsPerState
// rows.
const (
	largeInput   = 1 << 16
	rowsPerState = 4
	fewGroups    = 1 << 10
)

// SeparateDistincts gives each list of DISTINCT arguments in a large aggregate of few groups an aggregate
// of its own, which SplitDistinct can take. Each has one row for each group, so joining them on the keys gives the answer.
func SeparateDistincts(d *draft.Draft, rowsOf func(plan.Node) float64) {
	d.Rewrite(func(root plan.Node) plan.Node {
		return plan.TransformNodes(root, func(n plan.Node) plan.Node {
			aggregate, ok := n.(*plan.Aggregate)
			if !ok {
				return n
			}
			groups := byDistinctArguments(aggregate.Calls)
			if len(groups) < 2 || !plan.SelfContained(n) || rowsOf(aggregate.Input) < largeInput {
				return n
			}
			input := aggregate.Input
			// Many groups keep all workers busy as they are.
			if len(aggregate.Keys) > 0 && (rowsOf(n) > fewGroups || !readsApart(d, input)) {
				return n
			}
			if !readsApart(d, input) {
				input = d.Reuse(plan.Arm{Input: input, Columns: input.Output()})().Rename(input.Output())
			}
			return joinedParts(d, input, aggregate.Keys, groups)
		})
	})
}

// byDistinctArguments groups calls by their DISTINCT arguments. Those that SplitDistinct would not take make one more group.
func byDistinctArguments(calls []plan.AggregateCall) (groups [][]plan.AggregateCall) {
	var others []plan.AggregateCall
	for _, call := range calls {
		at := slices.IndexFunc(groups, func(group []plan.AggregateCall) bool { return plan.EqualLists(group[0].Args, call.Args) })
		switch alone := []plan.AggregateCall{call}; {
		case !call.Distinct || !shareArguments(alone):
			others = append(others, call)
		case at < 0:
			groups = append(groups, alone)
		default:
			groups[at] = append(groups[at], call)
		}
	}
	if len(groups) > 1 && others != nil {
		groups = append(groups, others)
	}
	return groups
}

// SplitDistinct removes duplicates in a grouping of their own, which runs in
// parallel, when all of an aggregate's DISTINCT calls have the same arguments.
// It leaves alone calls whose result shows the order of their input.
func SplitDistinct(d *draft.Draft, rowsOf func(plan.Node) float64) {
	d.Rewrite(func(root plan.Node) plan.Node {
		return plan.TransformNodes(root, func(n plan.Node) plan.Node {
			aggregate, ok := n.(*plan.Aggregate)
			if !ok {
				return n
			}
			unique := slices.DeleteFunc(slices.Clone(aggregate.Calls), func(call plan.AggregateCall) bool { return !call.Distinct })
			others := slices.DeleteFunc(slices.Clone(aggregate.Calls), func(call plan.AggregateCall) bool { return call.Distinct })
			if !shareArguments(unique) || len(others) > 0 && rowsOf(aggregate.Input) < largeInput || hasSmallGroups(aggregate, rowsOf) {
				return n
			}
			steps, ok := d.Stepwise(others, draft.AnyNumbers)
			if !ok {
				return n
			}
			split, inner := splitDistinct(d, aggregate, unique, others, steps)
			if len(others) > 0 && rowsOf(inner)*rowsPerState > rowsOf(aggregate.Input) {
				return n
			}
			return split
		})
	})
}

// hasSmallGroups reports whether a large aggregate has so few rows in each group that splitting it would not pay: the
// second grouping would be nearly as large as the first. It is false if one key alone seems unique, since that is also
// the estimate for a key with no statistics.
func hasSmallGroups(n *plan.Aggregate, rowsOf func(plan.Node) float64) bool {
	rows := rowsOf(n.Input)
	many := func(keys ...*plan.Column) bool {
		return rowsOf(&plan.Aggregate{Input: n.Input, Keys: keys})*rowsPerState > rows
	}
	return rows >= largeInput && many(n.Keys...) && !slices.ContainsFunc(n.Keys, func(key *plan.Column) bool { return many(key) })
}

func shareArguments(calls []plan.AggregateCall) bool {
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(call plan.AggregateCall) bool {
		return call.Filter != nil || len(call.OrderBy) > 0 || call.Column.Type.Storage() == types.AsString || !plan.EqualLists(call.Args, calls[0].Args)
	})
}

func splitDistinct(d *draft.Draft, n *plan.Aggregate, unique, others []plan.AggregateCall, steps draft.Steps) (split, inner plan.Node) {
	var (
		items []plan.Item
		args  []plan.Expr
		keys  = slices.Clone(n.Keys)
	)
	for _, arg := range unique[0].Args {
		column := d.Define("distinct", arg, &items)
		if args = append(args, column); !slices.Contains(keys, column) {
			keys = append(keys, column)
		}
	}
	for i := range unique {
		unique[i].Args, unique[i].Distinct = args, false
	}
	inner = &plan.Aggregate{Input: plan.Extend(n.Input, items...), Keys: keys, Calls: steps.First, Purpose: plan.ForDistinct}
	outer := &plan.Aggregate{Input: inner, Keys: n.Keys, Calls: slices.Concat(unique, steps.Next), Purpose: n.Purpose}
	var results []plan.Item
	for i, result := range steps.Results(outer.Output()[len(n.Keys)+len(unique):]) {
		results = append(results, plan.Item{Column: others[i].Column, Expr: result})
	}
	return plan.Extend(outer, results...), inner
}
