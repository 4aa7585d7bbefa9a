// Package place turns a logical plan into a physical one. In one pass from the
// leaves up, each node works out its properties from its inputs', and gets an
// exchange or a sort only where those do not meet its needs.
package place

import (
	"cmp"
	"math"
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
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
}

// Run returns the draft's physical plan.
func Run(d *draft.Draft, e *estimate.Estimator) *physical.Plan {
	p := &placer{Draft: d, estimator: e, reliance: map[*physical.Scan]table.Reliance{}}
	out := &physical.Plan{Root: p.exactly(d.Root), Reliance: p.reliance}
	for _, id := range d.Live() {
		whole := func(n plan.Node) *physical.Node { return p.exactly(plan.Arm{Input: n, Columns: n.Output()}) }
		shared := &physical.Shared{ID: id, Root: whole(d.Shared[id].Root)}
		decided := len(d.Decisions)
		for _, member := range d.Shared[id].Members {
			shared.Members = append(shared.Members, whole(member))
		}
		d.Decisions = d.Decisions[:decided] // members run only if their merged plan fails
		out.Shared = append(out.Shared, shared)
	}
	slices.SortFunc(out.Shared, func(a, b *physical.Shared) int { return cmp.Compare(a.ID, b.ID) })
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
	input := func(input plan.Node) *physical.Node { return p.node(input, needed.Union(plan.Mentions(n))) }
	switch n := n.(type) {
	case *plan.Scan:
		return p.scan(n, needed)
	case *plan.Values:
		out := newNode(&physical.Values{Rows: n.Rows}, n.Columns)
		out.Partitioning.Single = true
		return out
	case *plan.SharedScan:
		return newNode(&physical.SharedScan{Shared: n.Shared, Sources: n.Sources}, n.Columns)
	case *plan.WorkScan:
		return newNode(&physical.WorkScan{Work: n.Work}, n.Columns)
	case *plan.Recursive:
		out := newNode(&physical.Recursive{Work: n.Work, Distinct: n.Distinct}, n.Columns, p.exactly(n.Anchor), p.exactly(n.Step))
		out.Properties = physical.Properties{}
		return out
	case *plan.Filter:
		in := input(n.Input)
		out := newNode(&physical.Filter{Conditions: n.Conditions}, in.Columns, in)
		out.Properties = filtered(in.Properties, n.Conditions)
		return out
	case *plan.Project:
		return p.project(n, needed)
	case *plan.Generate:
		in := narrowed(input(n.Input), needed.Union(plan.Mentions(n)))
		generated := n.Output()[len(n.Input.Output()):]
		return newNode(&physical.Generate{Calls: n.Calls, Ordinality: n.Ordinality}, slices.Concat(in.Columns, generated), in)
	case *plan.Join:
		return p.join(n, needed)
	case *plan.Aggregate:
		return p.aggregate(n)
	case *plan.Window:
		return p.window(n, narrowed(input(n.Input), needed.Union(plan.Mentions(n))))
	case *plan.Sort:
		return p.orderBy(n, narrowed(input(n.Input), needed.Union(plan.Mentions(n))))
	case *plan.Limit:
		return limit(n, input(n.Input))
	case *plan.SetOperation:
		return p.union(n)
	}
	p.Fail(sqlerr.Internal("cannot plan %T", n))
	return newNode(&physical.Values{}, n.Output())
}

func (p *placer) scan(n *plan.Scan, needed plan.ColumnSet) *physical.Node {
	source := p.Ask(n)
	op := &physical.Scan{Table: n.Table, Alias: n.Alias, Columns: n.Columns, Fields: n.Fields, Source: source, Conditions: n.Conditions}
	out := newNode(op, needed.Pick(n.Columns))
	out.Estimate.Cost = costPerRow * float64(source.Rows)
	out.Properties = filtered(reported(op), n.Conditions)
	return out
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
	if below, ok := input.Operator.(*physical.Project); ok && len(items) > 0 && onlyChooses(items, input.Columns, below.Exprs) {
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

func (p *placer) orderBy(n *plan.Sort, input *physical.Node) *physical.Node {
	if input = gathered(input); len(input.Ordering.Keys) > 0 && input.SortedBy(n.Keys) {
		p.skipSort(input, physical.ForOrderBy, "ORDER BY")
		return input
	}
	return sorted(input, n.Keys)
}

func sorted(input *physical.Node, keys []plan.SortKey) *physical.Node {
	out := newNode(&physical.Sort{Keys: keys}, input.Columns, input)
	out.Ordering = physical.Ordering{}
	for _, key := range keys {
		out.Ordering.Keys = append(out.Ordering.Keys, physical.OrderKey{Columns: plan.SetOf(key.Column), Direction: key.Direction})
	}
	return out
}

func limit(n *plan.Limit, input *physical.Node) *physical.Node {
	count, bounded := n.Count.(*plan.Const)
	offset, fixed := n.Offset.(*plan.Const)
	if n.Offset == nil {
		offset, fixed = plan.NewInt8(0), true
	}
	if bounded && fixed && len(n.Ties) == 0 && count.Value.Int > 0 && offset.Value.Int >= 0 && offset.Value.Int < math.MaxInt64-count.Value.Int {
		input = keepingFirst(input, count.Value.Int+offset.Value.Int)
	}
	input = gathered(input)
	return newNode(&physical.Limit{Count: n.Count, Offset: n.Offset, Ties: n.Ties}, input.Columns, input)
}

// keepingFirst tells the sort under n's projections, if there is one, that only its first rows are needed.
func keepingFirst(n *physical.Node, rows int64) *physical.Node {
	out := *n
	switch op := n.Operator.(type) {
	case *physical.Sort:
		out.Operator = &physical.Sort{Keys: op.Keys, Keep: rows}
	case *physical.Project:
		out.Inputs = []*physical.Node{keepingFirst(n.Inputs[0], rows)}
	}
	return &out
}
