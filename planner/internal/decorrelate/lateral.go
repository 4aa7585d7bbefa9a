package decorrelate

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// lateral returns an ordinary join for one whose right side may refer to its left. The result need only be correct for
// the left rows that pass guard.
func (d decorrelator) lateral(n *plan.Join, guard []plan.Expr) plan.Node {
	d.Checkpoint()
	outer := plan.OuterReferences(n.Right).Pick(n.Left.Output())
	if len(outer) == 0 {
		return n
	}
	u := &unnester{decorrelator: d, left: n.Left, outer: outer, outerSet: plan.SetOf(outer...), guard: guard}
	if n.Kind == plan.InnerJoin || n.Kind == plan.LeftJoin && len(plan.Conjuncts(n.On...)) == 0 && exactlyOneRow(n.Right) {
		if above := u.liftAbove(n.Right); above != nil {
			return plan.NewFilter(above, n.On...)
		}
	}
	if n.Kind == plan.MarkJoin {
		if folded := u.foldMark(n); folded != nil {
			return folded
		}
	}
	u.addBinaryForms()
	right := u.unnest(n.Right)
	return &plan.Join{Kind: n.Kind, Left: u.left, Right: right.node, On: slices.Concat(right.conditions, n.On), Mark: n.Mark, Test: n.Test}
}

// liftAbove returns an inner lateral join with the top of its right side moved above the join, or nil.
func (u *unnester) liftAbove(right plan.Node) plan.Node {
	rest := func(input plan.Node) plan.Node {
		if values, ok := input.(*plan.Values); ok && len(values.Rows) == 1 && len(values.Columns) == 0 {
			return u.left // as under a function in FROM
		}
		return u.lateral(&plan.Join{Left: u.left, Right: input}, u.guard)
	}
	switch n := right.(type) {
	case *plan.Project:
		return &plan.Project{Input: rest(n.Input), Items: withPassThrough(u.guardedItems(n.Items), u.left.Output())}
	case *plan.Filter:
		return plan.NewFilter(rest(n.Input), n.Conditions...)
	case *plan.Generate:
		return &plan.Generate{Input: rest(n.Input), Calls: n.Calls, Ordinality: n.Ordinality, Folds: n.Folds}
	case *plan.Values:
		if len(n.Rows) == 1 {
			items := make([]plan.Item, len(n.Columns))
			for i, c := range n.Columns {
				items[i] = plan.Item{Column: c, Expr: n.Rows[0][i]}
			}
			return plan.Extend(u.left, u.guardedItems(items)...)
		}
	case *plan.Aggregate:
		if len(n.Keys) == 0 {
			if folded := u.fold(n.Input, n.Calls); folded != nil {
				return folded
			}
			u.addBinaryForms()
			grouped, results := u.groupByOuter(n)
			return plan.Extend(&plan.Join{Kind: plan.LeftJoin, Left: u.left, Right: grouped.node, On: grouped.conditions}, results...)
		}
	}
	return nil
}

// guardedItems keeps the items that can fail from the left rows that the guard rules out.
func (u *unnester) guardedItems(items []plan.Item) []plan.Item {
	items = slices.Clone(items)
	for i, item := range items {
		if plan.CanFail(item.Expr) {
			items[i].Expr = guarded(item.Expr, u.guard)
		}
	}
	return items
}

// groupByOuter unnests an aggregate with no keys by grouping it by outer row. An outer row with no input then has no
// group, where SQL wants a result such as 0 for count. The items supply those results, above a left join.
func (u *unnester) groupByOuter(n *plan.Aggregate) (unnested, []plan.Item) {
	inner := &plan.Aggregate{Input: n.Input, Calls: slices.Clone(n.Calls)}
	var results []plan.Item
	for i, call := range n.Calls {
		if empty := u.resultOfNoRows(call); !empty.Null {
			inner.Calls[i].Column = u.Columns.Like(call.Column)
			args := []plan.Expr{inner.Calls[i].Column, &plan.Const{Type: call.Column.Type, Value: empty}}
			results = append(results, plan.Item{Column: call.Column, Expr: &plan.Coalesce{Args: args, Type: call.Column.Type}})
		}
	}
	return u.grouped(inner), results
}

func (u *unnester) resultOfNoRows(call plan.AggregateCall) types.Value {
	site := function.Site{Args: plan.TypesOf(call.Args), Result: call.Column.Type, Env: u.Exprs.Env}
	for _, key := range call.OrderBy {
		site.Order = append(site.Order, key.Direction)
	}
	accumulator := call.Function.Aggregate(site)
	accumulator.Grow(1)
	var result vector.Vector
	if err := accumulator.Result(&result, 0, 1); err != nil {
		u.Fail(err)
		return types.Null
	}
	return result.Value(0)
}

// withPassThrough adds to items those of columns that they do not yet output.
func withPassThrough(items []plan.Item, columns []*plan.Column) []plan.Item {
	missing := plan.SetOf(columns...).Minus(plan.SetOf(plan.ItemColumns(items)...))
	return slices.Concat(items, plan.PassThrough(missing.Pick(columns)))
}
