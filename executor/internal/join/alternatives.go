package join

import (
	"slices"

	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/vector"
)

// A join with alternatives indexes its build side once for each, and tests only the pairs that some index finds. It
// tests all pairs if there is no memory for that, or if a key cannot be computed, which is an error only for a pair that tests it.

// leastArmRows is the size from which looking a probe row up is cheaper than pairing it with every row.
const leastArmRows = 3

func (o *Operator) newArmIndexer(arm []physical.Equality) *indexer {
	x := &indexer{query: o.query}
	for _, e := range arm {
		x.addKey(e.Probe.ResultType(), e.Build.ResultType(), e.NullSafe)
	}
	return x
}

// indexArms returns a table of keys for each alternative, or nil. Their memory is added to t's.
func (o *Operator) indexArms(t *table) []table {
	arms, before := make([]table, len(o.join.Alternatives)), t.held.Bytes()
	for a, equalities := range o.join.Alternatives {
		arm := &arms[a]
		arm.Len, arm.held = t.Len, o.query.Memory.NewHolding()
		keyBytes, ok := o.computeKeys(t, arm, equalities)
		ok = ok && o.newArmIndexer(equalities).fill(arm, arm.Columns) == nil
		bytes := t.held.Bytes() + keyBytes + arm.held.Bytes()
		if arm.held.Release(); !ok || t.held.Resize(bytes) != nil {
			_ = t.held.Resize(before) // shrinking cannot fail
			return nil
		}
	}
	return arms
}

// computeKeys gives an arm its columns, and returns the memory of those that are not the table's own.
func (o *Operator) computeKeys(t, arm *table, equalities []physical.Equality) (bytes int64, ok bool) {
	for _, e := range equalities {
		if c, isColumn := e.Build.(*plan.Column); isColumn {
			arm.Columns = append(arm.Columns, t.Columns[slices.Index(o.node.Inputs[1].Columns, c)])
			continue
		}
		values, ok := o.compute(t, e.Build, func(more int64) error { return arm.held.Resize(bytes + more) })
		if !ok {
			return 0, false
		}
		arm.Columns, bytes = append(arm.Columns, &values.Vector), bytes+values.Bytes()
	}
	return bytes, true
}

// armProber looks up one worker's probe rows for one alternative.
type armProber struct {
	keys   []expr.Evaluator
	values []*vector.Vector
	usable *nullDropper
	// finder serves table.
	finder finder
	table  *table
	// cursor holds each probe row's next build row, or vector.NoRow.
	cursor, ids []uint32
}

func (o *Operator) newArmProbers() []armProber {
	arms := make([]armProber, len(o.join.Alternatives))
	for a, equalities := range o.join.Alternatives {
		arms[a].usable, arms[a].values = o.newArmIndexer(equalities).newNullDropper(), make([]*vector.Vector, len(equalities))
		for _, e := range equalities {
			arms[a].keys = append(arms[a].keys, o.query.Exprs.Evaluator(e.Probe, o.columns[:o.probeWidth]))
		}
	}
	return arms
}

// find sets the rows' cursors, unless their keys cannot be computed.
func (a *armProber) find(t *table, columns []*vector.Vector, rows vector.Selection) (err error) {
	for k, key := range a.keys {
		if a.values[k], err = key.Eval(columns, rows); err != nil {
			return err
		}
	}
	if a.table != t {
		a.table, a.finder = t, t.index.newFinder()
	}
	a.cursor, a.ids = vector.Resize(a.cursor, rows.Span()), vector.Resize(a.ids, rows.Span())
	for _, i := range rows {
		a.cursor[i] = vector.NoRow
	}
	for _, i := range t.find(a.finder, a.values, a.usable.drop(a.values, rows), a.ids) {
		a.cursor[i] = a.ids[i]
	}
	return nil
}

// expandArms is expand for a table with arms.
func (p *prober) expandArms(rows vector.Selection) error {
	for a := range p.arms {
		if p.arms[a].find(&p.table.arms[a], p.batch.Columns, rows) != nil {
			return p.expand(rows)
		}
	}
	probe, build := p.pairs.spareProbe[:0], p.pairs.spareBuild[:0]
	for _, i := range rows {
		for row := p.nextCandidate(i); row != vector.NoRow && !p.settled(i); row = p.nextCandidate(i) {
			if probe, build = append(probe, i), append(build, row); len(build) == p.query.BatchRows {
				if err := p.matchPairs(probe, build); err != nil {
					return err
				}
				probe, build = probe[:0], build[:0]
			}
		}
	}
	return p.matchPairs(probe, build)
}

// nextCandidate merges the arms' chains, which are in the order of the build rows. So a row that several arms find comes once.
func (p *prober) nextCandidate(i uint32) uint32 {
	row := vector.NoRow
	for a := range p.arms {
		row = min(row, p.arms[a].cursor[i])
	}
	for a := 0; a < len(p.arms) && row != vector.NoRow; a++ {
		if arm := &p.arms[a]; arm.cursor[i] == row {
			if arm.cursor[i] = vector.NoRow; arm.table.next != nil {
				arm.cursor[i] = arm.table.next[row]
			}
		}
	}
	return row
}

// armBytes is about what a table's arms take for each of its rows.
func (o *Operator) armBytes() int64 { return pipeline.IndexBytes * int64(len(o.join.Alternatives)) }
