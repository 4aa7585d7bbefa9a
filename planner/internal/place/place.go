// Package place turns a logical plan into a physical one. In one pass from the
// leaves up, each node works out its properties from its inputs', and gets an
// exchange or a sort only where those do not meet its needs.
package place

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/types"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/estimate"
)

// costPerRow puts costs near PostgreSQL's, whose cpu_tuple_cost this is.
const costPerRow = 0.01

type placer struct {
	*draft.Draft
	estimator *estimate.Estimator
	reliance  map[*physical.Scan]table.Reliance
	// keys are the columns that something groups or joins by. They only choose among a table's layouts.
	keys   plan.ColumnSet
	shared map[plan.SharedID]*physical.Node
}

// Run returns the draft's physical plan. write may be nil.
func Run(d *draft.Draft, e *estimate.Estimator, write *plan.Write) *physical.Plan {
	p := &placer{Draft: d, estimator: e, reliance: map[*physical.Scan]table.Reliance{}, shared: map[plan.SharedID]*physical.Node{}}
	out, live := &physical.Plan{Reliance: p.reliance}, d.Live()
	p.markKeys(d.Root.Input)
	for _, id := range live {
		p.markKeys(d.Shared[id].Root)
	}
	for _, id := range slices.Backward(live) {
		out.Shared = append(out.Shared, p.share(id))
	}
	if out.Root = p.exactly(d.Root); write != nil {
		out.Root = p.write(write, out.Root)
	}
	slices.SortFunc(out.Shared, func(a, b *physical.Shared) int { return cmp.Compare(a.ID, b.ID) })
	if d.Enabled(rule.KeepLists) {
		keepLists(out.Root, plan.SetOf(out.Root.Columns...))
		for _, shared := range out.Shared {
			keepLists(shared.Root, plan.SetOf(shared.Root.Columns...))
		}
	}
	out.Walk(p.explainUnusedLayouts)
	out.Decisions = d.Decisions
	return out
}

// exactly plans an arm, with just its columns, in their order.
func (p *placer) exactly(a plan.Arm) *physical.Node {
	n := p.node(a.Input, plan.SetOf(a.Columns...))
	if slices.Equal(n.Columns, a.Columns) {
		return n
	}
	return project(n, plan.PassThrough(a.Columns))
}

// narrowed drops the columns that are not needed, before an operator that keeps its rows.
func narrowed(n *physical.Node, needed plan.ColumnSet) *physical.Node {
	if columns := needed.Pick(n.Columns); len(columns) < len(n.Columns) {
		return project(n, plan.PassThrough(columns))
	}
	return n
}

// newNode returns a node with the rows and the properties of its first input.
func newNode(op physical.Operator, columns []*plan.Column, inputs ...*physical.Node) *physical.Node {
	n := &physical.Node{Operator: op, Columns: columns, Inputs: inputs}
	for _, input := range inputs {
		n.Estimate.Cost += input.Estimate.Cost + costPerRow*input.Estimate.Rows
	}
	if len(inputs) > 0 {
		n.Properties, n.Estimate.Rows, n.Estimate.Width = inputs[0].Properties, inputs[0].Estimate.Rows, inputs[0].Estimate.Width
	}
	return n
}

// node plans n, with at least the needed columns.
func (p *placer) node(n plan.Node, needed plan.ColumnSet) *physical.Node {
	out, stats := p.operator(n, needed), p.estimator.Of(n)
	out.Estimate.Rows, out.Estimate.Width = stats.Rows, stats.Width(out.Columns)
	return out
}

func (p *placer) operator(n plan.Node, needed plan.ColumnSet) *physical.Node {
	p.Checkpoint()
	input := func(input plan.Node) *physical.Node { return p.node(input, needed.Union(plan.Mentions(n))) }
	switch n := n.(type) {
	case *plan.Scan:
		return p.scan(n, needed)
	case *plan.Values:
		out := newNode(&physical.Values{Rows: n.Rows}, n.Columns)
		out.Partitioning.Single = true
		return out
	case *plan.SharedScan:
		return p.sharedScan(n)
	case *plan.WorkScan:
		return newNode(&physical.WorkScan{Work: n.Work}, n.Columns)
	case *plan.Recursive:
		out := newNode(&physical.Recursive{Work: n.Work, Distinct: n.Distinct}, n.Columns, p.exactly(n.Anchor), p.exactly(n.Step))
		out.Properties = physical.Properties{}
		return out
	case *plan.Filter:
		in := p.keepingRanks(input(n.Input), n.Conditions)
		out := newNode(&physical.Filter{Conditions: n.Conditions}, in.Columns, in)
		out.Properties = filtered(in.Properties, n.Conditions)
		return out
	case *plan.Barrier:
		out := input(n.Input)
		out.Barriers = append(slices.Clip(out.Barriers), n.Guard)
		return out
	case *plan.Project:
		return p.project(n, needed)
	case *plan.Generate:
		in := narrowed(input(n.Input), needed.Union(plan.Mentions(n)))
		passed, generated := needed.Pick(in.Columns), n.Output()[len(n.Input.Output()):]
		op := &physical.Generate{Calls: n.Calls, Ordinality: n.Ordinality, Folds: n.Folds}
		if n.Folds != nil {
			op.Row = p.Columns.New("row", types.Int8)
		}
		out := newNode(op, slices.Concat(passed, generated), in)
		out.Properties = projected(in.Properties, plan.PassThrough(passed))
		return out
	case *plan.Join:
		return p.join(n, needed)
	case *plan.Aggregate:
		return p.aggregate(n)
	case *plan.Window:
		return p.window(n, narrowed(input(n.Input), needed.Union(plan.Mentions(n))))
	case *plan.Sort:
		return p.orderBy(n, narrowed(input(n.Input), needed.Union(plan.Mentions(n))))
	case *plan.Limit:
		return p.limit(n, input(n.Input))
	case *plan.SetOperation:
		return p.union(n)
	}
	p.Fail(sqlerr.Internal("cannot plan %T", n))
	return newNode(&physical.Values{}, n.Output())
}

func (p *placer) project(n *plan.Project, needed plan.ColumnSet) *physical.Node {
	items := slices.DeleteFunc(slices.Clone(n.Items), func(item plan.Item) bool { return !needed.Has(item.Column) && item.Expr == item.Column })
	return project(p.node(n.Input, plan.References(plan.Expressions(&plan.Project{Items: items})...)), items)
}

func project(input *physical.Node, items []plan.Item) *physical.Node {
	if len(items) == len(input.Columns) && slices.Equal(items, plan.PassThrough(input.Columns)) {
		return input
	}
	properties := projected(input.Properties, items)
	exprs := plan.Expressions(&plan.Project{Items: items})
	// Choosing among a projection's columns needs no second one.
	if below, ok := input.Operator.(*physical.Project); ok && len(items) > 0 && input.Barriers == nil && onlyChooses(items, input.Columns, below.Exprs) {
		for i, e := range exprs {
			column, _ := e.(*plan.Column)
			exprs[i] = below.Exprs[slices.Index(input.Columns, column)]
		}
		input = input.Inputs[0]
	}
	out := newNode(&physical.Project{Exprs: exprs}, plan.ItemColumns(items), input)
	out.Properties = properties
	return out
}

func onlyChooses(items []plan.Item, columns []*plan.Column, definitions []plan.Expr) bool {
	return !slices.ContainsFunc(definitions, plan.IsVolatile) && !slices.ContainsFunc(items, func(item plan.Item) bool {
		column, ok := item.Expr.(*plan.Column)
		return !ok || !slices.Contains(columns, column)
	})
}
