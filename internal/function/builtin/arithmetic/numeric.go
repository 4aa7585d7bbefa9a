package arithmetic

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func numericOperators() lift.Set {
	return slices.Concat(
		lift.Set{
			lift.Stateful("+(numeric, numeric) numeric", additive(addInts, numeric.Add)),
			lift.Stateful("-(numeric, numeric) numeric", additive(subtractInts, numeric.Sub)),
			lift.Kernel("*(numeric, numeric) numeric", multiplyNumerics),
			lift.Kernel("/(numeric, numeric) numeric", divideNumerics),
			lift.Kernel("-(numeric) numeric safe", negateNumerics),
			lift.Identity("+(numeric) numeric"),
		},
		lift.Alias(lift.Hasten(modOfDecimals, lift.Try2("%(numeric, numeric) numeric", numeric.Mod)), "mod"),
		lift.Alias(lift.Hasten(absOfDecimals, lift.Pure1("abs(numeric) numeric", numeric.Numeric.Abs)), "@"),
	)
}

func bothDecimal(args []*vector.Vector) bool {
	return args[0].Storage == types.AsDecimal && args[1].Storage == types.AsDecimal
}

func additive(loop integerLoop, wide func(a, b numeric.Numeric) numeric.Numeric) func(function.Site) function.Kernel {
	return func(function.Site) function.Kernel {
		var left, right rescaler
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			if bothDecimal(args) {
				scale := max(args[0].Scale, args[1].Scale)
				a, b := left.at(scale, args[0], rows), right.at(scale, args[1], rows)
				out.ResetDecimal(scale, rows.Span())
				if a != nil && b != nil && loop(out.Ints, a, b, rows, math.MaxInt64) {
					return nil
				}
			}
			return computeWide(out, args, rows, wide)
		}
	}
}

// rescaler brings decimals to a greater scale.
type rescaler struct {
	digits []int64
	filled int // how many digits repeat the first, left from a constant
}

// at returns nil if the digits do not fit.
func (r *rescaler) at(scale int, v *vector.Vector, rows vector.Selection) []int64 {
	switch shift := scale - v.Scale; {
	case shift == 0:
		return v.Ints
	case shift > numeric.MaxWordPower:
		return nil
	}
	factor, span := int64(math.Pow10(scale-v.Scale)), rows.Span()
	if span > len(r.digits) {
		r.digits = vector.Extend(r.digits, span)
	}
	if first := v.Ints[rows[0]]; v.Constant && productFits(first, factor) {
		if r.digits[0] != first*factor {
			r.filled = 0
		}
		for ; r.filled < span; r.filled++ {
			r.digits[r.filled] = first * factor
		}
		return r.digits
	}
	r.filled = 0
	var used int64
	for _, i := range rows {
		used |= magnitude(v.Ints[i])
		r.digits[i] = v.Ints[i] * factor
	}
	if used >= math.MaxInt64/factor {
		return nil
	}
	return r.digits
}

func multiplyNumerics(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	if scale := args[0].Scale + args[1].Scale; bothDecimal(args) && scale <= numeric.MaxScale {
		out.ResetDecimal(scale, rows.Span())
		if multiplyInts(out.Ints, args[0].Ints, args[1].Ints, rows, math.MaxInt64) {
			return nil
		}
	}
	return computeWide(out, args, rows, numeric.Mul)
}

func divideNumerics(out *vector.Vector, args []*vector.Vector, rows vector.Selection) (err error) {
	a, b, decimals := args[0], args[1], bothDecimal(args)
	for _, i := range rows {
		done := false
		if decimals {
			out.Numerics[i], done = numeric.DivScaled(a.Ints[i], a.Scale, b.Ints[i], b.Scale)
		}
		if !done {
			if out.Numerics[i], err = numeric.Div(a.NumericAt(i), b.NumericAt(i)); err != nil {
				return err
			}
		}
	}
	out.Narrow(rows)
	return nil
}

func computeWide(out *vector.Vector, args []*vector.Vector, rows vector.Selection, op func(a, b numeric.Numeric) numeric.Numeric) (err error) {
	out.Reset(types.AsNumeric, rows.Span())
	for _, i := range rows {
		if out.Numerics[i], err = op(args[0].NumericAt(i), args[1].NumericAt(i)).Checked(); err != nil {
			return err
		}
	}
	out.Narrow(rows)
	return nil
}

func negateNumerics(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	if args[0].Storage == types.AsDecimal {
		if out.ResetDecimal(args[0].Scale, rows.Span()); negateInts(out.Ints, args[0].Ints, rows, math.MaxInt64) {
			return nil
		}
	}
	out.Reset(types.AsNumeric, rows.Span())
	for _, i := range rows {
		out.Numerics[i] = args[0].NumericAt(i).Neg()
	}
	return nil
}
