package rewrite

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// readsApart reports whether n can be scanned once for each aggregate, at no further cost.
func readsApart(d *draft.Draft, n plan.Node) bool {
	scan, ok := n.(*plan.Scan)
	return ok && len(scan.Conditions) == 0 && isRepeatable(d, scan)
}

// isRepeatable reports whether a scan is of files, and gives the same rows whichever columns it reads.
func isRepeatable(d *draft.Draft, scan *plan.Scan) bool {
	source := d.Ask(scan)
	return !source.ProjectionSensitive && !source.Lenient && !source.System && source.Server == ""
}

// joinedParts joins an aggregate for each group of calls. The first gives the keys their columns.
func joinedParts(d *draft.Draft, input plan.Node, keys []*plan.Column, groups [][]plan.AggregateCall) plan.Node {
	first := &plan.Aggregate{Input: input, Keys: keys, Calls: groups[0]}
	joined := prunedCopy(d, first).Rename(first.Output())
	for _, calls := range groups[1:] {
		joined = joinOnKeys(d, joined, &plan.Aggregate{Input: input, Keys: keys, Calls: calls})
	}
	return joined
}

// joinOnKeys adds to each of rows the calls of its group, which a copy of an aggregate computes.
func joinOnKeys(d *draft.Draft, rows plan.Node, n *plan.Aggregate) plan.Node {
	own, keys := prunedCopy(d, n), len(n.Keys)
	join := &plan.Join{Left: rows, Right: own.Rename(slices.Concat(own.Columns[:keys], n.Output()[keys:]))}
	for k, key := range n.Keys {
		join.On = append(join.On, &plan.Compare{Op: types.Equal, Left: key, Right: own.Columns[k], NullSafe: true})
	}
	return join
}

func prunedCopy(d *draft.Draft, n plan.Node) plan.Arm {
	return plan.Arm{Input: Prune(n, plan.SetOf(n.Output()...)), Columns: n.Output()}.Copy(&d.Columns)
}
