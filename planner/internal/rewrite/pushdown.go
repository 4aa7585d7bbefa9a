// Package rewrite holds the rules that make a logical plan cheaper whatever its data.
package rewrite

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/simplify"
)

type pusher struct{ *draft.Draft }

// PushFilters moves each condition as near to the scans as it can go. Conditions
// that meet keep their order, lower ones first, since one may guard the next.
func PushFilters(d *draft.Draft) {
	p, live := pusher{d}, d.Live()
	wants := make([]demand, len(d.Shared))
	d.Root.Input = p.push(d.Root.Input, nil)
	noteDemands(d.Root.Input, nil, wants)
	for _, id := range live {
		shared := d.Shared[id]
		shared.Root = p.push(shared.Root, wants[id].conditions(shared.Root))
		noteDemands(shared.Root, nil, wants)
	}
}

// push returns n filtered by conditions, none of which is volatile.
func (p pusher) push(n plan.Node, conditions []plan.Expr) plan.Node {
	p.Checkpoint()
	if conditions = distinct(plan.Conjuncts(conditions...)); slices.ContainsFunc(conditions, neverTrue) {
		return &plan.Values{Columns: n.Output()}
	}
	switch n := n.(type) {
	case *plan.Scan:
		scan := *n
		scan.Conditions = distinct(slices.Concat(n.Conditions, conditions))
		return &scan
	case *plan.Filter:
		return p.throughFilter(n, conditions)
	case *plan.Project:
		return p.throughProject(n, conditions)
	case *plan.Barrier:
		return p.throughBarrier(n, conditions)
	case *plan.Join:
		return p.intoJoin(n, conditions)
	case *plan.SetOperation:
		union := *n
		union.Arms = make([]plan.Arm, len(n.Arms))
		for i, arm := range n.Arms {
			project, _ := arm.Rename(n.Columns).(*plan.Project)
			union.Arms[i] = plan.Arm{Input: p.push(arm.Input, p.inline(conditions, project.Items)), Columns: arm.Columns}
		}
		return &union
	}
	below, above := split(conditions, func(e plan.Expr) bool { return passesBelow(n, e) })
	return plan.NewFilter(plan.MapInputs(n, func(input plan.Node) plan.Node { return p.push(input, below) }), above...)
}

// passesBelow reports whether filtering n's input by e removes just the output rows that fail e.
func passesBelow(n plan.Node, e plan.Expr) bool {
	switch n := n.(type) {
	case *plan.Sort:
		return true
	case *plan.Aggregate:
		return len(n.Keys) > 0 && usesOnly(e, n.Keys)
	case *plan.Window:
		return usesOnly(e, n.PartitionBy)
	case *plan.Generate:
		return usesOnly(e, n.Input.Output()) && (n.Folds != nil || !plan.CanFail(e))
	}
	return false
}

// holdBack leaves above the conditions that must stay, with those that they may guard.
func holdBack(conditions []plan.Expr, stays func(plan.Expr) bool) (below, above []plan.Expr) {
	blocked := false
	return split(conditions, func(e plan.Expr) bool {
		if stays(e) {
			blocked = true
			return false
		}
		return !blocked || !plan.CanFail(e)
	})
}

func (p pusher) throughFilter(n *plan.Filter, conditions []plan.Expr) plan.Node {
	below, above := holdBack(slices.Concat(plan.Conjuncts(n.Conditions...), conditions), plan.IsVolatile)
	return plan.NewFilter(p.push(n.Input, below), above...)
}

func (p pusher) throughProject(n *plan.Project, conditions []plan.Expr) plan.Node {
	var volatile plan.ColumnSet
	for _, item := range n.Items {
		if len(conditions) > 0 && plan.IsVolatile(item.Expr) {
			volatile.Add(item.Column)
		}
	}
	below, above := holdBack(conditions, func(e plan.Expr) bool { return plan.References(e).Intersects(volatile) || swells(e, n.Items) })
	return plan.NewFilter(&plan.Project{Input: p.push(n.Input, p.inline(below, n.Items)), Items: n.Items}, above...)
}

// swells reports whether inlining items in e would copy much of them, as stacked uses of x + x double it each time.
func swells(e plan.Expr, items []plan.Item) bool {
	const mostCopied = 256
	uses := map[*plan.Column]int{}
	plan.Walk(e, func(e plan.Expr) bool {
		if c, ok := e.(*plan.Column); ok {
			uses[c]++
		}
		return true
	})
	copied := 0
	for _, item := range items {
		if copies := uses[item.Column] - 1; copies > 0 {
			plan.Walk(item.Expr, func(part plan.Expr) bool {
				if part != item.Expr {
					copied += copies
				}
				return true
			})
		}
	}
	return copied > mostCopied
}

// inline restates conditions on the items' columns in terms of their definitions.
func (p pusher) inline(conditions []plan.Expr, items []plan.Item) []plan.Expr {
	if len(conditions) == 0 {
		return nil
	}
	definitions := plan.Substitution{}
	for _, item := range items {
		definitions[item.Column] = item.Expr
	}
	inlined := make([]plan.Expr, len(conditions))
	for i, condition := range conditions {
		inlined[i] = simplify.Expr(p.Exprs, plan.Substitute(condition, definitions))
	}
	return inlined
}

func neverTrue(e plan.Expr) bool {
	c, ok := e.(*plan.Const)
	return ok && !plan.IsBool(c, true)
}

func usesOnly(e plan.Expr, columns []*plan.Column) bool {
	return plan.References(e).SubsetOf(plan.SetOf(columns...))
}

func split(conditions []plan.Expr, f func(plan.Expr) bool) (yes, no []plan.Expr) {
	for _, condition := range conditions {
		if f(condition) {
			yes = append(yes, condition)
		} else {
			no = append(no, condition)
		}
	}
	return yes, no
}

// distinct drops repeated conditions from a list short enough to search.
func distinct(conditions []plan.Expr) []plan.Expr {
	const longest = 128
	if len(conditions) > longest {
		return conditions
	}
	var kept []plan.Expr
	for _, condition := range conditions {
		if !simplify.Includes(kept, condition) {
			kept = append(kept, condition)
		}
	}
	return kept
}
