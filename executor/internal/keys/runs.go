package keys

import (
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Runs finds where keys change in a stream of batches.
type Runs struct {
	types   []types.Type
	last    []types.Value
	started bool
	changes []bool
	starts  vector.Selection
}

// NewRuns returns a finder of runs. With no keys, a stream is one run.
func NewRuns(keyTypes []types.Type) *Runs {
	return &Runs{types: keyTypes, last: make([]types.Value, len(keyTypes))}
}

// Reset begins a new stream.
func (r *Runs) Reset() { r.started = false }

// Starts returns the selected rows whose key differs from that of the row before.
func (r *Runs) Starts(keys []*vector.Vector, rows vector.Selection) vector.Selection {
	r.changes = vector.Resize(r.changes, rows.Span())
	clear(r.changes)
	r.changes[rows[0]] = !r.started
	for c, v := range keys {
		if r.started && !same(r.types[c], r.last[c], v.Value(rows[0])) {
			r.changes[rows[0]] = true
		}
		r.markChanges(r.types[c], v, rows)
		r.last[c] = v.Value(rows[len(rows)-1])
		r.last[c].String = strings.Clone(r.last[c].String)
	}
	r.started, r.starts = true, rows.Where(r.changes, true, r.starts)
	return r.starts
}

func (r *Runs) markChanges(t types.Type, v *vector.Vector, rows vector.Selection) {
	changes, before := r.changes, rows[0]
	switch {
	case v.Nulls == nil && (v.Storage == types.AsInt || v.Storage == types.AsDecimal):
		for _, i := range rows[1:] {
			changes[i] = vector.Bit(changes[i])|vector.Bit(v.Ints[i] != v.Ints[before]) != 0
			before = i
		}
	case v.Nulls == nil && t.ComparesBytewise() && v.Dictionary != nil:
		for _, i := range rows[1:] {
			if v.Codes[i] != v.Codes[before] && v.StringAt(i) != v.StringAt(before) {
				changes[i] = true
			}
			before = i
		}
	case v.Nulls == nil && t.ComparesBytewise():
		for _, i := range rows[1:] {
			changes[i] = changes[i] || v.StringAt(i) != v.StringAt(before)
			before = i
		}
	default:
		for _, i := range rows[1:] {
			changes[i] = changes[i] || !same(t, v.Value(i), v.Value(before))
			before = i
		}
	}
}

func same(t types.Type, a, b types.Value) bool {
	if a.Null || b.Null {
		return a.Null == b.Null
	}
	return a == b || codec.Compare(t, a, b) == 0
}
