package keys

import (
	"iter"
	"math"
	"math/bits"

	"github.com/pail/pail/internal/simd"
	"github.com/pail/pail/internal/vector"
)

const (
	// A bitmap may have bitmapFloor bits, or bitmapSpread for each key if that is more.
	bitmapFloor  = 1 << 23
	bitmapSpread = 64
	// bloomBits for each key, with three set in one word, let about 1% of other keys through.
	bloomBits = 16
)

// Range is the extent of a column of integers, leaving out nulls.
type Range struct {
	Min, Max int64
	Count    int
}

// RangeOf measures integer vectors.
func RangeOf(columns ...*vector.Vector) Range {
	r := Range{Min: math.MaxInt64, Max: math.MinInt64}
	for key := range present(columns) {
		r.Min, r.Max, r.Count = min(r.Min, key), max(r.Max, key), r.Count+1
	}
	return r
}

func present(columns []*vector.Vector) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for _, v := range columns {
			for i, key := range v.Ints {
				if (v.Nulls == nil || !v.Nulls[i]) && !yield(key) {
					return
				}
			}
		}
	}
}

// Width is the offset of Max from Min.
func (r Range) Width() uint64 { return uint64(r.Max - r.Min) }

// FitsBitmap reports whether a bit for every value of the range is worth its memory.
func (r Range) FitsBitmap() bool {
	return r.Count > 0 && r.Width() < uint64(max(min(bitmapFloor, r.Count<<16), bitmapSpread*r.Count))
}

// Filter passes every key of a join's build side, and few others.
type Filter struct {
	Range
	// words is a bitmap of the range or, if shift is set, a Bloom filter.
	words []uint64
	shift uint
}

// FilterSlot is where a join leaves a Filter for a scan, before the scan runs.
// A join that spills leaves it empty.
type FilterSlot struct{ Filter *Filter }

// NewFilter returns the filter for the integers in some vectors.
func NewFilter(columns []*vector.Vector) *Filter {
	f := &Filter{Range: RangeOf(columns...)}
	if f.FitsBitmap() {
		f.words = make([]uint64, f.Width()>>6+2)
		for key := range present(columns) {
			offset := uint64(key - f.Min)
			f.words[offset>>6] |= 1 << (offset & 63)
		}
		return f
	}
	power := bits.Len(uint(f.Count*bloomBits/64 + 1))
	f.words, f.shift = make([]uint64, 1<<power), uint(64-power)
	for key := range present(columns) {
		hash := mix(0, key)
		f.words[hash>>f.shift] |= bloomMask(hash)
	}
	return f
}

func bloomMask(hash uint64) uint64 { return 1<<(hash&63) | 1<<(hash>>6&63) | 1<<(hash>>12&63) }

// Bytes is the memory that the filter holds.
func (f *Filter) Bytes() int64 { return vector.SizeOf(f.words) }

// Select returns the selected rows that may have a match, in out's memory. out may be rows.
func (f *Filter) Select(keys []int64, rows, out vector.Selection) vector.Selection {
	out = vector.Resize(out, len(rows))
	words, n := f.words, 0
	if f.shift != 0 {
		for _, i := range rows {
			hash := mix(0, keys[i])
			out[n] = i
			n += vector.Bit(bloomMask(hash)&^words[hash>>(f.shift&63)] == 0)
		}
		return out[:n]
	}
	low, beyond := f.Min, f.Width()+1
	if rows.Dense() {
		return out[:simd.SelectMembers(out, keys[:len(rows)], words, low, beyond)]
	}
	for _, i := range rows {
		offset := Clamp(uint64(keys[i]-low), beyond)
		out[n] = i
		n += int(words[offset>>6] >> (offset & 63) & 1)
	}
	return out[:n]
}

// Clamp is min, with no branch even where the result addresses memory.
func Clamp(offset, limit uint64) uint64 {
	excess, borrow := bits.Sub64(offset, limit, 0)
	return limit + excess&-borrow
}
