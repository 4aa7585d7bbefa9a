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
	runs := make([]sorting.Run, len(t.runs))
	for i, splits := range t.runs {
		c := o.newCursor(columns)
		defer c.close()
		c.splits = splits
		runs[i] = func() (*vector.Batch, error) {
			if more, err := c.advance(); !more {
				return nil, err
			}
			return &c.batch, nil
		}
	}
	out := pipeline.Output{Next: next}
	return sorting.Merge(o.Query, runs, columns, o.Scan.Order, len(o.Output), func(columns []*vector.Vector, rows vector.Selection) error {
		return out.Push(columns, rows, t.partition)
	})
}
