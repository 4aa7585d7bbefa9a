// Package decorrelate turns subqueries and lateral joins into plain joins and
// shared subplans, so that nothing runs once for each outer row.
//
// It works from the inside out. A subquery becomes a lateral join, and a
// lateral join is unnested by pulling its correlated conditions up into the
// join. Where an operator blocks that, the right side is joined instead with
// its domain: the distinct values of the outer columns that it uses.
package decorrelate

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/planner/internal/draft"
)

type decorrelator struct{ *draft.Draft }

// Run removes every subquery and lateral reference from the draft.
func Run(d *draft.Draft) { d.Rewrite(decorrelator{d}.node) }

func isSubquery(e plan.Expr) bool {
	_, ok := e.(*plan.Subquery)
	return ok
}

func hasSubquery(e plan.Expr) bool { return plan.Contains(e, isSubquery) }

func (d decorrelator) node(n plan.Node) plan.Node {
	d.Checkpoint()
	n = plan.Rebuilder{Input: d.node, Expr: d.inside}.Rebuild(n)
	if join, ok := n.(*plan.Join); ok {
		return d.join(join)
	}
	if !slices.ContainsFunc(plan.Expressions(n), hasSubquery) {
		return n
	}
	switch n := n.(type) {
	case *plan.Filter:
		return d.filter(n.Input, n.Conditions)
	case *plan.Values:
		return d.values(n)
	case *plan.Limit:
		return d.limit(n)
	}
	x := &extractor{decorrelator: d, input: plan.Inputs(n)[0]}
	n = plan.MapExpressions(n, func(e plan.Expr) plan.Expr { return x.extract(e, nil) })
	return plan.MapInputs(n, func(plan.Node) plan.Node { return x.input })
}

// inside decorrelates the queries within e, and shares those that have one value for the whole statement.
func (d decorrelator) inside(e plan.Expr) plan.Expr {
	return plan.Transform(e, func(e plan.Expr) plan.Expr {
		s, ok := e.(*plan.Subquery)
		if !ok {
			return e
		}
		input := s.Input
		if s.Kind == plan.ExistsSubquery {
			input = rowsOnly(input)
		}
		input = d.node(input)
		switch {
		case s.Kind == plan.AnySubquery || !plan.SelfContained(input):
			return &plan.Subquery{Kind: s.Kind, Input: input, Result: s.Result, Test: s.Test}
		case s.Kind == plan.ScalarSubquery:
			if !atMostOneRow(input) {
				input = &plan.Limit{Input: input, Count: plan.NewInt8(2)} // two rows are enough to fail
			}
			return &plan.SharedValue{Shared: d.Share(input), Column: s.Result}
		}
		first, found := d.flagged(&plan.Limit{Input: input, Count: plan.NewInt8(1)}, "exists")
		return &plan.IsNull{Arg: &plan.SharedValue{Shared: d.Share(first), Column: found}, Negated: true}
	})
}

// flagged adds a column that is true in every row, and so tells real rows from an outer join's padding.
func (d decorrelator) flagged(n plan.Node, name string) (plan.Node, *plan.Column) {
	flag := d.Columns.New(name, types.Bool)
	return plan.Extend(n, plan.Item{Column: flag, Expr: plan.NewBool(true)}), flag
}

// rowsOnly drops the top of a query that cannot change whether it has a row.
func rowsOnly(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		return rowsOnly(n.Input)
	case *plan.Sort:
		return rowsOnly(n.Input)
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return rowsOnly(n.Input)
		}
	case *plan.Limit:
		if count, ok := n.Count.(*plan.Const); ok && n.Offset == nil && count.Value.Int > 0 {
			return rowsOnly(n.Input)
		}
	}
	return n
}

func exactlyOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return exactlyOneRow(n.Input)
	case *plan.Aggregate:
		return len(n.Keys) == 0
	case *plan.Values:
		return len(n.Rows) == 1
	}
	return false
}

func atMostOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return atMostOneRow(n.Input)
	case *plan.Filter:
		return atMostOneRow(n.Input)
	case *plan.Limit:
		count, ok := n.Count.(*plan.Const)
		return ok && !count.Value.Null && count.Value.Int <= 1 && len(n.Ties) == 0
	}
	return exactlyOneRow(n)
}

// filter applies the plain conditions first, so that subqueries meet only the rows that pass them.
func (d decorrelator) filter(input plan.Node, conditions []plan.Expr) plan.Node {
	conditions = plan.Conjuncts(conditions...)
	input = plan.NewFilter(input, slices.DeleteFunc(slices.Clone(conditions), hasSubquery)...)
	for _, condition := range conditions {
		if hasSubquery(condition) {
			x := &extractor{decorrelator: d, input: input}
			condition = x.extract(condition, nil)
			input = plan.NewFilter(x.input, condition)
		}
	}
	return input
}

// values gives each row a query of its own to join its subqueries to.
func (d decorrelator) values(n *plan.Values) plan.Node {
	union := &plan.SetOperation{Kind: plan.Union, All: true, Columns: n.Columns}
	for _, row := range n.Rows {
		x, columns := &extractor{decorrelator: d, input: plan.OneRow()}, d.Like(n.Columns)
		items := make([]plan.Item, len(row))
		for i, e := range row {
			items[i] = plan.Item{Column: columns[i], Expr: x.extract(e, nil)}
		}
		union.Arms = append(union.Arms, plan.Arm{Input: &plan.Project{Input: x.input, Items: items}, Columns: columns})
	}
	return union
}

// limit computes its counts in a row of their own: once for the statement, or else for each outer row.
func (d decorrelator) limit(n *plan.Limit) plan.Node {
	x := &extractor{decorrelator: d, input: plan.OneRow()}
	var counts []plan.Item
	limit := plan.MapExpressions(n, func(e plan.Expr) plan.Expr {
		item := plan.Item{Column: d.Columns.New("count", e.ResultType()), Expr: e}
		switch {
		case !hasSubquery(e):
			return e
		case plan.References(e).Empty():
			return &plan.SharedValue{Shared: d.Share(d.node(plan.Extend(plan.OneRow(), item))), Column: item.Column}
		}
		item.Expr = x.extract(e, nil)
		counts = append(counts, item)
		return item.Column
	})
	if counts == nil {
		return limit
	}
	return d.lateral(&plan.Join{Left: &plan.Project{Input: x.input, Items: counts}, Right: limit}, nil)
}
