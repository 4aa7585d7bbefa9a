package rewrite

import (
	"slices"

	"github.com/pail/pail/internal/plan"
)

// implied returns further conditions that follow from the given ones, and that may filter one of sides early. None of
// them can fail, because they will see rows that the original conditions would not.
func implied(conditions []plan.Expr, sides ...plan.ColumnSet) []plan.Expr {
	var derived []plan.Expr
	for _, condition := range conditions {
		if column := boundedColumn(condition); column != nil {
			for _, equal := range equalColumns(column, conditions) {
				derived = append(derived, plan.Substitute(condition, plan.Substitution{column: equal}))
			}
		}
		if or, ok := condition.(*plan.Or); ok {
			for _, side := range sides {
				if !plan.References(or).SubsetOf(side) {
					derived = append(derived, restrict(or, side))
				}
			}
		}
	}
	return plan.Conjuncts(derived...)
}

// boundedColumn returns the column that a condition compares with constants, or nil.
func boundedColumn(condition plan.Expr) *plan.Column {
	var operand plan.Expr
	var bounds []plan.Expr
	switch e := condition.(type) {
	case *plan.Compare:
		operand, bounds = e.Left, []plan.Expr{e.Right}
	case *plan.In:
		operand, bounds = e.Arg, e.List
	}
	column, ok := operand.(*plan.Column)
	if !ok || !plan.References(bounds...).Empty() || slices.ContainsFunc(bounds, plan.CanFail) {
		return nil
	}
	return column
}

// equalColumns returns the other columns that conditions make equal to c.
func equalColumns(c *plan.Column, conditions []plan.Expr) []*plan.Column {
	class := []*plan.Column{c}
	for next := 0; next < len(class); next++ {
		for _, condition := range conditions {
			a, b, ok := plan.ColumnEquality(condition)
			if b == class[next] {
				a, b = b, a
			}
			if ok && a == class[next] && !slices.Contains(class, b) {
				class = append(class, b)
			}
		}
	}
	return class[1:]
}

// restrict returns what an OR says of one side: (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) gives a.x = 1 OR a.x = 3.
func restrict(or *plan.Or, side plan.ColumnSet) plan.Expr {
	alternatives := make([]plan.Expr, len(or.Args))
	for i, arg := range or.Args {
		var own []plan.Expr
		for _, part := range plan.Conjuncts(arg) {
			if plan.References(part).SubsetOf(side) && !plan.CanFail(part) {
				own = append(own, part)
			} else if nested, ok := part.(*plan.Or); ok {
				own = append(own, plan.Conjuncts(restrict(nested, side))...)
			}
		}
		if len(own) == 0 {
			return nil
		}
		alternatives[i] = plan.NewAnd(own...)
	}
	return plan.NewOr(alternatives...)
}
