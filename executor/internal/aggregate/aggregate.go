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

// regroupBatches is how many batches of groups one worker will merge alone.
const regroupBatches = 8

// Operator runs a physical.Aggregate.
type Operator struct {
	query     *pipeline.Query
	aggregate *physical.Aggregate
	input     pipeline.Operator
	columns   []*plan.Column
	keyTypes  []types.Type
	keyPlaces []int
	// partitions is the number that the input keeps apart.
	partitions int
	// scheme is set if the operator also does the work of a hash exchange on its keys.
	scheme *layout.Scheme
}

// New returns the operator for an aggregate over source, which input runs.
func New(q *pipeline.Query, aggregate *physical.Aggregate, source *physical.Node, input pipeline.Operator) *Operator {
	return &Operator{
		query: q, aggregate: aggregate, input: input, columns: source.Columns, partitions: source.Partitioning.Count(),
		keyTypes: plan.TypesOf(aggregate.Keys), keyPlaces: plan.Positions(source.Columns, aggregate.Keys),
	}
}

// Exchanging makes the operator regroup its partial results by a scheme on its
// keys. That moves far fewer rows than an exchange of its input would.
func (o *Operator) Exchanging(scheme layout.Scheme) *Operator {
	o.partitions, o.scheme = 1, &scheme
	return o
}

// Run groups all of the input, then outputs the groups.
func (o *Operator) Run(sink *pipeline.Sink) error {
	grid := pipeline.NewGrid(o.query, o.partitions, o.newHashedGroups)
	defer grid.Each((*groups).release)
	if len(o.keyTypes) == 0 { // one group, even of no rows
		if _, err := grid.At(0, 0).find(nil, nil); err != nil {
			return err
		}
	}
	if err := o.consume(grid, sink); err != nil {
		return err
	}
	var total, largest int
	grid.Each(func(g *groups) { total, largest = total+g.count(), max(largest, g.count()) })
	if o.scheme != nil && (total-largest > regroupBatches*o.query.BatchRows || sink.Labels) {
		return o.regroup(grid.Partition(0), int64(total), sink)
	}
	return o.finish(grid, int64(total), sink)
}

func (o *Operator) consume(grid *pipeline.Grid[groups], sink *pipeline.Sink) error {
	if o.aggregate.Streaming {
		return o.stream(grid, sink)
	}
	return o.input.Run(o.query.NewSink(grid.Needs(), func(worker int) pipeline.Consumer {
		feeder, picker := o.newFeeder(), pipeline.NewPicker(o.keyPlaces)
		return pipeline.PushFunc(func(b *vector.Batch) error {
			g := grid.At(worker, b.Partition)
			ids, err := g.find(picker.Pick(b.Columns), b.Rows)
			if err != nil {
				return err
			}
			return feeder.feed(g, ids, b)
		})
	}))
}

// finish merges each partition's groups into the largest worker's, and outputs them.
func (o *Operator) finish(grid *pipeline.Grid[groups], total int64, sink *pipeline.Sink) error {
	merged := make([]*groups, grid.Partitions())
	err := o.query.Parallel(len(merged), total, func(_, p int) error {
		parts := grid.Partition(p)
		if len(parts) == 0 {
			return nil
		}
		merged[p] = slices.MaxFunc(parts, func(a, b *groups) int { return cmp.Compare(a.count(), b.count()) })
		for _, part := range parts {
			if part != merged[p] {
				if err := merged[p].absorb(part, part.all()); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return o.query.Produce(sink, len(merged), total, func(_, p int, next pipeline.Consumer) error {
		if merged[p] == nil {
			return nil
		}
		return o.newEmitter(next).emit(merged[p], 0, merged[p].count(), p)
	})
}

// regroup routes the workers' groups by the scheme, then merges and outputs each partition.
func (o *Operator) regroup(parts []*groups, total int64, sink *pipeline.Sink) error {
	routed := make([][][]uint32, len(parts)) // by worker, then partition
	err := o.query.Parallel(len(parts), total, func(_, i int) (err error) {
		routed[i], err = o.route(parts[i])
		return err
	})
	if err != nil {
		return err
	}
	return o.query.Produce(sink, o.scheme.Count, total, func(_, p int, next pipeline.Consumer) error {
		merged := o.newHashedGroups()
		defer merged.release()
		for i, part := range parts {
			if err := merged.absorb(part, routed[i][p]); err != nil {
				return err
			}
		}
		return o.newEmitter(next).emit(merged, 0, merged.count(), p)
	})
}

func (o *Operator) route(g *groups) ([][]uint32, error) {
	lists := make([][]uint32, o.scheme.Count)
	for p := range lists {
		lists[p] = make([]uint32, 0, g.count()/len(lists)*9/8)
	}
	router, viewer := keys.NewRouter(*o.scheme), pipeline.NewViewer(g.keys.Columns)
	return lists, o.query.Batches(0, g.count(), func(from, to int) error {
		for i, p := range router.Labels(viewer.Slice(from, to), vector.All(to-from)) {
			lists[p] = append(lists[p], uint32(from+i))
		}
		return nil
	})
}
