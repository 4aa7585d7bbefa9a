// Package constant recognizes queries such as SELECT 1, which need neither the executor nor a new plan at each execution.
package constant

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// Row returns the result of a plan that the planner has folded into one row of constants, and otherwise nil.
// Drivers and pools send many such queries, and waking a worker would cost more than all their other stages.
func Row(p *physical.Plan) *vector.Batch {
	project, ok := p.Root.Operator.(*physical.Project)
	if !ok {
		return nil
	}
	if values, ok := p.Root.Inputs[0].Operator.(*physical.Values); !ok || len(values.Rows) != 1 || len(values.Rows[0]) > 0 {
		return nil
	}
	row := &vector.Batch{Columns: vector.NewVectors(len(project.Exprs)), Rows: vector.All(1)}
	for i, e := range project.Exprs {
		constant, ok := e.(*plan.Const)
		if !ok {
			return nil
		}
		row.Columns[i].Fill(constant.Type, constant.Value, 1)
	}
	return row
}

// PlanIsReusable reports whether a query that names no table gets the same plan at each execution.
// It does if it has no parameters and calls only immutable functions. A query with a CTE is assumed not to.
func PlanIsReusable(n plan.Node) bool {
	varies := func(e plan.Expr) bool {
		switch e := e.(type) {
		case *plan.Param:
			return true
		case *plan.Call:
			return e.Function.Volatility != function.Immutable
		case *plan.Subquery:
			return !PlanIsReusable(e.Input)
		}
		return false
	}
	return !plan.ContainsNode(n, func(n plan.Node) bool {
		_, readsCTE := n.(*plan.CTEScan)
		return readsCTE || slices.ContainsFunc(plan.Expressions(n), func(e plan.Expr) bool { return plan.Contains(e, varies) })
	})
}
