package matview

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

// call is a plan.AggregateCall whose order may be by any expressions.
type call struct {
	function   *function.Function
	result     types.Type
	distinct   bool
	args       []plan.Expr
	filter     plan.Expr
	order      []plan.Expr
	directions []types.Direction
}

func callOf(c plan.AggregateCall) call {
	return call{
		function: c.Function, result: c.Column.Type, distinct: c.Distinct, args: c.Args, filter: c.Filter,
		order:      plan.ColumnExprs(plan.SortColumns(c.OrderBy)),
		directions: mapAll(c.OrderBy, func(k plan.SortKey) types.Direction { return k.Direction }),
	}
}

func (c call) mapped(f func(plan.Expr) plan.Expr) call {
	c.args, c.filter, c.order = mapAll(c.args, f), f(c.filter), mapAll(c.order, f)
	return c
}

func (c call) equals(other call) bool {
	return c.function == other.function && c.distinct == other.distinct && plan.Equal(c.filter, other.filter) &&
		plan.EqualLists(c.args, other.args) && plan.EqualLists(c.order, other.order) && slices.Equal(c.directions, other.directions)
}

func (c call) counts() bool { return c.function.Name == "count" && !c.distinct }

// measure returns the view's column that holds just this call, or nil.
func (m *match) measure(c call) plan.Expr {
	for _, own := range m.shape.measures {
		theirs := own.mapped(func(e plan.Expr) plan.Expr { return m.canonical(plan.Substitute(e, m.renamed)) })
		// count(1), and count(x) where x has no nulls, are count(*).
		if theirs.equals(c) || theirs.counts() && c.counts() && plan.Equal(theirs.filter, c.filter) &&
			all(theirs.args, m.neverNull) && all(c.args, m.neverNull) {
			return own.column
		}
	}
	return nil
}

// partial returns a call's result for each of the view's groups, or nil. Null may stand for the count of no rows.
// The call must be one whose results can be merged.
func (m *match) partial(c call) plan.Expr {
	if column := m.measure(c); column != nil || len(m.shape.keys) == 0 {
		return column
	}
	if c.filter != nil { // which, if the keys express it, passes all of a group or none of it
		passes := m.express(c.filter)
		c.filter = nil
		if whole := m.partial(c); passes != nil && whole != nil {
			return when(passes, whole)
		}
		return nil
	}
	if len(c.args) != 1 {
		return nil
	}
	if choice, ok := c.args[0].(*plan.Case); ok {
		if byArms := m.partialOfCase(c, choice); byArms != nil {
			return byArms
		}
	}
	return m.partialOfKey(c)
}

// partialOfCase chooses among the partial results of a CASE's arms, if the keys say which arm a group takes.
func (m *match) partialOfCase(c call, choice *plan.Case) plan.Expr {
	ok := true
	ofArm := func(arm plan.Expr) plan.Expr {
		if constant, isConstant := arm.(*plan.Const); arm == nil || isConstant && constant.Value.Null {
			return plan.NewNull(c.result)
		}
		c.args = []plan.Expr{arm}
		arm = m.partial(c)
		ok = ok && arm != nil
		return arm
	}
	out := &plan.Case{Else: ofArm(choice.Else), Type: c.result}
	for _, w := range choice.Whens {
		taken := m.express(w.Condition)
		out.Whens, ok = append(out.Whens, plan.When{Condition: taken, Result: ofArm(w.Result)}), ok && taken != nil
	}
	if !ok {
		return nil
	}
	return out
}

// partialOfKey computes a call from an argument that all of a group's rows agree on, and from their number.
func (m *match) partialOfKey(c call) plan.Expr {
	name, express := c.function.Name, m.expressUpToEquality
	if name == "sum" {
		express = m.express
	}
	arg := express(c.args[0])
	if arg == nil || draft.IsIdempotent(c.function) {
		return arg
	}
	rows := m.measure(call{function: m.Functions.Exact("count"), result: types.Int8})
	switch exact := c.result == types.Int8 || c.result == types.Numeric; {
	case rows == nil:
	case name == "count":
		return when(&plan.IsNull{Arg: arg, Negated: true}, rows)
	case name == "sum" && exact:
		factors := mapAll([]plan.Expr{arg, rows}, func(e plan.Expr) plan.Expr {
			if e.ResultType().Base() == c.result {
				return e
			}
			return m.cast(e, c.result)
		})
		return plan.NewCall(m.Functions.Exact("*", c.result, c.result), c.result, factors...)
	}
	return nil
}
