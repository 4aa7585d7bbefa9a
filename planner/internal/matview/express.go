package matview

import (
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/planner/internal/draft"
)

func (m *match) canonical(e plan.Expr) plan.Expr { return m.equal.canonical(e) }

// express restates an expression over the query's leaves on the view's columns and the other leaves'. It returns nil if it cannot.
func (m *match) express(e plan.Expr) plan.Expr { return m.restate(m.canonical(e), false) }

// expressUpToEquality is express for a use, such as a grouping key, in which any equal value serves as well.
func (m *match) expressUpToEquality(e plan.Expr) plan.Expr { return m.restate(m.canonical(e), true) }

func (m *match) restate(e plan.Expr, equalServes bool) plan.Expr {
	if !plan.References(e).Intersects(m.hidden) {
		return e
	}
	for _, o := range m.outputs {
		// A group keeps only one of its equal keys: 1.0 may stand for 1.00 too.
		if plan.Equal(o.value, e) && (equalServes || !m.shape.grouped || hasOneSpelling(e)) {
			return o.column
		}
	}
	for _, b := range m.buckets {
		if derived := b.derive(e); derived != nil {
			return derived
		}
	}
	compares := false
	switch e.(type) {
	case *plan.Column:
		return nil
	case *plan.Compare, *plan.In, *plan.IsNull:
		compares = true
	}
	ok := true
	restated := plan.MapOperands(e, func(operand plan.Expr) plan.Expr {
		if ok {
			operand = m.restate(operand, compares)
			ok = operand != nil
		}
		return operand
	})
	if !ok {
		return nil
	}
	return restated
}

// hasOneSpelling reports whether any two equal values of an expression are identical.
func hasOneSpelling(e plan.Expr) bool {
	_, isDateField := fieldOf(e)
	return draft.EqualMeansIdentical(e.ResultType()) || isDateField
}
