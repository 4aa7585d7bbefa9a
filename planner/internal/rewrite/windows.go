package rewrite

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// A scan is read twice only if at least this share of its rows would otherwise be sorted.
const leastSortedShare = 0.125

// GroupWindows computes a window's aggregates over whole partitions of a large table by scanning that again. It groups those
// rows, and joins each row to its group. No row is then sorted or kept, and all cores work even if there is one partition.
//
//	SELECT id, units - avg(units) OVER (PARTITION BY shop) FROM sales
func GroupWindows(d *draft.Draft, rowsOf func(plan.Node) float64) {
	d.Rewrite(func(root plan.Node) plan.Node {
		sorted := sortedByWindows(root)
		// sources has, for each join made here, the rows that it began with. A further window groups those.
		sources := map[plan.Node]plan.Node{}
		return plan.TransformNodes(root, func(n plan.Node) plan.Node {
			window, ok := n.(*plan.Window)
			if !ok || !coversPartitions(window) || plan.SetOf(window.PartitionBy...).Intersects(sorted) {
				return n
			}
			grouping := &plan.Aggregate{Input: cmp.Or(sources[window.Input], window.Input), Keys: window.PartitionBy}
			for _, call := range window.Calls {
				grouping.Calls = append(grouping.Calls, plan.AggregateCall{Column: call.Column, Function: call.Function, Args: call.Args, Filter: call.Filter})
			}
			if !plan.SelfContained(grouping) || !repaysRereading(d, grouping, rowsOf) {
				return n
			}
			joined := joinOnKeys(d, window.Input, grouping)
			sources[joined] = grouping.Input
			return joined
		})
	})
}

// coversPartitions reports whether each call is an aggregate of all of its partition, with a small result.
func coversPartitions(n *plan.Window) bool {
	return len(n.OrderBy) == 0 && !slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool {
		f := call.Frame
		// With no order, all of a partition's rows are peers.
		toEnd := f.End.Kind == plan.UnboundedFollowing || f.End.Kind == plan.CurrentRow && f.Unit != plan.RowsFrame
		whole := f.Start.Kind == plan.UnboundedPreceding && toEnd && f.Exclude == plan.ExcludeNothing
		return !whole || call.Function.Aggregate == nil || call.Function.Collects
	})
}

// sortedByWindows returns the partition keys of the windows that must sort. Another window can use the same sort.
func sortedByWindows(root plan.Node) (sorted plan.ColumnSet) {
	plan.WalkNodes(root, func(n plan.Node) {
		if window, ok := n.(*plan.Window); ok && !coversPartitions(window) {
			sorted.Add(window.PartitionBy...)
		}
	})
	return sorted
}

// repaysRereading reports whether a grouping makes far fewer groups of many rows, which files give cheaply and the same each time.
func repaysRereading(d *draft.Draft, n *plan.Aggregate, rowsOf func(plan.Node) float64) bool {
	scan := cheapScanUnder(Prune(n.Input, inputsOf(n.Calls).Union(plan.SetOf(n.Keys...))))
	if scan == nil || !isRepeatable(d, scan) {
		return false
	}
	source, rows := d.Ask(scan), rowsOf(n.Input)
	if len(source.Order) > 0 && slices.Contains(n.Keys, scan.Columns[source.Order[0].Column]) {
		return false // the window needs no sort either
	}
	return rows >= max(largeInput, leastSortedShare*float64(source.Rows)) && rowsOf(n)*rowsPerState <= rows
}

// cheapScanUnder returns the scan that n's rows come from, if they pass only steps that are cheap to repeat. Otherwise it is nil.
func cheapScanUnder(n plan.Node) *plan.Scan {
	if slices.ContainsFunc(plan.Expressions(n), func(e plan.Expr) bool { return plan.IsVolatile(e) || plan.Contains(e, takesString) }) {
		return nil
	}
	switch n := n.(type) {
	case *plan.Scan:
		return n
	case *plan.Project, *plan.Filter, *plan.Barrier:
		return cheapScanUnder(plan.Inputs(n)[0])
	}
	return nil
}

// takesString reports whether e calls a function of a string, which may take longer than sorting the row would.
// A constant, such as a unit of time, does not count.
func takesString(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && slices.ContainsFunc(call.Args, func(arg plan.Expr) bool {
		_, constant := arg.(*plan.Const)
		return !constant && arg.ResultType().Storage() == types.AsString
	})
}
