package aggregate

import (
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// With at most fewGroups groups and rowsPerGroup rows for each, it pays to
// split a batch by group once, and let each aggregate sum in registers.
const (
	fewGroups    = 16
	rowsPerGroup = 32
)

// feeder evaluates the aggregates' arguments and feeds their accumulators, for one goroutine.
type feeder struct {
	masks []*mask
	// parts has the rows of each group from the group first on.
	parts []vector.Selection
	first uint32
	live  vector.Selection
}

// mask is the calls that share a FILTER.
type mask struct {
	condition plan.Expr
	filter    expr.Filter
	exprs     []plan.Expr
	list      *expr.List
	flat      []*vector.Vector
	args      []*vector.Vector
	calls     []feed
	// copies is set if a call may keep a copy of each row's strings.
	copies bool
}

// feed says where in its mask's arguments a call's are. Rows with a null in the first strict of them are skipped.
type feed struct{ call, from, to, strict int }

func (o *Operator) newFeeder() *feeder {
	f := &feeder{}
	for i, call := range o.aggregate.Calls {
		at := slices.IndexFunc(f.masks, func(m *mask) bool { return plan.Equal(m.condition, call.Filter) })
		if at < 0 {
			at, f.masks = len(f.masks), append(f.masks, &mask{condition: call.Filter})
		}
		m := f.masks[at]
		entry := feed{call: i, from: len(m.exprs)}
		m.exprs = append(m.exprs, inputsOf(call)...)
		if entry.to = len(m.exprs); !call.Function.CalledOnNull {
			entry.strict = len(call.Args)
		}
		m.calls, m.copies = append(m.calls, entry), m.copies || keepsRows(call) || call.Column.Type.Storage() == types.AsString
	}
	for _, m := range f.masks {
		m.filter = o.query.Exprs.Filter(plan.Conjuncts(m.condition), o.columns)
		m.list = o.query.Exprs.List(m.exprs, o.columns)
		m.flat, m.args = vector.NewVectors(len(m.exprs)), make([]*vector.Vector, len(m.exprs))
	}
	return f
}

// inputsOf lists what a call's accumulator is fed: its arguments, then its sort keys.
func inputsOf(call plan.AggregateCall) []plan.Expr {
	return slices.Concat(call.Args, plan.ColumnExprs(plan.SortColumns(call.OrderBy)))
}

// feedOne adds all of a batch's rows to one group.
func (f *feeder) feedOne(g *groups, group uint32, b *vector.Batch) error {
	f.first = group
	defer func() { f.first = 0 }()
	return f.feed(g, nil, b)
}

// feed adds each row i of a batch to the group ids[i].
func (f *feeder) feed(g *groups, ids []uint32, b *vector.Batch) error {
	for _, m := range f.masks {
		rows, err := m.filter.Select(b.Columns, b.Rows)
		if err == nil && len(rows) > 0 {
			err = m.list.Each(b.Columns, rows, func(values []*vector.Vector, rows vector.Selection) error {
				return f.feedCalls(g, m, ids, values, rows)
			})
		}
		if err != nil {
			return err
		}
	}
	return g.account()
}

func (f *feeder) feedCalls(g *groups, m *mask, ids []uint32, values []*vector.Vector, rows vector.Selection) error {
	for i, v := range values {
		m.args[i] = v.Flat(rows, m.flat[i])
	}
	var copied []*vector.Vector
	if m.copies {
		copied = values
	}
	for piece := range g.query.Cut(copied, rows) {
		parts := f.split(g.count(), ids, piece)
		for _, c := range m.calls {
			if err := f.add(g.accumulators[c.call], m.args[c.from:c.to], c.strict, ids, piece, parts); err != nil {
				return err
			}
		}
		if m.copies {
			if err := g.account(); err != nil {
				return err
			}
		}
	}
	return nil
}

// split returns the rows of each group, or nil if there are too many groups for that to pay.
func (f *feeder) split(groups int, ids []uint32, rows vector.Selection) []vector.Selection {
	if groups == 1 || ids == nil {
		return []vector.Selection{rows}
	}
	if groups > fewGroups || len(rows) < groups*rowsPerGroup {
		return nil
	}
	f.parts = keys.SplitBy(ids, rows, groups, f.parts)
	return f.parts
}

func (f *feeder) add(to function.Accumulator, args []*vector.Vector, strict int, ids []uint32, rows vector.Selection, parts []vector.Selection) error {
	if parts == nil {
		if rows = vector.NotNull(args[:strict], rows, &f.live); len(rows) == 0 {
			return nil
		}
		return to.Add(ids, args, rows)
	}
	for group, rows := range parts {
		if rows = vector.NotNull(args[:strict], rows, &f.live); len(rows) > 0 {
			if err := to.AddTo(f.first+uint32(group), args, rows); err != nil {
				return err
			}
		}
	}
	return nil
}
