package aggregate

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// The sign of Compare(candidate, best) at which a candidate wins.
const (
	least    = -1
	greatest = 1
)

func extremes() lift.Set {
	const ordered = "int2 int4 int8 oid float4 float8 numeric date time timetz timestamp timestamptz interval text bpchar inet anyarray anyenum"
	return slices.Concat(
		lift.ForTypes(ordered, func(_ types.Type, of func(string) string) lift.Set {
			return lift.Set{declare(of("min(T) T safe compares"), newExtreme(least)), declare(of("max(T) T safe compares"), newExtreme(greatest))}
		}),
		lift.Alias(declare("bool_and(bool) bool safe", newExtreme(least)), "every"),
		lift.Set{declare("bool_or(bool) bool safe", newExtreme(greatest))},
	)
}

func newExtreme(wins int) func(function.Site) function.Accumulator {
	return func(site function.Site) function.Accumulator {
		switch t := site.Args[0]; {
		case t.ComparesBytewise():
			return &stringExtreme{wins: wins}
		case t.Storage() == types.AsString || t.Storage() == types.AsInterval:
			return &extreme{t: t, wins: wins, general: true, scale: noScale}
		default:
			return &extreme{t: t, wins: wins, scale: noScale}
		}
	}
}

// bestKey keeps the least key that it is offered. It does so with no branch, since one that waited for a cache miss would
// keep the next groups from loading.
type bestKey struct {
	// lead is how far the key lies below the greatest, so that the zero value loses to any.
	lead uint64
	seen bool
}

func (b *bestKey) key() int64 { return math.MaxInt64 - int64(b.lead) }

func (b *bestKey) offer(key int64) { b.lead, b.seen = max(b.lead, uint64(math.MaxInt64-key)), true }

func (b *bestKey) merge(other bestKey) {
	b.lead, b.seen = max(b.lead, other.lead), vector.Bit(b.seen)|vector.Bit(other.seen) != 0
}

type bestValue struct {
	value types.Value
	seen  bool
}

// extreme is min and max. Where it can, it turns values into int64 keys of which the least wins.
type extreme struct {
	t       types.Type
	wins    int
	general bool // the type has no keys
	keys    []bestKey
	scale   int // of the decimals that keys stand for
	scratch []int64
	// others is the best of the values that have no key. It is empty until there is one.
	others      []bestValue
	stringBytes int
}

func (a *extreme) Grow(n int) { a.keys = vector.Extend(a.keys, n) }
func (a *extreme) Clear() {
	a.keys, a.others, a.scale, a.stringBytes = a.keys[:0], a.others[:0], noScale, 0
}

func (a *extreme) Bytes() int64 {
	return vector.SizeOf(a.keys) + vector.SizeOf(a.others) + int64(a.stringBytes)
}

// flip reverses the order of keys for max.
func (a *extreme) flip() int64 { return -int64(vector.Bit(a.wins == greatest)) }

// orderFloatBits makes a float's bits order as the float does, and undoes that.
func orderFloatBits(n int64) int64 { return n ^ n>>63&math.MaxInt64 }

// floatKey orders as floats do in SQL, where NaN is the greatest. floatOfKey undoes it.
func floatKey(f float64) int64 {
	if math.IsNaN(f) {
		return math.MaxInt64
	}
	return orderFloatBits(int64(math.Float64bits(f)))
}

func floatOfKey(key int64) float64 { return math.Float64frombits(uint64(orderFloatBits(key))) }

// keysOf returns nil if the values have no keys.
func (a *extreme) keysOf(v *vector.Vector, rows vector.Selection) []int64 {
	if a.general || !adoptScale(&a.scale, v) {
		return nil
	}
	if v.Storage == types.AsInt || v.Storage == types.AsDecimal {
		return v.Ints
	}
	a.scratch = vector.Resize(a.scratch, rows.Span())
	for _, i := range rows {
		if v.Storage == types.AsBool {
			a.scratch[i] = int64(vector.Bit(v.Bools[i]))
		} else {
			a.scratch[i] = floatKey(v.Floats[i])
		}
	}
	return a.scratch
}

func (a *extreme) offer(best *bestValue, v types.Value) bool {
	wins := !best.seen || codec.Compare(a.t, v, best.value)*a.wins >= 0
	if wins {
		*best = bestValue{v, true}
	}
	return wins
}

func (a *extreme) offerOther(group uint32, v types.Value) {
	a.others = vector.Extend(a.others, len(a.keys))
	best := &a.others[group]
	if before := len(best.value.String); a.offer(best, v) {
		best.value = lift.Own(v)
		a.stringBytes += len(v.String) - before
	}
}

// offerRow turns away a numeric or an interval that loses, as most do, before it makes a Value of it.
func (a *extreme) offerRow(group uint32, v *vector.Vector, row uint32) {
	if int(group) < len(a.others) && a.others[group].seen {
		best := &a.others[group].value
		if v.Storage == types.AsNumeric && numeric.Cmp(v.Numerics[row], best.Numeric)*a.wins < 0 ||
			v.Storage == types.AsInterval && datetime.CompareIntervals(v.Intervals[row], best.Interval)*a.wins < 0 {
			return
		}
	}
	a.offerOther(group, v.Value(row))
}

func (a *extreme) Add(groups []uint32, args []*vector.Vector, rows vector.Selection) error {
	keys, best, flip := a.keysOf(args[0], rows), a.keys, a.flip()
	if keys == nil {
		for _, i := range rows {
			a.offerRow(groups[i], args[0], i)
		}
		return nil
	}
	for _, i := range rows {
		best[groups[i]].offer(keys[i] ^ flip)
	}
	return nil
}

func (a *extreme) AddTo(group uint32, args []*vector.Vector, rows vector.Selection) error {
	keys, best, flip := a.keysOf(args[0], rows), int64(math.MaxInt64), a.flip()
	if keys == nil || len(rows) == 0 {
		for _, i := range rows {
			a.offerRow(group, args[0], i)
		}
		return nil
	}
	for _, i := range rows {
		best = min(best, keys[i]^flip)
	}
	a.keys[group].offer(best)
	return nil
}

func (a *extreme) Merge(to []uint32, other function.Accumulator, from []uint32) error {
	source, _ := other.(*extreme)
	if a.scale == noScale {
		a.scale = source.scale
	}
	if a.scale == source.scale && len(source.others) == 0 {
		for k, group := range to {
			a.keys[group].merge(source.keys[from[k]])
		}
		return nil
	}
	for k, group := range to {
		if v := source.value(int(from[k])); !v.Null {
			a.offerOther(group, v)
		}
	}
	return nil
}

// value returns the best of all of a group's values.
func (a *extreme) value(group int) types.Value {
	var best bestValue
	if a.keys[group].seen {
		key := a.keys[group].key() ^ a.flip()
		best = bestValue{seen: true, value: types.Value{
			Int: key, Bool: key != 0, Float: floatOfKey(key), Numeric: numeric.FromScaled(key, a.scale),
		}}
	}
	if group < len(a.others) && a.others[group].seen {
		a.offer(&best, a.others[group].value)
	}
	best.value.Null = !best.seen
	return best.value
}

func (a *extreme) Result(out *vector.Vector, first, n int) error {
	out.Reset(a.t.Storage(), n)
	if len(a.others) > 0 || out.Storage != types.AsInt && out.Storage != types.AsNumeric {
		for i := range n {
			out.Set(uint32(i), a.value(first+i))
		}
		out.Narrow(vector.All(n))
		return nil
	}
	if out.Storage == types.AsNumeric {
		out.ResetDecimal(max(a.scale, 0), n)
	}
	flip := a.flip()
	for i, best := range a.keys[first : first+n] {
		if out.Ints[i] = best.key() ^ flip; !best.seen {
			out.SetNull(uint32(i))
		}
	}
	return nil
}
