// Package executor runs physical plans. It obeys the plan and decides nothing again.
package executor

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/schedule"
	"github.com/pail/pail/executor/internal/spill"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/vector"
)

var errClosed = errors.New("the cursor is closed")

// Executor is the workers and the memory that all queries share.
type Executor struct {
	cores     *schedule.Pool
	memory    *memory.Pool
	spill     spill.Folder
	admission *admission
}

// Config says what an executor may use.
type Config struct {
	Threads int
	Memory  *memory.Pool
	// SpillDir is the executor's own, and is emptied. Without one, the system's temporary folder serves.
	SpillDir string
	// CountSpilled is told of the bytes written there.
	CountSpilled func(bytes int64)
}

// New returns an executor.
func New(config Config) (*Executor, error) {
	folder := spill.Folder{Path: config.SpillDir, Count: config.CountSpilled}
	return &Executor{cores: schedule.NewPool(max(config.Threads, 1)), memory: config.Memory, spill: folder, admission: newAdmission(config.Memory.Limit())}, folder.Clear()
}

// Options belong to one execution.
type Options struct {
	// Env.Context cancels the execution, with its cause as the error.
	Env      function.Env
	Settings settings.Query
}

// Cursor is a running plan. It serves one goroutine, which must Close it.
type Cursor struct {
	execution *execution
	cancel    context.CancelCauseFunc
	// A worker lends a batch on offers, and waits on returned until the batch is done with.
	offers   chan offer
	returned chan struct{}
	// account is nil until the query is admitted.
	account atomic.Pointer[memory.Account]
	// admitted gives up the query's room in admission.
	admitted func()
	// err is valid once offers is closed.
	err error
}

type offer struct {
	batch    *vector.Batch
	returned chan struct{}
}

// Start begins to run a plan. It runs only as far ahead as the cursor is read.
func (e *Executor) Start(p *physical.Plan, options Options) *Cursor {
	env := options.Env
	c := &Cursor{offers: make(chan offer)}
	env.Context, c.cancel = context.WithCancelCause(env.Context)
	q := &pipeline.Query{
		Context: env.Context, Exprs: &expr.Context{Env: &env},
		BatchRows: options.Settings.BatchRows, Cores: e.cores.NewQuery(env.Context.Done()), Spill: e.spill,
	}
	c.execution = newExecution(q, p, options)
	go func() {
		defer close(c.offers)
		if c.admitted, c.err = e.admission.enter(env.Context, expectedBytes(p)); c.err != nil {
			return
		}
		defer c.admitted()
		q.Memory = e.memory.NewQueryAccount(options.Settings.QueryMemory)
		c.account.Store(q.Memory)
		defer q.Memory.Close()
		defer c.execution.release()
		defer sqlerr.Recover(&c.err)
		c.err = c.execution.run(q.NewSink(pipeline.Needs{Serial: isPlainRead(p.Root)}, c.lender))
	}()
	return c
}

// lender returns the consumer that hands a worker's batches to Next.
func (c *Cursor) lender(int) pipeline.Consumer {
	q, returned := c.execution.query, make(chan struct{}, 1)
	return pipeline.PushFunc(func(b *vector.Batch) error {
		c.admitted()
		q.Idle(func() {
			select {
			case c.offers <- offer{b, returned}:
				<-returned
			case <-q.Context.Done():
			}
		})
		return q.Err()
	})
}

// Next returns the next batch, valid until the next call of Next or Close, or nil at the end.
func (c *Cursor) Next() (*vector.Batch, error) {
	c.giveBack()
	next, ok := <-c.offers
	if !ok {
		return nil, c.err
	}
	c.returned = next.returned
	return next.batch, nil
}

func (c *Cursor) giveBack() {
	if c.returned != nil {
		c.returned <- struct{}{}
		c.returned = nil
	}
}

// Close stops the plan, and returns when all of its work has ended. It may be called again.
func (c *Cursor) Close() {
	c.cancel(errClosed)
	c.giveBack()
	for next := range c.offers {
		next.returned <- struct{}{}
	}
}

// FetchedBytes is how much the plan has read from storage so far.
func (c *Cursor) FetchedBytes() int64 { return c.execution.query.Fetched.Load() }
