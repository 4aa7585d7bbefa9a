package aggregate

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Borrowed returns the exact aggregates that Trino and DuckDB have, and PostgreSQL lacks.
func Borrowed() lift.Set {
	return lift.Set{
		declare("count_if(bool) int8 safe", func(function.Site) function.Accumulator { return &trueCounter{} }),
		declare("min_by(anyelement, any) anyelement nullable safe", newChooser(least)),
		declare("max_by(anyelement, any) anyelement nullable safe", newChooser(greatest)),
		declare("median(float8) float8 safe", newMedian),
		declare("median(numeric) numeric", newMedian),
		declare("median(interval) interval", newMedian),
		declare("median(timestamp) timestamp safe", newMedian),
		declare("median(timestamptz) timestamptz safe", newMedian),
	}
}

// trueCounter counts the rows whose argument is true.
type trueCounter struct {
	counter
	chosen vector.Selection
}

func (a *trueCounter) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	a.chosen = rows.Where(args[0].Bools, true, a.chosen)
	return a.counter.Add(groups, nil, a.chosen)
}

func (a *trueCounter) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	a.chosen = rows.Where(args[0].Bools, true, a.chosen)
	return a.counter.AddTo(group, nil, a.chosen)
}

func (a *trueCounter) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*trueCounter)
	return a.counter.Merge(to, &source.counter, from)
}

// chooser is min_by or max_by: the first argument of a row whose second is the least or the greatest that is not null.
type chooser struct {
	site   function.Site
	wins   int
	groups []choice
	bytes  int
}

type choice struct {
	value, key types.Value
	seen       bool
}

func newChooser(wins int) func(function.Site) function.Accumulator {
	return func(site function.Site) function.Accumulator { return &chooser{site: site, wins: wins} }
}

func (a *chooser) Grow(n int)   { a.groups = vector.Extend(a.groups, n) }
func (a *chooser) Clear()       { clear(a.groups); a.groups, a.bytes = a.groups[:0], 0 }
func (a *chooser) Bytes() int64 { return vector.SizeOf(a.groups) + int64(a.bytes) }

func (a *chooser) beats(key *types.Value, best *choice) bool {
	return !best.seen || codec.Compare(a.site.Args[1], *key, best.key)*a.wins > 0
}

func (a *chooser) keep(best *choice, value, key types.Value) {
	a.bytes += len(value.String) + len(key.String) - len(best.value.String) - len(best.key.String)
	*best = choice{lift.Own(value), lift.Own(key), true}
}

func (a *chooser) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	return a.add(a.groups, groups, args, rows)
}

func (a *chooser) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	return a.add(a.groups[group:], firstGroup[:], args, rows)
}

func (a *chooser) add(all []choice, groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	var key types.Value
	keys := args[1]
	for _, i := range rows {
		best := &all[groups[i]]
		// Most rows lose, and an integer shows that at once.
		if keys.IsNull(i) || best.seen && keys.Storage == types.AsInt && cmp.Compare(keys.Ints[i], best.key.Int) != a.wins {
			continue
		}
		if keys.Load(i, &key); a.beats(&key, best) {
			a.keep(best, args[0].Value(i), key)
		}
	}
	return nil
}

func (a *chooser) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*chooser)
	for k, group := range to {
		if c := &source.groups[from[k]]; c.seen && a.beats(&c.key, &a.groups[group]) {
			a.keep(&a.groups[group], c.value, c.key)
		}
	}
	return nil
}

func (a *chooser) Result(out *vector.Vector, first, n int) error {
	out.Reset(a.site.Result.Storage(), n)
	for i, c := range a.groups[first : first+n] {
		c.value.Null = c.value.Null || !c.seen
		out.Set(uint32(i), c.value)
	}
	out.Narrow(vector.All(n))
	return nil
}

// newMedian selects the middle values where the type has keys, and otherwise sorts.
func newMedian(site function.Site) function.Accumulator {
	selected := newSamples(site, func(a *samples, s *keySample) (types.Value, error) {
		r := ranker{keys: s.keys}
		return midpoint(site.Result, a.valueOf(r.at((len(s.keys)-1)/2)), a.valueOf(r.at(len(s.keys)/2)))
	}, nil)
	if selected != nil {
		return neverSorted{selected}
	}
	return lift.Accumulator(func(s *elements, _ *lift.Call) (types.Value, error) {
		if s.count == 0 {
			return types.Null, nil
		}
		values := make([]types.Value, 0, s.count)
		for r := item.Reader(vector.Borrow(s.items)); r != ""; {
			values = append(values, r.Value())
		}
		slices.SortFunc(values, func(a, b types.Value) int { return codec.Compare(site.Result, a, b) })
		return midpoint(site.Result, values[(s.count-1)/2], values[s.count/2])
	})(site)
}

// neverSorted hides that an accumulator is Unordered, since only an ordered-set aggregate has an order to fall back on.
type neverSorted struct{ function.Accumulator }

func (a neverSorted) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(neverSorted)
	return a.Accumulator.Merge(to, source.Accumulator, from)
}

// midpoint is halfway from a value to one that is no less.
func midpoint(t types.Type, low, high types.Value) (types.Value, error) {
	switch {
	case codec.Compare(t, low, high) == 0:
	case t.IsFloat():
		low.Float += (high.Float - low.Float) / 2
	case t.ID == types.NumericID:
		scale := max(low.Numeric.Scale(), high.Numeric.Scale())
		if low.Numeric = numeric.Mul(numeric.Add(low.Numeric, high.Numeric), numeric.FromScaled(5, 1)); low.Numeric.IsFinite() {
			low.Numeric = low.Numeric.Round(max(scale, low.Numeric.Trim().Scale()))
		}
	case t.ID == types.IntervalID:
		return between(low, high, 0.5)
	case !datetime.IsFinite(high.Int):
		return high, nil
	case datetime.IsFinite(low.Int):
		low.Int += int64(uint64(high.Int-low.Int) / 2)
	}
	return low, nil
}
