package nested

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/planner/internal/draft"
)

// ReduceLists computes below an aggregate the calls in it that take a scan's arrays, such as cardinality(tags).
// An aggregate may have to keep its input's rows, so it cannot be given arrays as vectors of lists.
func ReduceLists(d *draft.Draft) {
	d.Rewrite(func(root plan.Node) plan.Node {
		return plan.TransformNodes(root, func(n plan.Node) plan.Node {
			aggregate, ok := n.(*plan.Aggregate)
			if !ok {
				return n
			}
			var items []plan.Item
			var reduce func(plan.Expr) plan.Expr
			reduce = func(e plan.Expr) plan.Expr {
				// The call will also see the rows that a FILTER or a CASE kept from it.
				if list := plan.ListOperand(e); list != nil && isScanned(list, aggregate.Input) && !plan.CanFail(e) && !plan.IsVolatile(e) &&
					plan.References(e).SubsetOf(plan.SetOf(aggregate.Input.Output()...)) {
					return d.Define(list.Name, e, &items)
				}
				return plan.MapOperands(e, reduce)
			}
			reduced := *aggregate
			reduced.Calls = slices.Clone(aggregate.Calls)
			for i := range reduced.Calls {
				call := &reduced.Calls[i]
				if call.Args = slices.Clone(call.Args); call.Filter != nil {
					call.Filter = reduce(call.Filter)
				}
				for k := call.DirectArgs(); k < len(call.Args); k++ {
					call.Args[k] = reduce(call.Args[k])
				}
			}
			if items == nil {
				return n
			}
			reduced.Input = plan.Extend(aggregate.Input, items...)
			return &reduced
		})
	})
}

// isScanned reports whether a column comes to a node's output from a scan, through only filters and projections.
func isScanned(c *plan.Column, n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Scan:
		return slices.Contains(n.Columns, c)
	case *plan.Filter:
		return isScanned(c, n.Input)
	case *plan.Project:
		return isScanned(c, n.Input)
	}
	return false
}
