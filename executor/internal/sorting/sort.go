package sorting

import (
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// Operator runs a physical.Sort.
type Operator struct {
	Query *pipeline.Query
	Node  *physical.Node
	Sort  *physical.Sort
	Input pipeline.Operator
	// Bound is nil unless the sort has a bounded scan.
	Bound *keys.Bound
}

// Run collects the input, then sorts and outputs each partition as one task.
func (o *Operator) Run(sink *pipeline.Sink) error {
	q := o.Query
	if len(o.Sort.Keys) == 0 && o.Node.Partitioning.Count() == 1 {
		return o.funnel(sink)
	}
	rows := q.NewCollection(plan.TypesOf(o.Node.Columns), o.Node.Partitioning.Count()).KeepingFewCodes()
	defer rows.Release()
	runs := NewRuns(q, o.Node.Columns, o.Sort.Keys, rows.Partitions())
	defer runs.Close()
	if spilled, err := o.collect(rows, runs); err != nil {
		return err
	} else if spilled {
		return runs.output(sink)
	}
	if rows.Partitions() == 1 && rows.Len() >= parallelBatches*int64(q.BatchRows) && o.Sort.Ranks == 0 {
		return o.runInParallel(rows, sink)
	}
	const rowCost = 4 // sorting a row is worth a second worker sooner than passing one on is
	return q.Produce(sink, rows.Partitions(), rowCost*rows.Len(), func(_, p int, next pipeline.Consumer) error {
		held := q.Memory.NewHolding()
		defer held.Release()
		relation, err := prepare(rows, p, &held)
		if err != nil {
			return err
		}
		order, err := o.order(relation)
		if err != nil {
			return err
		}
		return o.output(relation, order, p, next)
	})
}

// runInParallel has all workers sort a lone partition.
func (o *Operator) runInParallel(rows *pipeline.Collection, sink *pipeline.Sink) error {
	q := o.Query
	held := q.Memory.NewHolding()
	defer held.Release()
	var relation pipeline.Relation
	err := q.Parallel(1, 0, func(_, _ int) (err error) {
		relation, err = prepare(rows, 0, &held)
		return err
	})
	if err != nil {
		return err
	}
	order, err := orderInParallel(q, o.keysOf(relation), relation.Len)
	if err != nil {
		return err
	}
	return q.Produce(sink, 1, 0, func(_, _ int, next pipeline.Consumer) error { return o.output(relation, o.needed(order), 0, next) })
}

// prepare returns a partition's rows, and reserves the memory to sort them.
func prepare(rows *pipeline.Collection, partition int, held *memory.Holding) (pipeline.Relation, error) {
	relation, err := rows.Relation(partition)
	if err != nil {
		return relation, err
	}
	return relation, held.Resize(BytesPerRow * int64(relation.Len))
}

func (o *Operator) output(r pipeline.Relation, order []uint32, partition int, next pipeline.Consumer) error {
	gatherer, out := pipeline.NewGatherer(len(r.Columns)), pipeline.Output{Next: next}
	return o.Query.Batches(0, len(order), func(from, to int) error {
		return out.Push(gatherer.Gather(r.Columns, order[from:to]), vector.All(to-from), partition)
	})
}

// order returns the needed rows of a relation, sorted.
func (o *Operator) order(r pipeline.Relation) ([]uint32, error) {
	if o.Sort.Ranks > 0 {
		return o.orderLeaders(r)
	}
	order, err := Order(o.keysOf(r), r.Len, o.Query.Err)
	return o.needed(order), err
}

func (o *Operator) keysOf(r pipeline.Relation) []Key {
	columns := make([]Key, len(o.Sort.Keys))
	for k, key := range o.Sort.Keys {
		columns[k] = Key{Column: r.Columns[slices.Index(o.Node.Columns, key.Column)], Type: key.Column.Type, Direction: key.Direction}
	}
	return columns
}

func (o *Operator) needed(order []uint32) []uint32 {
	if keep := o.Sort.Keep; keep > 0 && keep < int64(len(order)) {
		return order[:keep]
	}
	return order
}

func (o *Operator) collect(rows *pipeline.Collection, runs *Runs) (spilled bool, err error) {
	if o.Bound != nil {
		o.Bound.Reset()
	}
	evict := func(_, partition int, b *pipeline.Buffer) error {
		order, err := o.order(b.Relation)
		if err != nil {
			return err
		}
		return runs.Add(partition, b.Columns, order)
	}
	if o.Sort.Keep == 0 || rows.Partitions() > 1 {
		return o.Query.CollectOrSpill(rows, o.Input, BytesPerRow, evict)
	}
	return o.collectBest(rows, evict)
}
