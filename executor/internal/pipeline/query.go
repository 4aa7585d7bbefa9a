// Package pipeline is what operators are built from: sinks that batches are
// pushed into, and workers that push them.
//
// One goroutine, the coordinator, walks the plan: it calls Operator.Run, and
// Run returns when all of the operator's rows have been pushed. Work happens
// in the tasks that sources hand to Query.Parallel.
package pipeline

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pail/pail/executor/internal/schedule"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
)

// serialBatches is the most batches that one worker handles alone. So little work
// gains nothing from a second, and its rows then come in a stable order.
const serialBatches = 16

// Query is what the operators of one execution share.
type Query struct {
	Context   context.Context
	Exprs     *expr.Context
	Memory    *memory.Account
	BatchRows int
	// BatchBytes is the most strings that are copied at a time, unless they are of one row.
	BatchBytes int64
	// Cores gives the tasks their turns.
	Cores *schedule.Query
	Spill spill.Folder
	// Sharer is nil if the query shares no scan with others.
	Sharer *table.Sharer
	// Fetched counts the bytes read from storage, and Scanned the rows.
	Fetched, Scanned atomic.Int64
	// Charge, unless nil, is told the time that tasks take outside the coordinator's goroutine, less the time that it waits for them.
	Charge func(time.Duration)
}

// Workers is the most tasks that run at once. They are numbered from 0.
func (q *Query) Workers() int { return q.Cores.Count() }

// Err is not nil once the query is canceled. Every loop over batches asks, so this is also where a task gives way to others.
func (q *Query) Err() error {
	q.Cores.Yield()
	if q.Context.Err() != nil {
		return context.Cause(q.Context)
	}
	return nil
}

// Parallel runs tasks that hold about so many rows in all, and returns the first error.
func (q *Query) Parallel(tasks int, rows int64, task func(worker, task int) error) error {
	var (
		next  atomic.Int64
		first atomic.Pointer[error]
		wg    sync.WaitGroup
	)
	work := func(worker int) {
		q.Cores.Enter()
		defer q.Cores.Leave()
		for first.Load() == nil {
			i := int(next.Add(1) - 1)
			if i >= tasks {
				return
			}
			if err := q.runTask(worker, i, task); err != nil {
				first.CompareAndSwap(nil, &err)
			}
		}
	}
	if tasks == 0 {
		return nil
	}
	if rows > serialBatches*int64(q.BatchRows) {
		for worker := 1; worker < min(tasks, q.Workers()); worker++ {
			wg.Go(func() { work(worker) })
		}
	}
	work(0)
	waiting := time.Now()
	wg.Wait()
	q.charge(-time.Since(waiting))
	if err := first.Load(); err != nil {
		return *err
	}
	return nil
}

func (q *Query) runTask(worker, i int, task func(worker, task int) error) (err error) {
	defer sqlerr.Recover(&err)
	if err := q.Err(); err != nil {
		return err
	}
	if worker > 0 {
		defer func(start time.Time) { q.charge(time.Since(start)) }(time.Now())
	}
	return task(worker, i)
}

func (q *Query) charge(d time.Duration) {
	if q.Charge != nil {
		q.Charge(d)
	}
}

// Idle gives up the calling task's core while wait blocks.
func (q *Query) Idle(wait func()) {
	q.Cores.Leave()
	defer q.Cores.Enter()
	wait()
}

// Produce is Parallel for tasks that push into a sink. Each task pushes
// adjacent rows of the source, and is followed by a Flush.
func (q *Query) Produce(sink *Sink, tasks int, rows int64, task func(worker, task int, out Consumer) error) error {
	if sink.Serial {
		rows = 0
	}
	return q.Parallel(tasks, rows, func(worker, i int) error {
		out := sink.Consumer(worker)
		if err := task(worker, i, out); err != nil {
			return err
		}
		return out.Flush()
	})
}
