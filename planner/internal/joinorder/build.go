package joinorder

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// build turns a tree into nodes, testing each condition as soon as its relations are present.
func (g *graph) build(t *tree) plan.Node {
	if i, leaf := t.relations.only(); leaf {
		return plan.NewFilter(g.relations[i].node, g.pick(func(c condition) bool { return c.needs == t.relations })...)
	}
	left, right := t.left.relations, t.right.relations
	var n plan.Node
	if r := g.dependent(right); r != nil {
		join := *r.dependent
		join.Left, join.Right = g.build(t.left), r.node
		n = plan.NewFilter(&join, g.pick(func(c condition) bool { return c.needs == right || c.joins(left, right) })...)
	} else {
		on := append(g.equalities(left, right), g.pick(func(c condition) bool { return c.joins(left, right) })...)
		n = &plan.Join{Left: g.build(t.left), Right: g.build(t.right), On: on}
	}
	g.estimator.Correct(n, t.rows)
	return n
}

func (g *graph) pick(wanted func(condition) bool) []plan.Expr {
	var picked []plan.Expr
	for _, c := range g.conditions {
		if wanted(c) {
			picked = append(picked, c.expr)
		}
	}
	return picked
}

// equalities ties each class across a join once: its members on either side are equal already.
func (g *graph) equalities(left, right set) []plan.Expr {
	var on []plan.Expr
	for _, c := range g.classes {
		if a, b := slices.IndexFunc(c.owners, left.has), slices.IndexFunc(c.owners, right.has); a >= 0 && b >= 0 {
			on = append(on, &plan.Compare{Op: types.Equal, Left: c.columns[a], Right: c.columns[b]})
		}
	}
	return on
}
