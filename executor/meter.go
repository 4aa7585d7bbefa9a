package executor

import (
	"sync/atomic"
	"time"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/stream"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/vector"
)

// meter measures one node. It may be read while the node runs.
type meter struct {
	rows, loops, first, total atomic.Int64
	// began is nil between runs.
	began atomic.Pointer[time.Time]
}

func newMeters(p *physical.Plan) map[*physical.Node]*meter {
	meters := map[*physical.Node]*meter{}
	p.Walk(func(n *physical.Node) { meters[n] = &meter{} })
	return meters
}

func (m *meter) actual() physical.Actual {
	actual := physical.Actual{Rows: m.rows.Load(), Loops: m.loops.Load(), First: time.Duration(m.first.Load()), Last: time.Duration(m.total.Load())}
	if began := m.began.Load(); began != nil {
		actual.Last += time.Since(*began)
	}
	if actual.Rows == 0 {
		actual.First = actual.Last
	}
	return actual
}

func (e *execution) metered(node *physical.Node, op pipeline.Operator) pipeline.Operator {
	m := e.meters[node]
	if m == nil { // a merged subplan's members are not shown
		return op
	}
	return stream.Func(func(sink *pipeline.Sink) error {
		start := time.Now()
		m.loops.Add(1)
		m.began.Store(&start)
		defer func() {
			m.began.Store(nil)
			m.total.Add(int64(time.Since(start)))
		}()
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

// Profile returns what has been measured so far. Any goroutine may call it.
func (c *Cursor) Profile() *physical.Profile {
	e := c.execution
	profile := &physical.Profile{Nodes: make(map[*physical.Node]physical.Actual, len(e.meters))}
	if account := c.account.Load(); account != nil {
		profile.PeakMemory = account.Peak()
	}
	var expected int64
	for node, m := range e.meters {
		profile.Nodes[node] = m.actual()
		if scan, ok := node.Operator.(*physical.Scan); ok {
			expected += scan.Source.Rows
		}
	}
	profile.Progress = min(float64(e.query.Scanned.Load())/float64(max(expected, 1)), 1)
	return profile
}
