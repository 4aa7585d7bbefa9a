package approximate

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func distinctCounts() lift.Set {
	declare := func(signature string, ofSketches bool) *function.Function {
		f := lift.Declare(signature)
		f.Aggregate = func(site function.Site) function.Accumulator {
			return &distinctCounter{site: site, ofSketches: ofSketches}
		}
		return f
	}
	return append(lift.Alias(declare("approx_count_distinct(anyelement) int8 safe compares", false), "approx_distinct"),
		declare("approx_count_distinct_state(anyelement) bytea safe compares", false),
		declare("approx_count_distinct_merge(bytea) int8", true),
		declare("approx_count_distinct_merge_state(bytea) bytea", true),
	)
}

// distinctCounter takes values or stored sketches, and gives counts or sketches.
type distinctCounter struct {
	site       function.Site
	ofSketches bool
	groups     []hyperLogLog
	bytes      int
	hashes     []uint64
	key        []byte
}

func (a *distinctCounter) Grow(n int)   { a.groups = vector.Extend(a.groups, n) }
func (a *distinctCounter) Clear()       { clear(a.groups); a.groups, a.bytes = a.groups[:0], 0 }
func (a *distinctCounter) Bytes() int64 { return vector.SizeOf(a.groups) + int64(a.bytes) }

// mix is the last step of SplitMix64.
func mix(n uint64) uint64 {
	n += 0x9e3779b97f4a7c15
	n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	return n ^ n>>31
}

// fifths returns one over a power of 5, modulo 2 to the 64th.
func fifths(power int) uint64 {
	product := uint64(1)
	for range power {
		product *= 0xcccccccccccccccd
	}
	return product
}

// hashDecimal gives 1.0 and 1.00 the hash of the integer 1. It divides by ten's twos and fives apart, which needs no
// branch, as stripping zeros would. fifths is that of the scale.
func hashDecimal(digits int64, scale int, fifths uint64) uint64 {
	twos := bits.TrailingZeros64(uint64(digits))
	odd, exponent := uint64(digits>>twos)*fifths, twos-scale
	if digits == 0 {
		exponent = 0
	}
	return mix(odd<<max(exponent, 0) + uint64(min(exponent, 0))*0xd1342543de82ef95)
}

// hash returns a hash for each of the rows, in their order. Equal values have equal hashes.
func (a *distinctCounter) hash(v *vector.Vector, rows vector.Selection) []uint64 {
	t := a.site.Args[0]
	a.hashes = vector.Resize(a.hashes, len(rows))
	hashes := a.hashes
	switch {
	case t.ID == types.EnumID: // by label, whose place may change while a sketch is kept
		labels := t.Definition().Labels
		for k, i := range rows {
			hashes[k] = xxh3.HashString(labels[v.Ints[i]])
		}
	case v.Storage == types.AsInt:
		for k, i := range rows {
			hashes[k] = mix(uint64(v.Ints[i]))
		}
	case v.Storage == types.AsDecimal:
		factor := fifths(v.Scale)
		for k, i := range rows {
			hashes[k] = hashDecimal(v.Ints[i], v.Scale, factor)
		}
	case v.Storage == types.AsFloat:
		for k, i := range rows {
			hashes[k] = mix(uint64(floatKey(v.Floats[i])))
		}
	case t.ComparesBytewise():
		for k, i := range rows {
			hashes[k] = xxh3.HashString(v.Strings[i])
		}
	default:
		for k, i := range rows {
			hashes[k] = a.hashValue(t, v.Value(i))
		}
	}
	return hashes
}

func (a *distinctCounter) hashValue(t types.Type, v types.Value) uint64 {
	if t.ID == types.NumericID && v.Numeric.IsFinite() {
		if digits, scale, ok := v.Numeric.Trim().Scaled(); ok {
			return hashDecimal(digits, scale, fifths(scale))
		}
	}
	a.key = codec.AppendKey(a.key[:0], t, v)
	return xxh3.Hash(a.key)
}

func (a *distinctCounter) add(s *hyperLogLog, hash uint64) {
	a.bytes -= s.bytes()
	s.add(hash)
	a.bytes += s.bytes()
}

func (a *distinctCounter) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) (err error) {
	if a.ofSketches {
		for k := 0; k < len(rows) && err == nil; k++ {
			err = a.AddTo(groups[rows[k]], args, rows[k:k+1])
		}
		return err
	}
	for k, hash := range a.hash(args[0], rows) {
		if s := &a.groups[groups[rows[k]]]; s.dense != nil {
			addDense(s.dense, hash)
		} else if len(s.codes) < cap(s.codes) {
			s.codes = append(s.codes, codeOf(hash))
		} else {
			a.add(s, hash)
		}
	}
	return nil
}

func (a *distinctCounter) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	s := &a.groups[group]
	defer func(before int) { a.bytes += s.bytes() - before }(s.bytes())
	if a.ofSketches {
		for _, i := range rows {
			if !s.mergeEncoded(args[0].Strings[i]) {
				return errNoSketch("approx_count_distinct_state")
			}
		}
		return nil
	}
	hashes := a.hash(args[0], rows)
	for ; len(hashes) > 0 && s.dense == nil; hashes = hashes[1:] {
		s.add(hashes[0])
	}
	dense := s.dense
	for _, hash := range hashes {
		addDense(dense, hash)
	}
	return nil
}

func (a *distinctCounter) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*distinctCounter)
	for k, group := range to {
		s := &a.groups[group]
		a.bytes -= s.bytes()
		s.merge(&source.groups[from[k]])
		a.bytes += s.bytes()
	}
	return nil
}

func (a *distinctCounter) Result(out *vector.Vector, first, n int) error {
	out.Reset(a.site.Result.Storage(), n)
	for i := range n {
		if s := a.groups[first+i]; a.site.Result == types.Bytea { // a copy, whose memory does not last
			out.Strings[i] = vector.Borrow(s.encode(nil))
		} else {
			out.Ints[i] = s.estimate()
		}
	}
	return nil
}
