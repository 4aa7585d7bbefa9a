package matview

import (
	"slices"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/planner/internal/draft"
)

// block is a tree of joins, filters and projections in a form that does not depend on their order.
// Its expressions use only the columns of its leaves.
type block struct {
	leaves []leaf
	// conditions keep the order that they had, lower ones first, since one may guard the next.
	conditions  []plan.Expr
	definitions plan.Substitution
}

// leaf is a scan with no conditions, or any node that a block cannot take apart.
type leaf struct {
	node plan.Node
	// original is the node as the plan has it.
	original plan.Node
	// join is nil for a leaf of the inner joins. Otherwise it attaches the leaf, as its right side, to all before it.
	join *plan.Join
}

// flattening says what else to take apart.
type flattening struct {
	// sorts are dropped, as a view's are.
	sorts bool
	// shared, unless nil, has the shared subplans, which are then copied in.
	shared *draft.Draft
}

// flattens reports whether n is part of a block, and not a leaf.
func flattens(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter, *plan.Project:
	case *plan.Join:
		if n.Kind == plan.FullJoin {
			return false
		}
	default:
		return false
	}
	return !slices.ContainsFunc(plan.Expressions(n), plan.IsVolatile)
}

type flattener struct {
	block
	flattening
	failed bool
	// fenced is set once joins have been copied out of a shared subplan. A condition that can fail could then be pushed
	// below them, to rows that it did not see before.
	fenced bool
}

// flatten returns nil if n has a volatile part, or expressions that grow too large when they are inlined.
func flatten(n plan.Node, how flattening) *block {
	f := &flattener{block: block{definitions: plan.Substitution{}}, flattening: how}
	if f.add(n); f.failed || slices.ContainsFunc(f.leaves, func(l leaf) bool { return plan.HasVolatile(l.original) }) {
		return nil
	}
	return &f.block
}

func (f *flattener) add(n plan.Node) {
	switch n := n.(type) {
	case *plan.Scan:
		f.leaves = append(f.leaves, leaf{node: withoutConditions(n), original: n})
		f.conditions = append(f.conditions, n.Conditions...)
		return
	case *plan.Sort:
		if f.sorts {
			f.add(n.Input)
			return
		}
	case *plan.SharedScan:
		if f.shared != nil {
			f.addShared(n)
			return
		}
	}
	if !flattens(n) {
		f.leaves = append(f.leaves, leaf{node: n, original: n})
		return
	}
	switch f.add(plan.Inputs(n)[0]); n := n.(type) {
	case *plan.Filter:
		f.addConditions(n.Conditions)
	case *plan.Project:
		f.addItems(n.Items)
	case *plan.Join:
		f.addJoin(n)
	}
}

func withoutConditions(n *plan.Scan) *plan.Scan {
	return &plan.Scan{Table: n.Table, Alias: n.Alias, Columns: n.Columns, Fields: n.Fields}
}

func (f *flattener) addConditions(conditions []plan.Expr) {
	f.failed = f.failed || f.fenced && slices.ContainsFunc(conditions, plan.CanFail)
	f.conditions = append(f.conditions, plan.Conjuncts(f.defineAll(conditions)...)...)
}

func (f *flattener) addItems(items []plan.Item) {
	const mostNodes = 1000
	for _, item := range items {
		if f.failed || item.Expr == item.Column {
			continue
		}
		defined, nodes := f.define(item.Expr), 0
		f.failed = plan.Contains(defined, func(plan.Expr) bool { nodes++; return nodes > mostNodes })
		f.definitions[item.Column] = defined
	}
}

func (f *flattener) addJoin(n *plan.Join) {
	if n.Kind == plan.InnerJoin {
		f.add(n.Right)
		f.addConditions(n.On)
		return
	}
	attached := leaf{node: n.Right, original: n.Right, join: &plan.Join{Kind: n.Kind, On: f.defineAll(n.On), Mark: n.Mark, Test: f.define(n.Test)}}
	if scan, ok := n.Right.(*plan.Scan); ok {
		attached.node, attached.join.On = withoutConditions(scan), slices.Concat(scan.Conditions, attached.join.On)
	}
	f.leaves = append(f.leaves, attached)
}

// addShared fails unless the subplan only joins tables. Any other might give other rows when it runs again.
func (f *flattener) addShared(n *plan.SharedScan) {
	before, own := len(f.leaves), plan.Arm{Input: f.shared.Shared[n.Shared].Root, Columns: n.Sources}.Copy(&f.shared.Columns)
	f.add(own.Rename(n.Columns))
	f.fenced = f.fenced || len(f.leaves) > before+1
	f.failed = f.failed || slices.ContainsFunc(f.leaves[before:], func(l leaf) bool { return l.scan() == nil })
}

// scan is nil for a leaf of another kind.
func (l leaf) scan() *plan.Scan {
	scan, _ := l.node.(*plan.Scan)
	return scan
}

// define restates an expression over the block's outputs in terms of its leaves.
func (b *block) define(e plan.Expr) plan.Expr { return plan.Substitute(e, b.definitions) }

func (b *block) defineAll(exprs []plan.Expr) []plan.Expr { return substituteAll(exprs, b.definitions) }

func substituteAll(exprs []plan.Expr, s plan.Substitution) []plan.Expr {
	all := make([]plan.Expr, len(exprs))
	for i, e := range exprs {
		all[i] = plan.Substitute(e, s)
	}
	return all
}

// node joins the leaves and filters the result. The rule that pushes filters down then puts each condition in its place.
func (b *block) node() (joined plan.Node) {
	for _, l := range b.leaves {
		if l.join == nil && joined == nil {
			joined = l.node
		} else if l.join == nil {
			joined = &plan.Join{Left: joined, Right: l.node}
		}
	}
	for _, l := range b.leaves {
		if l.join != nil {
			joined = &plan.Join{Kind: l.join.Kind, Left: joined, Right: l.node, On: l.join.On, Mark: l.join.Mark, Test: l.join.Test}
		}
	}
	return plan.NewFilter(joined, b.conditions...)
}
