package window

import (
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// aggregator is what both ways to compute an aggregate call need.
type aggregator struct {
	*block
	call        *call
	accumulator function.Accumulator
	results     *vector.Builder
	result      vector.Vector
	live        vector.Selection
	// inputs holds the arguments, then the filter, of the viewed rows. places are their columns.
	inputs []*vector.Vector
	places []int
	viewed span
}

func (b *block) newAggregator(c *call) evaluator {
	a := aggregator{block: b, call: c, results: vector.NewBuilder(c.Column.Type), places: c.args}
	if c.filter >= 0 {
		a.places = append(slices.Clip(c.args), c.filter)
	}
	a.inputs, a.accumulator = vector.NewVectors(len(a.places)), a.newAccumulator(0)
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
				a.view(a.inputs[i], place, a.viewed)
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
}

func (r *running) evaluate(page []position) (*vector.Vector, error) {
	r.begin()
	r.sources = vector.Resize(r.sources, len(page))
	add := func(args []*vector.Vector, rows vector.Selection, _ int) error {
		return r.accumulator.AddTo(0, args, rows)
	}
	for i := range page {
		p := &page[i]
		end := max(r.frame(r.call, p)[0].to, p.partition.from)
		if r.call.end.searches() { // which may have displaced the viewed page
			r.viewed = span{}
		}
		restart := p.row == p.partition.from || end < r.added
		if restart {
			r.accumulator.Clear()
			r.accumulator.Grow(1)
			r.added = p.partition.from
		}
		if restart || end > r.added || i == 0 {
			if err := r.feed(span{r.added, end}, add); err != nil {
				return nil, err
			}
			if err := r.keep(1); err != nil {
				return nil, err
			}
			r.added = end
		}
		r.sources[i] = uint32(r.results.Len() - 1)
	}
	return pick(&r.results.Vector, r.sources), nil
}
