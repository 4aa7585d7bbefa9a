package decorrelate

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// extractor takes the subqueries out of expressions, and joins them to the expressions' input.
type extractor struct {
	decorrelator
	input plan.Node
}

// extract returns e with its subqueries replaced by columns. guard selects the rows that would evaluate e: a subquery
// must raise no error for the others.
func (x *extractor) extract(e plan.Expr, guard []plan.Expr) plan.Expr {
	if e == nil || !hasSubquery(e) {
		return e
	}
	switch e := e.(type) {
	case *plan.Subquery:
		return x.attach(e, guard)
	case *plan.Let:
		value := x.extract(e.Value, guard)
		if !hasSubquery(e.Body) {
			return &plan.Let{Column: e.Column, Value: value, Body: e.Body}
		}
		x.input = plan.Extend(x.input, plan.Item{Column: e.Column, Expr: guarded(value, guard)})
		return x.extract(e.Body, guard)
	case *plan.Case:
		c := &plan.Case{Type: e.Type}
		for _, when := range e.Whens {
			condition := x.extract(when.Condition, guard)
			c.Whens = append(c.Whens, plan.When{Condition: condition, Result: x.extract(when.Result, with(guard, condition))})
			guard = with(guard, isNot(condition, true))
		}
		c.Else = x.extract(e.Else, guard)
		return c
	}
	return plan.MapOperands(e, func(operand plan.Expr) plan.Expr {
		operand = x.extract(operand, guard)
		switch e.(type) {
		case *plan.Coalesce:
			guard = with(guard, &plan.IsNull{Arg: operand})
		case *plan.And:
			guard = with(guard, isNot(operand, false))
		case *plan.Or:
			guard = with(guard, isNot(operand, true))
		}
		return operand
	})
}

// with adds a condition to a guard, unless evaluating it again could give another answer.
func with(guard []plan.Expr, condition plan.Expr) []plan.Expr {
	if plan.IsVolatile(condition) {
		return guard
	}
	return append(slices.Clip(guard), condition)
}

func isNot(e plan.Expr, value bool) plan.Expr {
	return &plan.Compare{Op: types.NotEqual, Left: e, Right: plan.NewBool(value), NullSafe: true}
}

// guarded is e where the guard holds, and null elsewhere.
func guarded(e plan.Expr, guard []plan.Expr) plan.Expr {
	if len(guard) == 0 {
		return e
	}
	return &plan.Case{Whens: []plan.When{{Condition: plan.NewAnd(guard...), Result: e}}, Type: e.ResultType()}
}

func (x *extractor) attach(s *plan.Subquery, guard []plan.Expr) plan.Expr {
	if s.Kind != plan.ScalarSubquery {
		test, mark := x.extract(s.Test, guard), x.Columns.New("found", types.Bool)
		if test != nil && plan.CanFail(test) && len(guard) > 0 {
			test = guarded(test, guard)
		}
		x.input = x.lateral(&plan.Join{Kind: plan.MarkJoin, Left: x.input, Right: s.Input, Mark: mark, Test: test}, guard)
		return mark
	}
	// The select list moves into the outer expression, where only the rows that need it evaluate it.
	input, result := s.Input, plan.Expr(s.Result)
	for project, ok := input.(*plan.Project); ok && !slices.ContainsFunc(plan.Expressions(project), plan.IsVolatile); project, ok = input.(*plan.Project) {
		input, result = project.Input, plan.Substitute(result, definitions(project.Items))
	}
	if exactlyOneRow(input) {
		x.input = x.lateral(&plan.Join{Left: x.input, Right: input}, guard)
		return result
	}
	join := &plan.Join{Kind: plan.SingleJoin, Left: x.input, Right: input, On: guard}
	if atMostOneRow(input) {
		join.Kind, join.On = plan.LeftJoin, nil
	}
	if column, ok := result.(*plan.Column); !ok || !slices.Contains(input.Output(), column) {
		var found *plan.Column
		join.Right, found = x.flagged(input, "found")
		result = guarded(result, []plan.Expr{found})
	}
	x.input = x.lateral(join, guard)
	return result
}

func definitions(items []plan.Item) plan.Substitution {
	s := plan.Substitution{}
	for _, item := range items {
		s[item.Column] = item.Expr
	}
	return s
}
