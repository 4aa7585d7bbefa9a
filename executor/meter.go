package executor

import (
	"sync/atomic"
	"time"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/stream"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Reading the clock twice for each node would add a few percent to the cheapest batches. So after timedBatches,
// a worker whose pushes take less than quickPush times only one in sampleEvery.
const (
	timedBatches = 32
	quickPush    = 20 * time.Microsecond
	sampleEvery  = 16
)

var processStart = time.Now()

// now reads only the monotonic clock, which costs half as much as time.Now.
func now() time.Duration { return time.Since(processStart) }

// meter measures one node. It may be read while the node runs.
//
// A node's own time is found by subtraction. The node that the coordinator is running is charged with the time of all
// the tasks that it starts. Those push its rows through the nodes above it, so it hands the time of each push over to its
// parent, which does the same in turn.
type meter struct {
	rows, loops, first, total, own atomic.Int64
	// began is 0 between runs.
	began atomic.Int64
	// parent is nil for the root, whose pushes wait for the client.
	parent *meter
	// exact rules out sampling.
	exact bool
}

// meters are those of one execution.
type meters struct {
	of map[*physical.Node]*meter
	// running is the meter of the node that the coordinator has been in since some time.
	running atomic.Pointer[meter]
	since   atomic.Int64
}

func newMeters(p *physical.Plan, exact bool) *meters {
	all := &meters{of: map[*physical.Node]*meter{}}
	var add func(n *physical.Node, parent *meter, toClient bool) *meter
	add = func(n *physical.Node, parent *meter, toClient bool) *meter {
		// One push to a client may take hours, and no sample can stand for it.
		m := &meter{parent: parent, exact: exact || toClient}
		all.of[n] = m
		for i, input := range n.Inputs {
			add(input, m, toClient && passesOn(n.Operator, i))
		}
		return m
	}
	add(p.Root, nil, true)
	for _, shared := range p.Shared {
		m := add(shared.Root, nil, false)
		m.parent = m // keeping its rows is its own work
	}
	return all
}

// passesOn reports whether an operator may push rows while one of its inputs is pushing to it.
func passesOn(op physical.Operator, input int) bool {
	switch op := op.(type) {
	case *physical.Sort:
		return len(op.Keys) == 0
	case *physical.Aggregate:
		return op.Streaming
	case *physical.Join:
		return input == 0
	}
	return true
}

// charge adds to the own time of the running node.
func (all *meters) charge(d time.Duration) {
	if m := all.running.Load(); m != nil {
		m.own.Add(int64(d))
	}
}

// switchTo notes that the coordinator enters a node, or returns to one.
func (all *meters) switchTo(m *meter, at time.Duration) (previous *meter) {
	all.charge(at - time.Duration(all.since.Swap(int64(at))))
	return all.running.Swap(m)
}

// handOver moves time from a node to its parent.
func (m *meter) handOver(d time.Duration) {
	if m.own.Add(-int64(d)); m.parent != nil {
		m.parent.own.Add(int64(d))
	}
}

func (all *meters) actual(m *meter, at time.Duration) physical.Actual {
	actual := physical.Actual{
		Rows: m.rows.Load(), Loops: m.loops.Load(),
		First: time.Duration(m.first.Load()), Last: time.Duration(m.total.Load()), Own: time.Duration(m.own.Load()),
	}
	if began := m.began.Load(); began != 0 {
		actual.Last += at - time.Duration(began)
	}
	if m == all.running.Load() {
		actual.Own += at - time.Duration(all.since.Load())
	}
	if actual.Own = max(actual.Own, 0); actual.Rows == 0 {
		actual.First = actual.Last
	}
	return actual
}

func (e *execution) metered(node *physical.Node, op pipeline.Operator) pipeline.Operator {
	m := e.meters.of[node]
	if m == nil { // a merged subplan's members are not shown
		return op
	}
	return stream.Func(func(sink *pipeline.Sink) error {
		start := now()
		m.loops.Add(1)
		m.began.Store(int64(start))
		caller := e.meters.switchTo(m, start)
		defer func() {
			end := now()
			e.meters.switchTo(caller, end)
			m.began.Store(0)
			m.total.Add(int64(end - start))
		}()
		needs := sink.Needs
		if sink.OnDemand != nil {
			needs.OnDemand = func(feed pipeline.Feed) error {
				defer func() { e.meters.switchTo(m, now()) }()
				e.meters.switchTo(m.parent, now())
				return sink.OnDemand(m.timedFeed(feed))
			}
		}
		return op.Run(e.query.NewSink(needs, func(worker int) pipeline.Consumer {
			return &meteredOutput{meter: m, next: sink.Consumer(worker), start: start}
		}))
	})
}

// timedFeed takes back from the parent the time in which it pulls the node's rows, as a merge join does.
func (m *meter) timedFeed(feed pipeline.Feed) pipeline.Feed {
	return func(worker, partition int, from types.Value) error {
		start := now()
		err := feed(worker, partition, from)
		m.handOver(start - now())
		return err
	}
}

// meteredOutput counts and times the batches that one worker pushes out of a node.
type meteredOutput struct {
	meter *meter
	next  pipeline.Consumer
	start time.Duration
	// timed counts the pushes that were timed. After the last of them, skipped pushes were not, out of toSkip.
	timed, skipped, toSkip int
}

func (o *meteredOutput) Push(b *vector.Batch) error {
	if n := int64(len(b.Rows)); o.meter.rows.Add(n) == n {
		o.meter.first.Store(int64(now() - o.start))
	}
	if o.skipped < o.toSkip {
		o.skipped++
		return o.next.Push(b)
	}
	start := now()
	err := o.next.Push(b)
	took := now() - start
	o.meter.handOver(took + time.Duration(o.skipped)*min(took, quickPush))
	if o.timed, o.skipped, o.toSkip = o.timed+1, 0, 0; o.timed >= timedBatches && took < quickPush && !o.meter.exact {
		o.toSkip = sampleEvery - 1
	}
	return err
}

func (o *meteredOutput) Flush() error {
	start := now()
	err := o.next.Flush()
	o.meter.handOver(now() - start)
	return err
}

// Profile returns what has been measured so far. Any goroutine may call it.
func (c *Cursor) Profile() *physical.Profile {
	e, at := c.execution, now()
	profile := &physical.Profile{Nodes: make(map[*physical.Node]physical.Actual, len(e.meters.of))}
	if account := c.account.Load(); account != nil {
		profile.PeakMemory = account.Peak()
	}
	var expected int64
	for node, m := range e.meters.of {
		profile.Nodes[node] = e.meters.actual(m, at)
		if scan, ok := node.Operator.(*physical.Scan); ok {
			expected += scan.Source.Rows
		}
	}
	profile.Progress = min(float64(e.query.Scanned.Load())/float64(max(expected, 1)), 1)
	return profile
}
