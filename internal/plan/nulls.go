package plan

import "slices"

// RejectsNulls reports whether a condition cannot be true when all of columns are null.
func RejectsNulls(e Expr, columns ColumnSet) bool {
	switch e := e.(type) {
	case *And:
		return slices.ContainsFunc(e.Args, func(arg Expr) bool { return RejectsNulls(arg, columns) })
	case *Or:
		return !slices.ContainsFunc(e.Args, func(arg Expr) bool { return !RejectsNulls(arg, columns) })
	case *IsNull:
		return e.Negated && propagatesNulls(e.Arg, columns)
	}
	return propagatesNulls(e, columns)
}

// propagatesNulls reports whether e is null when all of columns are.
func propagatesNulls(e Expr, columns ColumnSet) bool {
	some := func(args ...Expr) bool {
		return slices.ContainsFunc(args, func(arg Expr) bool { return propagatesNulls(arg, columns) })
	}
	switch e := e.(type) {
	case *Column:
		return columns.Has(e)
	case *Call:
		return !e.Function.CalledOnNull && some(e.Args...)
	case *Compare:
		return !e.NullSafe && some(e.Left, e.Right)
	case *In:
		return len(e.List) > 0 && some(e.Arg)
	case *Not:
		return some(e.Arg)
	}
	return false
}
