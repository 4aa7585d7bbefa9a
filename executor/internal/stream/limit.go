package stream

import (
	"errors"
	"math"
	"sync"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
)

// Limit passes on a range of its input's rows, and then stops the input.
func Limit(q *pipeline.Query, input pipeline.Operator, columns []*plan.Column, limit *physical.Limit) Func {
	return func(sink *pipeline.Sink) error {
		l := &limiter{enough: errors.New("the limit is reached")}
		var err error
		if l.skip, err = rowCount(q, limit.Offset, 0, sqlerr.InvalidRowCountInOffset, "OFFSET"); err != nil {
			return err
		}
		if l.left, err = rowCount(q, limit.Count, math.MaxInt64, sqlerr.InvalidRowCountInLimit, "LIMIT"); err != nil || l.left == 0 {
			return err
		}
		if ties := plan.SortColumns(limit.Ties); len(ties) > 0 {
			l.ties, l.tieKeys = keys.NewRuns(plan.TypesOf(ties)), pipeline.NewPicker(plan.Positions(columns, ties))
		}
		if err := each(input, l.open).Run(sink); !errors.Is(err, l.enough) {
			return err
		}
		// The tasks that were stopped did not flush.
		for _, consumer := range sink.Opened() {
			if err := q.Parallel(1, 0, func(_, _ int) error { return consumer.Flush() }); err != nil {
				return err
			}
		}
		return nil
	}
}

func rowCount(q *pipeline.Query, e plan.Expr, absent int64, code sqlerr.Code, clause string) (int64, error) {
	if e == nil {
		return absent, nil
	}
	value, err := q.Exprs.Constant(e)
	switch {
	case err != nil || value.Null:
		return absent, err
	case value.Int < 0:
		return 0, sqlerr.New(code, "%s must not be negative", clause)
	}
	return value.Int, nil
}

type limiter struct {
	// enough is this limit's own signal to its input, which no other limit catches.
	enough error

	mu         sync.Mutex
	skip, left int64
	ties       *keys.Runs
	tieKeys    pipeline.Picker
}

func (l *limiter) open(out *pipeline.Output) pipeline.PushFunc {
	return func(b *vector.Batch) error {
		rows, last := l.take(b)
		if err := out.Push(b.Columns, rows, b.Partition); err != nil || !last {
			return err
		}
		return l.enough
	}
}

// take returns the rows of a batch that are within the limit, and whether no later ones can be.
func (l *limiter) take(b *vector.Batch) (_ vector.Selection, last bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	skipped := min(l.skip, int64(len(b.Rows)))
	rows := b.Rows[skipped:]
	taken := min(l.left, int64(len(rows)))
	l.skip, l.left = l.skip-skipped, l.left-taken
	if l.ties == nil || len(rows) == 0 {
		return rows[:taken], l.left == 0
	}
	starts := l.ties.Starts(l.tieKeys.Pick(b.Columns), rows)
	for ; taken < int64(len(rows)); taken++ {
		for len(starts) > 0 && starts[0] < rows[taken] {
			starts = starts[1:]
		}
		if len(starts) > 0 && starts[0] == rows[taken] {
			return rows[:taken], true
		}
	}
	return rows, false
}
