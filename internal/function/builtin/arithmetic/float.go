package arithmetic

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// floatLoop reports whether any result needs a closer look.
type floatLoop func(out, a, b []float64, rows vector.Selection) (suspect bool)

func floatOperators() lift.Set {
	family := []types.Type{types.Float4, types.Float8}
	return slices.Concat(
		widening("+", floatKernel(addFloats, checkSum), family...),
		widening("-", floatKernel(subtractFloats, checkSum), family...),
		widening("*", floatKernel(multiplyFloats, checkProduct), family...),
		widening("/", floatKernel(divideFloats, checkQuotient), family...),
		lift.ForTypes("float4 float8", func(_ types.Type, of func(string) string) lift.Set {
			return append(lift.Alias(lift.Pure1(of("abs(T) T"), math.Abs), "@"),
				lift.Identity(of("+(T) T")),
				lift.Pure1(of("-(T) T"), func(f float64) float64 { return -f }))
		}),
	)
}

func floatKernel(loop floatLoop, check func(result, a, b float64) error) func(function.Site) function.Kernel {
	return func(site function.Site) function.Kernel {
		single := site.Result.ID == types.Float4ID
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			result, a, b := out.Floats, args[0].Floats, args[1].Floats
			suspect := loop(result, a, b, rows)
			if single {
				suspect = roundToSingle(result, rows) || suspect
			}
			for k := 0; suspect && k < len(rows); k++ {
				if err := check(result[rows[k]], a[rows[k]], b[rows[k]]); err != nil {
					return err
				}
			}
			return nil
		}
	}
}

// notFinite is 1 for NaN and the infinities.
func notFinite(f float64) int { return vector.Bit(math.Float64bits(f)<<1 >= 0x7ff<<53) }

func nonZero(f float64) int { return vector.Bit(math.Float64bits(f)<<1 != 0) }

func roundToSingle(out []float64, rows vector.Selection) bool {
	suspect := 0
	for _, i := range rows {
		rounded := float64(float32(out[i]))
		suspect |= notFinite(rounded) | nonZero(out[i])&^nonZero(rounded)
		out[i] = rounded
	}
	return suspect != 0
}

func addFloats(out, a, b []float64, rows vector.Selection) bool {
	suspect := 0
	a, b = a[:len(out)], b[:len(out)]
	for _, i := range rows {
		out[i] = a[i] + b[i]
		suspect |= notFinite(out[i])
	}
	return suspect != 0
}

func subtractFloats(out, a, b []float64, rows vector.Selection) bool {
	suspect := 0
	a, b = a[:len(out)], b[:len(out)]
	for _, i := range rows {
		out[i] = a[i] - b[i]
		suspect |= notFinite(out[i])
	}
	return suspect != 0
}

func multiplyFloats(out, a, b []float64, rows vector.Selection) bool {
	suspect := 0
	a, b = a[:len(out)], b[:len(out)]
	for _, i := range rows {
		x, y := a[i], b[i]
		out[i] = x * y
		suspect |= notFinite(x*y) | nonZero(x)&nonZero(y)&^nonZero(x*y)
	}
	return suspect != 0
}

func divideFloats(out, a, b []float64, rows vector.Selection) bool {
	suspect := 0
	a, b = a[:len(out)], b[:len(out)]
	for _, i := range rows {
		quotient := a[i] / b[i]
		suspect |= notFinite(quotient) | nonZero(a[i])&^nonZero(quotient)
		out[i] = quotient
	}
	return suspect != 0
}

func isInf(f float64) bool { return math.IsInf(f, 0) }

func checkSum(result, a, b float64) error {
	if isInf(result) && !isInf(a) && !isInf(b) {
		return lift.ErrOverflow
	}
	return nil
}

func checkProduct(result, a, b float64) error {
	if result == 0 && a != 0 && b != 0 {
		return lift.ErrUnderflow
	}
	return checkSum(result, a, b)
}

func checkQuotient(result, a, b float64) error {
	switch {
	case b == 0 && !math.IsNaN(a):
		return lift.ErrDivisionByZero
	case isInf(b):
		return nil
	}
	return checkProduct(result, a, b)
}
