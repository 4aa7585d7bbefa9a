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

// Summands says which numbers may be added in steps.
type Summands bool

// The last digits of a sum of floats depend on the order of its terms.
const (
	ExactNumbers Summands = false
	AnyNumbers   Summands = true
)

// Stepwise splits calls of count, min, max, sum and avg. It is false if there is any other.
func (d *Draft) Stepwise(calls []plan.AggregateCall, summands Summands) (s Steps, ok bool) {
	for _, call := range calls {
		if call.Distinct || len(call.OrderBy) > 0 {
			return s, false
		}
		name, at := call.Function.Name, len(s.First)
		summable := len(call.Args) == 1 && summands.include(call.Args[0].ResultType())
		final := func(partials []*plan.Column) plan.Expr { return partials[at] }
		switch {
		case name == "min" || name == "max":
			s.add(d, call, call.Function, call.Column.Type, call.Function)
		case name == "count":
			s.addCount(d, call, call.Function)
			final = func(partials []*plan.Column) plan.Expr {
				return &plan.Coalesce{Args: []plan.Expr{partials[at], plan.NewInt8(0)}, Type: types.Int8}
			}
		case name == "sum" && summable:
			s.addSum(d, call)
		case name == "avg" && summable:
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

func (s Summands) include(t types.Type) bool {
	return t.IsInteger() || t.ID == types.NumericID || s == AnyNumbers && t == types.Float8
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
	next := d.Functions.Exact("sum", sum.Result)
	if sum.Result == types.Int8 {
		next = d.Functions.Exact(integerTotal, types.Int8)
	}
	s.add(d, call, sum, sum.Result, next)
}

// quotient divides as avg does. The sum is null whenever the count is 0.
func (d *Draft) quotient(sum, count *plan.Column) plan.Expr {
	args, result := []plan.Expr{sum, count}, types.Numeric
	if sum.Type == types.Float8 {
		result = types.Float8
	}
	for i, arg := range args {
		if arg.ResultType() == types.Int8 {
			args[i] = plan.NewCall(d.Functions.Cast(types.Int8, result), result, arg)
		}
	}
	return plan.NewCall(d.Functions.Exact("/", result, result), result, args...)
}
