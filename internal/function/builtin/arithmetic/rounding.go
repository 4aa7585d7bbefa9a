package arithmetic

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// rounding says from which remainders on a quotient that was cut towards zero goes down or up by one.
type rounding func(divisor int64) (down, up int64)

func toNearest(divisor int64) (down, up int64) { return -(divisor + 1) / 2, (divisor + 1) / 2 }
func toZero(divisor int64) (down, up int64)    { return -divisor, divisor }
func toFloor(divisor int64) (down, up int64)   { return -1, divisor }
func toCeiling(divisor int64) (down, up int64) { return -divisor, 1 }

// roundingDecimals gives a function of a numeric, and perhaps a scale, a loop for decimals that all lose the same digits.
func roundingDecimals(mode rounding, f *function.Function) *function.Function {
	general := f.Scalar
	f.Scalar = func(site function.Site) function.Kernel {
		wide := general(site)
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			in, scale := args[0], int64(0)
			if len(args) > 1 {
				scale = args[1].Ints[rows[0]]
			}
			drop := int64(in.Scale) - scale
			mayOverflow := func(i uint32) bool { return magnitude(in.Ints[i]) > math.MaxInt64/2 }
			if in.Storage != types.AsDecimal || len(args) > 1 && !args[1].Constant || drop < 0 || drop > maxShift ||
				scale < 0 && slices.ContainsFunc(rows, mayOverflow) {
				return wide(out, args, rows)
			}
			out.ResetDecimal(int(max(scale, 0)), rows.Span())
			divisor, zeros := int64(math.Pow10(int(drop))), int64(math.Pow10(int(max(-scale, 0))))
			down, up := mode(divisor)
			for _, i := range rows {
				whole, rest := in.Ints[i]/divisor, in.Ints[i]%divisor
				out.Ints[i] = (whole + int64(vector.Bit(rest >= up)-vector.Bit(rest <= down))) * zeros
			}
			return nil
		}
	}
	return f
}
