package composite

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// extreme declares GREATEST or LEAST.
func extreme(name string, sign int) *function.Function {
	general := lift.Values(name+"(anycompatible...) anycompatible nullable safe", pick(sign))
	return lift.Hasten(pickNumbers(sign), lift.Batched(pickPlain(sign), general))
}

// pick returns the argument that compares to the others with the given sign. It ignores nulls.
func pick(sign int) lift.ValueFunc {
	return func(c *lift.Call, args []types.Value) (types.Value, error) {
		best := args[0]
		for _, v := range args[1:] {
			if !v.Null && (best.Null || codec.Compare(c.Result, v, best)*sign > 0) {
				best = v
			}
		}
		return best, nil
	}
}

// pickPlain is pick for the types whose values Go can compare.
func pickPlain(sign int) func(function.Site) lift.Shortcut {
	return func(site function.Site) lift.Shortcut {
		switch t := site.Result; {
		case t.Storage() == types.AsInt:
			return pickFrom(func(v *vector.Vector) []int64 { return v.Ints }, sign)
		case t.Storage() == types.AsFloat:
			return pickFrom(func(v *vector.Vector) []float64 { return v.Floats }, sign)
		case t.ComparesBytewise():
			return pickFrom(func(v *vector.Vector) []string { return v.Strings }, sign)
		}
		return nil
	}
}

func pickFrom[T cmp.Ordered](valuesOf func(*vector.Vector) []T, sign int) lift.Shortcut {
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
		best, unset := valuesOf(out), out.NullFlags()
		for _, i := range rows {
			unset[i] = true
		}
		for _, v := range args {
			values := valuesOf(v)
			for _, i := range rows {
				if !v.IsNull(i) && (unset[i] || sign > 0 && isBelow(best[i], values[i]) || sign < 0 && isBelow(values[i], best[i])) {
					best[i], unset[i] = values[i], false
				}
			}
			if v.Nulls == nil {
				out.Nulls = nil // every row has a value now
			}
		}
		return true
	}
}

// isBelow puts NaN last.
func isBelow[T cmp.Ordered](a, b T) bool { return a < b || isNaN(b) && !isNaN(a) }

func isNaN[T cmp.Ordered](x T) bool { return x != x } //nolint:gocritic // only NaN differs from itself

// pickNumbers is pick for integers, times and numerics, where none is null.
func pickNumbers(sign int) lift.Shortcut {
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
		if out.Storage != types.AsInt && out.Storage != types.AsNumeric || slices.ContainsFunc(args, func(v *vector.Vector) bool { return v.Nulls != nil }) {
			return false
		}
		if out.Storage == types.AsNumeric {
			if slices.ContainsFunc(args, func(v *vector.Vector) bool { return v.Storage != types.AsDecimal || v.Scale != args[0].Scale }) {
				pickNumerics(out, args, rows, sign)
				return true
			}
			out.ResetDecimal(args[0].Scale, rows.Span())
		}
		flip := int64(sign >> 1) // complementing integers reverses their order
		copy(out.Ints, args[0].Ints)
		for _, v := range args[1:] {
			for _, i := range rows {
				out.Ints[i] = max(out.Ints[i]^flip, v.Ints[i]^flip) ^ flip
			}
		}
		return true
	}
}

func pickNumerics(out *vector.Vector, args []*vector.Vector, rows vector.Selection, sign int) {
	for _, i := range rows {
		best := args[0].NumericAt(i)
		for _, v := range args[1:] {
			if n := v.NumericAt(i); numeric.Cmp(n, best)*sign > 0 {
				best = n
			}
		}
		out.Numerics[i] = best
	}
	out.Narrow(rows)
}
