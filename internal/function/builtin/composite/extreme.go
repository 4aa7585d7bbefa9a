package composite

import (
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
	return lift.Hasten(pickNumbers(sign), lift.Values(name+"(anycompatible...) anycompatible nullable safe", pick(sign)))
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
