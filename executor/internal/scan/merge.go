package scan

import (
	"slices"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/sorting"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// merge joins a task's sorted runs into one.
func (o *Operator) merge(t task, next pipeline.Consumer) error {
	keys := plan.SortColumns(o.Scan.Order)
	columns := slices.Concat(o.Output, plan.SetOf(keys...).Minus(plan.SetOf(o.Output...)).Pick(keys))
	q, runs := o.Query, make([]sorting.Run, len(t.runs))
	before, fits := q.Memory.Used(), true
	for i, splits := range t.runs {
		c := o.newCursor(columns)
		defer c.close()
		if c.splits, runs[i] = splits, c.next; fits {
			// A reader takes its memory with its first batch.
			first, err := c.next()
			if err != nil {
				return err
			}
			runs[i], fits = startingWith(first, c.next), !q.Pressed(q.Memory.Used()-before, 0)
		}
	}
	out := pipeline.Output{Next: next}
	emit := func(columns []*vector.Vector, rows vector.Selection) error {
		return out.Push(columns[:len(o.Output)], rows, t.partition)
	}
	if fits {
		return sorting.Merge(q, runs, columns, o.Scan.Order, len(o.Output), emit)
	}
	// A spilled run takes less to read than a file does, and they can be merged a few at a time.
	spilled := sorting.NewRuns(q, columns, o.Scan.Order, 1)
	defer spilled.Close()
	for _, run := range runs {
		if err := spilled.Copy(0, run); err != nil {
			return err
		}
	}
	return spilled.Merge(0, emit)
}

// next is a sorting.Run.
func (c *cursor) next() (*vector.Batch, error) {
	if more, err := c.advance(); !more {
		c.close()
		*c = cursor{} // its vectors would keep the last pages alive
		return nil, err
	}
	return &c.batch, nil
}

func startingWith(first *vector.Batch, rest sorting.Run) sorting.Run {
	if first == nil {
		return func() (*vector.Batch, error) { return nil, nil }
	}
	return func() (b *vector.Batch, err error) {
		if b, first = first, nil; b != nil {
			return b, nil
		}
		return rest()
	}
}
