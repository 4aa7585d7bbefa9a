package keys

import "github.com/pail/pail/internal/vector"

// encoder turns batches of keys into a table's words, for one goroutine.
type encoder struct {
	table   *Table
	columns []columnEncoder
	words   [][]int64
	// places holds each row's hash, or its place in the direct index.
	places         []uint64
	live, possible vector.Selection
	// chosen, entries and wrong serve Table.guess.
	chosen  []uint64
	entries []uint32
	wrong   vector.Selection
}

type columnEncoder struct {
	wordEncoder
	patched, flags []int64
}

func (t *Table) newEncoder() *encoder {
	e := &encoder{table: t}
	for _, column := range t.columns {
		e.columns = append(e.columns, columnEncoder{wordEncoder: newWordEncoder(column.typ, column.strings)})
	}
	return e
}

// encode returns a slice of words for each word of a row. Unless add is set,
// it leaves out the rows with a null where the table has none.
func (e *encoder) encode(keys []*vector.Vector, rows vector.Selection, add bool) ([][]int64, vector.Selection) {
	t := e.table
	e.words = vector.Extend(e.words, t.width)
	for c, v := range keys {
		live := vector.NotNull(keys[c:c+1], rows, &e.live)
		e.words[c] = e.columns[c].encode(v, live, add)
		if len(live) < len(rows) && t.columns[c].flag == 0 {
			if !add {
				e.possible = append(e.possible[:0], live...)
				rows = e.possible
				continue
			}
			var standIn int64
			if len(live) > 0 {
				standIn = e.words[c][live[0]]
			}
			t.addNullFlag(c, standIn)
			e.words = vector.Extend(e.words, t.width)
		}
		if column := t.columns[c]; column.flag != 0 {
			e.words[c], e.words[column.flag] = e.columns[c].flagNulls(v, e.words[c], rows, column.standIn)
		}
	}
	return e.words, rows
}

func (e *columnEncoder) flagNulls(v *vector.Vector, words []int64, rows vector.Selection, standIn int64) (patched, flags []int64) {
	e.flags = vector.Resize(e.flags, rows.Span())
	if clear(e.flags); v.Nulls == nil {
		return words, e.flags
	}
	e.patched = vector.Resize(e.patched, rows.Span())
	for _, i := range rows {
		word := words[i]
		if v.Nulls[i] {
			word, e.flags[i] = standIn, 1
		}
		e.patched[i] = word
	}
	return e.patched, e.flags
}

func (e *encoder) hash(words [][]int64, rows vector.Selection) []uint64 {
	e.places = vector.Resize(e.places, rows.Span())
	n := min(len(rows), overlappedRows)
	e.chosen, e.entries, e.wrong = vector.Resize(e.chosen, n), vector.Resize(e.entries, n), vector.Resize(e.wrong, n)
	hashes := e.places
	for _, i := range rows {
		hashes[i] = mix(0, words[0][i])
	}
	for _, column := range words[1:] {
		for _, i := range rows {
			hashes[i] = mix(hashes[i], column[i])
		}
	}
	return hashes
}
