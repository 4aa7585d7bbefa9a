package rewrite

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// FilterCases gives the aggregates of a pivot only the rows that count, where they had a null or a zero for each of the others:
//
//	max(CASE WHEN c THEN x END)         becomes  max(x) FILTER (WHERE c)
//	sum(CASE WHEN c THEN x ELSE 0 END)  becomes  the same of sum, or else 0 if some row fails c
//
// The second takes a count besides, and so pays only if the groups are large.
func FilterCases(d *draft.Draft, rowsOf func(plan.Node) float64) {
	d.Rewrite(func(root plan.Node) plan.Node {
		return plan.TransformNodes(root, func(n plan.Node) plan.Node {
			aggregate, ok := n.(*plan.Aggregate)
			if !ok || !slices.ContainsFunc(aggregate.Calls, func(call plan.AggregateCall) bool { return pivotOf(call) != nil }) {
				return n
			}
			f, large := pivoting{Draft: d}, rowsOf(n)*rowsPerGroup <= rowsOf(aggregate.Input)
			var results []plan.Item
			for _, call := range aggregate.Calls {
				switch pivot := pivotOf(call); {
				case pivot != nil && isNull(pivot.Else):
					f.calls = append(f.calls, filtered(call, pivot.Whens[0]))
				case pivot != nil && large && call.Function.Name == "sum" && !call.Distinct && isPlainZero(pivot.Else):
					results = append(results, plan.Item{Column: call.Column, Expr: f.sumWithZeros(call, pivot.Whens[0])})
				default:
					f.calls = append(f.calls, call)
				}
			}
			out := *aggregate
			out.Calls = f.calls
			return plan.Extend(&out, results...)
		})
	})
}

// pivotOf returns the CASE of one arm that is all that a call takes, if the call ignores nulls.
func pivotOf(call plan.AggregateCall) *plan.Case {
	if len(call.Args) != 1 || call.Filter != nil || len(call.OrderBy) > 0 || call.Function.CalledOnNull {
		return nil
	}
	c, ok := call.Args[0].(*plan.Case)
	if !ok || len(c.Whens) != 1 || c.Whens[0].Result.ResultType().Base() != c.Type.Base() || plan.IsVolatile(c) {
		return nil
	}
	// Arguments share the functions that they have in common, and filters do not.
	computes := plan.Contains(c.Whens[0].Condition, func(e plan.Expr) bool {
		call, ok := e.(*plan.Call)
		return ok && call.Function.Cast == function.NotACast
	})
	if computes || plan.CanFail(c.Whens[0].Condition) {
		return nil
	}
	return c
}

func isNull(e plan.Expr) bool {
	c, ok := e.(*plan.Const)
	return ok && c.Value.Null
}

// isPlainZero is false for 0.0, which adds a place to a sum of whole numerics, and for a float, which loses the sign of -0.
func isPlainZero(e plan.Expr) bool {
	c, ok := e.(*plan.Const)
	if !ok || c.Value.Null {
		return false
	}
	return c.Type.IsInteger() && c.Value.Int == 0 || c.Type.ID == types.NumericID && c.Value.Numeric.String() == "0"
}

func filtered(call plan.AggregateCall, arm plan.When) plan.AggregateCall {
	call.Args, call.Filter = []plan.Expr{arm.Result}, arm.Condition
	return call
}

// pivoting collects the calls of the new aggregate.
type pivoting struct {
	*draft.Draft
	calls []plan.AggregateCall
}

// count returns the column that counts the rows which pass a filter. That may be nil.
func (p *pivoting) count(filter plan.Expr) *plan.Column {
	count := p.Functions.Exact("count")
	at := slices.IndexFunc(p.calls, func(c plan.AggregateCall) bool { return c.Function == count && plan.Equal(c.Filter, filter) })
	if at < 0 {
		at, p.calls = len(p.calls), append(p.calls, plan.AggregateCall{Column: p.Columns.New(count.Name, count.Result), Function: count, Filter: filter})
	}
	return p.calls[at].Column
}

func (p *pivoting) sumWithZeros(call plan.AggregateCall, arm plan.When) plan.Expr {
	t, all, passed := call.Column.Type, p.count(nil), p.count(arm.Condition)
	where := func(a, b, result plan.Expr) plan.Expr {
		return &plan.Case{Whens: []plan.When{{Condition: &plan.Compare{Op: types.Greater, Left: a, Right: b}, Result: result}}, Else: plan.NewNull(t), Type: t}
	}
	if one, ok := arm.Result.(*plan.Const); ok && t == types.Int8 && !one.Value.Null && one.Value.Int == 1 {
		return where(all, plan.NewInt8(0), passed)
	}
	sum := filtered(call, arm)
	sum.Column = p.Columns.Like(call.Column)
	p.calls = append(p.calls, sum)
	return &plan.Coalesce{Args: []plan.Expr{sum.Column, where(all, passed, &plan.Const{Type: t})}, Type: t}
}
