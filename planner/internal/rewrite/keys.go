package rewrite

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/planner/internal/draft"
)

// UseKeys leaves out the work that a unique key makes needless: a table's, or the keys of a grouping.
//
// SELECT DISTINCT id, name FROM t becomes SELECT id, name FROM t, if id is a key: no two rows can be equal. A unique column
// that may be null is no key here, since DISTINCT takes two nulls as equal.
//
// SELECT o.* FROM o LEFT JOIN t ON t.id = o.t_id becomes SELECT o.* FROM o: each row of o comes out once, whether or not it has
// its one match. With an inner join, or a join on a part of the key, that would not be so.
func UseKeys(d *draft.Draft) {
	changed := false
	d.Rewrite(func(root plan.Node) plan.Node {
		return plan.TransformNodes(root, func(n plan.Node) plan.Node {
			if a, ok := n.(*plan.Aggregate); ok && len(a.Calls) == 0 && len(a.Keys) > 0 && isUnique(a.Input, plan.SetOf(a.Keys...)) {
				changed = true
				return &plan.Project{Input: a.Input, Items: plan.PassThrough(a.Keys)}
			}
			return n
		})
	})
	root := withoutNeedlessJoins(d.Root.Input, plan.SetOf(d.Root.Columns...))
	changed, d.Root.Input = changed || root != d.Root.Input, root
	if changed && d.Enabled(rule.PruneColumns) {
		PruneColumns(d)
	}
}

// isUnique reports whether a key shows that no two of a node's rows agree in some columns.
func isUnique(n plan.Node, columns plan.ColumnSet) bool {
	switch n := n.(type) {
	case *plan.Scan:
		fields := keep(n.Fields, n.Columns, columns)
		return slices.ContainsFunc(n.Keys, func(key []int) bool {
			return !slices.ContainsFunc(key, func(field int) bool { return !slices.Contains(fields, field) })
		})
	case *plan.Project:
		var sources plan.ColumnSet
		for _, item := range n.Items {
			if source, ok := item.Expr.(*plan.Column); ok && columns.Has(item.Column) {
				sources.Add(source)
			}
		}
		return isUnique(n.Input, sources)
	case *plan.Aggregate:
		return plan.SetOf(n.Keys...).SubsetOf(columns)
	case *plan.Filter, *plan.Sort, *plan.Limit, *plan.Barrier:
		return isUnique(plan.Inputs(n)[0], columns)
	case *plan.Join:
		return (n.Kind == plan.SemiJoin || n.Kind == plan.AntiJoin) && isUnique(n.Left, columns)
	}
	return false
}

// withoutNeedlessJoins drops each left join that matches at most one row, if nothing above it uses its right side's
// columns. It returns n itself if there is none.
func withoutNeedlessJoins(n plan.Node, needed plan.ColumnSet) plan.Node {
	var own []*plan.Column
	switch n := n.(type) {
	case *plan.Join:
		if n.Kind == plan.LeftJoin && !needed.Intersects(plan.SetOf(n.Right.Output()...)) && matchesOnce(n) {
			return withoutNeedlessJoins(n.Left, needed)
		}
	case *plan.Aggregate:
		own = n.Keys
		for _, call := range n.Calls {
			own = append(slices.Clip(own), plan.SortColumns(call.OrderBy)...)
		}
	case *plan.Sort:
		own = plan.SortColumns(n.Keys)
	case *plan.Limit:
		own = plan.SortColumns(n.Ties)
	case *plan.Project, *plan.Filter:
	default:
		return n
	}
	needed = needed.Union(plan.References(plan.Expressions(n)...)).Union(plan.SetOf(own...))
	changed := false
	rebuilt := plan.MapInputs(n, func(input plan.Node) plan.Node {
		smaller := withoutNeedlessJoins(input, needed)
		changed = changed || smaller != input
		return smaller
	})
	if changed {
		return rebuilt
	}
	return n
}

// matchesOnce reports whether a join's equalities cover a key of its right side, and nothing there has an effect.
func matchesOnce(join *plan.Join) bool {
	var fixed plan.ColumnSet
	left := plan.SetOf(join.Left.Output()...)
	for _, condition := range join.On {
		_, right, isEquality := plan.EquiCondition(condition, left)
		if column, ok := right.(*plan.Column); ok && isEquality {
			fixed.Add(column)
		}
	}
	return isUnique(join.Right, fixed) && !plan.HasVolatile(join.Right) && !slices.ContainsFunc(join.On, plan.IsVolatile)
}
