package engine

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// foldedRow returns the result of a plan that the planner has folded into one row of constants, and otherwise nil.
// Drivers and pools send many such queries, and waking a worker would cost more than all their other stages.
func foldedRow(p *physical.Plan) *vector.Batch {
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

// isLiteralRow reports whether a query is SELECT of literals, and no more.
func isLiteralRow(q *plan.Query) bool {
	project, ok := q.Root.(*plan.Project)
	if !ok {
		return false
	}
	values, ok := project.Input.(*plan.Values)
	return ok && len(values.Columns) == 0 && !slices.ContainsFunc(project.Items, func(item plan.Item) bool {
		_, literal := item.Expr.(*plan.Const)
		return !literal
	})
}
