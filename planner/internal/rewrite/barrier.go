package rewrite

import (
	"slices"

	"github.com/pail/pail/internal/plan"
)

// throughBarrier lets only leakproof conditions below a barrier, where they prune as they would without it.
//
//	SELECT * FROM sales WHERE id = 3 AND 100 / amount > 1
//
// Here the first condition goes into the scan, beside the policy. The second would fail on a hidden row whose amount is
// 0, and so reveal that row.
func (p pusher) throughBarrier(n *plan.Barrier, conditions []plan.Expr) plan.Node {
	leaky := leakyColumns(n.Input)
	below, above := split(conditions, func(e plan.Expr) bool { return plan.Leakproof(e) && !plan.References(e).Intersects(leaky) })
	return plan.NewFilter(&plan.Barrier{Input: p.push(n.Input, below), Guard: n.Guard}, above...)
}

// leakyColumns returns those under n whose definitions are not leakproof. A condition on one becomes a condition on
// its definition further down, as "n > 0" on a view's "note::int AS n" does, and could then overtake the view's own.
func leakyColumns(n plan.Node) (leaky plan.ColumnSet) {
	plan.WalkNodes(n, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Project:
			for _, item := range n.Items {
				if !plan.Leakproof(item.Expr) || plan.References(item.Expr).Intersects(leaky) {
					leaky.Add(item.Column)
				}
			}
		case *plan.SetOperation:
			for i, c := range n.Columns {
				if slices.ContainsFunc(n.Arms, func(arm plan.Arm) bool { return leaky.Has(arm.Columns[i]) }) {
					leaky.Add(c)
				}
			}
		}
	})
	return leaky
}
