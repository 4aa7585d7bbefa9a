package aggregate

import (
	"math"
	"math/bits"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func exactSums() lift.Set {
	newSum := func(site function.Site) function.Accumulator { return &exactSum{result: site.Result, scale: noScale} }
	newAverage := func(site function.Site) function.Accumulator {
		return &exactSum{result: site.Result, scale: noScale, average: true}
	}
	return append(lift.ForTypes("int2 int4 int8 numeric", func(_ types.Type, of func(string) string) lift.Set {
		return lift.Set{declare(of("avg(T) numeric"), newAverage)}
	}),
		declare("sum(int2) int8", newSum),
		declare("sum(int4) int8", newSum),
		declare("sum(int8) numeric", newSum),
		declare("sum(numeric) numeric", newSum),
		declare("$total(int8) int8", newSum),
	)
}

const noScale = -1

// total is a sum in 128 bits, and the number of its terms.
type total struct {
	lo    uint64
	hi    int64
	count int64
}

func (t *total) add(other total) {
	lo, carry := bits.Add64(t.lo, other.lo, 0)
	t.lo, t.hi, t.count = lo, t.hi+other.hi+int64(carry), t.count+other.count
}

func totalOf(sum, count int64) total { return total{uint64(sum), sum >> 63, count} }

func (t total) fitsInt64() bool { return t.hi == int64(t.lo)>>63 }

type wideTotal struct {
	sum   numeric.Numeric
	count int64
}

func (t *wideTotal) add(other wideTotal) {
	t.sum.Increase(&other.sum)
	t.count += other.count
}

// exactSum is sum and avg of integers and numerics.
type exactSum struct {
	result  types.Type
	average bool
	// totals sums the integers, or the decimals of the first scale to come.
	totals []total
	scale  int
	// others sums the remaining values. It is empty until there is one.
	others []wideTotal
}

func (a *exactSum) Grow(n int)   { a.totals = vector.Extend(a.totals, n) }
func (a *exactSum) Clear()       { a.totals, a.others, a.scale = a.totals[:0], a.others[:0], noScale }
func (a *exactSum) Bytes() int64 { return vector.SizeOf(a.totals) + vector.SizeOf(a.others) }

// adoptScale reports whether v holds int64 digits at the given scale, which it sets if there is none yet.
func adoptScale(scale *int, v *vector.Vector) bool {
	if v.Storage == types.AsNumeric {
		return false
	}
	own := v.Scale * vector.Bit(v.Storage == types.AsDecimal)
	if *scale == noScale {
		*scale = own
	}
	return *scale == own
}

func (a *exactSum) addOther(group uint32, t wideTotal) {
	a.others = vector.Extend(a.others, len(a.totals))
	a.others[group].add(t)
}

func (a *exactSum) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	totals, values := a.totals, args[0].Ints
	switch {
	case args[0].Storage == types.AsNumeric:
		a.others = vector.Extend(a.others, len(totals))
		for _, i := range rows {
			t := &a.others[groups[i]]
			t.sum.Increase(&args[0].Numerics[i])
			t.count++
		}
	case !adoptScale(&a.scale, args[0]):
		for _, i := range rows {
			a.addOther(groups[i], wideTotal{args[0].NumericAt(i), 1})
		}
	case !useLanes(len(totals), rows) || !addInLanes(totals, groups, values, rows):
		for _, i := range rows {
			totals[groups[i]].add(totalOf(values[i], 1))
		}
	}
	return nil
}

// addInLanes does nothing, and fails, if the values are so large that a batch of them could overflow 64 bits.
func addInLanes(totals []total, groups []uint32, values []int64, rows vector.Selection) bool {
	var partial [fewGroups][lanes]struct{ sum, count int64 }
	var used int64
	for k, i := range rows {
		v, lane := values[i], &partial[groups[i]%fewGroups][uint(k)%lanes]
		lane.sum += v
		lane.count++
		used |= v ^ v>>63
	}
	if used >= math.MaxInt64/vector.MaxRows {
		return false
	}
	for group := range totals {
		for _, lane := range partial[group] {
			totals[group].add(totalOf(lane.sum, lane.count))
		}
	}
	return true
}

func (a *exactSum) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	if args[0].Storage == types.AsNumeric {
		part := wideTotal{count: int64(len(rows))}
		for _, i := range rows {
			part.sum.Increase(&args[0].Numerics[i])
		}
		a.addOther(group, part)
		return nil
	}
	if !adoptScale(&a.scale, args[0]) {
		for _, i := range rows {
			a.addOther(group, wideTotal{args[0].NumericAt(i), 1})
		}
		return nil
	}
	var lo, hi, carry uint64
	values := args[0].Ints
	for _, i := range rows {
		lo, carry = bits.Add64(lo, uint64(values[i]), 0)
		hi, _ = bits.Add64(hi, uint64(values[i]>>63), carry)
	}
	a.totals[group].add(total{lo, int64(hi), int64(len(rows))})
	return nil
}

func (a *exactSum) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*exactSum)
	if a.scale == noScale {
		a.scale = source.scale
	}
	if a.scale == source.scale && len(source.others) == 0 {
		for k, group := range to {
			a.totals[group].add(source.totals[from[k]])
		}
		return nil
	}
	for k, group := range to {
		if t := source.wide(int(from[k])); t.count > 0 {
			a.addOther(group, t)
		}
	}
	return nil
}

// narrow is wide for a group that has values, whose sum at a's scale fits 64 bits.
func (a *exactSum) narrow(group int) (sum, count int64, ok bool) {
	t := &a.totals[group]
	return int64(t.lo), t.count, t.count > 0 && t.fitsInt64() && len(a.others) == 0
}

// wide returns the sum of all of a group's values.
func (a *exactSum) wide(group int) (all wideTotal) {
	if t := a.totals[group]; t.count > 0 {
		all = wideTotal{numeric.FromInt128(t.hi, t.lo, a.scale), t.count}
	}
	if group < len(a.others) {
		all.add(a.others[group])
	}
	return all
}

func (a *exactSum) Result(out *vector.Vector, first, n int) (err error) {
	if !a.average && len(a.others) == 0 && a.narrowResult(out, a.totals[first:first+n]) {
		return nil
	}
	if a.result.IsInteger() {
		return lift.OutOfRange(a.result)
	}
	out.Reset(types.AsNumeric, n)
	for i := 0; i < n && err == nil; i++ {
		if sum, count, ok := a.narrow(first + i); ok && a.average {
			if out.Numerics[i], ok = numeric.DivScaled(sum, a.scale, count, 0); ok {
				continue
			}
		}
		switch t := a.wide(first + i); {
		case t.count == 0:
			out.SetNull(uint32(i))
		case a.average:
			out.Numerics[i], err = numeric.Div(t.sum, numeric.FromInt(t.count))
		default:
			out.Numerics[i], err = t.sum.Checked()
		}
	}
	out.Narrow(vector.All(n))
	return err
}

// narrowResult fails if a sum needs more than 64 bits.
func (a *exactSum) narrowResult(out *vector.Vector, totals []total) bool {
	if a.result.IsInteger() {
		out.Reset(types.AsInt, len(totals))
	} else {
		out.ResetDecimal(max(a.scale, 0), len(totals))
	}
	for i, t := range totals {
		if !t.fitsInt64() {
			return false
		}
		if out.Ints[i] = int64(t.lo); t.count == 0 {
			out.SetNull(uint32(i))
		}
	}
	return true
}
