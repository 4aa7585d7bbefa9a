package executor

import (
	"sync/atomic"
	"time"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/stream"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/vector"
)

// meter measures one node for EXPLAIN ANALYZE.
type meter struct {
	rows, first atomic.Int64
	loops       int64
	total       time.Duration
}

func (m *meter) actual() physical.Actual {
	actual := physical.Actual{Rows: m.rows.Load(), Loops: m.loops, First: time.Duration(m.first.Load()), Last: m.total}
	if actual.Rows == 0 {
		actual.First = actual.Last
	}
	return actual
}

func (e *execution) metered(node *physical.Node, op pipeline.Operator) pipeline.Operator {
	if !e.options.Analyze {
		return op
	}
	m := &meter{}
	e.meters[node] = m
	return stream.Func(func(sink *pipeline.Sink) error {
		start := time.Now()
		defer func() { m.loops, m.total = m.loops+1, m.total+time.Since(start) }()
		return op.Run(sink.Behind(func(next pipeline.Consumer) pipeline.PushFunc {
			return func(b *vector.Batch) error {
				if n := int64(len(b.Rows)); m.rows.Add(n) == n {
					m.first.Store(int64(time.Since(start)))
				}
				return next.Push(b)
			}
		}))
	})
}
