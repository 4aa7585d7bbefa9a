package pipeline

import (
	"slices"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Operator is a node of a plan, ready to run.
type Operator interface {
	// Run pushes all of the operator's rows into the sink. It may be called again, in a recursive query.
	Run(*Sink) error
}

// Consumer takes the batches of one worker.
type Consumer interface {
	// Push lends a batch of at least one row.
	Push(*vector.Batch) error
	// Flush ends a task. The next batch, if any, need not follow on from the last.
	Flush() error
}

// Needs are what a sink asks of its source, beyond the rows.
type Needs struct {
	// Labels asks that Batch.Partition be true to the plan's partitioning.
	Labels bool
	// Order asks that each partition come whole from one task, in the plan's order.
	Order bool
	// Serial asks for one worker.
	Serial bool
	// Only, unless nil, says which labels are wanted. A source may leave out the rows of the others.
	Only []bool
	// OnDemand asks the scan at the far end of a stream to push nothing of its own accord, and to call this once instead.
	OnDemand func(Feed) error
}

// Feed pushes one partition, in order, to a worker's consumer, and flushes it.
// It may leave out rows whose first sort key comes before from.
type Feed func(worker, partition int, from types.Value) error

// Sink is where an operator's rows go: a consumer for each worker.
type Sink struct {
	Needs
	open      func(worker int) Consumer
	consumers []Consumer
}

// NewSink returns a sink that opens each worker's consumer on first use.
func (q *Query) NewSink(needs Needs, open func(worker int) Consumer) *Sink {
	return &Sink{Needs: needs, open: open, consumers: make([]Consumer, q.Workers())}
}

// Consumer returns a worker's consumer.
func (s *Sink) Consumer(worker int) Consumer {
	if s.consumers[worker] == nil {
		s.consumers[worker] = s.open(worker)
	}
	return s.consumers[worker]
}

// PushFunc is a Consumer with nothing to flush.
type PushFunc func(*vector.Batch) error

// Push calls f.
func (f PushFunc) Push(b *vector.Batch) error { return f(b) }

// Flush does nothing.
func (PushFunc) Flush() error { return nil }

// Behind returns a sink, with the same needs, for an operator that keeps no
// rows between batches. open makes a worker's step, which pushes on to next.
func (s *Sink) Behind(open func(next Consumer) PushFunc) *Sink {
	return &Sink{Needs: s.Needs, consumers: make([]Consumer, len(s.consumers)), open: func(worker int) Consumer {
		next := s.Consumer(worker)
		return step{open(next), next}
	}}
}

type step struct {
	push PushFunc
	next Consumer
}

func (s step) Push(b *vector.Batch) error { return s.push(b) }
func (s step) Flush() error               { return s.next.Flush() }

// Output is a reusable batch on its way to a consumer.
type Output struct {
	Next  Consumer
	batch vector.Batch
}

// Push passes on the rows, if there are any.
func (o *Output) Push(columns []*vector.Vector, rows vector.Selection, partition int) error {
	if len(rows) == 0 {
		return nil
	}
	o.batch = vector.Batch{Columns: columns, Rows: rows, Partition: partition}
	return o.Next.Push(&o.batch)
}

// Picker chooses columns of a batch by place.
type Picker struct {
	places []int
	picked []*vector.Vector
}

// NewPicker returns a picker for one goroutine.
func NewPicker(places []int) Picker {
	return Picker{places: places, picked: make([]*vector.Vector, len(places))}
}

// Pick returns the chosen columns, valid until its next call.
func (p Picker) Pick(columns []*vector.Vector) []*vector.Vector {
	for i, place := range p.places {
		p.picked[i] = columns[place]
	}
	return p.picked
}

// Opened lists the consumers that workers have used.
func (s *Sink) Opened() []Consumer {
	return slices.DeleteFunc(slices.Clone(s.consumers), func(c Consumer) bool { return c == nil })
}

// Needing returns the same sink with other needs.
func (s *Sink) Needing(needs Needs) *Sink {
	return &Sink{Needs: needs, open: s.open, consumers: s.consumers}
}
