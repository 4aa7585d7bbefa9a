package arithmetic

import (
	"math"
	"math/big"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

type number = numeric.Numeric

func numericFunctions() lift.Set {
	atScale := func(adjust func(number, int) number) func(number, int64) (number, error) {
		return func(n number, scale int64) (number, error) {
			return adjust(n, int(min(max(scale, -numeric.MaxWholeDigits-1), numeric.MaxScale))).Checked()
		}
	}
	scaleOf := func(n number) (int64, error) {
		if !n.IsFinite() {
			return 0, lift.ErrNull
		}
		return int64(n.Scale()), nil
	}
	return slices.Concat(
		lift.Alias(lift.Hasten(roundDecimals(numeric.ToCeiling), lift.Pure1("ceil(numeric) numeric", number.Ceil)), "ceiling"),
		lift.Alias(lift.Try2("power(numeric, numeric) numeric", numeric.Power), "pow", "^"),
		lift.Alias(lift.Try1("log(numeric) numeric", func(n number) (number, error) { return numeric.Log(numeric.FromInt(10), n) }), "log10"),
		lift.Set{
			lift.Hasten(roundDecimals(numeric.ToFloor), lift.Pure1("floor(numeric) numeric", number.Floor)),
			lift.Hasten(roundNumerics, lift.Pure1("round(numeric) numeric", func(n number) number { return n.Round(0) })),
			lift.Hasten(roundDecimals(numeric.ToZero), lift.Pure1("trunc(numeric) numeric", func(n number) number { return n.Trunc(0) })),
			lift.Hasten(roundNumerics, lift.Try2("round(numeric, int4) numeric", atScale(number.Round))),
			lift.Hasten(roundDecimals(numeric.ToZero), lift.Try2("trunc(numeric, int4) numeric", atScale(number.Trunc))),
			lift.Pure1("sign(numeric) numeric", func(n number) number {
				if n.IsNaN() {
					return n
				}
				return numeric.FromInt(int64(n.Sign()))
			}),
			lift.Try1("scale(numeric) int4", scaleOf),
			lift.Try1("min_scale(numeric) int4", func(n number) (int64, error) { return scaleOf(n.Trim()) }),
			lift.Pure1("trim_scale(numeric) numeric", number.Trim),
			lift.Try1("numeric_inc(numeric) numeric", func(n number) (number, error) { return numeric.Add(n, numeric.FromInt(1)).Checked() }),
			lift.Try2("div(numeric, numeric) numeric", numeric.DivTrunc),
			lift.Try1("sqrt(numeric) numeric", numeric.Sqrt),
			lift.Try1("exp(numeric) numeric", numeric.Exp),
			lift.Try1("ln(numeric) numeric", numeric.Ln),
			lift.Try2("log(numeric, numeric) numeric", numeric.Log),
			lift.Pure2("gcd(numeric, numeric) numeric", numericGCD),
			lift.Try2("lcm(numeric, numeric) numeric", numericLCM),
			lift.Try1("factorial(int8) numeric", factorial),
			lift.Values("width_bucket(numeric, numeric, numeric, int4) int4", widthBucket),
			lift.Hasten(bucketsOfFloats, lift.Values("width_bucket(float8, float8, float8, int4) int4", widthBucket)),
		},
	)
}

func numericGCD(a, b number) number {
	scale := max(a.Scale(), b.Scale())
	x, finiteA := a.Unscaled(scale)
	y, finiteB := b.Unscaled(scale)
	if !finiteA || !finiteB {
		return numeric.NaN()
	}
	return numeric.FromBig(x.GCD(nil, nil, x, y), scale)
}

func numericLCM(a, b number) (number, error) {
	divisor := numericGCD(a, b)
	if divisor.Sign() == 0 {
		return divisor, nil
	}
	factor, _ := numeric.DivTrunc(a, divisor)
	return numeric.Mul(factor, b).Abs().Round(divisor.Scale()).Checked()
}

func factorial(n int64) (number, error) {
	const largest = 32177 // that numeric holds
	switch {
	case n < 0:
		return number{}, sqlerr.New(sqlerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	case n > largest:
		return number{}, sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
	}
	return numeric.FromBig(new(big.Int).MulRange(1, n), 0), nil
}

// bucketsOfFloats serves a histogram with constant, rising bounds.
func bucketsOfFloats(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
	low, high, count := args[1].Floats[rows[0]], args[2].Floats[rows[0]], args[3].Ints[rows[0]]
	constant := args[1].Constant && args[2].Constant && args[3].Constant
	if !constant || !(low < high) || isInf(high-low) || count <= 0 || count == math.MaxInt32 {
		return false
	}
	for _, i := range rows {
		switch x := args[0].Floats[i]; {
		case x < low:
			out.Ints[i] = 0
		case x < high:
			out.Ints[i] = min(int64(float64(count)*((x-low)/(high-low)))+1, count)
		case math.IsNaN(x):
			return false
		default:
			out.Ints[i] = count + 1
		}
	}
	return true
}

func widthBucket(c *lift.Call, args []types.Value) (types.Value, error) {
	t, x, low, high, count := c.Args[0], args[0], args[1], args[2], args[3].Int
	isNaN := func(v types.Value) bool { return math.IsNaN(v.Float) || v.Numeric.IsNaN() }
	isInfinite := func(v types.Value) bool { return isInf(v.Float) || v.Numeric.IsInfinite() }
	var bucket int64
	switch direction := codec.Compare(t, high, low); {
	case count <= 0:
		return x, sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "count must be greater than zero")
	case slices.ContainsFunc(args[:3], isNaN):
		return x, sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "operand, lower bound, and upper bound cannot be NaN")
	case isInfinite(low) || isInfinite(high):
		return x, sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "lower and upper bounds must be finite")
	case direction == 0:
		return x, sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "lower bound cannot equal upper bound")
	case codec.Compare(t, x, low)*direction < 0:
	case codec.Compare(t, x, high)*direction >= 0:
		bucket = count + 1
	case t.IsFloat():
		share := (x.Float - low.Float) / (high.Float - low.Float)
		if isInf(high.Float - low.Float) {
			share = (x.Float/2 - low.Float/2) / (high.Float/2 - low.Float/2)
		}
		bucket = min(int64(float64(count)*share)+1, count)
	default:
		below, _ := numeric.DivTrunc(numeric.Mul(numeric.Sub(x.Numeric, low.Numeric), numeric.FromInt(count)), numeric.Sub(high.Numeric, low.Numeric))
		bucket, _ = below.Int64At(0)
		bucket++
	}
	if bucket > math.MaxInt32 {
		return x, lift.OutOfRange(types.Int4)
	}
	return lift.Int(bucket), nil
}
