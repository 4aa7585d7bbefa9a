package guard

import (
	"slices"

	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/builtin/system"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Conversion is an expression that converts a column's value, and that may fail for some.
type Conversion struct {
	// Target names the type, and so tells one conversion from another.
	Target string
	Input  *plan.Column
	Result plan.Expr
}

// OrNull returns the function that converts a value, or gives null if it cannot.
func (c Conversion) OrNull() *function.Function {
	f := c.catching("try_cast ", c.Result.ResultType(), func(v types.Value, _ error) types.Value { return v })
	rowByRow := f.Scalar
	f.Scalar = func(site function.Site) function.Kernel {
		all := c.compile(site)
		return lift.Shortcut(func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
			v, err := all.Eval(args, rows)
			if err == nil && v.Dictionary == nil {
				out.Gather(v, vector.All(vector.MaxRows), rows)
			}
			return err == nil && v.Dictionary == nil
		}).Else(rowByRow(site))
	}
	return f
}

// IsValid returns the function that tells whether a value converts.
func (c Conversion) IsValid() *function.Function {
	return c.catching("pg_input_is_valid ", types.Bool, func(_ types.Value, err error) types.Value { return lift.Bool(err == nil) })
}

// ErrorInfo returns the function that gives pg_input_error_info's row, which has a type, for a value.
func (c Conversion) ErrorInfo(row types.Type) *function.Function {
	return c.catching("pg_input_error_info ", row, func(_ types.Value, err error) types.Value { return lift.String(system.ErrorInfo(err)) })
}

func (c Conversion) compile(site function.Site) expr.Evaluator {
	return (&expr.Context{Env: site.Env}).Evaluator(c.Result, []*plan.Column{c.Input})
}

// catching converts one row at a time. answer is given the result, or null and the error that the value has caused.
func (c Conversion) catching(name string, result types.Type, answer func(types.Value, error) types.Value) *function.Function {
	f := &function.Function{Name: name + c.Target, Args: []types.Type{c.Input.Type}, Result: result, Volatility: function.Stable}
	if plan.IsVolatile(c.Result) {
		f.Volatility = function.Volatile
	}
	f.Scalar = func(site function.Site) function.Kernel {
		convert, input := c.compile(site), vector.NewVectors(1)
		return lift.ValueFunc(func(call *lift.Call, args []types.Value) (types.Value, error) {
			input[0].Fill(c.Input.Type, args[0], 1)
			input[0].Constant = false
			converted, err := convert.Eval(input, vector.All(1))
			if err != nil {
				if !isBadValue(err) {
					return types.Null, err
				}
				return answer(types.Null, err), nil
			}
			v := converted.Value(0)
			v.String = call.Keep(append(call.Buffer, v.String...))
			return answer(v, nil), nil
		}).Kernel(site)
	}
	return f
}

// isBadValue tells the errors that a value causes from those of the server, such as a cancel or a lack of memory.
// Class 0A is among them for NaN as an integer, and class 42 for a malformed jsonpath and a name that no object has.
func isBadValue(err error) bool {
	code := sqlerr.From(err).Code
	return code != sqlerr.InsufficientPrivilege && slices.Contains([]sqlerr.Code{"0A", "22", "23", "3F", "42"}, code[:2])
}
