package keys

import "github.com/pail/pail/internal/vector"

// fewEntries is the largest dictionary for a codeIndex. Most batches of a larger one would bring an entry that it lacks.
const fewEntries = 1 << 10

// codeIndex numbers the rows of a lone key column by their codes in its dictionary, in one pass.
type codeIndex struct {
	dictionary *vector.Dictionary
	// ids has each entry's number in the table, or vector.NoRow while none is known.
	ids []uint32
}

// suits reports whether the index serves a batch, and starts on its dictionary if that is new.
func (x *codeIndex) suits(keys []*vector.Vector) bool {
	d := keys[0].Dictionary
	if len(keys) > 1 || d == nil || keys[0].Nulls != nil || len(d.Values) > fewEntries {
		return false
	}
	if d != x.dictionary || len(x.ids) != len(d.Values) {
		x.dictionary, x.ids = d, vector.Resize(x.ids, len(d.Values))
		for i := range x.ids {
			x.ids[i] = vector.NoRow
		}
	}
	return true
}

// find reports whether it has numbered every row.
func (x *codeIndex) find(codes []uint32, rows vector.Selection, ids []uint32) bool {
	known, all := x.ids, uint32(0)
	for _, i := range rows {
		id := known[codes[i]]
		ids[i], all = id, all|id
	}
	return all != vector.NoRow
}

func (x *codeIndex) learn(codes []uint32, rows vector.Selection, ids []uint32) {
	for _, i := range rows {
		x.ids[codes[i]] = ids[i]
	}
}
