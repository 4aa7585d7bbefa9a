package draft

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// Steps computes aggregates in stages, with the same results as at once.
type Steps struct {
	// First aggregates rows to partial results. Next aggregates First's columns to coarser ones, call for call.
	First, Next []plan.AggregateCall
	// finals makes each original call's result from the columns of either stage.
	finals []func(partials []*plan.Column) plan.Expr
}

// Results returns the original calls' results, given the columns of First or of Next.
func (s Steps) Results(partials []*plan.Column) []plan.Expr {
	results := make([]plan.Expr, len(s.finals))
	for i, final := range s.finals {
		results[i] = final(partials)
	}
	return results
}

// Stepwise splits calls of count, min, max, and of sum and avg on exact numbers. It is false if there is any other.
func (d *Draft) Stepwise(calls []plan.AggregateCall) (s Steps, ok bool) {
	for _, call := range calls {
		if call.Distinct || len(call.OrderBy) > 0 {
			return s, false
		}
		name, at := call.Function.Name, len(s.First)
		exact := len(call.Args) == 1 && (call.Args[0].ResultType().IsInteger() || call.Args[0].ResultType().ID == types.NumericID)
		final := func(partials []*plan.Column) plan.Expr { return partials[at] }
		switch {
		case name == "min" || name == "max":
			s.add(d, call, call.Function, call.Column.Type, call.Function)
		case name == "count":
			s.addCount(d, call, call.Function)
			final = func(partials []*plan.Column) plan.Expr {
				return &plan.Coalesce{Args: []plan.Expr{partials[at], plan.NewInt8(0)}, Type: types.Int8}
			}
		case name == "sum" && exact:
			s.addSum(d, call)
		case name == "avg" && exact:
			s.addSum(d, call)
			s.addCount(d, call, d.Functions.Exact("count", types.Any))
			final = func(partials []*plan.Column) plan.Expr { return d.quotient(partials[at], partials[at+1]) }
		default:
			return s, false
		}
		s.finals = append(s.finals, final)
	}
	return s, true
}

func (s *Steps) add(d *Draft, call plan.AggregateCall, first *function.Function, result types.Type, next *function.Function) {
	call.Function, call.Column = first, d.Columns.New(first.Name, result)
	s.First = append(s.First, call)
	s.Next = append(s.Next, plan.AggregateCall{Column: d.Columns.Like(call.Column), Function: next, Args: []plan.Expr{call.Column}})
}

// integerTotal sums bigints as a bigint, where sum would give a numeric.
const integerTotal = "$total"

func (s *Steps) addCount(d *Draft, call plan.AggregateCall, count *function.Function) {
	s.add(d, call, count, types.Int8, d.Functions.Exact(integerTotal, types.Int8))
}

func (s *Steps) addSum(d *Draft, call plan.AggregateCall) {
	sum := d.Functions.Exact("sum", call.Args[0].ResultType().Base())
	next := d.Functions.Exact("sum", types.Numeric)
	if sum.Result == types.Int8 {
		next = d.Functions.Exact(integerTotal, types.Int8)
	}
	s.add(d, call, sum, sum.Result, next)
}

// quotient divides as avg does. The sum is null whenever the count is 0.
func (d *Draft) quotient(sum, count *plan.Column) plan.Expr {
	args := []plan.Expr{sum, count}
	for i, arg := range args {
		if arg.ResultType() == types.Int8 {
			args[i] = plan.NewCall(d.Functions.Cast(types.Int8, types.Numeric), types.Numeric, arg)
		}
	}
	return plan.NewCall(d.Functions.Exact("/", types.Numeric, types.Numeric), types.Numeric, args...)
}
