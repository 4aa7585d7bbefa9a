package arithmetic

import (
	"math"

	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// roundDecimals serves a function of a numeric, and perhaps a scale, where all rows lose the same digits.
func roundDecimals(rounding numeric.Rounding) lift.Shortcut {
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
		in, scale := args[0], int64(0)
		if len(args) > 1 {
			scale = args[1].Ints[rows[0]]
		}
		drop := int64(in.Scale) - scale
		if in.Storage != types.AsDecimal || len(args) > 1 && !args[1].Constant || drop < 0 || drop > numeric.MaxWordPower {
			return false
		}
		out.ResetDecimal(int(max(scale, 0)), rows.Span())
		rounding.Drop(out.Ints, in.Ints, rows, int(drop))
		return scale >= 0 || appendZeros(out.Ints, rows, int(-scale))
	}
}

// roundNumerics is round, for either form. Quotients and converted floats differ in scale until they are rounded.
func roundNumerics(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
	if args[0].Storage == types.AsDecimal {
		return roundDecimals(numeric.ToNearest)(out, args, rows)
	}
	scale := 0
	if len(args) > 1 {
		if scale = int(args[1].Ints[rows[0]]); !args[1].Constant || scale < 0 || scale > numeric.MaxWordPower {
			return false
		}
	}
	out.ResetDecimal(scale, rows.Span())
	return numeric.RoundEach(out.Ints, args[0].Numerics, rows, scale)
}

// appendZeros fails if a result does not fit.
func appendZeros(digits []int64, rows vector.Selection, zeros int) bool {
	factor := int64(math.Pow10(zeros))
	for _, i := range rows {
		if !productFits(digits[i], factor) {
			return false
		}
		digits[i] *= factor
	}
	return true
}

func absOfDecimals(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
	if args[0].Storage != types.AsDecimal {
		return false
	}
	out.ResetDecimal(args[0].Scale, rows.Span())
	return absoluteInts(out.Ints, args[0].Ints, rows, math.MaxInt64)
}

func modOfDecimals(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
	a, b := args[0], args[1]
	scale := max(a.Scale, b.Scale)
	if !bothDecimal(args) || scale-min(a.Scale, b.Scale) > numeric.MaxWordPower {
		return false
	}
	out.ResetDecimal(scale, rows.Span())
	factorA, factorB := int64(math.Pow10(scale-a.Scale)), int64(math.Pow10(scale-b.Scale))
	for _, i := range rows {
		if b.Ints[i] == 0 || !productFits(a.Ints[i], factorA) || !productFits(b.Ints[i], factorB) {
			return false
		}
		out.Ints[i] = a.Ints[i] * factorA % (b.Ints[i] * factorB)
	}
	return true
}
