package keys

import (
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Differences finds the rows of a batch that differ from stored rows in some column. Nulls equal each other.
type Differences struct {
	rows, found vector.Selection
	differs     []bool
}

// Reset begins on some rows.
func (d *Differences) Reset(rows vector.Selection) {
	d.rows, d.differs = rows, vector.Resize(d.differs, rows.Span())
	clear(d.differs)
}

// Compare notes each row i of v that is not row ids[i] of stored.
func (d *Differences) Compare(t types.Type, v, stored *vector.Vector, ids []uint32) {
	switch {
	case v.Dictionary != nil && v.Dictionary == stored.Dictionary:
		compareWords(d, t, v, stored, v.Codes, stored.Codes, ids)
	case v.Storage == stored.Storage && (v.Storage == types.AsInt || v.Storage == types.AsDecimal && v.Scale == stored.Scale):
		compareWords(d, t, v, stored, v.Ints, stored.Ints, ids)
	case v.Nulls == nil && stored.Nulls == nil && t.ComparesBytewise():
		for _, i := range d.rows {
			d.differs[i] = d.differs[i] || v.StringAt(i) != stored.StringAt(ids[i])
		}
	default:
		for _, i := range d.rows {
			d.differs[i] = d.differs[i] || !same(t, v.Value(i), stored.Value(ids[i]))
		}
	}
}

// compareWords looks at values only where their words do not show them to be the same.
func compareWords[W int64 | uint32](d *Differences, t types.Type, v, stored *vector.Vector, words, storedWords []W, ids []uint32) {
	for _, i := range d.rows {
		if id := ids[i]; words[i] != storedWords[id] || v.IsNull(i) != stored.IsNull(id) {
			d.differs[i] = d.differs[i] || !same(t, v.Value(i), stored.Value(id))
		}
	}
}

// Rows returns those that differed.
func (d *Differences) Rows() vector.Selection {
	d.found = d.rows.Where(d.differs, true, d.found)
	return d.found
}
