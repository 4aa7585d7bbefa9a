package aggregate

import (
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func counts() lift.Set {
	newCounter := func(function.Site) function.Accumulator { return &counter{} }
	return lift.Set{
		declare("count() int8 safe", newCounter),
		declare("count(any) int8 safe", newCounter),
		declare("regr_count(float8, float8) int8 safe", newCounter),
	}
}

type counter struct{ counts []int64 }

func (a *counter) Grow(n int)   { a.counts = vector.Extend(a.counts, n) }
func (a *counter) Clear()       { a.counts = a.counts[:0] }
func (a *counter) Bytes() int64 { return vector.SizeOf(a.counts) }

func (a *counter) Add(groups []uint32, _ []*vector.Vector, rows vector.Selection) error {
	counts := a.counts
	if !useLanes(len(counts), rows) {
		for _, i := range rows {
			counts[groups[i]]++
		}
		return nil
	}
	var partial [fewGroups][lanes]int64
	for k, i := range rows {
		partial[groups[i]%fewGroups][uint(k)%lanes]++
	}
	for group := range counts {
		for _, n := range partial[group] {
			counts[group] += n
		}
	}
	return nil
}

func (a *counter) AddTo(group uint32, _ []*vector.Vector, rows vector.Selection) error {
	a.counts[group] += int64(len(rows))
	return nil
}

func (a *counter) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*counter)
	for k, group := range to {
		a.counts[group] += source.counts[from[k]]
	}
	return nil
}

func (a *counter) Result(out *vector.Vector, first, n int) error {
	out.Reset(types.AsInt, n)
	copy(out.Ints, a.counts[first:])
	return nil
}
