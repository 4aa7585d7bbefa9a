package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// floatPercentile is percentile_cont of floats. It needs only two neighbours in the order, so it selects them and sorts nothing.
type floatPercentile struct {
	descending bool
	groups     []floatSample
	bytes      int64
}

type floatSample struct {
	// values leaves out NaN, which is only counted.
	values   []float64
	nans     int
	fraction float64
}

func declareFloatPercentile() *function.Function {
	f := declare("percentile_cont(float8, float8) float8", func(site function.Site) function.Accumulator {
		return &floatPercentile{descending: site.Order[0].Descending}
	})
	f.TakesAnyOrder = true
	return f
}

func (a *floatPercentile) Grow(n int)   { a.groups = vector.Extend(a.groups, n) }
func (a *floatPercentile) Clear()       { clear(a.groups); a.groups, a.bytes = a.groups[:0], 0 }
func (a *floatPercentile) Bytes() int64 { return vector.SizeOf(a.groups) + a.bytes }

func (a *floatPercentile) makeRoom(s *floatSample, n int) {
	if have := len(s.values); have+n > cap(s.values) {
		a.bytes -= vector.SizeOf(s.values)
		s.values = vector.Extend(s.values, have+n)[:have]
		a.bytes += vector.SizeOf(s.values)
	}
}

func (a *floatPercentile) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	for k, i := range rows {
		a.add(&a.groups[groups[i]], args, rows[k:k+1])
	}
	return nil
}

func (a *floatPercentile) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	a.add(&a.groups[group], args, rows)
	return nil
}

func (a *floatPercentile) add(s *floatSample, args []*vector.Vector, rows vector.Selection) {
	a.makeRoom(s, len(rows))
	s.fraction = args[0].Floats[rows[0]]
	for _, i := range rows {
		if value := args[1].Floats[i]; math.IsNaN(value) {
			s.nans++
		} else {
			s.values = append(s.values, value)
		}
	}
}

func (a *floatPercentile) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*floatPercentile)
	for k, group := range to {
		if s, more := &a.groups[group], &source.groups[from[k]]; len(more.values)+more.nans > 0 {
			a.makeRoom(s, len(more.values))
			*s = floatSample{append(s.values, more.values...), s.nans + more.nans, more.fraction}
		}
	}
	return nil
}

func (a *floatPercentile) Result(out *vector.Vector, first, n int) error {
	out.Reset(types.AsFloat, n)
	for i, s := range a.groups[first : first+n] {
		count := len(s.values) + s.nans
		if count == 0 {
			out.SetNull(uint32(i))
			continue
		}
		if err := checkFraction(s.fraction); err != nil {
			return err
		}
		position, share := math.Modf(s.fraction * float64(count-1))
		rank, next := int(position), int(position)+vector.Bit(share > 0)
		if a.descending {
			rank, next = count-1-rank, count-1-next
		}
		out.Floats[i] = s.ranked(0, rank)
		if share > 0 {
			out.Floats[i] += float64(share * (s.ranked((rank+1)*vector.Bit(next > rank), next) - out.Floats[i]))
		}
	}
	return nil
}

// ranked puts the value of a rank in its place, with the lesser ones before it. Those before from are known to be lesser.
func (s floatSample) ranked(from, rank int) float64 {
	if rank >= len(s.values) {
		return math.NaN()
	}
	const fewEnoughToSort = 32
	values, k := s.values[from:], rank-from
	for len(values) > fewEnoughToSort {
		pivot := values[rand.IntN(len(values))] //nolint:gosec // a pivot only needs to be hard to guess from the data
		if below := moveToFront(values, pivot); k < below {
			values = values[:below]
		} else if upTo := below + moveToFront(values[below:], math.Nextafter(pivot, math.Inf(1))); k < upTo || upTo == below {
			return pivot
		} else {
			values, k = values[upTo:], k-upTo
		}
	}
	slices.Sort(values)
	return values[k]
}

// moveToFront moves the values below a bound before the others, with no branch, and counts them.
func moveToFront(values []float64, bound float64) (n int) {
	for i, value := range values {
		values[i], values[n] = values[n], value
		n += vector.Bit(value < bound)
	}
	return n
}
