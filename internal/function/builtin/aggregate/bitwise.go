package aggregate

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func bitwiseAggregates() lift.Set {
	giving := func(result func(bitsSeen) int64) func(function.Site) function.Accumulator {
		return func(function.Site) function.Accumulator { return &bitwise{result: result} }
	}
	return lift.ForTypes("int2 int4 int8", func(_ types.Type, of func(string) string) lift.Set {
		return lift.Set{
			declare(of("bit_and(T) T"), giving(func(s bitsSeen) int64 { return ^s.zeros })),
			declare(of("bit_or(T) T"), giving(func(s bitsSeen) int64 { return s.ones })),
			declare(of("bit_xor(T) T"), giving(func(s bitsSeen) int64 { return s.parity })),
		}
	})
}

// bitsSeen has the bits that were ever 0, ever 1, and 1 an odd number of times.
type bitsSeen struct{ zeros, ones, parity int64 }

func bitsOf(n int64) bitsSeen { return bitsSeen{^n, n, n} }

func (s bitsSeen) with(other bitsSeen) bitsSeen {
	return bitsSeen{s.zeros | other.zeros, s.ones | other.ones, s.parity ^ other.parity}
}

type bitwise struct {
	groups []bitsSeen
	result func(bitsSeen) int64
}

func (a *bitwise) Grow(n int)   { a.groups = vector.Extend(a.groups, n) }
func (a *bitwise) Clear()       { a.groups = a.groups[:0] }
func (a *bitwise) Bytes() int64 { return vector.SizeOf(a.groups) }

func (a *bitwise) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	for _, i := range rows {
		a.groups[groups[i]] = a.groups[groups[i]].with(bitsOf(args[0].Ints[i]))
	}
	return nil
}

func (a *bitwise) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	seen, values := a.groups[group], args[0].Ints
	for _, i := range rows {
		seen = seen.with(bitsOf(values[i]))
	}
	a.groups[group] = seen
	return nil
}

func (a *bitwise) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*bitwise)
	for k, group := range to {
		a.groups[group] = a.groups[group].with(source.groups[from[k]])
	}
	return nil
}

func (a *bitwise) Result(out *vector.Vector, first, n int) error {
	out.Reset(types.AsInt, n)
	for i, seen := range a.groups[first : first+n] {
		if out.Ints[i] = a.result(seen); seen.zeros|seen.ones == 0 {
			out.SetNull(uint32(i))
		}
	}
	return nil
}
