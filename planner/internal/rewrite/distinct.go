package rewrite

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// SplitDistinct removes duplicates in a grouping of their own, which runs in
// parallel, when all of an aggregate's calls are DISTINCT over the same arguments.
// It leaves alone calls whose result shows the order of their input.
func SplitDistinct(d *draft.Draft) {
	d.Rewrite(func(root plan.Node) plan.Node {
		return plan.TransformNodes(root, func(n plan.Node) plan.Node {
			if aggregate, ok := n.(*plan.Aggregate); ok && allDistinct(aggregate.Calls) {
				return splitDistinct(d, aggregate)
			}
			return n
		})
	})
}

func allDistinct(calls []plan.AggregateCall) bool {
	return len(calls) > 0 && !slices.ContainsFunc(calls, func(call plan.AggregateCall) bool {
		return !call.Distinct || call.Filter != nil || len(call.OrderBy) > 0 || call.Column.Type.Storage() == types.AsString ||
			!plan.EqualLists(call.Args, calls[0].Args)
	})
}

func splitDistinct(d *draft.Draft, n *plan.Aggregate) plan.Node {
	var (
		items []plan.Item
		args  []plan.Expr
		keys  = slices.Clone(n.Keys)
	)
	for _, arg := range n.Calls[0].Args {
		column := d.Define("distinct", arg, &items)
		if args = append(args, column); !slices.Contains(keys, column) {
			keys = append(keys, column)
		}
	}
	calls := slices.Clone(n.Calls)
	for i := range calls {
		calls[i].Args, calls[i].Distinct = args, false
	}
	unique := &plan.Aggregate{Input: plan.Extend(n.Input, items...), Keys: keys, Purpose: plan.ForDistinct}
	return &plan.Aggregate{Input: unique, Keys: n.Keys, Calls: calls, Purpose: n.Purpose}
}
