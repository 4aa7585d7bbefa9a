// Package cursor is a position in a result, which it reads only as far as it is asked to.
package cursor

import (
	"context"
	"math"
	"sort"

	"github.com/pail/pail/executor"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Source yields the batches of a result.
type Source interface {
	// Next lends a batch until the next call. It returns nil at the end.
	Next(context.Context) (*vector.Batch, error)
	// Close is given the error that ended the reading, if one did.
	Close(error)
}

// Emit borrows a batch that selects at least one row.
type Emit func(*vector.Batch) error

// How many bytes of rows a cursor keeps in order to go back.
const (
	KeepNone = 0
	KeepSome = 8 << 20
	KeepAll  = math.MaxInt64
)

// Cursor serves one goroutine, which must Close it.
type Cursor struct {
	// source is nil once it has ended.
	source Source
	types  []types.Type
	// chunks end at the last row that was read. A cursor that does not copy has only the borrowed one.
	chunks []chunk
	read   int64
	// position counts rows from 1. It is 0 before the first row, and read+1 after the last.
	position int64

	copies, scrolls bool
	keep, kept      int64
	pool            *memory.Pool
	memory          *memory.Account
	// spill is nil until rows go to a file, which executor provides.
	spill    *executor.SpillFile
	executor *executor.Executor
}

// chunk is the rows that follow the first start.
type chunk struct {
	start int64
	// batch is nil if the rows are in the file, under the number spilledAs.
	batch     *vector.Batch
	spilledAs int
}

// New returns a cursor that can go back until it has read more than keep bytes. With no source, Append gives it rows.
func New(source Source, columns []types.Type, keep int64, pool *memory.Pool, e *executor.Executor) *Cursor {
	return &Cursor{source: source, types: columns, copies: keep > 0, scrolls: keep > 0, keep: keep, pool: pool, memory: pool.NewSessionAccount(), executor: e}
}

// Append copies a batch to the end of the result. A cursor may stay for long, so a large result goes to a file.
func (c *Cursor) Append(batch *vector.Batch) error {
	own, bytes := &vector.Batch{Rows: vector.All(len(batch.Rows))}, int64(0)
	for i, t := range c.types {
		builder := vector.NewBuilder(t)
		builder.Append(batch.Columns[i], batch.Rows)
		own.Columns, bytes = append(own.Columns, &builder.Vector), bytes+builder.Bytes()
	}
	const partOfLimit = 64
	added, err := chunk{start: c.read, batch: own}, error(nil)
	if c.kept += bytes; c.kept > c.memory.Limit()/partOfLimit || !c.pool.SessionsCanKeep(bytes) || c.memory.Reserve(bytes) != nil {
		if c.spill == nil {
			c.spill = c.executor.NewSpillFile(len(c.types))
		}
		added.batch = nil
		added.spilledAs, err = c.spill.Put(own)
	}
	c.chunks, c.read = append(c.chunks, added), c.read+int64(len(batch.Rows))
	return err
}

// Hold reads the rest of the result, so that the cursor outlives its source.
func (c *Cursor) Hold(ctx context.Context) error {
	if !c.copies && len(c.chunks) > 0 && c.source != nil {
		borrowed := c.chunks[0]
		c.chunks, c.read = nil, borrowed.start
		if err := c.Append(borrowed.batch); err != nil {
			return err
		}
	}
	c.copies, c.keep = true, KeepAll
	return c.readTo(ctx, math.MaxInt64)
}

// readTo reads until the cursor has a row, or the result ends.
func (c *Cursor) readTo(ctx context.Context, row int64) error {
	for c.read < row && c.source != nil {
		batch, err := c.source.Next(ctx)
		if err != nil {
			return err
		}
		if c.copies && c.kept > c.keep {
			c.copies, c.scrolls, c.chunks = false, false, nil
			c.release()
		}
		switch {
		case batch == nil:
			c.source.Close(nil)
			c.source = nil
		case len(batch.Rows) == 0:
		case c.copies:
			if err := c.Append(batch); err != nil {
				return err
			}
		default:
			c.chunks = append(c.chunks[:0], chunk{start: c.read, batch: batch})
			c.read += int64(len(batch.Rows))
		}
	}
	return nil
}

// span returns at most count rows, from one that has been read.
func (c *Cursor) span(row, count int64) (_ *vector.Batch, err error) {
	found := c.chunks[sort.Search(len(c.chunks), func(i int) bool { return c.chunks[i].start >= row })-1]
	if found.batch == nil {
		if found.batch, err = c.spill.Get(found.spilledAs); err != nil {
			return nil, err
		}
	}
	rows := found.batch.Rows[row-1-found.start:]
	return &vector.Batch{Columns: found.batch.Columns, Rows: rows[:min(count, int64(len(rows)))]}, nil
}

// emitCurrent emits the row that the cursor is on.
func (c *Cursor) emitCurrent(emit Emit) error {
	batch, err := c.span(c.position, 1)
	if err != nil {
		return err
	}
	return emit(batch)
}

// Close releases the rows and the source. It is given the error that ended the reading, if one did.
func (c *Cursor) Close(err error) {
	if c.source != nil {
		c.source.Close(err)
	}
	c.source, c.chunks, c.read, c.position = nil, nil, 0, 0
	c.release()
}

func (c *Cursor) release() {
	c.memory.Close()
	if c.spill != nil {
		c.spill.Close()
		c.spill = nil
	}
}
