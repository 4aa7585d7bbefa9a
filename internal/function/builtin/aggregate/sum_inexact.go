package aggregate

import (
	"math"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func inexactSums() lift.Set {
	newSum := func(site function.Site) function.Accumulator {
		return &floatSum{single: site.Result.ID == types.Float4ID}
	}
	newAverage := func(function.Site) function.Accumulator { return &floatSum{average: true} }
	return lift.Set{
		declare("sum(float4) float4", newSum),
		declare("sum(float8) float8", newSum),
		declare("avg(float4) float8", newAverage),
		declare("avg(float8) float8", newAverage),
		lift.Aggregate("sum(interval) interval", func(s *intervalSum, _ *lift.Call) (types.Value, error) {
			return types.Value{Interval: s.sum, Null: s.count == 0}, nil
		}),
		lift.Aggregate("avg(interval) interval", func(s *intervalSum, _ *lift.Call) (types.Value, error) {
			average, err := s.sum.Div(float64(max(s.count, 1)))
			return types.Value{Interval: average, Null: s.count == 0}, err
		}),
	}
}

// floatTotal holds the sum negated. Its zero value is then -0, which alone leaves every first term as it is.
type floatTotal struct {
	negated float64
	count   int64
}

// floatSum is sum and avg of floats. It adds in the order of the rows, as PostgreSQL does.
type floatSum struct {
	single, average bool
	totals          []floatTotal
}

func (a *floatSum) Grow(n int)   { a.totals = vector.Extend(a.totals, n) }
func (a *floatSum) Clear()       { a.totals = a.totals[:0] }
func (a *floatSum) Bytes() int64 { return vector.SizeOf(a.totals) }

func (a *floatSum) plus(sum, term float64) (result float64, overflowed bool) {
	if result = sum + term; a.single {
		result = float64(float32(result))
	}
	return result, math.Abs(result) > math.MaxFloat64 && max(math.Abs(sum), math.Abs(term)) <= math.MaxFloat64
}

func (a *floatSum) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	totals, values := a.totals, args[0].Floats
	for _, i := range rows {
		t := &totals[groups[i]]
		sum, overflowed := a.plus(-t.negated, values[i])
		if overflowed {
			return lift.ErrOverflow
		}
		t.negated, t.count = -sum, t.count+1
	}
	return nil
}

func (a *floatSum) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	t, values := &a.totals[group], args[0].Floats
	sum, overflowed := -t.negated, false
	for _, i := range rows {
		if sum, overflowed = a.plus(sum, values[i]); overflowed {
			return lift.ErrOverflow
		}
	}
	t.negated, t.count = -sum, t.count+int64(len(rows))
	return nil
}

func (a *floatSum) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*floatSum)
	for k, group := range to {
		t, term := &a.totals[group], source.totals[from[k]]
		sum, overflowed := a.plus(-t.negated, -term.negated)
		if overflowed {
			return lift.ErrOverflow
		}
		t.negated, t.count = -sum, t.count+term.count
	}
	return nil
}

func (a *floatSum) Result(out *vector.Vector, first, n int) error {
	out.Reset(types.AsFloat, n)
	for i, t := range a.totals[first : first+n] {
		switch {
		case t.count == 0:
			out.SetNull(uint32(i))
		case a.average:
			out.Floats[i] = (0 - t.negated) / float64(t.count)
		default:
			out.Floats[i] = -t.negated
		}
	}
	return nil
}

type intervalSum struct {
	sum   datetime.Interval
	count int64
}

func (s *intervalSum) Bytes() int { return 0 }

func (s *intervalSum) Add(c *lift.Call, args []types.Value) error {
	return s.Merge(c, &intervalSum{args[0].Interval, 1})
}

func (s *intervalSum) Merge(_ *lift.Call, other *intervalSum) (err error) {
	s.sum, err = s.sum.Add(other.sum)
	s.count += other.count
	return err
}
