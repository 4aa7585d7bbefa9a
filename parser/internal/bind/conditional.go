package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v5"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func ifElse(condition, then, otherwise plan.Expr) plan.Expr {
	return &plan.Case{Whens: []plan.When{{Condition: condition, Result: then}}, Else: otherwise, Type: then.ResultType()}
}

// withoutGenerators binds a construct that evaluates its arms lazily, as a set-returning function cannot be.
func (b *Binder) withoutGenerators(construct string, at int32, bind func() plan.Expr) plan.Expr {
	before := b.level.generatorUses
	e := bind()
	if b.level.generatorUses != before {
		return b.hinted(at, sqlerr.FeatureNotSupported, lateralHint, "set-returning functions are not allowed in %s", construct)
	}
	return e
}

func (b *Binder) caseExpr(n *pg.CaseExpr) plan.Expr {
	return b.withoutGenerators("CASE", n.Location, func() plan.Expr {
		if n.Arg == nil {
			return b.caseArms(n, func(when *pg.CaseWhen) plan.Expr { return b.require(b.expr(when.Expr), types.Bool, "CASE/WHEN") })
		}
		return b.share(b.defaultToText(b.expr(n.Arg)), func(arg operand) plan.Expr {
			return b.caseArms(n, func(when *pg.CaseWhen) plan.Expr { return b.test("=", when.Location, arg, b.expr(when.Expr)) })
		})
	})
}

func (b *Binder) caseArms(n *pg.CaseExpr, condition func(*pg.CaseWhen) plan.Expr) plan.Expr {
	whens := make([]plan.When, len(n.Args))
	// ELSE comes first, since it has the most say in the type.
	results := []operand{typed(plan.NewNull(types.Unknown))}
	for i, arm := range n.Args {
		whens[i].Condition = condition(arm.GetCaseWhen())
		results = append(results, b.expr(arm.GetCaseWhen().Result))
	}
	if n.Defresult != nil {
		results[0] = b.expr(n.Defresult)
	}
	values, common := b.unify(results, "CASE")
	for i := range whens {
		whens[i].Result = values[i+1]
	}
	return &plan.Case{Whens: whens, Else: values[0], Type: common}
}

func (b *Binder) coalesce(n *pg.CoalesceExpr) plan.Expr {
	return b.withoutGenerators("COALESCE", n.Location, func() plan.Expr {
		args, common := b.unify(b.exprs(n.Args), "COALESCE")
		return &plan.Coalesce{Args: args, Type: common}
	})
}

// extreme binds GREATEST and LEAST.
func (b *Binder) extreme(n *pg.MinMaxExpr) plan.Expr {
	keyword := strings.TrimPrefix(n.Op.String(), "IS_")
	args, common := b.unify(b.exprs(n.Args), keyword)
	b.comparable(typed(args[0]), forOrdering)
	keyed := b.sortKeys(n.Location, args)
	return b.fromSortKey(b.internalCall("$"+strings.ToLower(keyword), common, args...), keyed)
}

// nullIf has the type that = takes on its left.
func (b *Binder) nullIf(n *pg.A_Expr) plan.Expr {
	left, right := b.expr(n.Lexpr), b.expr(n.Rexpr)
	m, err := b.resolver.Operator("=", left.typ, right.typ)
	if err != nil {
		return b.Fail(n.Location, operatorError(err, "=", []types.Type{left.typ, right.typ}))
	}
	if !left.typ.IsInteger() || !right.typ.IsInteger() {
		left = left.with(b.argument(left, m.Params[0]))
	}
	return b.share(left, func(left operand) plan.Expr {
		return ifElse(b.test("=", n.Location, left, right), plan.NewNull(left.typ), left.expr)
	})
}
