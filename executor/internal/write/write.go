// Package write sends rows to a table: it divides them among the table's partitions, sorts them, and removes those that they replace.
package write

import (
	"math"
	"slices"
	"sync"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// memoryShare is the part of the memory limit at which a write stops collecting rows, and makes smaller files.
const memoryShare = 3

// Operator runs a physical.Write, and the physical.WriteSort under it if there is one.
type Operator struct {
	Query *pipeline.Query
	*physical.Write
	Sorts bool
	// Serial asks for the input's rows in the order in which they are stored.
	Serial bool
	Input  pipeline.Operator
}

// run is what the workers of one write share.
type run struct {
	*Operator
	types   []types.Type
	removed removals
	// budget is the memory that each worker may hold.
	budget int64

	mu sync.Mutex
	// partitions numbers the tuples that any worker has met.
	partitions *layout.KeyedBuilder
}

// Run writes the input. A worker writes a partition's rows once it has enough of them, and the rest are written at the end.
func (o *Operator) Run(sink *pipeline.Sink) error {
	q := o.Query
	r := &run{Operator: o, removed: removals{held: q.Memory.NewHolding()}, budget: q.Memory.Limit() / memoryShare / int64(q.Workers())}
	defer r.removed.held.Release()
	for _, c := range o.Target.Columns() {
		r.types = append(r.types, c.Type)
	}
	var keyTypes []types.Type
	var transforms []layout.Transform
	for _, key := range o.Rules.Partitioning {
		keyTypes, transforms = append(keyTypes, r.types[key.Column]), append(transforms, key.Transform)
	}
	if o.Rules.Buckets.Count > 0 {
		keyTypes, transforms = append(keyTypes, types.Int8), append(transforms, layout.Transform{Kind: layout.Identity})
	}
	r.partitions = layout.NewKeyedBuilder(keyTypes, transforms)

	workers := make([]*worker, q.Workers())
	err := o.Input.Run(q.NewSink(pipeline.Needs{Order: o.Ordered, Labels: o.Ordered, Serial: o.Serial}, func(w int) pipeline.Consumer {
		workers[w] = r.newWorker(sink.Consumer(w))
		return workers[w]
	}))
	if err == nil {
		err = r.finish(slices.DeleteFunc(workers, func(w *worker) bool { return w == nil }))
	}
	if err != nil || len(r.removed.pages) == 0 {
		return err
	}
	return o.Target.Remove(q.Context, r.removed.all)
}

// finish joins what the workers still hold of each partition, and writes it as one task.
func (r *run) finish(workers []*worker) error {
	byPartition := make([][]*part, r.partitions.Scheme.Count)
	for _, w := range workers {
		defer w.held.Release()
		for _, p := range w.parts {
			byPartition[p.label] = append(byPartition[p.label], p)
		}
	}
	spares := make([][]*vector.Vector, r.Query.Workers())
	return r.Query.Parallel(len(byPartition), math.MaxInt64, func(worker, label int) error {
		if spares[worker] == nil {
			spares[worker] = vector.NewVectors(len(r.types))
		}
		return r.close(spares[worker], byPartition[label]...)
	})
}
