package aggregate

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"unsafe"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func orderedSets() lift.Set {
	within := func(direct int, f *function.Function) *function.Function {
		f.WithinGroup, f.DirectArgs = true, direct
		return f
	}
	hypothetical := func(signature string, compute func(r *ranking) types.Value) *function.Function {
		return within(function.Hypothetical, lift.Aggregate(signature+" nullable", func(r *ranking, _ *lift.Call) (types.Value, error) {
			return compute(r), nil
		}))
	}
	return lift.Set{
		within(1, declare("percentile_cont(float8, float8) float8", selecting(true))),
		within(1, lift.Aggregate("percentile_cont(float8, interval) interval", percentiles(continuous))),
		within(1, declare("percentile_cont(float8[], float8) float8[]", selecting(true))),
		within(1, lift.Aggregate("percentile_cont(float8[], interval) interval[]", percentiles(continuous))),
		within(1, declare("percentile_disc(float8, anyelement) anyelement", selecting(false))),
		within(1, declare("percentile_disc(float8[], anyelement) anyarray", selecting(false))),
		within(0, declare("mode(anyelement) anyelement", newMode)),
		hypothetical("rank(any...) int8", func(r *ranking) types.Value { return lift.Int(r.before + 1) }),
		hypothetical("dense_rank(any...) int8", func(r *ranking) types.Value { return lift.Int(r.distinctBefore + 1) }),
		hypothetical("percent_rank(any...) float8", func(r *ranking) types.Value { return lift.Float(float64(r.before) / float64(max(r.rows, 1))) }),
		hypothetical("cume_dist(any...) float8", func(r *ranking) types.Value {
			return lift.Float(float64(r.before+r.peers+1) / float64(r.rows+1))
		}),
	}
}

// neverMerged completes the state of an aggregate that takes sorted rows.
type neverMerged[S any] struct{}

func (neverMerged[S]) Merge(*lift.Call, *S) error {
	return sqlerr.Internal("the states of an aggregate of sorted rows cannot be merged")
}

// sample keeps those of a group's sorted values that its direct argument asks for.
type sample struct {
	neverMerged[sample]
	direct      types.Value
	count, seen int
	// kept has the values at the first of ranks.
	ranks []int
	kept  []types.Value
	bytes int
}

func (s *sample) Bytes() int { return s.bytes }

func (s *sample) Add(c *lift.Call, args []types.Value) error {
	if s.seen == 0 {
		s.direct, s.count = lift.Own(args[0]), int(args[2].Int)
		// A bad fraction fails again for the result.
		_, _ = atFractions(c.Site, s.direct, func(fraction float64) (types.Value, error) {
			low := int(fraction * float64(s.count-1))
			s.ranks = append(s.ranks, discreteRank(fraction, s.count), low, min(low+1, s.count-1))
			return types.Null, nil
		})
		slices.Sort(s.ranks)
		s.ranks = slices.Compact(s.ranks)
	}
	if len(s.kept) < len(s.ranks) && s.ranks[len(s.kept)] == s.seen {
		s.kept, s.bytes = append(s.kept, lift.Own(args[1])), s.bytes+len(args[1].String)+int(unsafe.Sizeof(args[1]))
	}
	s.seen++
	return nil
}

func (s *sample) at(rank int) types.Value {
	k, _ := slices.BinarySearch(s.ranks, rank)
	return s.kept[k]
}

type percentile func(s *sample, fraction float64) (types.Value, error)

func percentiles(pick percentile) func(*sample, *lift.Call) (types.Value, error) {
	return func(s *sample, c *lift.Call) (types.Value, error) {
		if s.count == 0 {
			return types.Null, nil
		}
		return atFractions(c.Site, s.direct, func(fraction float64) (types.Value, error) { return pick(s, fraction) })
	}
}

// atFractions picks the value at the direct argument, or an array of those at each of its elements.
func atFractions(site function.Site, direct types.Value, pick func(float64) (types.Value, error)) (_ types.Value, err error) {
	if site.Args[0].ID != types.ArrayID {
		if err := checkFraction(direct.Float); err != nil {
			return direct, err
		}
		return pick(direct.Float)
	}
	fractions := array.Decode(direct.String)
	for i, f := range fractions.Elements {
		if err := checkFraction(f.Float); err != nil {
			return f, err
		}
		if !f.Null && err == nil {
			fractions.Elements[i], err = pick(f.Float)
		}
	}
	return lift.String(fractions.Encode(site.Args[1])), err
}

func checkFraction(f float64) error {
	if 0 <= f && f <= 1 {
		return nil
	}
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", f)
}

func discreteRank(fraction float64, count int) int {
	return max(int(math.Ceil(fraction*float64(count)))-1, 0)
}

func discrete(s *sample, fraction float64) (types.Value, error) {
	return s.at(discreteRank(fraction, s.count)), nil
}

func continuousFloat(s *sample, fraction float64) (types.Value, error) {
	position, share := math.Modf(fraction * float64(s.count-1))
	low := s.at(int(position))
	if share > 0 {
		low.Float += float64(share * (s.at(int(position)+1).Float - low.Float))
	}
	return low, nil
}

// continuous interpolates between intervals.
func continuous(s *sample, fraction float64) (types.Value, error) {
	position, share := math.Modf(fraction * float64(s.count-1))
	low := s.at(int(position))
	if share == 0 {
		return low, nil
	}
	return between(low, s.at(int(position)+1), share)
}

// between is a share of the way from one interval to another.
func between(low, high types.Value, share float64) (types.Value, error) {
	distance, err1 := high.Interval.Sub(low.Interval)
	part, err2 := distance.Mul(share)
	sum, err3 := part.Add(low.Interval)
	return types.Value{Interval: sum}, cmp.Or(err1, err2, err3)
}

// ranking places a hypothetical row among a group's.
type ranking struct {
	neverMerged[ranking]
	rows, before, peers, distinctBefore int64
	// latest is the key of the last row that came before it.
	latest []byte
}

func (r *ranking) Bytes() int { return cap(r.latest) }

func (r *ranking) Add(c *lift.Call, args []types.Value) error {
	n, order, key := len(c.Args)/2, 0, c.Buffer[:0]
	for k, v := range args[n : 2*n] {
		order = cmp.Or(order, compareInOrder(c.Args[n+k], v, args[k], c.Order[k]))
		if key = append(key, byte(vector.Bit(v.Null))); !v.Null {
			key = codec.AppendKey(key, c.Args[n+k], v)
		}
	}
	r.rows, r.peers, c.Buffer = r.rows+1, r.peers+int64(vector.Bit(order == 0)), key[:0]
	if order < 0 {
		r.before, r.distinctBefore = r.before+1, r.distinctBefore+int64(vector.Bit(!bytes.Equal(key, r.latest)))
		r.latest = append(r.latest[:0], key...)
	}
	return nil
}

func compareInOrder(t types.Type, a, b types.Value, direction types.Direction) int {
	if a.Null || b.Null {
		return (vector.Bit(a.Null) - vector.Bit(b.Null)) * (1 - 2*vector.Bit(direction.NullsFirst))
	}
	return codec.Compare(t, a, b) * (1 - 2*vector.Bit(direction.Descending))
}
