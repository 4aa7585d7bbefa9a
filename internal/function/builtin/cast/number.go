package cast

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func betweenNumbers(from, to types.Type) conversion {
	// A cast to a later type is implicit.
	order := []types.ID{types.Int2ID, types.Int4ID, types.Int8ID, types.NumericID, types.Float4ID, types.Float8ID}
	source, target := slices.Index(order, from.ID), slices.Index(order, to.ID)
	var c conversion
	switch {
	case from.ID == types.OIDID || to.ID == types.OIDID:
		return ofOID(from, to)
	case source < 0 || target < 0:
		return c
	case from.IsInteger():
		c = fromInteger(to)
		c.neverFails = source < target
	case from.IsFloat():
		c = fromFloat(from, to)
	default:
		c = fromNumeric(to)
	}
	if c.context = function.Assignment; source < target {
		c.context = function.Implicit
	}
	return c
}

func ofOID(from, to types.Type) conversion {
	c := unchanged(function.Assignment)
	switch {
	case from.IsInteger():
		c = conversion{context: function.Implicit, convert: func(_ *lift.Call, v types.Value) (types.Value, error) {
			if from.ID == types.Int8ID && v.Int != int64(uint32(v.Int)) {
				return v, sqlerr.New(sqlerr.NumericValueOutOfRange, "OID out of range")
			}
			return lift.Int(int64(uint32(v.Int))), nil
		}}
	case to.ID == types.Int4ID:
		c.kernel, c.convert = nil, func(_ *lift.Call, v types.Value) (types.Value, error) { return lift.Int(int64(int32(v.Int))), nil }
	case to.ID != types.Int8ID:
		return conversion{}
	}
	return c
}

func inRange(t types.Type, n int64, ok bool) (types.Value, error) {
	if least, greatest := t.IntegerRange(); !ok || n < least || n > greatest {
		return types.Null, lift.OutOfRange(t)
	}
	return lift.Int(n), nil
}

func fromInteger(to types.Type) (c conversion) {
	switch to.ID {
	case types.NumericID:
		c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) {
			return types.Value{Numeric: numeric.FromInt(v.Int)}, nil
		}
		c.kernel = func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			out.ResetDecimal(0, rows.Span())
			copy(out.Ints, args[0].Ints)
			return nil
		}
	case types.Float4ID:
		c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) {
			return lift.Float(float64(float32(v.Int))), nil
		}
	case types.Float8ID:
		c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) { return lift.Float(float64(v.Int)), nil }
		c.kernel = func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			for _, i := range rows {
				out.Floats[i] = float64(args[0].Ints[i])
			}
			return nil
		}
	default:
		_, limit := to.IntegerRange()
		c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) { return inRange(to, v.Int, true) }
		c.kernel = func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			copy(out.Ints, args[0].Ints)
			if limit != math.MaxInt64 && usedBits(out.Ints, rows) > limit {
				return lift.OutOfRange(to)
			}
			return nil
		}
	}
	return c
}

// usedBits is the union of the bits that the numbers need besides their signs.
func usedBits(numbers []int64, rows vector.Selection) (used int64) {
	for _, i := range rows {
		used |= numbers[i] ^ numbers[i]>>63
	}
	return used
}

func fromFloat(from, to types.Type) (c conversion) {
	switch to.ID {
	case types.Float8ID:
		return unchanged(function.Implicit)
	case types.Float4ID:
		c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) {
			single := float64(float32(v.Float))
			switch {
			case math.IsInf(single, 0) && !math.IsInf(v.Float, 0):
				return v, lift.ErrOverflow
			case single == 0 && v.Float != 0:
				return v, lift.ErrUnderflow
			}
			return lift.Float(single), nil
		}
	case types.NumericID:
		significant := 15
		if from.ID == types.Float4ID {
			significant = 6
		}
		c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) {
			return types.Value{Numeric: numeric.FromFloat(v.Float, significant)}, nil
		}
		c.kernel = func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			for _, i := range rows {
				out.Numerics[i] = numeric.FromFloat(args[0].Floats[i], significant)
			}
			out.Narrow(rows)
			return nil
		}
	default:
		c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) {
			return inRange(to, int64(math.RoundToEven(v.Float)), -(1<<63) <= v.Float && v.Float < 1<<63)
		}
		least, _ := to.IntegerRange()
		c.kernel = func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
			for _, i := range rows {
				whole := math.RoundToEven(args[0].Floats[i])
				if out.Ints[i] = int64(whole); !(float64(least) <= whole && whole < -float64(least)) {
					return lift.OutOfRange(to)
				}
			}
			return nil
		}
	}
	return c
}

func fromNumeric(to types.Type) (c conversion) {
	if to.IsFloat() {
		c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) { return numericToFloat(to, v.Numeric) }
		if to.ID == types.Float8ID {
			c.kernel = numericsToDoubles
		}
		return c
	}
	c.convert = func(_ *lift.Call, v types.Value) (types.Value, error) {
		switch {
		case v.Numeric.IsNaN():
			return v, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert NaN to %s", to)
		case v.Numeric.IsInfinite():
			return v, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert infinity to %s", to)
		}
		n, _, ok := v.Numeric.Round(0).Scaled()
		return inRange(to, n, ok)
	}
	return c
}

func numericToFloat(to types.Type, n numeric.Numeric) (types.Value, error) {
	if to.ID == types.Float8ID {
		if f := n.Float64(); f != 0 && !math.IsInf(f, 0) || n.Sign() == 0 {
			return lift.Float(f), nil
		}
	}
	return codec.ParseText(to, n.String(), nil)
}

func numericsToDoubles(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
	in := args[0]
	if in.Storage == types.AsDecimal && in.Scale <= 22 && usedBits(in.Ints, rows) < 1<<53 {
		divisor := math.Pow10(in.Scale) // exact, like the digits, so that each quotient is rounded once
		for _, i := range rows {
			out.Floats[i] = float64(in.Ints[i]) / divisor
		}
		return nil
	}
	for _, i := range rows {
		v, err := numericToFloat(types.Float8, in.NumericAt(i))
		if err != nil {
			return err
		}
		out.Floats[i] = v.Float
	}
	return nil
}

// fitDecimals casts integers and numerics to numeric(p, s), where it is plain that they fit.
func fitDecimals(to types.Type) lift.Shortcut {
	precision, scale, _ := to.PrecisionScale()
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
		digits, shift := args[0].Ints, scale
		wide := args[0].Storage == types.AsNumeric
		if wide {
			shift = 0
		} else if args[0].Storage == types.AsDecimal {
			shift -= args[0].Scale
		}
		room := min(precision, numeric.MaxWordPower) - max(shift, 0)
		if scale < 0 || shift < -numeric.MaxWordPower || room <= 0 {
			return false
		}
		if out.ResetDecimal(scale, rows.Span()); wide {
			if digits = out.Ints; !numeric.RoundEach(digits, args[0].Numerics, rows, scale) {
				return false
			}
		} else if shift < 0 {
			numeric.Rounding(numeric.ToNearest).Drop(out.Ints, digits, rows, -shift)
			digits, shift = out.Ints, 0
		}
		if usedBits(digits, rows) >= int64(math.Pow10(room))-1 {
			return false
		}
		factor := int64(math.Pow10(shift))
		for _, i := range rows {
			out.Ints[i] = digits[i] * factor
		}
		return true
	}
}

func decimalsToIntegers(to types.Type) lift.Shortcut {
	_, limit := to.IntegerRange()
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
		if args[0].Storage != types.AsDecimal || args[0].Scale > numeric.MaxWordPower {
			return false
		}
		numeric.Rounding(numeric.ToNearest).Drop(out.Ints, args[0].Ints, rows, args[0].Scale)
		return usedBits(out.Ints, rows) <= limit
	}
}
