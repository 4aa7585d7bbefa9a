package approximate

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// maxBuckets bounds a histogram. Values that span 32 powers of two then keep 7 bits of their fraction, so that the
// middle of a bucket is within 0.4% of each value in it.
const maxBuckets = 4096

// bucketBytes is about what an entry of a map takes.
const bucketBytes = 32

// histogram counts floats by their leading bits. It drops only as many bits as it must to stay within maxBuckets, so
// it is exact for few distinct values, and otherwise has a relative error, as DDSketch does.
type histogram struct {
	counts map[int64]int64
	// dropped is how many bits of a key its bucket leaves out. least and greatest are whole keys.
	dropped         uint8
	least, greatest int64
}

// floatKey orders as floats do in SQL, where NaN is the greatest and the two zeros are one.
func floatKey(f float64) int64 {
	n := int64(math.Float64bits(f))
	switch {
	case math.IsNaN(f):
		return math.MaxInt64
	case n < 0:
		return -(n & math.MaxInt64)
	}
	return n
}

func floatOfKey(key int64) float64 {
	if key < 0 {
		return -math.Float64frombits(uint64(-key))
	}
	return math.Float64frombits(uint64(key))
}

func (h *histogram) include(least, greatest int64) {
	if h.counts == nil {
		h.counts, h.least, h.greatest = map[int64]int64{}, least, greatest
	}
	h.least, h.greatest = min(h.least, least), max(h.greatest, greatest)
}

func (h *histogram) add(f float64) {
	key := floatKey(f)
	h.include(key, key)
	h.counts[key>>h.dropped]++
	h.coarsen(0)
}

// coarsen drops at least so many bits in all, and more while there are too many buckets.
func (h *histogram) coarsen(dropped uint8) {
	for h.dropped < dropped || len(h.counts) > maxBuckets {
		step := max(dropped, h.dropped+1) - h.dropped
		coarser := make(map[int64]int64, len(h.counts))
		for bucket, count := range h.counts {
			coarser[bucket>>step] += count
		}
		h.counts, h.dropped = coarser, h.dropped+step
	}
}

func (h *histogram) merge(other *histogram) {
	if len(other.counts) == 0 {
		return
	}
	h.include(other.least, other.greatest)
	h.coarsen(other.dropped)
	for bucket, count := range other.counts {
		h.counts[bucket>>(h.dropped-other.dropped)] += count
	}
	h.coarsen(0)
}

// at estimates what percentile_disc gives. The histogram is not empty.
func (h *histogram) at(fraction float64) float64 {
	var total int64
	for _, count := range h.counts {
		total += count
	}
	rank := int64(math.Ceil(fraction * float64(total)))
	switch {
	case rank <= 1:
		return floatOfKey(h.least)
	case rank >= total:
		return floatOfKey(h.greatest)
	}
	var first int64
	for _, bucket := range slices.Sorted(maps.Keys(h.counts)) {
		if first, rank = bucket<<h.dropped, rank-h.counts[bucket]; rank <= 0 {
			break
		}
	}
	// A bucket that begins with zero or an infinity all but surely has only that.
	if f := floatOfKey(first); f != 0 && !math.IsInf(f, 0) {
		first += 1 << h.dropped >> 1
	}
	return floatOfKey(min(max(first, h.least), h.greatest))
}

func (h *histogram) encode(dst []byte) []byte {
	dst = binary.AppendVarint(binary.AppendVarint(append(dst, quantileSketch, h.dropped), h.least), h.greatest)
	var previous int64
	for _, bucket := range slices.Sorted(maps.Keys(h.counts)) {
		dst, previous = binary.AppendVarint(binary.AppendVarint(dst, bucket-previous), h.counts[bucket]), bucket
	}
	return dst
}

// mergeEncoded reports whether it was given a result of encode.
func (h *histogram) mergeEncoded(encoded string) bool {
	if len(encoded) < 2 || encoded[0] != quantileSketch || encoded[1] >= 64 {
		return false
	}
	rest, valid := []byte(encoded[2:]), true
	next := func() int64 {
		n, size := binary.Varint(rest)
		rest, valid = rest[max(size, 0):], valid && size > 0
		return n
	}
	other := histogram{counts: map[int64]int64{}, dropped: encoded[1], least: next(), greatest: next()}
	for bucket := int64(0); valid && len(rest) > 0; {
		bucket += next()
		other.counts[bucket] = next()
		valid = valid && other.counts[bucket] > 0
	}
	if valid {
		h.merge(&other)
	}
	return valid
}
