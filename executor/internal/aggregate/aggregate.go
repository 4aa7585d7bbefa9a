// Package aggregate groups rows. Each worker first groups its own; the
// workers' groups are then merged, one task for each partition.
package aggregate

import (
	"cmp"
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Operator runs a physical.Aggregate.
type Operator struct {
	// Bounds are those of the physical.Aggregate.
	Bounds []*keys.Bound

	query     *pipeline.Query
	aggregate *physical.Aggregate
	input     pipeline.Operator
	columns   []*plan.Column
	keyTypes  []types.Type
	keyPlaces []int
	// leadingKeys are the places among the keys of those that are not dependent.
	leadingKeys  []int
	leadingTypes []types.Type
	// partitions is the number that the input keeps apart.
	partitions int
	// scheme is set if the operator also does the work of a hash exchange on its keys.
	scheme *layout.Scheme
}

// New returns the operator for an aggregate over source, which input runs.
func New(q *pipeline.Query, aggregate *physical.Aggregate, source *physical.Node, input pipeline.Operator) *Operator {
	leading := plan.SetOf(aggregate.Keys...).Minus(plan.SetOf(aggregate.Dependent...)).Pick(aggregate.Keys)
	return &Operator{
		query: q, aggregate: aggregate, input: input, columns: source.Columns, partitions: source.Partitioning.Count(),
		keyTypes: plan.TypesOf(aggregate.Keys), keyPlaces: plan.Positions(source.Columns, aggregate.Keys),
		leadingKeys: plan.Positions(aggregate.Keys, leading), leadingTypes: plan.TypesOf(leading),
	}
}

// Exchanging makes the operator also do the work of a hash exchange on its keys.
func (o *Operator) Exchanging(scheme layout.Scheme) *Operator {
	o.partitions, o.scheme = 1, &scheme
	return o
}

// Run groups all of the input, then outputs the groups.
func (o *Operator) Run(sink *pipeline.Sink) error {
	grid := pipeline.NewGrid(o.query, o.partitions, func() *groups { return o.newHashedGroups(0) })
	defer grid.Each((*groups).release)
	if len(o.keyTypes) == 0 { // one group, even of no rows
		if _, err := grid.At(0, 0).find(nil, nil); err != nil {
			return err
		}
	}
	if o.scheme != nil {
		return o.runExchanging(grid, sink)
	}
	spilled := o.query.NewOverflow(plan.TypesOf(o.columns), o.partitions)
	defer spilled.Release()
	if err := o.consume(grid, spilled, sink); err != nil {
		return err
	}
	if err := spilled.Seal(); err != nil {
		return err
	}
	total, _ := weighGroups(grid)
	return o.finish(grid, spilled, total, sink)
}

// weighGroups measures the work of merging all the workers' groups, and the largest worker's, in groups of a usual size.
func weighGroups(grid *pipeline.Grid[groups]) (total, largest int64) {
	// A few large states gain nothing from being partitioned, which copies them all.
	const usualBytes, enoughGroups = 256, 1024
	grid.Each(func(g *groups) {
		weight := int64(g.count())
		if weight >= enoughGroups {
			weight = max(weight, g.stateBytes()/usualBytes)
		}
		total, largest = total+weight, max(largest, weight)
	})
	return total, largest
}

func (o *Operator) runExchanging(grid *pipeline.Grid[groups], sink *pipeline.Sink) error {
	r := o.newRegrouping(sink.Labels)
	defer r.release()
	err := o.input.Run(o.query.NewSink(pipeline.Needs{}, func(worker int) pipeline.Consumer { return r.consumer(worker, grid.At(worker, 0)) }))
	if err != nil {
		return err
	}
	total, largest := weighGroups(grid)
	if total-largest > int64(regroupBatches*o.query.BatchRows) || sink.Labels || r.parted.Load() > 0 {
		return r.finish(grid.Partition(0), total, sink)
	}
	return o.finish(grid, r.spilled, total, sink)
}

// consume groups the input. A worker that comes under pressure spills all of its further rows.
func (o *Operator) consume(grid *pipeline.Grid[groups], spilled *pipeline.Overflow, sink *pipeline.Sink) error {
	if o.aggregate.Streaming {
		return o.stream(grid, spilled, sink)
	}
	if len(o.Bounds) > 0 {
		return o.findExtremes(grid)
	}
	return o.input.Run(o.query.NewSink(grid.Needs(), func(worker int) pipeline.Consumer {
		grouper, held, spilling := o.newGrouper(), int64(0), false
		return pipeline.PushFunc(func(b *vector.Batch) error {
			g := grid.At(worker, b.Partition)
			if spilling {
				return spilled.Add(worker, b.Partition, b.Columns, b.Rows)
			}
			before := g.bytes()
			err := grouper.add(g, b)
			held += g.bytes() - before
			spilling = o.canSpill() && o.query.Pressed(held, held) // tables double
			return err
		})
	}))
}

// canSpill is false if there is one group, and all that it holds is its results.
func (o *Operator) canSpill() bool {
	return len(o.keyTypes) > 0 || slices.ContainsFunc(o.aggregate.Calls, keepsRows)
}

// grouper adds input batches to hashed groups, for one goroutine.
type grouper struct {
	feeder *feeder
	keys   pipeline.Picker
}

func (o *Operator) newGrouper() grouper {
	return grouper{o.newFeeder(), pipeline.NewPicker(o.keyPlaces)}
}

func (r grouper) add(g *groups, b *vector.Batch) error {
	keys, rows := r.keys.Pick(b.Columns), b.Rows
	constant := len(rows) > 1 && !slices.ContainsFunc(keys, func(v *vector.Vector) bool { return !v.Constant })
	if constant {
		rows = rows[:1]
	}
	ids, err := g.find(keys, rows)
	switch {
	case err != nil:
		return err
	case constant:
		return r.feeder.feedOne(g, ids[rows[0]], b)
	}
	return r.feeder.feed(g, ids, b)
}

// finish merges each partition's groups into the largest worker's, and outputs them.
func (o *Operator) finish(grid *pipeline.Grid[groups], spilled *pipeline.Overflow, total int64, sink *pipeline.Sink) error {
	merged := make([]*groups, grid.Partitions())
	err := o.query.Parallel(len(merged), total, func(_, p int) error {
		parts := grid.Partition(p)
		if len(parts) == 0 {
			return nil
		}
		merged[p] = slices.MaxFunc(parts, func(a, b *groups) int { return cmp.Compare(a.count(), b.count()) })
		for _, part := range parts {
			if part != merged[p] {
				part.freeze()
				if err := merged[p].absorb(part, part.all()); err != nil {
					return err
				}
				part.discard()
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return o.query.Produce(sink, len(merged), total+spilled.Len(), func(_, p int, next pipeline.Consumer) error {
		if merged[p] == nil {
			return nil
		}
		defer merged[p].discard()
		return o.complete(merged[p], spilled, p, next)
	})
}
