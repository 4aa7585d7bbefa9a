package keys

import (
	"math"

	"github.com/pail/pail/internal/vector"
)

const (
	// A direct index may have directFloor entries, or directSpread for each key if that is more.
	directFloor  = 1 << 18
	directSpread = 16
	// expectedSpread is less, since a table that is told how many keys may come gets hardly more rows than that.
	expectedSpread = 4
	// outside is added to the place of a key that is out of range.
	outside = 1 << 40
)

// directIndex is an array with an entry for every key within some ranges.
type directIndex struct {
	ranges []wordRange
	// entries holds a key's number plus one. The last is spare and stays 0.
	entries []uint32
}

type wordRange struct {
	low          int64
	span, stride uint64
}

// locate writes each row's place to e.places, and reports whether all are in range.
func (d *directIndex) locate(e *encoder, words [][]int64, rows vector.Selection) bool {
	if len(d.ranges) != len(words) {
		return false
	}
	e.places = vector.Resize(e.places, rows.Span())
	places := e.places
	var all uint64
	for c, r := range d.ranges {
		column, kept := words[c], uint64(-min(c, 1)) // the first column's step replaces what the last batch left
		for _, i := range rows {
			offset := uint64(column[i] - r.low)
			step := offset * r.stride
			if offset >= r.span {
				step = outside
			}
			places[i] = places[i]&kept + step
			all |= step
		}
	}
	return all < outside
}

func (d *directIndex) place(row []int64) (place uint64) {
	for c, r := range d.ranges {
		place += uint64(row[c]-r.low) * r.stride
	}
	return place
}

// planDirect returns an index of the table's keys that also has room for a
// batch, or nil if it would be too large. Ranges that proved too narrow once
// get slack, so that keys arriving in order rebuild the index rarely.
func (t *Table) planDirect(words [][]int64, rows vector.Selection) *directIndex {
	// A small batch bounds a small input, which does not repay clearing a large array.
	limit := float64(max(min(directFloor, 256*len(rows)), directSpread*(t.count+len(rows))))
	if t.expected > 0 {
		limit = float64(expectedSpread * t.expected)
	}
	d, size := &directIndex{}, uint64(1)
	for c, column := range words {
		low, high := int64(math.MaxInt64), int64(math.MinInt64)
		for at := c; at < t.count*t.width; at += t.width {
			low, high = min(low, t.rows[at]), max(high, t.rows[at])
		}
		for _, i := range rows {
			low, high = min(low, column[i]), max(high, column[i])
		}
		if uint64(high-low) >= uint64(limit) {
			return nil
		}
		r := wordRange{low: low, span: uint64(high-low) + 1, stride: size}
		if t.count > 0 {
			slack := r.span
			if len(words) > 1 {
				slack /= 4
			}
			// Wrapping is harmless: offsets from low wrap alike.
			r.low, r.span = low-int64(slack/4), r.span+slack
		}
		if size *= r.span; float64(size) > 2*limit || size >= outside>>8 {
			return nil
		}
		d.ranges = append(d.ranges, r)
	}
	d.entries = make([]uint32, size+1)
	for id := range uint32(t.count) {
		d.entries[d.place(t.row(id))] = id + 1
	}
	return d
}
