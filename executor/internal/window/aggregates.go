package window

import (
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// fanout is how many nodes of a segment tree make one of the level above.
const fanout = 16

// aggregator computes one aggregate call over a block.
type aggregator struct {
	*block
	call    *call
	viewer  pipeline.Viewer
	results *vector.Builder
	result  vector.Vector
	live    vector.Selection
	// inputs holds the arguments, then the filter, of the batch that starts at viewed.
	inputs []*vector.Vector
	viewed int
}

func (b *block) aggregate(c *call) (*vector.Vector, error) {
	columns := pipeline.NewPicker(c.args).Pick(b.rows.Columns)
	if c.filter >= 0 {
		columns = append(columns, b.rows.Columns[c.filter])
	}
	a := &aggregator{block: b, call: c, viewer: pipeline.NewViewer(columns), results: vector.NewBuilder(c.Column.Type), viewed: -1}
	if c.start.kind == plan.UnboundedPreceding && c.Frame.Exclude == plan.ExcludeNothing {
		return a.running()
	}
	return a.sliding()
}

func (a *aggregator) newAccumulator(groups int) function.Accumulator {
	accumulator := a.call.Function.Aggregate(function.Site{Args: plan.TypesOf(a.call.Args), Result: a.call.Column.Type, Env: a.query.Exprs.Env})
	accumulator.Grow(groups)
	return accumulator
}

// feed calls add, a batch at a time, with the rows of s that the aggregate should see. They count from base.
func (a *aggregator) feed(s span, add func(args []*vector.Vector, rows vector.Selection, base int) error) error {
	for s.from < s.to {
		base := s.from - s.from%vector.MaxRows
		if base != a.viewed {
			if err := a.query.Err(); err != nil {
				return err
			}
			a.inputs, a.viewed = a.viewer.Slice(base, min(base+vector.MaxRows, a.rows.Len)), base
		}
		to := min(s.to, base+vector.MaxRows)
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

func (a *aggregator) keep(accumulator function.Accumulator, groups int) error {
	if err := accumulator.Result(&a.result, 0, groups); err != nil {
		return err
	}
	a.results.Append(&a.result, vector.All(groups))
	return nil
}

// running serves frames that only grow: each row is added once, and a result is taken when the frame has changed.
func (a *aggregator) running() (*vector.Vector, error) {
	accumulator, sources, added := a.newAccumulator(0), make([]uint32, a.rows.Len), 0
	add := func(args []*vector.Vector, rows vector.Selection, _ int) error {
		return accumulator.AddTo(0, args, rows)
	}
	for p := range a.positions() {
		end := max(a.frame(a.call, p)[0].to, p.partition.from)
		restart := p.row == p.partition.from || end < added
		if restart {
			accumulator.Clear()
			accumulator.Grow(1)
			added = p.partition.from
		}
		if restart || end > added {
			if err := a.feed(span{added, end}, add); err != nil {
				return nil, err
			}
			if err := a.keep(accumulator, 1); err != nil {
				return nil, err
			}
			added = end
		}
		sources[p.row] = uint32(a.results.Len() - 1)
	}
	return pick(&a.results.Vector, sources), nil
}

// sliding serves any frame from a segment tree, by merging a few of its nodes for each row.
func (a *aggregator) sliding() (*vector.Vector, error) {
	frames, widest := make([]frame, 0, a.rows.Len), 0
	for p := range a.positions() {
		f := a.frame(a.call, p)
		frames, widest = append(frames, f), max(widest, f.size())
	}
	levels, err := a.buildTree(widest)
	if err != nil {
		return nil, err
	}
	accumulator, spans := a.newAccumulator(0), make([]span, 0, a.query.BatchRows)
	return &a.results.Vector, a.query.Batches(0, len(frames), func(from, to int) error {
		accumulator.Clear()
		accumulator.Grow(to - from)
		for part := range len(frame{}) {
			spans = spans[:0]
			for _, f := range frames[from:to] {
				spans = append(spans, f[part])
			}
			if err := mergeSpans(accumulator, levels, spans); err != nil {
				return err
			}
		}
		return a.keep(accumulator, to-from)
	})
}

// buildTree returns as many levels as the widest frame can use. The first has a group for each row.
func (a *aggregator) buildTree(widest int) ([]function.Accumulator, error) {
	size := a.rows.Len
	levels, groups := []function.Accumulator{a.newAccumulator(size)}, make([]uint32, min(size, vector.MaxRows))
	err := a.feed(span{0, size}, func(args []*vector.Vector, rows vector.Selection, base int) error {
		for _, i := range rows {
			groups[i] = uint32(base) + i
		}
		return levels[0].Add(groups, args, rows)
	})
	for ; err == nil && widest > 2*fanout; widest /= fanout {
		parents, children := make([]uint32, size), make([]uint32, size)
		for i := range uint32(size) {
			parents[i], children[i] = i/fanout, i
		}
		size = (size + fanout - 1) / fanout
		levels = append(levels, a.newAccumulator(size))
		err = levels[len(levels)-1].Merge(parents, levels[len(levels)-2], children)
	}
	return levels, err
}

// mergeSpans merges spans[i] of the first level into group i. It goes from left
// to right, as string_agg needs: ragged left ends, whole parents, ragged right ends.
func mergeSpans(into function.Accumulator, levels []function.Accumulator, spans []span) error {
	if len(levels) == 1 {
		return mergeNodes(into, levels[0], spans)
	}
	left, parents, right := make([]span, len(spans)), make([]span, len(spans)), make([]span, len(spans))
	for i, s := range spans {
		if whole := (span{(s.from + fanout - 1) / fanout, s.to / fanout}); whole.size() > 0 {
			left[i], parents[i], right[i] = span{s.from, whole.from * fanout}, whole, span{whole.to * fanout, s.to}
		} else {
			left[i] = s
		}
	}
	if err := mergeNodes(into, levels[0], left); err != nil {
		return err
	}
	if err := mergeSpans(into, levels[1:], parents); err != nil {
		return err
	}
	return mergeNodes(into, levels[0], right)
}

func mergeNodes(into, level function.Accumulator, spans []span) error {
	var to, from []uint32
	for group, s := range spans {
		for node := s.from; node < s.to; node++ {
			to, from = append(to, uint32(group)), append(from, uint32(node))
		}
	}
	return into.Merge(to, level, from)
}
