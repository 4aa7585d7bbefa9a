package sorting

import (
	"sync"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/vector"
)

// funnel runs a sort of one partition by no key. That only has to make one stream of
// the rows, so it keeps none: the input's workers take turns to push to one consumer.
func (o *Operator) funnel(sink *pipeline.Sink) error {
	var (
		turn sync.Mutex
		out  pipeline.Output
		// failure ends the stream for all workers.
		failure error
	)
	push := pipeline.PushFunc(func(b *vector.Batch) error {
		if !turn.TryLock() {
			o.Query.Idle(turn.Lock) // the worker whose turn it is may be waiting for a core
		}
		defer turn.Unlock()
		if failure == nil {
			out.Next = sink.Consumer(0)
			failure = out.Push(b.Columns, b.Rows, 0)
		}
		return failure
	})
	if err := o.Input.Run(o.Query.NewSink(pipeline.Needs{Serial: sink.Serial}, func(int) pipeline.Consumer { return push })); err != nil {
		return err
	}
	return o.Query.Parallel(1, 0, func(_, _ int) error { return sink.Consumer(0).Flush() })
}
