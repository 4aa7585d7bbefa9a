package decorrelate

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
)

func (d decorrelator) join(n *plan.Join) plan.Node {
	if !slices.ContainsFunc(n.On, hasSubquery) {
		return d.lateral(n, nil)
	}
	switch n.Kind {
	case plan.InnerJoin:
		plain := slices.DeleteFunc(plan.Conjuncts(n.On...), hasSubquery)
		rest := slices.DeleteFunc(plan.Conjuncts(n.On...), func(e plan.Expr) bool { return !hasSubquery(e) })
		return d.filter(d.lateral(&plan.Join{Left: n.Left, Right: n.Right, On: plain}, nil), rest)
	case plan.FullJoin:
		return d.fullJoin(n)
	default:
		return d.lateral(&plan.Join{Kind: n.Kind, Left: n.Left, Right: d.filter(n.Right, n.On)}, nil)
	}
}

// fullJoin joins each subquery of the condition to the side that it refers to.
func (d decorrelator) fullJoin(n *plan.Join) plan.Node {
	uses := func(e plan.Expr, side plan.Node) bool {
		return plan.References(e).Intersects(plan.SetOf(side.Output()...))
	}
	if plan.Contains(plan.NewAnd(n.On...), func(e plan.Expr) bool { return isSubquery(e) && uses(e, n.Left) && uses(e, n.Right) }) {
		return d.fullJoinInHalves(n)
	}
	left, right := &extractor{decorrelator: d, input: n.Left}, &extractor{decorrelator: d, input: n.Right}
	on := plan.Transform(plan.NewAnd(n.On...), func(e plan.Expr) plan.Expr {
		switch {
		case !isSubquery(e):
			return e
		case uses(e, right.input):
			return right.extract(e, nil)
		}
		return left.extract(e, nil)
	})
	return &plan.Join{Kind: plan.FullJoin, Left: left.input, Right: right.input, On: plan.Conjuncts(on)}
}

// fullJoinInHalves adds the right rows that have no match to a left join. Each half computes both inputs anew.
func (d decorrelator) fullJoinInHalves(n *plan.Join) plan.Node {
	if plan.HasVolatile(n) {
		d.Fail(sqlerr.Unsupported("a volatile FULL JOIN with a subquery that refers to both sides"))
	}
	half := func() (*plan.Join, []*plan.Column) {
		copied := plan.Arm{Input: n, Columns: n.Output()}.Copy(&d.Columns)
		join, _ := copied.Input.(*plan.Join)
		return join, slices.Clone(copied.Columns)
	}
	first, matched := half()
	first.Kind = plan.LeftJoin
	second, unmatched := half()
	var padding []plan.Item
	for i, c := range second.Left.Output() {
		unmatched[i] = d.Define(c.Name, plan.NewNull(c.Type), &padding)
	}
	match := &plan.Subquery{Kind: plan.ExistsSubquery, Input: d.filter(second.Left, second.On)}
	return &plan.SetOperation{Kind: plan.Union, All: true, Columns: n.Output(), Arms: []plan.Arm{
		{Input: d.join(first), Columns: matched},
		{Input: plan.Extend(d.filter(second.Right, []plan.Expr{&plan.Not{Arg: match}}), padding...), Columns: unmatched},
	}}
}
