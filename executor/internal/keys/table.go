package keys

import (
	"math/bits"
	"slices"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Table numbers distinct keys from 0 in the order of their arrival. Nulls equal each other.
//
// A key is held as a row of words: one for each column, and a flag for each
// column that has had a null. While the words' ranges are small, they index an
// array directly; otherwise they are hashed. A lone column of strings needs neither.
type Table struct {
	columns         []tableColumn
	width           int
	rows            []int64
	count, expected int

	// wordsAreIDs is set while the key is one interned string that has not been null. rows is then empty.
	wordsAreIDs bool
	direct      *directIndex // nil while hashing
	slots       slots

	encoder *encoder
	fresh   vector.Selection
	byCode  codeIndex
}

type tableColumn struct {
	typ     types.Type
	strings *stringSet
	// flag is the place of the column's null flag in a row, or 0 if it has none.
	flag int
	// standIn is the word of a null: one that is in use, so that nulls widen no range.
	standIn int64
}

// NewTable returns an empty table for keys of one or more columns. expected, unless 0, is the most keys that it will get.
func NewTable(keyTypes []types.Type, expected int) *Table {
	t := &Table{width: len(keyTypes), direct: &directIndex{}, expected: expected}
	for _, typ := range keyTypes {
		column := tableColumn{typ: typ}
		if isInterned(typ) {
			t.wordsAreIDs = len(keyTypes) == 1 && typ.ID != types.NumericID // whole numerics are their own words
			column.strings = newStringSet(expected * vector.Bit(t.wordsAreIDs))
		}
		t.columns = append(t.columns, column)
	}
	t.encoder = t.newEncoder()
	return t
}

// Len is the number of distinct keys.
func (t *Table) Len() int { return t.count }

// VariedStrings returns a column of strings in which most of the keys differ, or -1.
func (t *Table) VariedStrings() int {
	return slices.IndexFunc(t.columns, func(c tableColumn) bool { return c.strings != nil && 4*c.strings.len() > 3*t.count })
}

// Bytes is the memory that the table holds.
func (t *Table) Bytes() int64 {
	bytes := vector.SizeOf(t.rows) + vector.SizeOf(t.slots.table)
	if t.direct != nil {
		bytes += vector.SizeOf(t.direct.entries)
	}
	for _, column := range t.columns {
		if column.strings != nil {
			bytes += column.strings.bytes()
		}
	}
	return bytes
}

// Insert sets ids[i] to the number of each selected row's key, and returns the rows that brought new keys.
func (t *Table) Insert(keys []*vector.Vector, rows vector.Selection, ids []uint32) vector.Selection {
	t.fresh = t.fresh[:0]
	if t.byCode.suits(keys) {
		if t.byCode.find(keys[0].Codes, rows, ids) {
			return t.fresh
		}
		defer t.byCode.learn(keys[0].Codes, rows, ids)
	}
	words, _ := t.encoder.encode(keys, rows, true)
	if t.wordsAreIDs {
		t.insertNumbered(words[0], rows, ids)
		return t.fresh
	}
	if t.direct == nil && !t.slots.fits(t.count+len(rows)) || t.direct != nil && !t.direct.locate(t.encoder, words, rows) {
		t.reindex(words, rows)
	}
	if t.direct != nil {
		t.insertDirect(words, rows, ids)
	} else {
		t.insertHashed(words, rows, ids)
	}
	return t.fresh
}

// reindex makes room for a batch: in a direct index if one would now be small enough.
func (t *Table) reindex(words [][]int64, rows vector.Selection) {
	if t.direct = t.planDirect(words, rows); t.direct != nil {
		t.slots = slots{}
		t.direct.locate(t.encoder, words, rows)
		return
	}
	refill := t.slots.table == nil
	t.slots.grow(max(2*t.count+len(rows), t.expected))
	for id := 0; refill && id < t.count; id++ {
		var hash uint64
		for _, word := range t.row(uint32(id)) {
			hash = mix(hash, word)
		}
		t.slots.place(tagged(hash, uint32(id)))
	}
}

func (t *Table) row(id uint32) []int64 { return t.rows[int(id)*t.width:][:t.width] }

func (t *Table) add(words [][]int64, row uint32) uint32 {
	id := uint32(t.count)
	t.count++
	if need := t.count * t.width; need > len(t.rows) {
		t.rows = vector.Extend(t.rows, max(2*need, t.expected*t.width))
	}
	stored := t.row(id)
	for c, column := range words {
		stored[c] = column[row]
	}
	t.fresh = append(t.fresh, row)
	return id
}

// insertNumbered takes the numbers that the string set has given. The next unused one is that of a new key.
func (t *Table) insertNumbered(numbers []int64, rows vector.Selection, ids []uint32) {
	fresh, before, count := vector.Resize(t.fresh, len(rows)), t.count, t.count
	for _, i := range rows {
		ids[i], fresh[count-before] = uint32(numbers[i]), i
		count += vector.Bit(numbers[i] == int64(count))
	}
	t.fresh, t.count = fresh[:count-before], count
}

func (t *Table) insertDirect(words [][]int64, rows vector.Selection, ids []uint32) {
	entries, places := t.direct.entries, t.encoder.places
	for _, i := range rows {
		entry := entries[places[i]]
		if entry == 0 {
			entry = t.add(words, i) + 1
			entries[places[i]] = entry
		}
		ids[i] = entry - 1
	}
}

func (t *Table) insertHashed(words [][]int64, rows vector.Selection, ids []uint32) {
	hashes := t.encoder.hash(words, rows)
	for some := range slices.Chunk(rows, overlappedRows) {
		for _, i := range t.guess(t.encoder, hashes, words, some, ids) {
			at, found := t.probe(hashes[i], words, i)
			if !found {
				t.slots.table[at] = tagged(hashes[i], t.add(words, i))
			}
			ids[i] = entryOf(t.slots.table[at])
		}
	}
}

// overlappedRows are looked up together. They are enough for their cache misses to overlap, and so few that the
// pages of a large table that they touch stay in the processor's TLB.
const overlappedRows = 256

// guess sets each row's id to the likeliest, and returns the rows for which that is wrong.
// Its loads depend on no branch, so their cache misses overlap.
func (t *Table) guess(e *encoder, hashes []uint64, words [][]int64, rows vector.Selection, ids []uint32) vector.Selection {
	if t.count == 0 {
		return rows
	}
	for k, i := range rows {
		e.chosen[k] = hashes[i]
	}
	entries, differences := e.entries[:len(rows)], e.chosen[:len(rows)]
	t.slots.likeliest(differences, entries)
	clear(differences)
	for c, column := range words {
		stored, width := t.rows[c:], t.width
		for k, entry := range entries {
			differences[k] |= uint64(stored[int(entry)*width] ^ column[rows[k]])
		}
	}
	n := 0
	for k, i := range rows {
		ids[i], e.wrong[n] = entries[k], i
		n += vector.Bit(differences[k] != 0)
	}
	return e.wrong[:n]
}

// probe returns the slot that holds a row's key, or the empty one where it belongs.
func (t *Table) probe(hash uint64, words [][]int64, row uint32) (at uint64, found bool) {
search:
	for at = t.slots.start(hash); t.slots.table[at] != 0; at = t.slots.next(at) {
		if slot := t.slots.table[at]; (slot^hash)&tagMask == 0 {
			for c, word := range t.row(entryOf(slot)) {
				if words[c][row] != word {
					continue search
				}
			}
			return at, true
		}
	}
	return at, false
}

// addNullFlag widens every row, and forces the next lookup to rebuild the index.
func (t *Table) addNullFlag(c int, standIn int64) {
	for id := 0; t.wordsAreIDs && id < t.count; id++ {
		t.rows = append(t.rows, int64(id))
	}
	if t.wordsAreIDs = false; t.count > 0 {
		standIn = t.row(0)[c]
	}
	t.columns[c].flag, t.columns[c].standIn = t.width, standIn
	wider := make([]int64, t.count*(t.width+1))
	for id := range t.count {
		copy(wider[id*(t.width+1):], t.row(uint32(id)))
	}
	t.rows, t.width, t.direct, t.slots = wider, t.width+1, &directIndex{}, slots{}
}

// Finder looks keys up in a table that no longer changes, for one goroutine.
type Finder struct {
	encoder *encoder
	found   vector.Selection
}

// NewFinder returns a finder.
func (t *Table) NewFinder() *Finder { return &Finder{encoder: t.newEncoder()} }

// Find returns the selected rows whose key the table has, and sets their ids.
func (f *Finder) Find(keys []*vector.Vector, rows vector.Selection, ids []uint32) vector.Selection {
	t := f.encoder.table
	if t.count == 0 {
		return nil
	}
	words, rows := f.encoder.encode(keys, rows, false)
	f.found = vector.Resize(f.found, len(rows))
	n := 0
	if t.wordsAreIDs {
		for _, i := range rows {
			ids[i], f.found[n] = uint32(words[0][i]), i
			n += vector.Bit(words[0][i] != unseen)
		}
		return f.found[:n]
	}
	if t.direct != nil {
		t.direct.locate(f.encoder, words, rows)
		entries, places := t.direct.entries, f.encoder.places
		for _, i := range rows {
			entry := entries[min(places[i], uint64(len(entries)-1))]
			ids[i], f.found[n] = entry-1, i
			n += vector.Bit(entry != 0)
		}
		return f.found[:n]
	}
	hashes := f.encoder.hash(words, rows)
	for some := range slices.Chunk(rows, overlappedRows) {
		for _, i := range t.guess(f.encoder, hashes, words, some, ids) {
			at, _ := t.probe(hashes[i], words, i)
			ids[i] = entryOf(t.slots.table[at])
		}
	}
	for _, i := range rows {
		f.found[n] = i
		n += vector.Bit(ids[i] != vector.NoRow)
	}
	return f.found[:n]
}

// mix folds a word into a hash by one wide multiplication.
func mix(hash uint64, word int64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(hash^uint64(word)^0x2d358dccaa6c78a5, odd)
	return high ^ low
}
