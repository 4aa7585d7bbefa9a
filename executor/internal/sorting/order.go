// Package sorting orders rows.
package sorting

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// BytesPerRow is the memory that Order needs for each row.
const BytesPerRow = 2*16 + 4 + 2

const (
	// wordBytes of a string go into each word. The last byte says how many remain.
	wordBytes = 7
	// radixRows is the least number of rows for which a radix sort beats comparisons.
	radixRows = 128
)

// Key is a column to sort by.
type Key struct {
	Column *vector.Vector
	Type   types.Type
	types.Direction
	// ranks, unless nil, has a word for each entry of the column's dictionary.
	ranks []uint32
}

// Order returns the numbers of n rows in sorted order. Ties keep their order.
//
// It sorts by one 64-bit word of one key at a time, and goes on to the next
// word only within ties, so most keys of most rows are never looked at.
func Order(keys []Key, n int, canceled func() error) ([]uint32, error) {
	s := newSorter(keys, canceled)
	if len(keys) > 0 && s.keys[0].ranks != nil {
		order := s.orderByCounting(n)
		return order, s.err
	}
	entries := s.allEntries(n)
	s.sort(entries, 0, 0)
	return rowsOf(entries), s.err
}

func newSorter(keys []Key, canceled func() error) sorter {
	return sorter{keys: keysInWords(keys), canceled: canceled}
}

// allEntries returns an entry for each of n rows, and makes room to sort them.
func (s *sorter) allEntries(n int) []entry {
	s.spare = make([]entry, n)
	entries := make([]entry, n)
	for i := range entries {
		entries[i].row = uint32(i)
	}
	return entries
}

func rowsOf(entries []entry) []uint32 {
	rows := make([]uint32, len(entries))
	for i, e := range entries {
		rows[i] = e.row
	}
	return rows
}

func keysInWords(keys []Key) []Key {
	keys = slices.Clone(keys)
	for k := range keys {
		if keys[k].ranks = rankEntries(keys[k]); keys[k].ranks == nil {
			keys[k].Column = inWords(keys[k])
		}
	}
	return keys
}

// inWords returns a key's column in a form whose words order as its values do.
func inWords(key Key) *vector.Vector {
	v := key.Column
	switch v.Storage {
	case types.AsInt, types.AsDecimal, types.AsFloat, types.AsBool:
		return v
	default:
		if key.Type.ComparesBytewise() {
			return v
		}
	}
	var (
		encoded vector.Vector
		arena   vector.Arena
		scratch []byte
	)
	encode := codec.KeyEncoder(key.Type)
	encoded.Reset(types.AsString, v.Len())
	encoded.Nulls = v.Nulls
	for i := range uint32(v.Len()) {
		if !v.IsNull(i) {
			scratch = encode(scratch[:0], v, i)
			encoded.Strings[i] = arena.CopyBytes(scratch)
		}
	}
	return &encoded
}

type entry struct {
	word uint64
	row  uint32
}

type sorter struct {
	keys     []Key
	spare    []entry
	canceled func() error
	err      error
}

// sort orders entries that tie on the keys before k, and on depth bytes of key k.
func (s *sorter) sort(entries []entry, k, depth int) {
	if len(entries) < 2 || k == len(s.keys) || s.err != nil {
		return
	}
	key := &s.keys[k]
	if depth == 0 && key.Column.Nulls != nil {
		var nulls []entry
		entries, nulls = s.splitNulls(entries, key)
		s.sort(nulls, k+1, 0)
	}
	loadWords(entries, key, depth)
	s.sortLoaded(entries, k, depth)
}

// sortLoaded is sort for entries that have their words.
func (s *sorter) sortLoaded(entries []entry, k, depth int) {
	s.sortWords(entries)
	key := &s.keys[k]
	isString := key.Column.Storage == types.AsString && key.ranks == nil
	for len(entries) > 0 && (isString || k+1 < len(s.keys)) {
		n := 1
		for n < len(entries) && entries[n].word == entries[0].word {
			n++
		}
		if n > 1 && isString && len(key.Column.StringAt(entries[0].row)) > depth+wordBytes {
			s.sort(entries[:n], k, depth+wordBytes)
		} else {
			s.sort(entries[:n], k+1, 0)
		}
		entries = entries[n:]
	}
}

func (s *sorter) splitNulls(entries []entry, key *Key) (values, nulls []entry) {
	front, back := entries[:0], s.spare[:0]
	for _, e := range entries {
		if key.Column.Nulls[e.row] == key.NullsFirst {
			front = append(front, e)
		} else {
			back = append(back, e)
		}
	}
	copy(entries[len(front):], back)
	if key.NullsFirst {
		return entries[len(front):], front
	}
	return front, entries[len(front):]
}

func loadWords(entries []entry, key *Key, depth int) {
	v, flip := key.Column, -uint64(vector.Bit(key.Descending))
	if key.ranks != nil {
		for i := range entries {
			entries[i].word = uint64(key.ranks[v.Codes[entries[i].row]]) ^ flip
		}
		return
	}
	for i := range entries {
		var word uint64
		switch row := entries[i].row; v.Storage {
		case types.AsString:
			word = stringWord(v.StringAt(row)[depth:])
		case types.AsFloat:
			word = floatWord(v.Floats[row])
		case types.AsBool:
			word = uint64(vector.Bit(v.Bools[row]))
		default:
			word = uint64(v.Ints[row]) ^ 1<<63
		}
		entries[i].word = word ^ flip
	}
}

func stringWord(s string) uint64 {
	if len(s) > wordBytes {
		return binary.BigEndian.Uint64([]byte(s[:8]))&^0xff | (wordBytes + 1)
	}
	word := uint64(len(s))
	for i := range len(s) {
		word |= uint64(s[i]) << (56 - 8*i)
	}
	return word
}

func floatWord(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return math.MaxUint64
	case f < 0:
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | 1<<63 // also makes -0 equal 0
}

// sortWords is stable.
func (s *sorter) sortWords(entries []entry) {
	if len(entries) < radixRows {
		insertionSort(entries)
		return
	}
	differing, descents, before := uint64(0), 0, entries[0].word
	for _, e := range entries {
		differing, descents, before = differing|(e.word^before), descents+vector.Bit(e.word < before), e.word
	}
	if descents == 0 {
		return
	}
	from, to := entries, s.spare[:len(entries)]
	for shift := 0; shift < 64 && s.err == nil; shift += 8 {
		if byte(differing>>shift) != 0 {
			distribute(to, from, shift)
			from, to, s.err = to, from, s.canceled()
		}
	}
	copy(entries, from)
}

func insertionSort(entries []entry) {
	for i, e := range entries {
		for ; i > 0 && entries[i-1].word > e.word; i-- {
			entries[i] = entries[i-1]
		}
		entries[i] = e
	}
}

// distribute is one pass of a radix sort.
func distribute(to, from []entry, shift int) {
	var places [256]uint32
	for _, e := range from {
		places[byte(e.word>>(shift&63))]++
	}
	var total uint32
	for digit, count := range places {
		places[digit], total = total, total+count
	}
	for _, e := range from {
		digit := byte(e.word >> (shift & 63))
		to[places[digit]] = e
		places[digit]++
	}
}
