package aggregate

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// samples computes an ordered-set aggregate of floats, integers or short decimals from all of a group's
// values in any order. A percentile needs only a few places in the order, so it selects their values and sorts nothing.
type samples struct {
	site function.Site
	// storage is AsFloat, AsInt, or AsDecimal with a scale.
	storage types.Storage
	scale   int
	// result may reorder the keys, of which there are some.
	result func(a *samples, s *keySample) (types.Value, error)
	// inOrder makes the accumulator for sorted rows.
	inOrder func(function.Site) function.Accumulator
	groups  []keySample
	bytes   int64
}

// keySample holds a group's values as integers that order as they do, and any direct argument.
type keySample struct {
	keys      []int64
	fraction  float64
	fractions string
}

// selecting makes the accumulators of percentile_cont, which interpolates, or of percentile_disc.
func selecting(interpolates bool) func(function.Site) function.Accumulator {
	return func(site function.Site) function.Accumulator {
		result := func(a *samples, s *keySample) (types.Value, error) { return a.percentiles(s, interpolates) }
		inOrder := lift.Accumulator(percentiles(discrete))
		if interpolates {
			inOrder = lift.Accumulator(percentiles(continuousFloat))
		}
		if a := newSamples(site, result, inOrder); a != nil {
			return a
		}
		return inOrder(site)
	}
}

// newSamples returns nil if the ordered argument's type has no keys.
func newSamples(site function.Site, result func(*samples, *keySample) (types.Value, error), inOrder func(function.Site) function.Accumulator) *samples {
	t := site.Args[len(site.Args)-1]
	a := &samples{site: site, storage: t.Storage(), result: result, inOrder: inOrder}
	if precision, scale, ok := t.PrecisionScale(); ok && precision <= numeric.MaxWordPower && scale >= 0 {
		a.storage, a.scale = types.AsDecimal, scale
	}
	if a.storage != types.AsFloat && a.storage != types.AsInt && a.storage != types.AsDecimal {
		return nil
	}
	return a
}

// keyOf gives NaN, which even a decimal may be, the greatest key. valueOf undoes it.
func (a *samples) keyOf(v *vector.Vector, row uint32) int64 {
	switch {
	case a.storage == types.AsFloat:
		return floatKey(v.Floats[row])
	case a.storage == types.AsInt || v.Storage == types.AsDecimal && v.Scale == a.scale:
		return v.Ints[row]
	}
	if digits, finite := v.NumericAt(row).Int64At(a.scale); finite {
		return digits
	}
	return math.MaxInt64
}

func (a *samples) valueOf(key int64) types.Value {
	switch {
	case a.storage == types.AsFloat:
		return lift.Float(floatOfKey(key))
	case a.storage == types.AsInt:
		return lift.Int(key)
	case key == math.MaxInt64:
		return types.Value{Numeric: numeric.NaN()}
	}
	return types.Value{Numeric: numeric.FromScaled(key, a.scale)}
}

func (a *samples) InOrder() function.Accumulator { return a.inOrder(a.site) }

func (a *samples) Rows(group uint32) iter.Seq[[]types.Value] {
	return func(yield func([]types.Value) bool) {
		s, args := &a.groups[group], make([]types.Value, len(a.site.Args), 2*len(a.site.Args))
		for _, key := range s.keys {
			args[0] = types.Value{Float: s.fraction, String: s.fractions}
			if args[len(args)-1] = a.valueOf(key); !yield(args) {
				return
			}
		}
	}
}

func (a *samples) Grow(n int)   { a.groups = vector.Extend(a.groups, n) }
func (a *samples) Clear()       { clear(a.groups); a.groups, a.bytes = a.groups[:0], 0 }
func (a *samples) Bytes() int64 { return vector.SizeOf(a.groups) + a.bytes }

func (a *samples) makeRoom(s *keySample, n int) {
	if have := len(s.keys); have+n > cap(s.keys) {
		a.bytes -= vector.SizeOf(s.keys)
		s.keys = vector.Extend(s.keys, have+n)[:have]
		a.bytes += vector.SizeOf(s.keys)
	}
}

func (a *samples) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	for _, i := range rows {
		a.add(&a.groups[groups[i]], args, i)
	}
	return nil
}

func (a *samples) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	for _, i := range rows {
		a.add(&a.groups[group], args, i)
	}
	return nil
}

func (a *samples) add(s *keySample, args []*vector.Vector, row uint32) {
	if len(s.keys) == 0 {
		direct := lift.Own(args[0].Value(row))
		s.fraction, s.fractions = direct.Float, direct.String
		a.bytes += int64(len(s.fractions))
	}
	if len(s.keys) == cap(s.keys) {
		a.makeRoom(s, 1)
	}
	s.keys = append(s.keys, a.keyOf(args[len(a.site.Args)-1], row))
}

func (a *samples) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*samples)
	for k, group := range to {
		if s, more := &a.groups[group], &source.groups[from[k]]; len(more.keys) > 0 {
			a.makeRoom(s, len(more.keys))
			*s = keySample{append(s.keys, more.keys...), more.fraction, more.fractions}
		}
	}
	return nil
}

func (a *samples) Result(out *vector.Vector, first, n int) error {
	out.Reset(a.site.Result.Storage(), n)
	for i := range n {
		s := &a.groups[first+i]
		if len(s.keys) == 0 {
			out.SetNull(uint32(i))
			continue
		}
		v, err := a.result(a, s)
		if err != nil {
			return err
		}
		out.Set(uint32(i), v)
	}
	out.Narrow(vector.All(n))
	return nil
}

func (a *samples) percentiles(s *keySample, interpolates bool) (types.Value, error) {
	r := ranker{keys: s.keys}
	pick := func(fraction float64) (types.Value, error) { return a.at(&r, fraction, interpolates), nil }
	return atFractions(a.site, types.Value{Float: s.fraction, String: s.fractions}, pick)
}

func (a *samples) at(r *ranker, fraction float64, interpolates bool) types.Value {
	value := func(rank int) types.Value {
		if a.site.Order[0].Descending {
			rank = len(r.keys) - 1 - rank
		}
		return a.valueOf(r.at(rank))
	}
	if !interpolates {
		return value(discreteRank(fraction, len(r.keys)))
	}
	position, share := math.Modf(fraction * float64(len(r.keys)-1))
	low := value(int(position))
	if share > 0 {
		low.Float += float64(share * (value(int(position)+1).Float - low.Float))
	}
	return low
}

// ranker finds keys by their places in the order. Each search leaves the keys partitioned around its place, which shortens the next.
type ranker struct {
	keys []int64
	// No key before split is greater than any from there on.
	split int
}

func (r *ranker) at(rank int) int64 {
	const fewEnoughToSort = 32
	keys, k := r.keys[:r.split], rank
	if rank >= r.split {
		keys, k = r.keys[r.split:], rank-r.split
	}
	r.split = rank + 1
	for len(keys) > fewEnoughToSort {
		pivot := keys[rand.IntN(len(keys))] //nolint:gosec // a pivot only needs to be hard to guess from the data
		below := moveToFront(keys, pivot)
		if k < below {
			keys = keys[:below]
			continue
		}
		// Only the least key has none below it. Parting off its equals then keeps the search moving.
		if below == 0 {
			if below = moveToFront(keys, pivot+1); k < below || pivot == math.MaxInt64 {
				return pivot
			}
		}
		keys, k = keys[below:], k-below
	}
	slices.Sort(keys)
	return keys[k]
}

// moveToFront moves the keys below a bound before the others, with no branch, and counts them.
func moveToFront(keys []int64, bound int64) (n int) {
	for i, key := range keys {
		keys[i], keys[n] = keys[n], key
		n += vector.Bit(key < bound)
	}
	return n
}
