// Package scan reads a table's splits, testing each filter before it decodes the columns of the next.
package scan

import (
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// KeyFilter is a join's filter on one of a scan's columns.
type KeyFilter struct {
	Column *plan.Column
	Slot   *keys.FilterSlot
}

// Operator runs a physical.Scan.
type Operator struct {
	Query      *pipeline.Query
	Scan       *physical.Scan
	Output     []*plan.Column
	KeyFilters []KeyFilter
}

// Run reads each split as a task, or each partition if the sink needs its order.
func (o *Operator) Run(sink *pipeline.Sink) error {
	var (
		tasks  [][]table.Split
		rows   int64
		bounds = o.keyBounds()
	)
	for _, split := range o.Scan.Source.Splits {
		if len(bounds) > 0 && !split.MayMatch(bounds) {
			continue
		}
		rows += split.Rows()
		if last := len(tasks) - 1; sink.Order && last >= 0 && tasks[last][0].Partition() == split.Partition() {
			tasks[last] = append(tasks[last], split)
		} else {
			tasks = append(tasks, []table.Split{split})
		}
	}
	workers := make([]*worker, o.Query.Workers())
	return o.Query.Produce(sink, len(tasks), rows, func(w, task int, next pipeline.Consumer) error {
		if workers[w] == nil {
			workers[w] = o.newWorker(next)
		}
		for _, split := range tasks[task] {
			if err := workers[w].read(split); err != nil {
				return err
			}
		}
		return nil
	})
}

// keyBounds lets the ranges of the key filters prune splits.
func (o *Operator) keyBounds() table.And {
	var bounds table.And
	for _, f := range o.KeyFilters {
		field := o.Scan.Fields[slices.Index(o.Scan.Columns, f.Column)]
		bounds = append(bounds,
			table.Compare{Column: field, Op: types.GreaterOrEqual, Value: types.Value{Int: f.Slot.Filter.Min}},
			table.Compare{Column: field, Op: types.LessOrEqual, Value: types.Value{Int: f.Slot.Filter.Max}})
	}
	return bounds
}

type worker struct {
	query   *pipeline.Query
	steps   steps
	outputs []int
	picker  pipeline.Picker
	out     pipeline.Output
	// columns holds the current batch's vectors that have been decoded, and nil for the others.
	columns []*vector.Vector
}

func (o *Operator) newWorker(next pipeline.Consumer) *worker {
	outputs := plan.Positions(o.Scan.Columns, o.Output)
	return &worker{
		query: o.Query, steps: o.newSteps(), outputs: outputs, picker: pipeline.NewPicker(outputs),
		out: pipeline.Output{Next: next}, columns: make([]*vector.Vector, len(o.Scan.Columns)),
	}
}

func (w *worker) read(split table.Split) error {
	reader, err := split.Open(w.query.Context, table.ReadOptions{BatchRows: w.query.BatchRows, Account: account{w.query.Memory, w.query}})
	if err != nil {
		return err
	}
	defer reader.Close()
	for {
		if err := w.query.Err(); err != nil {
			return err
		}
		n, err := reader.Next()
		if n == 0 || err != nil {
			return err
		}
		if err := w.batch(reader, vector.All(n), split.Partition()); err != nil {
			return err
		}
	}
}

func (w *worker) batch(reader table.Reader, rows vector.Selection, partition int) (err error) {
	clear(w.columns)
	w.steps.adapt()
	for _, step := range w.steps.list {
		if err := w.decode(reader, step.columns, rows); err != nil {
			return err
		}
		if rows, err = step.apply(w.columns, rows); len(rows) == 0 {
			return err
		}
	}
	if err := w.decode(reader, w.outputs, rows); err != nil {
		return err
	}
	return w.out.Push(w.picker.Pick(w.columns), rows, partition)
}

func (w *worker) decode(reader table.Reader, columns []int, rows vector.Selection) (err error) {
	for _, c := range columns {
		if w.columns[c] == nil {
			if w.columns[c], err = reader.Column(c, rows); err != nil {
				return err
			}
		}
	}
	return nil
}

type account struct {
	*memory.Account
	query *pipeline.Query
}

func (a account) Fetched(bytes int64) { a.query.Fetched.Add(bytes) }
