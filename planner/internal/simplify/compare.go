package simplify

import (
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// comparison puts a constant on the right and bares the other operand of
// casts, so that sources can prune by it and joins can use it as a key.
func comparison(e *plan.Compare) plan.Expr {
	c := &plan.Compare{Op: e.Op, Left: plan.Uncast(e.Left), Right: plan.Uncast(e.Right), NullSafe: e.NullSafe}
	if isConstant(c.Left) {
		c.Op, c.Left, c.Right = c.Op.Flipped(), c.Right, c.Left
	}
	bound, ok := c.Right.(*plan.Const)
	switch {
	case !ok:
		return c
	case bound.Value.Null && c.NullSafe:
		return &plan.IsNull{Arg: c.Left, Negated: c.Op == types.NotEqual}
	case bound.Value.Null && !plan.CanFail(c.Left):
		return plan.NewNull(types.Bool)
	}
	if text, label := asStored(c.Left, bound); text != nil && (c.Op == types.Equal || c.Op == types.NotEqual) {
		c.Left, c.Right = text, label
		return c
	}
	operand, floor, exact := narrowed(c.Left, bound)
	switch {
	case operand == nil || !exact && (c.Op == types.Equal || c.Op == types.NotEqual):
		return c
	case !exact && c.Op == types.Less:
		c.Op = types.LessOrEqual
	case !exact && c.Op == types.GreaterOrEqual:
		c.Op = types.Greater
	}
	c.Left, c.Right = operand, floor
	return c
}

// asStored returns the text that a table holds for an enum, or nil, and a constant's label. They are equal just when
// the values are, but they order otherwise.
func asStored(e plan.Expr, value *plan.Const) (text plan.Expr, label *plan.Const) {
	read, ok := e.(*plan.Call)
	if !ok || read.Function.Name != plan.FromStored || read.Type.ID != types.EnumID || value.Value.Null {
		return nil, nil
	}
	return read.Args[0], &plan.Const{Type: types.Text, Value: types.Value{String: read.Type.Definition().Labels[value.Value.Int]}}
}

// narrowed undoes a cast from an integer to numeric, or from a date to a
// timestamp. It returns the cast's operand, or nil, and the greatest value of
// the operand's type that is not above the constant.
func narrowed(e plan.Expr, bound *plan.Const) (operand plan.Expr, floor *plan.Const, exact bool) {
	cast, ok := e.(*plan.Call)
	if !ok || cast.Function.Cast == function.NotACast || bound.Value.Null {
		return nil, nil, false
	}
	operand = plan.Uncast(cast.Args[0])
	switch from, micros := operand.ResultType(), bound.Value.Int; {
	case from.IsInteger() && cast.Type == types.Numeric && bound.Value.Numeric.IsFinite():
		if whole, fits := bound.Value.Numeric.Floor().Int64At(0); fits {
			_, exact = bound.Value.Numeric.Int64At(0)
			return operand, plan.NewInt8(whole), exact
		}
	case from == types.Date && cast.Type == types.Timestamp && datetime.IsFinite(micros):
		days, rest := datetime.Split(micros)
		return operand, &plan.Const{Type: types.Date, Value: types.Value{Int: days}}, rest == 0
	}
	return nil, nil, false
}

func membership(e *plan.In) plan.Expr {
	if len(e.List) == 1 {
		return comparison(&plan.Compare{Op: types.Equal, Left: e.Arg, Right: e.List[0]})
	}
	in := &plan.In{Arg: plan.Uncast(e.Arg), List: e.List}
	bare := &plan.In{List: make([]plan.Expr, len(e.List))}
	for i, item := range e.List {
		bound, ok := item.(*plan.Const)
		if !ok {
			return in
		}
		operand, floor, exact := narrowed(in.Arg, bound)
		if text, label := asStored(in.Arg, bound); text != nil {
			operand, floor, exact = text, label, true
		}
		if !exact {
			return in
		}
		bare.Arg, bare.List[i] = operand, floor
	}
	if bare.Arg == nil {
		return plan.NewBool(false)
	}
	return bare
}
