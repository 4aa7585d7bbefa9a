package join

import (
	"slices"
	"sync/atomic"

	"github.com/pail/pail/executor/internal/keys"
	"github.com/pail/pail/executor/internal/pipeline"
	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// table is one partition of the build side. Once built, only matched and sorted change.
type table struct {
	pipeline.Relation
	index index
	// sorted is nil unless the join has a band.
	sorted *lazySort
	// arms, unless nil, has a table of the same rows for each of the join's alternatives.
	arms []table
	// array backs index whenever that is one, so that a merge join's windows reuse its memory.
	array arrayIndex
	// first holds each numbered key's first row, and next each row's successor with the
	// same key, or vector.NoRow. next is nil if the keys are unique.
	first, next []uint32
	hasNullKey  bool
	// isPiece says that the build side has rows, though this table may have none.
	isPiece bool
	// matched has a bit for each row, if the join outputs build rows by whether they matched.
	matched []atomic.Uint32
	held    memory.Holding
}

func (t *table) isMatched(row uint32) bool { return t.matched[row>>5].Load()>>(row&31)&1 != 0 }

func (t *table) setMatched(row uint32) {
	if !t.isMatched(row) {
		t.matched[row>>5].Or(1 << (row & 31))
	}
}

// find returns the rows whose key the table has, and sets their cursors to its first row.
func (t *table) find(f finder, keys []*vector.Vector, rows vector.Selection, cursor []uint32) vector.Selection {
	found := f.Find(keys, rows, cursor)
	if first := t.first; first != nil {
		for _, i := range found {
			cursor[i] = first[cursor[i]]
		}
	}
	return found
}

// build indexes the table's rows.
func (o *Operator) build(t *table) error {
	if err := o.indexer.fill(t, pipeline.NewPicker(o.buildKeys).Pick(t.Columns)); err != nil || t.Len == 0 {
		return err
	}
	if o.join.Kind.EmitsBuildLast() {
		t.matched = make([]atomic.Uint32, t.Len>>5+1)
	}
	if o.join.Band != nil {
		t.sorted = &lazySort{}
	}
	if o.join.Alternatives != nil && t.Len >= leastArmRows {
		t.arms = o.indexArms(t)
	}
	return nil
}

// indexer indexes tables by some keys.
type indexer struct {
	query    *pipeline.Query
	types    []types.Type
	nullSafe []bool
}

func (x *indexer) addKey(probe, build types.Type, nullSafe bool) {
	if probe != build {
		build = build.Base()
	}
	x.types, x.nullSafe = append(x.types, build), append(x.nullSafe, nullSafe)
}

// fill gives a table its index, by a column for each key.
func (x *indexer) fill(t *table, columns []*vector.Vector) error {
	const bytesPerRow = 3 * 4 // ids, first and next
	if err := t.held.Resize(bytesPerRow * int64(t.Len)); err != nil || t.Len == 0 {
		return err
	}
	ids := make([]uint32, t.Len)
	var extent keys.Range
	if len(columns) == 1 && columns[0].Storage == types.AsInt && !x.nullSafe[0] {
		extent = keys.RangeOf(columns[0])
	}
	if fitsArray(extent) {
		t.index, t.first, t.next, t.hasNullKey = &t.array, nil, nil, extent.Count < t.Len
		if t.array.fill(columns[0], extent, ids) {
			t.next = ids
		}
		return t.held.Resize(bytesPerRow*int64(t.Len) + t.index.bytes())
	}
	if x.hasManyStrings(columns) {
		if err := t.held.Resize(bytesPerRow*int64(t.Len) + stringIndexBytes(t.Len)); err != nil {
			return err
		}
		var repeats bool
		t.first, t.next, t.hasNullKey = nil, nil, slices.Contains(columns[0].Nulls, true)
		if t.index, repeats = newStringIndex(columns[0], ids); repeats {
			t.next = ids
		}
		return nil
	}
	var number func([]*vector.Vector, vector.Selection, []uint32) vector.Selection
	t.index, number = x.newIndex(columns, extent)
	viewer, usable := pipeline.NewViewer(columns), x.newNullDropper()
	err := x.query.Batches(0, t.Len, func(from, to int) error {
		batch, all := viewer.Slice(from, to), vector.All(to-from)
		rows := usable.drop(batch, all)
		if len(rows) < len(all) {
			t.hasNullKey = true
			for i := range all {
				ids[from+i] = vector.NoRow
			}
		}
		if len(rows) > 0 {
			number(batch, rows, ids[from:to])
		}
		return t.held.Resize(bytesPerRow*int64(t.Len) + t.index.bytes())
	})
	if err != nil {
		return err
	}
	t.link(ids)
	return nil
}

// hasManyStrings reports whether a build side's keys call for a stringIndex.
func (x *indexer) hasManyStrings(columns []*vector.Vector) bool {
	if len(columns) != 1 || !x.types[0].ComparesBytewise() || x.nullSafe[0] {
		return false
	}
	v := columns[0]
	return v.Len() >= leastStringRows && (v.Dictionary == nil || len(v.Dictionary.Values) >= leastStringRows)
}

// newIndex returns an index for the keys, and the function that numbers the build rows with it.
func (x *indexer) newIndex(columns []*vector.Vector, extent keys.Range) (index, func([]*vector.Vector, vector.Selection, []uint32) vector.Selection) {
	if len(columns) == 0 {
		return noKeys{}, noKeys{}.Find
	}
	if extent.FitsBitmap() {
		ranks := newRankIndex(columns[0], extent)
		return ranks, ranks.newFinder().Find
	}
	most := columns[0].Len()
	if d := columns[0].Dictionary; d != nil && len(columns) == 1 {
		most = min(most, len(d.Values)+1) // and null
	}
	hashed := keys.NewTable(x.types, most)
	return hashIndex{hashed}, hashed.Insert
}

// link chains the rows of each key in their order. It turns ids into next.
func (t *table) link(ids []uint32) {
	t.first = slices.Repeat([]uint32{vector.NoRow}, t.index.keyCount())
	linked := 0
	for row, id := range slices.Backward(ids) {
		if id != vector.NoRow {
			ids[row], t.first[id] = t.first[id], uint32(row)
			linked++
		}
	}
	if t.next = nil; linked > len(t.first) {
		t.next = ids
	}
}

// nullDropper leaves out the rows that can match nothing, for a null in a key that is not null-safe.
type nullDropper struct {
	strict pipeline.Picker
	rows   vector.Selection
}

func (x *indexer) newNullDropper() *nullDropper {
	var strict []int
	for i, nullSafe := range x.nullSafe {
		if !nullSafe {
			strict = append(strict, i)
		}
	}
	return &nullDropper{strict: pipeline.NewPicker(strict)}
}

func (d *nullDropper) drop(keys []*vector.Vector, rows vector.Selection) vector.Selection {
	return vector.NotNull(d.strict.Pick(keys), rows, &d.rows)
}
