package sorting

import (
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/vector"
)

// rowsPerEntry is how many rows a dictionary must serve with each entry, for it to be sorted in their place.
const rowsPerEntry = 4

// rankEntries returns the place of each entry of a key's dictionary among its distinct values, or nil if that does not pay.
func rankEntries(key Key) []uint32 {
	d := key.Column.Dictionary
	if d == nil || d.Partial || len(d.Values)*rowsPerEntry > key.Column.Len() {
		return nil
	}
	var values vector.Vector
	values.Reset(key.Column.Storage, len(d.Values))
	copy(values.Strings, d.Values)
	order, _ := Order([]Key{{Column: &values, Type: key.Type}}, len(d.Values), func() error { return nil })
	ranks := make([]uint32, len(order))
	for k := 1; k < len(order); k++ {
		differs := codec.Compare(key.Type, values.Value(order[k-1]), values.Value(order[k])) != 0
		ranks[order[k]] = ranks[order[k-1]] + uint32(vector.Bit(differs))
	}
	return ranks
}

// orderByCounting is Order for a first key that has ranks. It places the rows by counting, and sorts only within each rank.
func (s *sorter) orderByCounting(n int) []uint32 {
	order, ends := s.keys[0].countingSort(n)
	if len(s.keys) == 1 {
		return order
	}
	from, largest := uint32(0), uint32(0)
	for _, to := range ends {
		from, largest = to, max(largest, to-from)
	}
	all := make([]entry, largest)
	from, s.spare = 0, make([]entry, largest)
	for _, to := range ends {
		rows, entries := order[from:to], all[:to-from]
		for i, row := range rows {
			entries[i].row = row
		}
		s.sort(entries, 1, 0)
		for i, e := range entries {
			rows[i] = e.row
		}
		from = to
	}
	return order
}

// countingSort orders n rows by a key that has ranks. It also returns where the rows of each value end.
func (key *Key) countingSort(n int) (order, ends []uint32) {
	// The ranks take the buckets from 1 on, with one for nulls on either side.
	v, buckets := key.Column, slices.Clone(key.ranks)
	for i, rank := range buckets {
		if buckets[i] = 1 + rank; key.Descending {
			buckets[i] = uint32(len(buckets)) - rank
		}
	}
	nulls := uint32((len(buckets) + 1) * vector.Bit(!key.NullsFirst))
	bucketOf := func(row uint32) uint32 {
		if v.IsNull(row) {
			return nulls
		}
		return buckets[v.Codes[row]]
	}
	order, next := make([]uint32, n), make([]uint32, len(buckets)+2)
	for row := range uint32(n) {
		next[bucketOf(row)]++
	}
	var total uint32
	for bucket, count := range next {
		next[bucket], total = total, total+count
	}
	for row := range uint32(n) {
		bucket := bucketOf(row)
		order[next[bucket]] = row
		next[bucket]++
	}
	return order, next
}
