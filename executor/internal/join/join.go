// Package join runs every kind of join: it indexes the build side, a table for
// each partition, and streams the probe side through it.
package join

import (
	"slices"

	"github.com/pail/pail/executor/internal/fingerprint"
	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Operator runs a physical.Join.
type Operator struct {
	query                *pipeline.Query
	node                 *physical.Node
	join                 *physical.Join
	probeSide, buildSide pipeline.Operator
	// filters has a slot for each key that a scan wants a filter of, and nil for the others.
	filters    []*keys.FilterSlot
	partitions int

	// columns are those of a pair: the probe side's, the build side's, then the mark.
	columns              []*plan.Column
	probeWidth           int
	buildTypes           []types.Type
	indexer              indexer
	probeKeys, buildKeys []int
	// outputs and tested are places in columns. tested are those that Residual and Test use.
	outputs, tested []int
}

// New returns the operator for a join node.
func New(q *pipeline.Query, node *physical.Node, join *physical.Join, probe, build pipeline.Operator, filters []*keys.FilterSlot) *Operator {
	left, right := node.Inputs[0], node.Inputs[1]
	o := &Operator{
		query: q, node: node, join: join, probeSide: probe, buildSide: build, filters: filters, partitions: right.Partitioning.Count(),
		columns: slices.Concat(left.Columns, right.Columns), probeWidth: len(left.Columns), buildTypes: plan.TypesOf(right.Columns),
		indexer: indexer{query: q},
	}
	o.tested = plan.Positions(o.columns, plan.References(physical.Expressions(join)...).Pick(o.columns))
	if join.Mark != nil {
		o.columns = append(o.columns, join.Mark)
	}
	o.outputs = plan.Positions(o.columns, node.Columns)
	for _, key := range join.Keys {
		o.indexer.addKey(key.Probe.Type, key.Build.Type, key.NullSafe)
		o.probeKeys = append(o.probeKeys, slices.Index(left.Columns, key.Probe))
		o.buildKeys = append(o.buildKeys, slices.Index(right.Columns, key.Build))
	}
	return o
}

// Run builds, probes, and then outputs the build rows that the kind of join calls for.
func (o *Operator) Run(sink *pipeline.Sink) error {
	if o.join.Merging {
		return o.runMerging(sink)
	}
	return o.runHashing(sink)
}

func (o *Operator) runHashing(sink *pipeline.Sink) error {
	rows := o.query.NewCollection(o.buildTypes, o.partitions).KeepingCodes()
	defer rows.Release()
	overflow := o.query.NewOverflow(o.buildTypes, o.partitions)
	defer overflow.Release()
	rowBytes := int64(pipeline.IndexBytes)
	if len(o.join.Keys) == 0 { // with keys, a band can do without its index
		rowBytes = o.rowBytes()
	}
	spilled, err := o.query.CollectOrSpill(rows, o.buildSide, rowBytes, overflow.Write)
	switch {
	case err != nil:
		return err
	case spilled && sink.OnDemand != nil:
		return errCannotFeed
	case spilled:
		return o.runSpilled(overflow, sink)
	}
	return o.runHeld(rows, nil, sink)
}

// runHeld joins a build side that is in memory. Unless only is nil, it is that of just those labels.
func (o *Operator) runHeld(rows *pipeline.Collection, only []bool, sink *pipeline.Sink) error {
	count := rows.Len()
	if count == 0 && !o.join.Kind.KeepsUnmatchedProbe() {
		return nil
	}
	tables, filterBytes := make([]table, o.partitions), o.query.Memory.NewHolding()
	for p := range tables {
		tables[p].held = o.query.Memory.NewHolding()
		defer tables[p].held.Release()
	}
	defer filterBytes.Release()
	err := o.query.Parallel(len(tables), count, func(_, p int) (err error) {
		if tables[p].Relation, err = rows.Relation(p); err != nil {
			return err
		}
		tables[p].CodeStrings()
		return o.build(&tables[p])
	})
	if err != nil {
		return err
	}
	if err := filterBytes.Resize(o.publishFilters(tables)); err != nil {
		return err
	}
	probers := sink.Behind(func(next pipeline.Consumer) pipeline.PushFunc {
		prober := o.newProber(tables, next)
		if only == nil {
			return prober.push
		}
		return func(b *vector.Batch) error {
			if !only[b.Partition] {
				return nil
			}
			return prober.push(b)
		}
	})
	if only != nil {
		probers.Only = only
	}
	probers.Labels = probers.Labels || len(tables) > 1
	if err := o.probeSide.Run(probers); err != nil || !o.join.Kind.EmitsBuildLast() {
		return err
	}
	return o.emitBuildRows(tables, sink)
}

func (o *Operator) publishFilters(tables []table) (bytes int64) {
	for key, slot := range o.filters {
		if slot == nil {
			continue
		}
		columns := make([]*vector.Vector, len(tables))
		for p := range tables {
			if columns[p] = tables[p].Columns[o.buildKeys[key]]; o.indexer.types[key].Storage() == types.AsString {
				columns[p] = fingerprint.All(columns[p])
			}
		}
		slot.Filter = keys.NewFilter(columns)
		bytes += slot.Filter.Bytes()
	}
	return bytes
}

// emitBuildRows outputs the build rows that matched, for a right semi join, or else those that did not.
func (o *Operator) emitBuildRows(tables []table, sink *pipeline.Sink) error {
	morsels, count := o.query.Morsels(len(tables), func(p int) int { return tables[p].Len })
	return o.query.Produce(sink, len(morsels), count, func(_, task int, next pipeline.Consumer) error {
		return o.emitMorsel(&tables[morsels[task].Partition], morsels[task], next)
	})
}

func (o *Operator) emitMorsel(t *table, m pipeline.Morsel, next pipeline.Consumer) error {
	wanted := o.join.Kind == physical.RightSemiJoin
	viewer, picker, out := pipeline.NewViewer(t.Columns), pipeline.NewPicker(o.outputs), pipeline.Output{Next: next}
	columns := vector.NewVectors(len(o.columns))
	for _, c := range o.outputs {
		if c < o.probeWidth {
			columns[c].Fill(o.columns[c].Type, types.Null, min(t.Len, o.query.BatchRows))
		}
	}
	var rows vector.Selection
	return o.query.Batches(m.From, m.To, func(from, to int) error {
		rows = rows[:0]
		for row := from; row < to; row++ {
			if t.isMatched(uint32(row)) == wanted {
				rows = append(rows, uint32(row-from))
			}
		}
		copy(columns[o.probeWidth:], viewer.Slice(from, to))
		return out.Push(picker.Pick(columns), rows, m.Partition)
	})
}
