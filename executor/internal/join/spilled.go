package join

import (
	"cmp"
	"slices"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/executor/internal/sorting"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// runSpilled joins a build side that is in a file. A grace join loses the order of the probe side,
// so an ordered join goes by rounds, or else sorts its rows again.
func (o *Operator) runSpilled(build *pipeline.Overflow, sink *pipeline.Sink) error {
	if len(o.node.Ordering.Keys) == 0 && !sink.Order {
		return (&grace{Operator: o, built: build}).Run(sink)
	}
	if o.partitions > 1 && repeatable(o.node.Inputs[0]) && o.largest(build) < o.query.Memory.Limit()/4 {
		return o.runRounds(build, sink)
	}
	sort := &physical.Sort{}
	for _, key := range o.node.Ordering.Keys {
		if members := key.Columns.Pick(o.node.Columns); len(members) > 0 {
			sort.Keys = append(sort.Keys, plan.SortKey{Column: members[0], Direction: key.Direction})
		}
	}
	return (&sorting.Operator{Query: o.query, Node: o.node, Sort: sort, Input: &grace{Operator: o, built: build}}).Run(sink)
}

// repeatable reports whether a node may be run for some labels at a time. A limit or a volatile function
// might keep other rows each time, and under a hash exchange each run would do the work of all labels.
func repeatable(node *physical.Node) bool {
	ok := true
	node.Walk(func(n *physical.Node) {
		switch op := n.Operator.(type) {
		case *physical.Limit:
			ok = false
		case *physical.Exchange:
			ok = ok && op.Mode != physical.Hash
		}
		ok = ok && !slices.ContainsFunc(physical.Expressions(n.Operator), plan.IsVolatile)
	})
	return ok
}

func (o *Operator) largest(build *pipeline.Overflow) (largest int64) {
	for p := range o.partitions {
		_, bytes := build.Size(p)
		largest = max(largest, bytes)
	}
	return largest
}

// runRounds joins as many partitions at a time as fit, and runs the probe side anew for each round's labels.
func (o *Operator) runRounds(build *pipeline.Overflow, sink *pipeline.Sink) error {
	for p := 0; p < o.partitions; {
		only, room := make([]bool, o.partitions), o.query.Memory.Share()/2
		for first := p; p < o.partitions; p++ {
			_, bytes := build.Size(p)
			if room -= bytes; room < 0 && p > first && bytes > 0 {
				break
			}
			only[p] = true
		}
		if err := o.runRound(build, only, sink); err != nil {
			return err
		}
	}
	return nil
}

func (o *Operator) runRound(build *pipeline.Overflow, only []bool, sink *pipeline.Sink) error {
	rows := o.query.NewCollection(o.buildTypes, o.partitions)
	defer rows.Release()
	err := o.query.Parallel(o.partitions, build.Len(), func(worker, p int) error {
		if !only[p] {
			return nil
		}
		return build.Read(p, func(b *vector.Batch) error { return rows.At(worker, p).Append(b.Columns, b.Rows) })
	})
	if err != nil {
		return err
	}
	return o.runHeld(rows, only, sink)
}

// grace cuts each partition of both sides into pieces by a hash of the keys, and joins each pair of pieces as a task.
type grace struct {
	*Operator
	built, probe *pipeline.Overflow
	// cuts is the number of pieces of each partition.
	cuts int
	// labeled is set if the probe rows have labels that the build side lacks. They are then stored as a last column.
	labeled    bool
	hasNullKey bool
}

// Run implements pipeline.Operator.
func (g *grace) Run(sink *pipeline.Sink) error {
	g.cuts, g.labeled = g.query.Pieces(g.built.Len(), g.largest(g.built)), sink.Labels && g.partitions == 1
	if len(g.join.Keys) == 0 {
		g.cuts = 1
	}
	if g.cuts > 1 || g.join.NullAware {
		pieces := g.query.NewOverflow(g.buildTypes, g.partitions*g.cuts)
		defer pieces.Release()
		if err := g.cutBuild(pieces); err != nil {
			return err
		}
		g.built.Release()
		g.built = pieces
	}
	columns := plan.TypesOf(g.columns[:g.probeWidth])
	if g.labeled {
		columns = append(columns, types.Int8)
	}
	g.probe = g.query.NewOverflow(columns, g.built.Partitions())
	defer g.probe.Release()
	if err := g.cutProbe(); err != nil {
		return err
	}
	return g.query.Produce(sink, g.built.Partitions(), g.built.Len()+g.probe.Len(), func(_, piece int, next pipeline.Consumer) error {
		return g.joinPiece(piece, next)
	})
}

// cutter returns what adds one worker's batches to their pieces.
func (g *grace) cutter(worker int, keyPlaces []int, pieces *pipeline.Overflow) pipeline.PushFunc {
	router, picker := keys.NewPieceRouter(g.indexer.types, g.cuts), pipeline.NewPicker(keyPlaces)
	return func(b *vector.Batch) error {
		first := 0
		if g.partitions > 1 {
			first = b.Partition * g.cuts
		}
		for rows := range g.query.Cut(b.Columns, b.Rows) {
			if err := pieces.AddEach(worker, first, b.Columns, router.Split(picker.Pick(b.Columns), rows)); err != nil {
				return err
			}
		}
		return nil
	}
}

func (g *grace) cutBuild(pieces *pipeline.Overflow) error {
	hasNullKey := make([]bool, g.query.Workers())
	err := g.built.Run(g.query.NewSink(pipeline.Needs{}, func(worker int) pipeline.Consumer {
		cut := g.cutter(worker, g.buildKeys, pieces)
		return pipeline.PushFunc(func(b *vector.Batch) error {
			hasNullKey[worker] = hasNullKey[worker] || slices.Contains(b.Columns[g.buildKeys[0]].Nulls, true)
			return cut(b)
		})
	}))
	if g.hasNullKey = slices.Contains(hasNullKey, true); err != nil {
		return err
	}
	return pieces.Seal()
}

func (g *grace) cutProbe() error {
	for _, slot := range g.filters {
		if slot != nil {
			slot.Filter = nil
		}
	}
	err := g.probeSide.Run(g.query.NewSink(pipeline.Needs{Labels: g.labeled || g.partitions > 1}, func(worker int) pipeline.Consumer {
		cut := g.cutter(worker, g.probeKeys, g.probe)
		if !g.labeled {
			return cut
		}
		var label vector.Vector
		return pipeline.PushFunc(func(b *vector.Batch) error {
			label.Fill(types.Int8, types.Value{Int: int64(b.Partition)}, b.Rows.Span())
			return cut(&vector.Batch{Columns: append(slices.Clip(b.Columns), &label), Rows: b.Rows})
		})
	}))
	if err != nil {
		return err
	}
	return g.probe.Seal()
}

// joinPiece joins a piece whole, if it fits, and otherwise by chunks.
func (g *grace) joinPiece(piece int, next pipeline.Consumer) error {
	rows, held := g.query.NewBuffer(g.buildTypes), g.query.Memory.NewHolding()
	defer func() { rows.Release(); held.Release() }()
	var earlier *outcomes
	left, _ := g.built.Size(piece)
	err := g.built.Read(piece, func(b *vector.Batch) error {
		left -= int64(len(b.Rows))
		if err := rows.Append(b.Columns, b.Rows); err != nil || left == 0 || !g.isFullChunk(rows) {
			return err
		}
		probed, _ := g.probe.Size(piece)
		if err := held.Resize(2 * outcomeBytes(probed)); err != nil {
			return err
		}
		earlier = cmp.Or(earlier, &outcomes{})
		err := g.joinChunk(piece, rows.Relation, earlier, false, next)
		rows.Release()
		rows = g.query.NewBuffer(g.buildTypes)
		return err
	})
	if err != nil {
		return err
	}
	return g.joinChunk(piece, rows.Relation, earlier, true, next)
}

// joinChunk joins some build rows of a piece with all of its probe rows. earlier is nil if they are all of its build rows.
func (g *grace) joinChunk(piece int, rows pipeline.Relation, earlier *outcomes, last bool, next pipeline.Consumer) error {
	tables := []table{{Relation: rows, held: g.query.Memory.NewHolding(), isPiece: true}}
	t, partition := &tables[0], piece/g.cuts
	defer t.held.Release()
	if err := g.build(t); err != nil {
		return err
	}
	t.hasNullKey = g.hasNullKey
	prober := g.newProber(tables, next)
	push := pipeline.PushFunc(prober.push)
	if earlier != nil {
		earlier.next, push = 0, func(b *vector.Batch) error { return prober.pushToChunk(b, earlier, last) }
	}
	err := g.probe.Read(piece, func(b *vector.Batch) error {
		if g.labeled {
			return g.pushByLabel(b, push)
		}
		b.Partition = partition
		return push(b)
	})
	if err != nil || !g.join.Kind.EmitsBuildLast() {
		return err
	}
	return g.emitMorsel(t, pipeline.Morsel{Partition: partition, To: t.Len}, next)
}

// pushByLabel pushes each run of stored rows that have one label.
func (g *grace) pushByLabel(b *vector.Batch, push pipeline.PushFunc) error {
	labels := b.Columns[g.probeWidth].Ints
	for from, end := 0, 1; from < len(labels); end++ {
		if end < len(labels) && labels[end] == labels[from] {
			continue
		}
		if err := push(&vector.Batch{Columns: b.Columns[:g.probeWidth], Rows: b.Rows[from:end], Partition: int(labels[from])}); err != nil {
			return err
		}
		from = end
	}
	return nil
}
