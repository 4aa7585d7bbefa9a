// Package scan reads a table's splits, testing each filter before it decodes the columns of the next.
package scan

import (
	"cmp"
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// KeyFilter is a join's filter on one of a scan's columns. For strings it holds their fingerprints.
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
	// A row matters if any of Bounds, if there are some, says so.
	Bounds []Bound
	// Whole makes all splits one partition, in order.
	Whole bool

	// ahead is set while a distant scan runs.
	ahead *readAhead
	// shared is set while a scan runs that shares with those of other queries.
	shared table.SharedScan
}

// task is splits of one partition, as runs that are each in order.
type task struct {
	partition int
	runs      [][]table.Split
	// splits has their places in the scan.
	splits []int
}

// Run reads each split as a task, or each partition if its order is needed.
func (o *Operator) Run(sink *pipeline.Sink) error {
	if o.Scan.Source.Remote {
		o.ahead = newReadAhead(o.Query, o.readOptions)
		defer o.ahead.close()
	}
	cursors := make([]*cursor, o.Query.Workers())
	read := func(worker int, t task, next pipeline.Consumer) error {
		if len(t.runs) > 1 {
			return o.merge(t, next)
		}
		if cursors[worker] == nil {
			cursors[worker] = o.newCursor(o.Output)
			cursors[worker].lists = plan.Positions(o.Scan.Columns, o.Scan.Lists)
		}
		return cursors[worker].drain(t.runs[0], t.partition, next)
	}
	if sink.OnDemand != nil {
		return sink.OnDemand(func(worker, partition int, from types.Value) (err error) {
			next := sink.Consumer(worker)
			if tasks, _ := o.tasks(true, partition, append(o.keyBounds(), o.notBefore(from))); len(tasks) > 0 {
				err = read(worker, tasks[0], next)
			}
			return cmp.Or(err, next.Flush())
		})
	}
	tasks, rows := o.tasks(o.Whole || sink.Order && len(o.Scan.Order) > 0, everyPartition, o.keyBounds())
	if sink.Only != nil {
		tasks = slices.DeleteFunc(tasks, func(t task) bool { return t.partition < len(sink.Only) && !sink.Only[t.partition] })
	}
	if len(o.Bounds) > 0 && rows > reorderedRows {
		o.bestFirst(tasks)
	}
	if rows > reorderedRows && o.repaysScouting(tasks) {
		var err error
		if tasks, err = o.scout(tasks, rows); err != nil {
			return err
		}
	}
	if o.ahead != nil {
		o.ahead.expect(tasks, sink.Serial || len(o.Bounds) > 0)
	}
	var order *taskOrder
	if o.Query.Sharer != nil && o.Scan.Source.Share != nil {
		o.shared = o.Scan.Source.Share(o.Query.Sharer, splitsOf(tasks))
		defer func() { o.shared.Close(); o.shared = nil }()
		// A scan whose rows must come in one order, or whose requests are under way, takes its tasks as it would alone.
		if !sink.Serial && len(o.Bounds) == 0 && o.ahead == nil && rows > reorderedRows {
			order = newTaskOrder(o.shared, tasks)
		}
	}
	return o.Query.Produce(sink, len(tasks), rows, func(worker, i int, next pipeline.Consumer) error {
		if order != nil {
			i = order.take()
		}
		if len(o.Bounds) > 0 && !slices.ContainsFunc(slices.Concat(tasks[i].runs...), o.mayMatter) {
			if o.ahead != nil {
				o.ahead.drop(slices.Concat(tasks[i].runs...))
			}
			return nil
		}
		return read(worker, tasks[i], next)
	})
}

// repeatable reports whether reading the scan again gives the same rows, whichever columns are asked for.
func (o *Operator) repeatable() bool {
	source := o.Scan.Source
	return source.Version != nil && !source.Lenient && !source.ProjectionSensitive
}

func splitsOf(tasks []task) (splits []int) {
	for _, t := range tasks {
		splits = append(splits, t.splits...)
	}
	return splits
}

func (o *Operator) readOptions() table.ReadOptions {
	q := o.Query
	return table.ReadOptions{BatchRows: q.BatchRows, Account: account{q.Memory, q}, Idle: q.Idle, Shared: o.shared}
}

func between(field int, low, high int64) table.And {
	return table.And{
		table.Compare{Column: field, Op: types.GreaterOrEqual, Value: types.Value{Int: low}},
		table.Compare{Column: field, Op: types.LessOrEqual, Value: types.Value{Int: high}},
	}
}

const everyPartition = -1

// tasks returns the work of reading the splits that may have rows within bounds, and about how many rows it reads.
func (o *Operator) tasks(ordered bool, only int, bounds table.And) (tasks []task, rows int64) {
	source := o.Scan.Source
	type progress struct{ task, run int }
	latest := map[int]progress{}
	for i, split := range source.Splits {
		partition := 0
		if o.Scan.Layout != nil && !o.Whole {
			partition = o.Scan.Layout.Labels[i]
		}
		if only != everyPartition && partition != only || len(bounds) > 0 && !split.MayMatch(bounds) {
			continue
		}
		if rows += split.Rows(); !ordered {
			tasks = append(tasks, task{partition: partition, runs: [][]table.Split{source.Splits[i : i+1]}, splits: []int{i}})
			continue
		}
		at, begun := latest[partition]
		if !begun {
			at.task, tasks = len(tasks), append(tasks, task{partition: partition})
		}
		t := &tasks[at.task]
		if t.splits = append(t.splits, i); !begun || at.run != source.Runs[i] {
			t.runs = append(t.runs, nil)
		}
		t.runs[len(t.runs)-1], latest[partition] = append(t.runs[len(t.runs)-1], split), progress{at.task, source.Runs[i]}
	}
	return tasks, rows
}

func (o *Operator) fieldOf(c *plan.Column) int { return o.Scan.Fields[slices.Index(o.Scan.Columns, c)] }

// keyFilters lists the filters that joins have handed over.
func (o *Operator) keyFilters() []KeyFilter {
	return slices.DeleteFunc(slices.Clone(o.KeyFilters), func(f KeyFilter) bool { return f.Slot.Filter == nil })
}

// keyBounds lets the ranges of the integer key filters prune splits.
func (o *Operator) keyBounds() table.And {
	var bounds table.And
	for _, f := range o.keyFilters() {
		if f.Column.Type.Storage() == types.AsInt {
			bounds = append(bounds, between(o.fieldOf(f.Column), f.Slot.Filter.Min, f.Slot.Filter.Max)...)
		}
	}
	return bounds
}

// notBefore passes the rows whose first sort key is a value, or follows it.
func (o *Operator) notBefore(value types.Value) table.Predicate {
	key, op := o.Scan.Order[0], types.GreaterOrEqual
	if key.Descending {
		op = types.LessOrEqual
	}
	return table.Compare{Column: o.fieldOf(key.Column), Op: op, Value: value}
}
