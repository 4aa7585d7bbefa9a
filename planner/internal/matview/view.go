package matview

import (
	"slices"

	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/planner/internal/decorrelate"
	"github.com/pail/pail/planner/internal/draft"
	"github.com/pail/pail/planner/internal/lower"
	"github.com/pail/pail/planner/internal/rewrite"
)

// view is a materialized view while one query is planned. Its columns are numbered among that query's.
type view struct {
	plan.MaterializedView
	// definition is its query in a draft of its own.
	definition *draft.Draft
	// stored scans its table.
	stored *plan.Scan
	// rows sees the view as the rows of a block, and groups as the groups of one. Either may be nil.
	rows, groups *shape
	// changes is nil until the view's tables have been compared with its basis.
	changes *changes

	used bool
	// laidOut is set if it could serve, but only its layout could make that pay.
	laidOut bool
	refusal refusal
}

// shape says what a view's columns hold, in terms of a block's leaves.
type shape struct {
	*block
	outputs []output
	// grouped is set if each of the view's rows is a group of the block's. keys are all that it groups by, be they outputs or not.
	grouped  bool
	keys     []plan.Expr
	measures []measure
}

// output is a column of a view that has an expression's value for each row of the block.
type output struct{ value, column plan.Expr }

// measure is a column of a view that holds an aggregate of each group.
type measure struct {
	call
	column plan.Expr
}

type refusal struct {
	reason  physical.Reason
	because string
}

// refuse keeps the reason of the attempt that came closest to using the view.
func (v *view) refuse(reason physical.Reason, because string) {
	order := physical.ReasonsFor(physical.ViewDeclined)
	if slices.Index(order, reason) > slices.Index(order, v.refusal.reason) {
		v.refusal = refusal{reason, because}
	}
}

// normalize puts a query in a draft of its own, and applies the rules that run before views are tried, so that it can
// be compared with the user's query.
func normalize(like *draft.Draft, q *plan.Query) (*draft.Draft, error) {
	d := &draft.Draft{
		Root: plan.Arm{Input: q.Root, Columns: q.Output}, Columns: q.Factory, Settings: like.Settings, Exprs: like.Exprs, Functions: like.Functions,
		Footprint: like.Footprint,
	}
	return d, d.Run(func(d *draft.Draft) {
		lower.Run(d, nil)
		decorrelate.Run(d)
		rewrite.PushFilters(d)
		rewrite.PruneColumns(d)
	})
}

func newView(d *draft.Draft, m plan.MaterializedView) *view {
	v := &view{MaterializedView: m}
	if v.refuse(physical.IncompatibleShape, "joins or combines its tables in a way that the query does not"); d.Guarded {
		v.refuse(physical.HiddenRows, "cannot stand for rows that a policy or a security barrier hides")
	}
	switch {
	case !m.Populated:
		v.refuse(physical.NotPopulated, "has not been populated")
	case m.Rows == nil:
		v.refuse(physical.Stale, "has a query that no longer fits its tables' columns")
	case m.Basis == nil:
		v.refuse(physical.Unrepeatable, "has rows that depend on chance, the clock, a policy, or a table with no version")
	default:
		v.takeApart(d)
	}
	return v
}

// takeApart finds the view's shapes. One that has a shared subplan has none, since another draft cannot refer to that.
func (v *view) takeApart(d *draft.Draft) {
	rows, err := normalize(d, v.Rows)
	if err == nil {
		v.definition, err = normalize(d, v.Definition)
	}
	if err != nil || len(v.definition.Live()) > 0 {
		return
	}
	reading, definition := rows.Root.Copy(&d.Columns), v.definition.Root.Copy(&d.Columns)
	stored, top := flatten(reading.Input, flattening{}), flatten(definition.Input, flattening{sorts: true})
	if stored == nil || top == nil || slices.ContainsFunc(top.leaves, givesOrder) {
		return
	}
	v.stored, v.rows = stored.leaves[0].scan(), &shape{block: top}
	for i, c := range definition.Columns {
		if c.Type == reading.Columns[i].Type {
			v.rows.outputs = append(v.rows.outputs, output{top.define(c), stored.define(reading.Columns[i])})
		}
	}
	if grouped, ok := top.leaves[0].node.(*plan.Aggregate); ok && len(top.leaves) == 1 && len(top.conditions) == 0 {
		v.groups = groupsOf(grouped, v.rows.outputs)
	}
}

// givesOrder reports whether a leaf's rows may be in an order that the query relies on, and that a view's files would not keep.
func givesOrder(l leaf) bool {
	switch l.node.(type) {
	case *plan.Limit, *plan.Generate, *plan.Recursive:
		return true
	}
	return false
}

func groupsOf(grouped *plan.Aggregate, outputs []output) *shape {
	input := flatten(grouped.Input, flattening{})
	if input == nil {
		return nil
	}
	s := &shape{block: input, grouped: true, keys: input.defineAll(plan.ColumnExprs(grouped.Keys))}
	for _, o := range outputs {
		if i := slices.IndexFunc(grouped.Calls, func(c plan.AggregateCall) bool { return c.Column == o.value }); i >= 0 {
			s.measures = append(s.measures, measure{callOf(grouped.Calls[i]).mapped(input.define), o.column})
		} else if plan.References(o.value).SubsetOf(plan.SetOf(grouped.Keys...)) {
			s.outputs = append(s.outputs, output{input.define(o.value), o.column})
		}
	}
	return s
}
