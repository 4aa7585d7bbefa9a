package executor

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/spill"
	"github.com/pail/pail/internal/vector"
)

var errClosed = errors.New("the cursor is closed")

// Cursor is a running plan. It serves one goroutine, which must Close it.
//
// A plan runs only as far ahead as its cursor is read, unless it holds memory that another query is waiting for.
// Its rows then go to a file, so that it can end though its client is not reading.
type Cursor struct {
	execution *execution
	cancel    context.CancelCauseFunc
	offers    chan offer
	// current is the offer that is being read.
	current offer
	// account is nil until the query is admitted.
	account atomic.Pointer[memory.Account]
	// admitted gives up the query's room in admission.
	admitted func()
	// err is valid once offers is closed.
	err error

	// turn lets one worker at a time make an offer. backlog is the blocks of file that no offer has named yet.
	turn    sync.Mutex
	backlog []spill.Block
	file    *spill.File
	writer  spill.Writer
	reader  *spill.Reader
}

// offer is the next rows of a result: those of some blocks, and then of a batch if there is one.
type offer struct {
	blocks []spill.Block
	batch  *vector.Batch
	// returned, unless nil, is told when the batch is done with. Its worker waits for that.
	returned chan struct{}
}

// lender returns the consumer that hands a worker's batches to Next.
func (c *Cursor) lender(int) pipeline.Consumer {
	q, returned := c.execution.query, make(chan struct{}, 1)
	return pipeline.PushFunc(func(b *vector.Batch) (err error) {
		c.admitted()
		next := offer{batch: b, returned: returned}
		if q.Memory.IsLarge() { // a client that stops at this batch must not keep the worker
			next = offer{batch: copyOf(b, c.execution.plan.Root.Columns)}
		}
		q.Idle(func() { err = c.offer(next) })
		return cmp.Or(err, q.Err())
	})
}

func copyOf(b *vector.Batch, columns []*plan.Column) *vector.Batch {
	own := &vector.Batch{Rows: vector.All(len(b.Rows))}
	for i, v := range b.Columns {
		builder := vector.NewBuilder(columns[i].Type)
		builder.Append(v, b.Rows)
		own.Columns = append(own.Columns, &builder.Vector)
	}
	return own
}

// offer hands a batch over, or adds it to the backlog.
func (c *Cursor) offer(next offer) error {
	q := c.execution.query
	c.turn.Lock()
	defer c.turn.Unlock()
	for next.blocks = c.backlog; !q.Memory.IsWanted(); {
		select {
		case c.offers <- next:
			if c.backlog = nil; next.returned != nil {
				<-next.returned
			}
			return nil
		case <-q.Context.Done():
			return nil
		case <-q.Memory.Called():
		}
	}
	block, err := c.writer.Write(next.batch.Columns, next.batch.Rows)
	if err == nil {
		c.backlog = append(c.backlog, block)
	}
	return err
}

// Next returns the next batch, valid until the next call of Next or Close, or nil at the end.
func (c *Cursor) Next() (*vector.Batch, error) {
	for {
		if blocks := c.current.blocks; len(blocks) > 0 {
			c.current.blocks = blocks[1:]
			return c.reader.Read(blocks[0])
		}
		if batch := c.current.batch; batch != nil {
			c.current.batch = nil
			return batch, nil
		}
		if !c.takeOffer() {
			return nil, c.err
		}
	}
}

func (c *Cursor) takeOffer() (ok bool) {
	if c.current.returned != nil {
		c.current.returned <- struct{}{}
	}
	if c.current, ok = <-c.offers; !ok && c.backlog != nil { // the plan has ended, so no worker adds to it
		c.current.blocks, c.backlog = c.backlog, nil
		return true
	}
	return ok
}

// Close stops the plan, and returns when all of its work has ended. It may be called again.
func (c *Cursor) Close() {
	for c.cancel(errClosed); c.takeOffer(); {
	}
	c.file.Close()
}

// JoinedScans is how many of the plan's scans have so far used what another query had decoded.
func (c *Cursor) JoinedScans() int64 {
	if sharer := c.execution.query.Sharer; sharer != nil {
		return sharer.Joined.Load()
	}
	return 0
}

// FetchedBytes is how much the plan has read from storage so far.
func (c *Cursor) FetchedBytes() int64 { return c.execution.query.Fetched.Load() }
