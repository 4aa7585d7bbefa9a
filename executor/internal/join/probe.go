package join

import (
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/expr"
	"github.com/pail/pail/internal/physical"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// prober joins one worker's probe batches.
type prober struct {
	*Operator
	tables    []table
	finders   []finder
	keyPicker pipeline.Picker
	usable    *nullDropper
	residual  expr.Filter
	test      expr.Condition
	searcher  *searcher // nil unless the join has a band
	arms      []armProber

	batch *vector.Batch
	table *table
	// cursor holds the next build row to pair with each probe row.
	cursor []uint32
	// matched and unknown say of each probe row whether a pair passed, or left Test null.
	matched, unknown []bool
	pairs            pairs

	// view holds the vectors of the current pairs, by their place in Operator.columns.
	view, gathered []*vector.Vector
	nulls          []*vector.Vector
	mark           vector.Vector
	rows           vector.Selection
	picker         pipeline.Picker
	out            pipeline.Output
}

// pairs are candidate matches: for each selected i, the probe row probe[i] and the build row build[i].
type pairs struct {
	// probe is nil if each pair stands at its probe row, whose vectors then need no copying.
	probe, build []uint32
	selected     vector.Selection
	// spareProbe and spareBuild back the two lists when a key has several rows.
	spareProbe, spareBuild []uint32
}

func (p *pairs) probeRow(i uint32) uint32 {
	if p.probe == nil {
		return i
	}
	return p.probe[i]
}

func (o *Operator) newProber(tables []table, next pipeline.Consumer) *prober {
	p := &prober{
		Operator: o, tables: tables, finders: make([]finder, len(tables)),
		keyPicker: pipeline.NewPicker(o.probeKeys), usable: o.indexer.newNullDropper(), searcher: o.newSearcher(), arms: o.newArmProbers(),
		residual: o.query.Exprs.Filter(o.join.Residual, o.columns),
		view:     make([]*vector.Vector, len(o.columns)), gathered: vector.NewVectors(len(o.columns)),
		picker: pipeline.NewPicker(o.outputs), out: pipeline.Output{Next: next},
	}
	if o.join.Test != nil {
		p.test = o.query.Exprs.Condition(o.join.Test, o.columns)
	}
	return p
}

func (p *prober) push(b *vector.Batch) error {
	p.begin(b)
	if err := p.pair(); err != nil || !p.tracksProbeRows() {
		return err
	}
	return p.emitProbeRows()
}

func (p *prober) begin(b *vector.Batch) {
	span := b.Rows.Span()
	p.batch, p.cursor = b, vector.Resize(p.cursor, span)
	p.matched, p.unknown = vector.Resize(p.matched, span), vector.Resize(p.unknown, span)
	if p.tracksProbeRows() {
		clear(p.matched)
		clear(p.unknown)
	}
}

// pair matches the batch with the table.
func (p *prober) pair() error {
	switch found := p.find(); {
	case len(found) == 0:
		return nil
	case p.table.next == nil || p.firstMatchDecides():
		return p.matchInPlace(found)
	case p.table.arms != nil:
		return p.expandArms(found)
	case p.searcher != nil:
		return p.expandBand(found)
	default:
		return p.expand(found)
	}
}

func (p *prober) tracksProbeRows() bool {
	return p.join.Kind.KeepsUnmatchedProbe() || p.join.Kind == physical.SemiJoin
}

// firstMatchDecides reports whether equal keys are all that the join asks about.
func (p *prober) firstMatchDecides() bool {
	return !p.join.Kind.EmitsPairs() && len(p.residual) == 0 && p.test == nil
}

// find returns the probe rows whose key the build side has, with their cursors at its first row.
func (p *prober) find() vector.Selection {
	partition := 0
	if len(p.tables) > 1 {
		partition = p.batch.Partition
	}
	if p.table = &p.tables[partition]; p.table.Len == 0 {
		return nil
	}
	if p.finders[partition] == nil {
		p.finders[partition] = p.table.index.newFinder()
	}
	keys := p.keyPicker.Pick(p.batch.Columns)
	return p.table.find(p.finders[partition], keys, p.usable.drop(keys, p.batch.Rows), p.cursor)
}

// expand pairs each found row with all rows of its key, a batch of pairs at a time.
func (p *prober) expand(found vector.Selection) (err error) {
	for len(found) > 0 && err == nil {
		found, err = p.expandOnce(found)
	}
	return err
}

// expandOnce matches one batch of pairs, and returns the rows that have more.
func (p *prober) expandOnce(found vector.Selection) (vector.Selection, error) {
	limit, next := p.query.BatchRows, p.table.next
	probe, build := p.pairs.spareProbe[:0], p.pairs.spareBuild[:0]
	for len(found) > 0 && len(probe) < limit {
		i := found[0]
		row := p.cursor[i]
		if p.settled(i) {
			row = vector.NoRow
		}
		for ; row != vector.NoRow && len(probe) < limit; row = next[row] {
			probe, build = append(probe, i), append(build, row)
		}
		if p.cursor[i] = row; row == vector.NoRow {
			found = found[1:]
		}
	}
	return found, p.matchPairs(probe, build)
}

// matchInPlace pairs each of some probe rows with the build row at its cursor.
func (p *prober) matchInPlace(rows vector.Selection) error {
	if len(rows) == 0 {
		return nil
	}
	p.pairs.probe, p.pairs.build, p.pairs.selected = nil, p.cursor, rows
	return p.match()
}

// settled reports whether a probe row needs no further pair.
func (p *prober) settled(row uint32) bool {
	return !p.join.Kind.EmitsPairs() && p.tracksProbeRows() && p.matched[row]
}

func (p *prober) matchPairs(probe, build []uint32) error {
	p.pairs = pairs{probe: probe, build: build, selected: vector.All(len(probe)), spareProbe: probe, spareBuild: build}
	if err := p.query.Err(); err != nil || len(probe) == 0 {
		return err
	}
	return p.match()
}

// match tests the current pairs, notes who matched, and outputs the pairs if the join does.
func (p *prober) match() (err error) {
	clear(p.view)
	if err := p.filterPairs(); err != nil || len(p.pairs.selected) == 0 {
		return err
	}
	if p.tracksProbeRows() {
		for _, i := range p.pairs.selected {
			row := p.pairs.probeRow(i)
			if p.join.Kind == physical.SingleJoin && p.matched[row] {
				return sqlerr.New(sqlerr.CardinalityViolation, "more than one row returned by a subquery used as an expression")
			}
			p.matched[row] = true
		}
	}
	if p.table.matched != nil {
		p.markBuildRows()
	}
	if !p.join.Kind.EmitsPairs() {
		return nil
	}
	p.load(p.outputs)
	return p.out.Push(p.picker.Pick(p.view), p.pairs.selected, p.batch.Partition)
}

func (p *prober) filterPairs() (err error) {
	p.load(p.tested)
	if p.pairs.selected, err = p.residual.Select(p.view, p.pairs.selected); err != nil || p.test == nil || len(p.pairs.selected) == 0 {
		return err
	}
	var unknown vector.Selection
	p.pairs.selected, unknown, err = p.test.Test(p.view, p.pairs.selected)
	for _, i := range unknown {
		p.unknown[p.pairs.probeRow(i)] = true
	}
	return err
}

func (p *prober) markBuildRows() {
	t, wholeKey := p.table, p.firstMatchDecides() && p.table.next != nil
	for _, i := range p.pairs.selected {
		for row := p.pairs.build[i]; row != vector.NoRow && !t.isMatched(row); row = t.next[row] {
			if t.setMatched(row); !wholeKey {
				break
			}
		}
	}
}

// load puts the current pairs' vectors for some columns in view.
func (p *prober) load(columns []int) {
	for _, c := range columns {
		switch {
		case p.view[c] != nil:
			continue
		case c >= p.probeWidth:
			p.table.Gather(p.gathered[c], c-p.probeWidth, p.pairs.build, p.pairs.selected)
		case p.pairs.probe != nil:
			p.gathered[c].Gather(p.batch.Columns[c], p.pairs.probe, p.pairs.selected)
		default:
			p.view[c] = p.batch.Columns[c]
			continue
		}
		p.view[c] = p.gathered[c]
	}
}

// emitProbeRows outputs the probe rows that the join calls for by whether they matched.
func (p *prober) emitProbeRows() error {
	copy(p.view, p.batch.Columns)
	rows := p.batch.Rows
	if p.join.Kind == physical.MarkJoin {
		p.view[len(p.view)-1] = p.marks()
	} else {
		p.rows = rows.Where(p.matched, p.join.Kind == physical.SemiJoin, p.rows)
		rows = p.rows
	}
	if p.join.Kind.EmitsPairs() && len(rows) > 0 {
		copy(p.view[p.probeWidth:], p.padding(rows.Span()))
	}
	return p.out.Push(p.picker.Pick(p.view), rows, p.batch.Partition)
}

// padding returns null vectors for the build side, at least n long.
func (p *prober) padding(n int) []*vector.Vector {
	if p.nulls == nil {
		p.nulls = vector.NewVectors(len(p.buildTypes))
	}
	for c, v := range p.nulls {
		if v.Len() < n {
			v.Fill(p.buildTypes[c], types.Null, min(2*n, vector.MaxRows))
		}
	}
	return p.nulls
}

func (p *prober) marks() *vector.Vector {
	p.mark.Reset(types.AsBool, len(p.matched))
	copy(p.mark.Bools, p.matched)
	nullAware := p.join.NullAware && (p.table.Len > 0 || p.table.isPiece)
	var key *vector.Vector
	if nullAware {
		key = p.batch.Columns[p.probeKeys[0]]
	}
	for _, i := range p.batch.Rows {
		if !p.matched[i] && (p.unknown[i] || nullAware && (p.table.hasNullKey || key.IsNull(i))) {
			p.mark.SetNull(i)
		}
	}
	return &p.mark
}
