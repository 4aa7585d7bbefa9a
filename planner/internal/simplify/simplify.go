// Package simplify folds constants, and brings expressions to the forms that the other passes look for.
package simplify

import (
	"slices"

	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
)

// Expr returns a simpler expression with the same value.
func Expr(c *expr.Context, e plan.Expr) plan.Expr {
	return plan.Transform(e, func(e plan.Expr) plan.Expr { return step(c, e) })
}

// step simplifies an expression whose operands are simple.
func step(c *expr.Context, e plan.Expr) plan.Expr {
	if folded := fold(c, e); folded != nil {
		return folded
	}
	switch e := e.(type) {
	case *plan.Call:
		if e.IsLabel() {
			return e.Args[0]
		}
	case *plan.Compare:
		return comparison(e)
	case *plan.In:
		return membership(e)
	case *plan.And:
		return conjunction(e.Args)
	case *plan.Or:
		return disjunction(e.Args)
	case *plan.Not:
		return negation(e.Arg)
	case *plan.Case:
		return dropDeadArms(e)
	case *plan.Let:
		switch e.Value.(type) {
		case *plan.Column, *plan.Const, *plan.SharedValue:
			// A substitution does not reach into a subquery, which is where a function's body may use its argument.
			if body := plan.Substitute(e.Body, plan.Substitution{e.Column: e.Value}); !plan.References(body).Has(e.Column) {
				return Expr(c, body)
			}
		}
	}
	return e
}

// fold evaluates an expression of constants, or returns nil. A plan serves one
// execution, so stable functions fold too. One that fails is left to fail if a row reaches it.
func fold(c *expr.Context, e plan.Expr) plan.Expr {
	switch e := e.(type) {
	case *plan.Call:
		if e.Function.Volatility == function.Volatile {
			return nil
		}
	case *plan.Compare, *plan.In, *plan.IsNull, *plan.Not, *plan.Coalesce, *plan.And, *plan.Or:
	default:
		return nil
	}
	if plan.Contains(e, func(part plan.Expr) bool { return part != e && !isConstant(part) }) {
		return nil
	}
	value, err := c.Constant(e)
	if err != nil || c.Env.Memory != nil && c.Env.Memory.Reserve(int64(len(value.String))) != nil {
		return nil
	}
	return &plan.Const{Type: e.ResultType(), Value: value}
}

func isConstant(e plan.Expr) bool {
	_, ok := e.(*plan.Const)
	return ok
}

func dropDeadArms(e *plan.Case) plan.Expr {
	simpler := &plan.Case{Else: e.Else, Type: e.Type}
	for _, when := range e.Whens {
		if plan.IsBool(when.Condition, true) {
			simpler.Else = when.Result
			break
		}
		if !isConstant(when.Condition) {
			simpler.Whens = append(simpler.Whens, when)
		}
	}
	if len(simpler.Whens) == 0 && simpler.Else != nil && simpler.Else.ResultType().Base() == e.Type.Base() {
		return simpler.Else
	}
	return simpler
}

func conjunction(args []plan.Expr) plan.Expr {
	parts := plan.Conjuncts(args...)
	if slices.ContainsFunc(parts, func(e plan.Expr) bool { return plan.IsBool(e, false) }) {
		return plan.NewBool(false)
	}
	return plan.NewAnd(parts...)
}

func disjunction(args []plan.Expr) plan.Expr {
	var parts []plan.Expr
	for _, arg := range args {
		switch or, nested := arg.(*plan.Or); {
		case plan.IsBool(arg, true):
			return arg
		case nested:
			parts = append(parts, or.Args...)
		case !plan.IsBool(arg, false):
			parts = append(parts, arg)
		}
	}
	if len(parts) < 2 {
		return plan.NewOr(parts...)
	}
	return factor(parts)
}

// factor turns (a AND b) OR (a AND c) into a AND (b OR c), which frees a join
// condition or a filter that every alternative repeats. It leaves alone what
// can fail, since its place in each alternative may be what guards it.
func factor(alternatives []plan.Expr) plan.Expr {
	var common []plan.Expr
	for _, candidate := range plan.Conjuncts(alternatives[0]) {
		lacks := func(alternative plan.Expr) bool { return !Includes(plan.Conjuncts(alternative), candidate) }
		if !slices.ContainsFunc(alternatives[1:], lacks) && !plan.CanFail(candidate) {
			common = append(common, candidate)
		}
	}
	if len(common) == 0 {
		return &plan.Or{Args: alternatives}
	}
	rests := make([]plan.Expr, len(alternatives))
	for i, alternative := range alternatives {
		rests[i] = plan.NewAnd(Without(plan.Conjuncts(alternative), common)...)
	}
	return conjunction(append(common, disjunction(rests)))
}

// Includes reports whether a list has an expression equal to e.
func Includes(list []plan.Expr, e plan.Expr) bool {
	return slices.ContainsFunc(list, func(have plan.Expr) bool { return plan.Equal(have, e) })
}

// Without returns the expressions of list that others does not include.
func Without(list, others []plan.Expr) []plan.Expr {
	return slices.DeleteFunc(slices.Clone(list), func(e plan.Expr) bool { return Includes(others, e) })
}

func negation(e plan.Expr) plan.Expr {
	each := func(args []plan.Expr) []plan.Expr {
		negated := make([]plan.Expr, len(args))
		for i, arg := range args {
			negated[i] = negation(arg)
		}
		return negated
	}
	switch e := e.(type) {
	case *plan.Not:
		return e.Arg
	case *plan.Compare:
		return &plan.Compare{Op: e.Op.Negated(), Left: e.Left, Right: e.Right, NullSafe: e.NullSafe}
	case *plan.IsNull:
		return &plan.IsNull{Arg: e.Arg, Negated: !e.Negated}
	case *plan.And:
		return disjunction(each(e.Args))
	case *plan.Or:
		return conjunction(each(e.Args))
	}
	return &plan.Not{Arg: e}
}
