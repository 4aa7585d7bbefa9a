package rewrite

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// Factoring pays if at least manyTerms sums share an operand, and the groups average at least rowsPerGroup rows.
const (
	manyTerms    = 3
	rowsPerGroup = 64
)

// FactorSums computes many sums and averages of one operand, each with a constant, from the operand's own:
//
//	sum(x + 1), sum(x * 2)  becomes  sum(x) + count(x) * 1, sum(x) * 2
//
// That is exact for integers and decimals, and not for floats. x + 1 must still fail if it overflows in some row.
// It then does so in the row of the least or the greatest x, so it is computed for those two.
func FactorSums(d *draft.Draft, rowsOf func(plan.Node) float64) {
	d.Rewrite(func(root plan.Node) plan.Node {
		return plan.TransformNodes(root, func(n plan.Node) plan.Node {
			aggregate, ok := n.(*plan.Aggregate)
			if !ok || len(aggregate.Calls) < manyTerms {
				return n
			}
			f := factoring{Draft: d}
			var results []plan.Item
			for _, call := range aggregate.Calls {
				if t, ok := termOf(call); ok && t.isCommonIn(aggregate.Calls) {
					results = append(results, plan.Item{Column: call.Column, Expr: f.result(t)})
				} else {
					f.calls = append(f.calls, call)
				}
			}
			if results == nil || rowsOf(n)*rowsPerGroup > rowsOf(aggregate.Input) {
				return n
			}
			factored := *aggregate
			factored.Calls = f.calls
			return plan.Extend(&factored, results...)
		})
	})
}

// term is a sum or an average of an operand plus, minus or times a constant.
type term struct {
	plan.AggregateCall
	operation *plan.Call
	// operand is the place of the argument that is no constant.
	operand int
}

func (t term) x() plan.Expr { return t.operation.Args[t.operand] }

func termOf(call plan.AggregateCall) (t term, ok bool) {
	if name := call.Function.Name; name != "sum" && name != "avg" || call.Distinct || len(call.OrderBy) > 0 {
		return t, false
	}
	operation, ok := call.Args[0].(*plan.Call)
	if !ok || len(operation.Args) != 2 || !slices.Contains([]string{"+", "-", "*"}, operation.Function.Name) {
		return t, false
	}
	constant := slices.IndexFunc(operation.Args, isShortNumber)
	if constant < 0 {
		return t, false
	}
	t = term{call, operation, 1 - constant}
	return t, isBounded(t.x()) && !plan.IsVolatile(operation)
}

// isBounded is false for a numeric of no stated precision, which could be so long that a product is rounded, or overflows.
func isBounded(e plan.Expr) bool {
	t := e.ResultType()
	if cast, ok := e.(*plan.Call); ok && t == types.Numeric && cast.Function.Cast != function.NotACast {
		return isBounded(cast.Args[0])
	}
	_, _, stated := t.PrecisionScale()
	return stated || t.IsInteger()
}

func isShortNumber(e plan.Expr) bool {
	const longestScale = 38
	literal, ok := e.(*plan.Const)
	if !ok || literal.Value.Null || !literal.Type.IsInteger() && literal.Type.ID != types.NumericID {
		return false
	}
	_, scale, fits := literal.Value.Numeric.Scaled()
	return fits && scale <= longestScale
}

func (t term) isCommonIn(calls []plan.AggregateCall) bool {
	alike := 0
	for i := 0; i < len(calls) && alike < manyTerms; i++ {
		if other, ok := termOf(calls[i]); ok && plan.Equal(other.x(), t.x()) && plan.Equal(other.Filter, t.Filter) {
			alike++
		}
	}
	return alike == manyTerms
}

// factoring collects the calls of the new aggregate.
type factoring struct {
	*draft.Draft
	calls []plan.AggregateCall
}

// ofOperand returns the column of an aggregate of a term's operand.
func (f *factoring) ofOperand(name string, t term) *plan.Column {
	aggregate := f.Functions.Exact(name, t.x().ResultType())
	if name == "count" {
		aggregate = f.Functions.Exact(name, types.Any)
	}
	at := slices.IndexFunc(f.calls, func(c plan.AggregateCall) bool {
		return c.Function == aggregate && !c.Distinct && plan.Equal(c.Args[0], t.x()) && plan.Equal(c.Filter, t.Filter)
	})
	if at < 0 {
		column := f.Columns.New(name, aggregate.Result)
		call := plan.AggregateCall{Column: column, Function: aggregate, Args: []plan.Expr{t.x()}, Filter: t.Filter}
		at, f.calls = len(f.calls), append(f.calls, call)
	}
	return f.calls[at].Column
}

func (f *factoring) cast(e plan.Expr, to types.Type) plan.Expr {
	if e.ResultType().ID == to.ID {
		return e
	}
	return plan.NewCall(f.Functions.Cast(e.ResultType(), to), to, e)
}

// apply computes in numerics, which cannot overflow on the way to a result that fits.
func (f *factoring) apply(operator string, a, b plan.Expr) plan.Expr {
	t := types.Numeric
	return plan.NewCall(f.Functions.Exact(operator, t, t), t, f.cast(a, t), f.cast(b, t))
}

func (f *factoring) result(t term) plan.Expr {
	operator, args := t.operation.Function.Name, slices.Clone(t.operation.Args)
	if args[t.operand] = f.ofOperand("sum", t); operator != "*" {
		args[1-t.operand] = f.apply("*", args[1-t.operand], f.ofOperand("count", t))
	}
	result := f.apply(operator, args[0], args[1])
	if t.Function.Name == "avg" {
		result = f.apply("/", result, f.ofOperand("count", t))
	}
	if result = f.cast(result, t.Column.Type); !t.operation.Type.IsInteger() {
		return result
	}
	var fit []plan.Expr
	for _, extreme := range []string{"min", "max"} {
		args := slices.Clone(t.operation.Args)
		args[t.operand] = f.ofOperand(extreme, t)
		fit = append(fit, &plan.IsNull{Arg: plan.NewCall(t.operation.Function, t.operation.Type, args...), Negated: true})
	}
	when := plan.When{Condition: plan.NewAnd(fit...), Result: result}
	return &plan.Case{Whens: []plan.When{when}, Else: plan.NewNull(t.Column.Type), Type: t.Column.Type}
}
