package plan

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
)

// References returns the columns that the expressions need from outside themselves.
func References(exprs ...Expr) ColumnSet {
	var used, bound ColumnSet
	visit := func(e Expr) bool {
		switch e := e.(type) {
		case *Column:
			used.Add(e)
		case *Let:
			bound.Add(e.Column)
		case *Subquery:
			used = used.Union(OuterReferences(e.Input))
			bound.Add(e.Input.Output()...)
		}
		return true
	}
	for _, e := range exprs {
		if e != nil {
			Walk(e, visit)
		}
	}
	if bound == nil {
		return used
	}
	return used.Minus(bound)
}

// OuterReferences returns the columns that n uses and does not define.
func OuterReferences(n Node) ColumnSet {
	var used, defined ColumnSet
	var exprs []Expr
	WalkNodes(n, func(n Node) {
		exprs = append(exprs, Expressions(n)...)
		defined.Add(n.Output()...)
		switch n := n.(type) {
		case *CTEScan:
			used = used.Union(OuterReferences(n.CTE.Input))
		case *Generate:
			defined.Add(n.Generated()...)
		}
	})
	return used.Union(References(exprs...)).Minus(defined)
}

// IsVolatile reports whether evaluating e twice may give two values.
func IsVolatile(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		switch e := e.(type) {
		case *Call:
			return e.Function.Volatility == function.Volatile
		case *Subquery:
			return HasVolatile(e.Input)
		}
		return false
	})
}

// HasVolatile reports whether any expression under n is volatile.
func HasVolatile(n Node) bool {
	return ContainsNode(n, func(n Node) bool {
		scan, ok := n.(*CTEScan)
		return ok && HasVolatile(scan.CTE.Input) || slices.ContainsFunc(Expressions(n), IsVolatile)
	})
}

// CanFail reports whether e may raise an error or have an effect, and so must
// not be evaluated on rows that the query would not have shown it.
func CanFail(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		switch e := e.(type) {
		case *Call:
			return !e.Function.NeverFails || e.Function.Volatility == function.Volatile
		case *Subquery, *SharedValue:
			return true
		}
		return false
	})
}

// Conjuncts splits conditions at their ANDs, and drops those that are always true.
func Conjuncts(conditions ...Expr) []Expr {
	var parts []Expr
	for _, e := range conditions {
		if and, ok := e.(*And); ok {
			parts = append(parts, Conjuncts(and.Args...)...)
		} else if e != nil && !IsBool(e, true) {
			parts = append(parts, e)
		}
	}
	return parts
}

// IsBool reports whether e is the literal true or false, as given.
func IsBool(e Expr, value bool) bool {
	c, ok := e.(*Const)
	return ok && c.Type.ID == types.BoolID && !c.Value.Null && c.Value.Bool == value
}

// ColumnEquality returns the two sides of "column = column", null-safe or not.
func ColumnEquality(e Expr) (a, b *Column, ok bool) {
	if c, isCompare := e.(*Compare); isCompare && c.Op == types.Equal {
		a, _ = c.Left.(*Column)
		b, _ = c.Right.(*Column)
	}
	return a, b, a != nil && b != nil
}

// ColumnExprs returns columns as expressions.
func ColumnExprs(columns []*Column) []Expr {
	exprs := make([]Expr, len(columns))
	for i, c := range columns {
		exprs[i] = c
	}
	return exprs
}

// TypesOf returns the type of each expression.
func TypesOf[E Expr](exprs []E) []types.Type {
	result := make([]types.Type, len(exprs))
	for i, e := range exprs {
		result[i] = e.ResultType()
	}
	return result
}

// SortColumns returns the column of each key.
func SortColumns(keys []SortKey) []*Column {
	columns := make([]*Column, len(keys))
	for i, key := range keys {
		columns[i] = key.Column
	}
	return columns
}

// Positions returns the place of each of wanted in columns.
func Positions(columns, wanted []*Column) []int {
	places := make([]int, len(wanted))
	for i, c := range wanted {
		places[i] = slices.Index(columns, c)
	}
	return places
}

// Uncast returns the operand of any casts on e that change no value's representation or order, such as int4 to int8.
func Uncast(e Expr) Expr {
	call, ok := e.(*Call)
	if !ok || call.Function.Cast == function.NotACast {
		return e
	}
	from, to := call.Args[0].ResultType(), call.Type
	isText := func(t types.Type) bool { return t.ID == types.TextID || t.ID == types.VarcharID }
	widens := from.IsInteger() && to.IsInteger() && from.ID <= to.ID || from.ID == types.Float4ID && to.ID == types.Float8ID
	if widens || to == from.Base() || to == to.Base() && isText(from) && isText(to) {
		return Uncast(call.Args[0])
	}
	return e
}

// ReadsWorkTable reports whether n reads the work table of a recursion that is not itself under n.
func ReadsWorkTable(n Node) bool {
	open := map[*WorkTable]bool{}
	WalkNodes(n, func(n Node) {
		switch n := n.(type) {
		case *WorkScan:
			open[n.Work] = true
		case *Recursive:
			delete(open, n.Work)
		}
	})
	return len(open) > 0
}

// SelfContained reports whether n gives the same rows wherever it stands in its query.
func SelfContained(n Node) bool { return OuterReferences(n).Empty() && !ReadsWorkTable(n) }

// Mentions returns every column that n itself uses or defines.
func Mentions(n Node) ColumnSet {
	var named ColumnSet
	Rebuilder{Column: func(c *Column) *Column {
		named.Add(c)
		return c
	}}.Rebuild(n)
	return named.Union(References(Expressions(n)...))
}

// EquiCondition returns the sides of an equality that a join can hash: one uses
// only the left input's columns, and the other only the right's.
func EquiCondition(e Expr, leftColumns ColumnSet) (left, right Expr, ok bool) {
	c, ok := e.(*Compare)
	if !ok || c.Op != types.Equal {
		return nil, nil, false
	}
	left, right = c.Left, c.Right
	a, b := References(left), References(right)
	if b.SubsetOf(leftColumns) {
		left, right, a, b = right, left, b, a
	}
	return left, right, !a.Empty() && !b.Empty() && a.SubsetOf(leftColumns) && !b.Intersects(leftColumns) && !IsVolatile(e)
}

// DirectArgs counts the leading arguments of an ordered-set aggregate, which have one value for each group.
func (c AggregateCall) DirectArgs() int {
	if !c.Function.WithinGroup {
		return 0
	}
	return len(c.Args) - len(c.OrderBy)
}
