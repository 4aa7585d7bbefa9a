// Package stream holds the operators that pass rows on as they come.
package stream

import (
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Func is an operator written as a function.
type Func func(*pipeline.Sink) error

// Run calls f.
func (f Func) Run(sink *pipeline.Sink) error { return f(sink) }

// each returns the operator that passes input through a step, which open makes for each worker.
func each(input pipeline.Operator, open func(out *pipeline.Output) pipeline.PushFunc) Func {
	return func(sink *pipeline.Sink) error {
		return input.Run(sink.Behind(func(next pipeline.Consumer) pipeline.PushFunc { return open(&pipeline.Output{Next: next}) }))
	}
}

// Filter keeps the rows that pass the conditions.
func Filter(q *pipeline.Query, input pipeline.Operator, columns []*plan.Column, conditions []plan.Expr) Func {
	return each(input, func(out *pipeline.Output) pipeline.PushFunc {
		filter := q.Exprs.Filter(conditions, columns)
		return func(b *vector.Batch) error {
			rows, err := filter.Select(b.Columns, b.Rows)
			if err != nil {
				return err
			}
			return out.Push(b.Columns, rows, b.Partition)
		}
	})
}

// Project computes expressions of the input's columns.
func Project(q *pipeline.Query, input pipeline.Operator, columns []*plan.Column, exprs []plan.Expr) Func {
	return each(input, func(out *pipeline.Output) pipeline.PushFunc {
		list := q.Exprs.List(exprs, columns)
		return func(b *vector.Batch) error {
			return list.Each(b.Columns, b.Rows, func(values []*vector.Vector, rows vector.Selection) error { return out.Push(values, rows, b.Partition) })
		}
	})
}

// Narrow passes on batches that are small enough to copy.
func Narrow(q *pipeline.Query, input pipeline.Operator, columns []*plan.Column) pipeline.Operator {
	if !slices.ContainsFunc(columns, func(c *plan.Column) bool { return c.Type.Storage() == types.AsString }) {
		return input
	}
	return each(input, func(out *pipeline.Output) pipeline.PushFunc {
		return func(b *vector.Batch) error {
			for rows := range q.Cut(b.Columns, b.Rows) {
				if err := out.Push(b.Columns, rows, b.Partition); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// Union runs its inputs one after another. Their batches keep their labels.
func Union(inputs []pipeline.Operator) Func {
	return func(sink *pipeline.Sink) error {
		for _, input := range inputs {
			if err := input.Run(sink); err != nil {
				return err
			}
		}
		return nil
	}
}

// Shuffle is a hash exchange. Workers share memory, so no row moves: each batch
// is cut into a selection for each partition, and passed on under that label.
func Shuffle(input pipeline.Operator, columns []*plan.Column, exchange *physical.Exchange) Func {
	return each(input, func(out *pipeline.Output) pipeline.PushFunc {
		router, picker := keys.NewRouter(exchange.Scheme), pipeline.NewPicker(plan.Positions(columns, exchange.Keys))
		return func(b *vector.Batch) error {
			for partition, rows := range router.Split(picker.Pick(b.Columns), b.Rows) {
				if err := out.Push(b.Columns, rows, partition); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// Regroup replaces each label i with labels[i].
func Regroup(input pipeline.Operator, labels []int) Func {
	wanted := Func(func(sink *pipeline.Sink) error {
		needs := sink.Needs
		if sink.Only != nil {
			needs.Only = make([]bool, len(labels))
			for i, label := range labels {
				needs.Only[i] = sink.Only[label]
			}
		}
		if sink.OnDemand != nil { // which keeps an order, so no two labels become one
			needs.OnDemand = func(feed pipeline.Feed) error {
				return sink.OnDemand(func(worker, partition int, from types.Value) error {
					if own := slices.Index(labels, partition); own >= 0 {
						return feed(worker, own, from)
					}
					return nil
				})
			}
		}
		return input.Run(sink.Needing(needs))
	})
	return each(wanted, func(out *pipeline.Output) pipeline.PushFunc {
		return func(b *vector.Batch) error { return out.Push(b.Columns, b.Rows, labels[b.Partition]) }
	})
}

// Values outputs literal rows.
func Values(q *pipeline.Query, columns []*plan.Column, rows [][]plan.Expr) Func {
	return func(sink *pipeline.Sink) error {
		return q.Produce(sink, 1, 0, func(_, _ int, next pipeline.Consumer) error {
			vectors, out := vector.NewVectors(len(columns)), pipeline.Output{Next: next}
			return q.Batches(0, len(rows), func(from, to int) error {
				for c, v := range vectors {
					v.Reset(columns[c].Type.Storage(), to-from)
					for i, row := range rows[from:to] {
						value, err := q.Exprs.Constant(row[c])
						if err != nil {
							return err
						}
						v.Set(uint32(i), value)
					}
					v.Narrow(vector.All(to - from))
				}
				return out.Push(vectors, vector.All(to-from), 0)
			})
		})
	}
}
