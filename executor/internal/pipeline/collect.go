package pipeline

import (
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Grid holds a state for each worker and partition, made on first use.
type Grid[T any] struct {
	partitions int
	cells      [][]*T // by worker, then partition
	create     func() *T
}

// NewGrid returns an empty grid.
func NewGrid[T any](q *Query, partitions int, create func() *T) *Grid[T] {
	return &Grid[T]{partitions: partitions, cells: make([][]*T, q.Workers()), create: create}
}

// Needs asks for labels if the grid keeps partitions apart.
func (g *Grid[T]) Needs() Needs { return Needs{Labels: g.partitions > 1} }

// Partitions is the number of partitions.
func (g *Grid[T]) Partitions() int { return g.partitions }

// At returns a worker's state for a batch's label. A grid of one partition ignores labels.
func (g *Grid[T]) At(worker, label int) *T {
	if g.partitions == 1 {
		label = 0
	}
	if g.cells[worker] == nil {
		g.cells[worker] = make([]*T, g.partitions)
	}
	if g.cells[worker][label] == nil {
		g.cells[worker][label] = g.create()
	}
	return g.cells[worker][label]
}

// Partition lists the states that workers made for a partition.
func (g *Grid[T]) Partition(p int) []*T {
	var states []*T
	for _, row := range g.cells {
		if row != nil && row[p] != nil {
			states = append(states, row[p])
		}
	}
	return states
}

// Each calls f on every state.
func (g *Grid[T]) Each(f func(*T)) {
	for _, row := range g.cells {
		for _, state := range row {
			if state != nil {
				f(state)
			}
		}
	}
}

// Collection is all the rows of an operator, by partition.
type Collection struct {
	*Grid[Buffer]
	types []types.Type
}

// NewCollection returns an empty collection, which the caller must Release.
func (q *Query) NewCollection(columns []types.Type, partitions int) *Collection {
	return &Collection{NewGrid(q, partitions, func() *Buffer { return q.NewBuffer(columns) }), columns}
}

// KeepingCodes is Buffer.KeepingCodes for all of the collection's buffers.
func (c *Collection) KeepingCodes() *Collection {
	create := c.create
	c.create = func() *Buffer { return create().KeepingCodes() }
	return c
}

// Collect runs input to its end, and keeps its rows.
func (q *Query) Collect(c *Collection, input Operator) error {
	return input.Run(q.NewSink(c.Needs(), func(worker int) Consumer {
		return PushFunc(func(b *vector.Batch) error { return c.At(worker, b.Partition).Append(b.Columns, b.Rows) })
	}))
}

// Len is the number of rows in all partitions.
func (c *Collection) Len() (rows int64) {
	c.Each(func(b *Buffer) { rows += int64(b.Len) })
	return rows
}

// Relation joins the workers' rows of one partition. Call it once for each.
func (c *Collection) Relation(partition int) (Relation, error) {
	buffers := c.Partition(partition)
	r := Relation{Columns: make([]*vector.Vector, len(c.types))}
	for _, b := range buffers {
		r.Len += b.Len
	}
	if r.Len > maxRows {
		return Relation{}, tooManyRows()
	}
	for i, t := range c.types {
		parts := make([]*vector.Vector, len(buffers))
		for k, b := range buffers {
			// Dropping each part as it is copied keeps the rows within what is already reserved.
			parts[k], b.Columns[i], b.builders[i] = b.Columns[i], nil, nil
		}
		if len(buffers) > 0 && buffers[0].fewCodes {
			shareDictionary(parts, r.Len)
		}
		r.Columns[i] = vector.Concat(t, parts)
	}
	return r, nil
}

// Drop releases one of a worker's buffers.
func (c *Collection) Drop(worker, partition int) {
	c.cells[worker][partition].Release()
	c.cells[worker][partition] = nil
}

// Drain gives each of a worker's buffers to evict, and drops it.
func (c *Collection) Drain(worker int, evict func(worker, partition int, b *Buffer) error) error {
	for p, b := range c.cells[worker] {
		if b == nil {
			continue
		}
		if err := evict(worker, p, b); err != nil {
			return err
		}
		c.Drop(worker, p)
	}
	return nil
}

// Release returns the collection's memory to the query's account.
func (c *Collection) Release() { c.Each((*Buffer).Release) }
