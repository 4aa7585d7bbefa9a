package window

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// aggregator is what all ways to compute an aggregate call need.
type aggregator struct {
	*block
	call        *call
	accumulator function.Accumulator
	results     *vector.Builder
	result      vector.Vector
	live        vector.Selection
	// inputs holds the arguments, then the filter, of the viewed rows. places are their columns.
	inputs []*vector.Vector
	// views and flat back the inputs, which must have no dictionary.
	views, flat []*vector.Vector
	places      []int
	viewed      span
}

func (b *block) newAggregator(c *call) evaluator {
	a := aggregator{block: b, call: c, results: vector.NewBuilder(c.Column.Type), places: c.args}
	if c.filter >= 0 {
		a.places = append(slices.Clip(c.args), c.filter)
	}
	n := len(a.places)
	a.inputs, a.views, a.flat, a.accumulator = make([]*vector.Vector, n), vector.NewVectors(n), vector.NewVectors(n), a.newAccumulator(0)
	if _, ok := a.accumulator.(function.Invertible); ok && endsAtCurrentRow(c.Frame) {
		return (&totals{aggregator: a, earlier: a.newAccumulator(0)}).evaluate
	}
	if c.onlyGrows() {
		return (&running{aggregator: a}).evaluate
	}
	return (&sliding{aggregator: a}).evaluate
}

// onlyGrows reports whether each of a call's frames begins with all the rows of the one before.
func (c *call) onlyGrows() bool {
	return c.start.kind == plan.UnboundedPreceding && c.Frame.Exclude == plan.ExcludeNothing
}

func (a *aggregator) newAccumulator(groups int) function.Accumulator {
	accumulator := a.call.Function.Aggregate(function.Site{Args: plan.TypesOf(a.call.Args), Result: a.call.Column.Type, Env: a.query.Exprs.Env})
	accumulator.Grow(groups)
	return accumulator
}

// begin starts on a page. Other calls have read since the last, so the view is stale.
func (a *aggregator) begin() {
	a.viewed = span{}
	a.results.Clear()
}

// feed calls add, a page at a time, with the rows of s that the aggregate should see. They count from base.
func (a *aggregator) feed(s span, add func(args []*vector.Vector, rows vector.Selection, base int) error) error {
	for s.from < s.to {
		if !a.viewed.has(s.from) {
			if err := a.query.Err(); err != nil {
				return err
			}
			a.viewed = a.pageOf(s.from)
			for i, place := range a.places {
				a.view(a.views[i], place, a.viewed)
				a.inputs[i] = a.views[i].Flat(vector.All(a.viewed.size()), a.flat[i])
			}
		}
		base, to := a.viewed.from, min(s.to, a.viewed.to)
		args, rows := a.inputs[:len(a.call.args)], vector.All(to - base)[s.from-base:]
		if filter := a.inputs[len(args):]; len(filter) > 0 {
			a.live = vector.NotNull(filter, rows, &a.live).Where(filter[0].Bools, true, a.live)
			rows = a.live
		}
		if !a.call.Function.CalledOnNull {
			rows = vector.NotNull(args, rows, &a.live)
		}
		if s.from = to; len(rows) > 0 {
			if err := add(args, rows, base); err != nil {
				return err
			}
		}
	}
	return nil
}

// keep adds the results of the accumulator's groups.
func (a *aggregator) keep(groups int) error {
	if err := a.accumulator.Result(&a.result, 0, groups); err != nil {
		return err
	}
	a.results.Append(&a.result, vector.All(groups))
	return nil
}

// running serves frames that only grow: each row is added once, and a result is taken when the frame has changed.
type running struct {
	aggregator
	// added is the row after the last that the accumulator has seen.
	added   int
	sources []uint32
	out     vector.Vector
}

func (r *running) evaluate(page []position) (*vector.Vector, error) {
	r.begin()
	rows := rowsOf(page)
	if r.sources = vector.Resize(r.sources, rows.size()); rows.from == 0 {
		r.added = 0 // it has seen all of the block before
	}
	for _, p := range page {
		for step := p.end - p.row; p.row < p.end; p.row += step {
			if r.call.Frame.Unit == plan.RowsFrame && r.call.end.kind != plan.UnboundedFollowing {
				step = 1 // otherwise peers share their frame
			}
			if err := r.advance(&p); err != nil {
				return nil, err
			}
			fill(r.sources[p.row-rows.from:][:step], uint32(r.results.Len()-1))
		}
	}
	r.out.Gather(&r.results.Vector, r.sources, vector.All(rows.size()))
	return &r.out, nil
}

// advance makes the last of the results that of a row's frame.
func (r *running) advance(p *position) error {
	end := max(r.bounds(r.call, p).to, p.partition.from)
	if r.call.end.searches() { // which may have displaced the viewed page
		r.viewed = span{}
	}
	if p.row == p.partition.from || end < r.added {
		r.accumulator.Clear()
		r.accumulator.Grow(1)
		r.added = p.partition.from
	} else if end == r.added && r.results.Len() > 0 {
		return nil
	}
	added := span{r.added, end}
	r.added = end
	err := r.feed(added, func(args []*vector.Vector, rows vector.Selection, _ int) error {
		return r.accumulator.AddTo(0, args, rows)
	})
	if err != nil {
		return err
	}
	return r.keep(1)
}
