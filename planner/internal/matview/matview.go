// Package matview answers parts of a query from materialized views, where it can prove that the answer stays the same.
//
// A query and a view are each flattened into a block: some joined leaves, and conditions on them. The view serves if its
// leaves are among the query's, its conditions follow from the query's, and all else that the query needs can be computed
// from its columns. The method is Goldstein and Larson's. Files that were appended since the view's refresh are read by
// the query's own plan, and their rows are added to the view's.
package matview

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/rewrite"
)

// maxUses bounds the rewrites in one query, since each may copy the rest of its block for the appended files.
const maxUses = 32

type rewriter struct {
	*draft.Draft
	views []*view
	// forced names the views to use even though they have no fewer rows than their tables.
	forced []string
	uses   int
}

// Rewrite reads views in place of tables wherever that reads fewer rows, and the forced views wherever they can serve.
// It returns the other views that could serve and that have a layout of their own, which may spare a shuffle or a sort.
func Rewrite(d *draft.Draft, views []plan.MaterializedView, forced []string) (laidOut []string) {
	if len(views) == 0 {
		return nil
	}
	r := &rewriter{Draft: d, forced: forced}
	for _, v := range views {
		r.views = append(r.views, newView(d, v))
	}
	d.Root.Input = r.visit(d.Root.Input, plan.SetOf(d.Root.Columns...), true)
	// A rewrite may leave a shared subplan unused, or make a new one.
	for visited := map[plan.SharedID]bool{}; ; {
		live := slices.DeleteFunc(d.Live(), func(id plan.SharedID) bool { return visited[id] })
		if len(live) == 0 {
			break
		}
		shared := d.Shared[live[0]]
		shared.Root, visited[live[0]] = r.visit(shared.Root, plan.SetOf(shared.Root.Output()...), true), true
	}
	for _, v := range r.views {
		if !v.used {
			d.Decide(physical.ViewDeclined, v.refusal.reason, "%s %s", v.Name, v.refusal.because)
		}
		if !v.used && v.laidOut {
			laidOut = append(laidOut, v.Name)
		}
	}
	if r.uses > 0 {
		rewrite.PushFilters(d)
		rewrite.PruneColumns(d)
	}
	return laidOut
}

// visit returns a node that has the needed columns of n. isTop says that n is not part of its parent's block.
func (r *rewriter) visit(n plan.Node, needed plan.ColumnSet, isTop bool) plan.Node {
	r.Checkpoint()
	if _, hides := n.(*plan.Barrier); hides || r.uses >= maxUses {
		return n
	}
	var offers []offer
	if isTop {
		offers = r.offersOfRows(n, needed.Pick(n.Output()))
	}
	if grouped, ok := n.(*plan.Aggregate); ok {
		offers = append(offers, r.offersOfGroups(grouped)...)
	}
	if replacement := r.accept(offers); replacement != nil {
		return r.visit(replacement, needed, true)
	}
	needed = needed.Union(plan.Mentions(n))
	join, _ := n.(*plan.Join)
	return plan.MapInputs(n, func(input plan.Node) plan.Node {
		attached := join != nil && join.Kind != plan.InnerJoin && input == join.Right
		return r.visit(input, needed, attached || !flattens(n))
	})
}

// offersOfRows finds the views that have the rows of a block.
func (r *rewriter) offersOfRows(n plan.Node, columns []*plan.Column) (offers []offer) {
	query := flatten(n, flattening{})
	for _, v := range r.views {
		for m := range r.matches(v, v.rows, query) {
			values := make([]plan.Expr, len(columns))
			for i, c := range columns {
				values[i] = m.express(query.define(c))
			}
			if slices.Contains(values, nil) {
				v.refuse(physical.MissingColumn, "lacks a column that the query needs")
				continue
			}
			offers = append(offers, offer{match: m, build: func(appended []*block) plan.Node {
				arms := []plan.Arm{r.arm(m.fromView(), columns, values)}
				for _, b := range appended {
					arms = append(arms, r.arm(b.node(), columns, query.defineAll(plan.ColumnExprs(columns))))
				}
				return unite(columns, arms)
			}})
		}
	}
	return offers
}

// arm projects values from an input, into new columns with the names and types of like. It copies the input, which can
// therefore be used again.
func (r *rewriter) arm(input plan.Node, like []*plan.Column, values []plan.Expr) plan.Arm {
	return project(r.Draft, input, like, values).Copy(&r.Columns)
}

func project(d *draft.Draft, input plan.Node, like []*plan.Column, values []plan.Expr) plan.Arm {
	columns, items := d.Like(like), make([]plan.Item, len(like))
	for i, c := range columns {
		items[i] = plan.Item{Column: c, Expr: values[i]}
	}
	return plan.Arm{Input: &plan.Project{Input: input, Items: items}, Columns: columns}
}

func unite(columns []*plan.Column, arms []plan.Arm) plan.Node {
	switch len(arms) {
	case 0:
		return &plan.Values{Columns: columns}
	case 1:
		return arms[0].Rename(columns)
	}
	return &plan.SetOperation{Kind: plan.Union, All: true, Columns: columns, Arms: arms}
}
