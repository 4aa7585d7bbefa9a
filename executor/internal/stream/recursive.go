package stream

import (
	"cmp"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Recursive runs a recursive union. Rows are passed on as they come, so a LIMIT
// above it ends an endless recursion, and also a round that is itself endless.
type Recursive struct {
	Query        *pipeline.Query
	Types        []types.Type
	Distinct     bool
	Anchor, Step pipeline.Operator
	latest       *round
}

// WorkScan returns the operator that reads the latest round's rows.
func (r *Recursive) WorkScan() Func {
	return func(sink *pipeline.Sink) error { return r.latest.Run(sink) }
}

// Run runs the anchor, then the step until it gives no rows.
func (r *Recursive) Run(sink *pipeline.Sink) error {
	q := r.Query
	current, next := newRound(q, r.Types), newRound(q, r.Types)
	defer current.release()
	defer next.release()
	var out pipeline.Output
	admit := func(columns []*vector.Vector, rows vector.Selection) error {
		if err := next.add(columns, rows); err != nil {
			return err
		}
		out.Next = sink.Consumer(0)
		return out.Push(columns, rows, 0)
	}
	var seen *seenRows
	if r.Distinct {
		seen = newSeenRows(q, r.Types, admit)
		defer seen.release()
		admit = seen.offer
	}
	collector := q.NewSink(pipeline.Needs{Serial: true}, func(int) pipeline.Consumer {
		return pipeline.PushFunc(func(b *vector.Batch) error { return admit(b.Columns, b.Rows) })
	})
	endRound := func(_, _ int) error {
		if seen != nil {
			if err := seen.settle(); err != nil {
				return err
			}
		}
		return cmp.Or(next.seal(), sink.Consumer(0).Flush())
	}
	for input := r.Anchor; ; input = r.Step {
		if err := input.Run(collector); err != nil {
			return err
		}
		if err := q.Parallel(1, 0, endRound); err != nil || next.isEmpty() {
			return err
		}
		current, next = next, current
		next.clear()
		r.latest = current
	}
}

// round holds the rows that one round gave: in memory or, under pressure, in a file.
type round struct {
	query   *pipeline.Query
	types   []types.Type
	held    *pipeline.Buffer
	spilled *pipeline.Overflow
}

func newRound(q *pipeline.Query, columns []types.Type) *round {
	return &round{query: q, types: columns, held: q.NewBuffer(columns)}
}

func (r *round) add(columns []*vector.Vector, rows vector.Selection) error {
	if r.spilled != nil {
		return r.spilled.Add(0, 0, columns, rows)
	}
	err := r.held.Append(columns, rows)
	if !pipeline.Refused(err) && (err != nil || r.held.Len < 2 || !r.query.Pressed(r.held.Bytes(), 0)) {
		return err
	}
	held := r.held
	defer held.Release()
	r.held, r.spilled = r.query.NewBuffer(r.types), r.query.NewOverflow(r.types, 1)
	return r.spilled.Write(0, 0, held)
}

func (r *round) seal() error {
	if r.spilled == nil {
		return nil
	}
	return r.spilled.Seal()
}

func (r *round) isEmpty() bool { return r.held.Len == 0 && r.spilled == nil }

// Run implements pipeline.Operator.
func (r *round) Run(sink *pipeline.Sink) error {
	if r.spilled != nil {
		return r.spilled.Run(sink)
	}
	return r.query.Emit(sink, r.held.Relation)
}

func (r *round) clear() {
	if r.held.Clear(); r.spilled != nil {
		r.spilled.Release()
		r.spilled = nil
	}
}

func (r *round) release() {
	r.clear()
	r.held.Release()
}
