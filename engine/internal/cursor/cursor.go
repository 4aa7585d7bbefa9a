// Package cursor is a position in a result, which it reads only as far as it is asked to.
package cursor

import (
	"context"
	"math"
	"sort"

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
	memory          *memory.Account
}

// chunk is the rows that follow the first start.
type chunk struct {
	start int64
	batch *vector.Batch
}

// New returns a cursor that can go back until it has read more than keep bytes. With no source, Append gives it rows.
func New(source Source, columns []types.Type, keep int64, pool *memory.Pool) *Cursor {
	return &Cursor{source: source, types: columns, copies: keep > 0, scrolls: keep > 0, keep: keep, memory: pool.NewAccount()}
}

// Append copies a batch to the end of the result.
func (c *Cursor) Append(batch *vector.Batch) error {
	own, bytes := &vector.Batch{Rows: vector.All(len(batch.Rows))}, int64(0)
	for i, t := range c.types {
		builder := vector.NewBuilder(t)
		builder.Append(batch.Columns[i], batch.Rows)
		own.Columns, bytes = append(own.Columns, &builder.Vector), bytes+builder.Bytes()
	}
	c.chunks = append(c.chunks, chunk{c.read, own})
	c.read, c.kept = c.read+int64(len(batch.Rows)), c.kept+bytes
	return c.memory.Reserve(bytes)
}

// Hold reads the rest of the result into memory, so that the cursor outlives its source.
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
			c.memory.Close()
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
			c.chunks = append(c.chunks[:0], chunk{c.read, batch})
			c.read += int64(len(batch.Rows))
		}
	}
	return nil
}

// span returns at most count rows, from one that has been read.
func (c *Cursor) span(row, count int64) *vector.Batch {
	found := c.chunks[sort.Search(len(c.chunks), func(i int) bool { return c.chunks[i].start >= row })-1]
	rows := found.batch.Rows[row-1-found.start:]
	return &vector.Batch{Columns: found.batch.Columns, Rows: rows[:min(count, int64(len(rows)))]}
}

// Close releases the rows and the source. It is given the error that ended the reading, if one did.
func (c *Cursor) Close(err error) {
	if c.source != nil {
		c.source.Close(err)
	}
	c.source, c.chunks, c.read, c.position = nil, nil, 0, 0
	c.memory.Close()
}
