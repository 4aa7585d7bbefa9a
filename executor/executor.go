// Package executor runs physical plans. It runs a plan exactly as it is, and makes no planning decisions.
package executor

import (
	"cmp"
	"context"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/schedule"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/sqlerr"
)

// A batch that is copied has about rowBytes of strings for each row that it may have. An expression makes at most expressionBatches of those.
const rowBytes, expressionBatches = 512, 8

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
	// Spill is emptied.
	Spill spill.Folder
}

// New returns an executor.
func New(config Config) (*Executor, error) {
	return &Executor{cores: schedule.NewPool(max(config.Threads, 1)), memory: config.Memory, spill: config.Spill, admission: newAdmission(config.Memory.Limit())}, config.Spill.Clear()
}

// Options belong to one execution.
type Options struct {
	// Env.Context cancels the execution, with its cause as the error.
	Env      function.Env
	Settings settings.Query
	// Background has it run on one core, and give that up to any other query.
	Background bool
	// TimeEveryBatch measures each node's own time exactly. Otherwise quick batches are sampled.
	TimeEveryBatch bool
}

// Start begins to run a plan.
func (e *Executor) Start(p *physical.Plan, options Options) *Cursor {
	env, file := options.Env, e.spill.NewFile()
	c := &Cursor{offers: make(chan offer), file: file, writer: spill.Writer{File: file}, reader: file.NewReader(len(p.Root.Columns))}
	env.Context, c.cancel = context.WithCancelCause(env.Context)
	cores := e.cores.NewQuery
	if options.Background {
		cores = e.cores.NewBackgroundQuery
	}
	q := &pipeline.Query{
		Context: env.Context, Cores: cores(env.Context.Done()), Spill: e.spill,
		BatchRows: options.Settings.BatchRows, BatchBytes: rowBytes * int64(options.Settings.BatchRows),
	}
	q.Exprs = &expr.Context{Env: &env, BatchBytes: expressionBatches * q.BatchBytes}
	c.execution = newExecution(q, p, options)
	go func() {
		defer close(c.offers)
		if c.admitted, c.err = e.admission.enter(env.Context, expectedBytes(p)); c.err != nil {
			return
		}
		defer c.admitted()
		q.Memory = e.memory.NewQueryAccount(memory.Query{Share: options.Settings.QueryMemory, Canceled: env.Context.Done(), Idle: q.Cores.Lend})
		env.Memory, env.Idle = q.Memory, q.Idle
		c.account.Store(q.Memory)
		defer q.Memory.Close()
		defer c.execution.release()
		defer sqlerr.Recover(&c.err)
		if c.err = c.execution.run(q.NewSink(pipeline.Needs{Serial: isPlainRead(p.Root)}, c.lender)); pipeline.Refused(c.err) {
			c.err = cmp.Or(q.Err(), c.err) // it may have been canceled while it waited for memory
		}
	}()
	return c
}
