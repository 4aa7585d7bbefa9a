package place

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// keepLists lets scans give arrays as vectors of lists, where everything that reads them takes that form. encoded are
// those of the node's columns that something above it needs as encoded arrays.
func keepLists(n *physical.Node, encoded plan.ColumnSet) {
	switch op := n.Operator.(type) {
	case *physical.Scan:
		encoded = encoded.Union(encodedUses(op.Conditions...))
		op.Lists = slices.DeleteFunc(slices.Clone(op.Columns), func(c *plan.Column) bool { return c.Type.ID != types.ArrayID || encoded.Has(c) })
	case *physical.Filter:
		keepLists(n.Inputs[0], encoded.Union(encodedUses(op.Conditions...)))
	case *physical.Project:
		var used []plan.Expr
		for i, e := range op.Exprs {
			if _, passed := e.(*plan.Column); !passed || encoded.Has(n.Columns[i]) {
				used = append(used, e)
			}
		}
		keepLists(n.Inputs[0], encodedUses(used...))
	case *physical.Generate:
		args := plan.Expressions(&plan.Generate{Calls: op.Calls})
		if op.OnlyUnnests() {
			args = slices.DeleteFunc(args, givesLists)
		}
		args = append(args, plan.Expressions(&plan.Generate{Folds: op.Folds})...)
		keepLists(n.Inputs[0], encoded.Union(encodedUses(args...)))
	default:
		for _, input := range n.Inputs {
			keepLists(input, plan.SetOf(input.Columns...))
		}
	}
}

// givesLists reports whether an array is a column, or a call that passes on a column's lists once it has checked them.
func givesLists(array plan.Expr) bool {
	_, isColumn := array.(*plan.Column)
	return isColumn || plan.ListOperand(array) != nil
}

// encodedUses returns the columns that some expressions cannot take as lists.
func encodedUses(exprs ...plan.Expr) (columns plan.ColumnSet) {
	var visit func(plan.Expr) bool
	visit = func(e plan.Expr) bool {
		switch e := e.(type) {
		case *plan.Column:
			columns.Add(e)
		case *plan.IsNull:
			_, ofColumn := e.Arg.(*plan.Column)
			return !ofColumn
		}
		list := plan.ListOperand(e)
		if list == nil || e.ResultType().ID == types.ArrayID {
			return true
		}
		for _, arg := range e.(*plan.Call).Args {
			if arg != list {
				plan.Walk(arg, visit)
			}
		}
		return false
	}
	for _, e := range exprs {
		plan.Walk(e, visit)
	}
	return columns
}
