package spark

import (
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// decode fills out with some rows of an array. Strings are borrowed from it.
func decode(out *vector.Vector, t types.Type, in arrow.Array, from, to int) error {
	out.Reset(t.Storage(), to-from)
	markNulls(out, in, from)
	storage, fits := types.AsInt, true
	switch in := in.(type) {
	case *array.Int16:
		widen(out.Ints, in.Values()[from:to])
	case *array.Int32:
		widen(out.Ints, in.Values()[from:to])
	case *array.Int64:
		widen(out.Ints, in.Values()[from:to])
	case *array.Date32:
		widen(out.Ints, in.Values()[from:to])
	case *array.Timestamp:
		collect(out.Ints, from, to, func(i int) int64 { return datetime.FromUnix(int64(in.Value(i))) })
	case *array.Float32:
		storage = types.AsFloat
		widen(out.Floats, in.Values()[from:to])
	case *array.Float64:
		storage = types.AsFloat
		widen(out.Floats, in.Values()[from:to])
	case *array.Boolean:
		storage = types.AsBool
		collect(out.Bools, from, to, in.Value)
	case *array.Binary:
		storage = types.AsString
		collect(out.Strings, from, to, in.ValueString)
	case *array.String:
		storage = types.AsString
		collect(out.Strings, from, to, in.Value)
		for i := from; i < to; i++ {
			if !utf8.ValidString(in.Value(i)) {
				return sqlerr.New(sqlerr.DataCorrupted, "a value that Spark read is not UTF-8")
			}
		}
	case *array.Decimal128:
		storage = types.AsNumeric
		collect(out.Numerics, from, to, func(i int) numeric.Numeric { return decimalAt(in, i) })
	case *array.Struct:
		storage, fits = t.Storage(), decodeRagged(out, in, from, to) || decodeIntervals(out, in, from, to)
	default:
		fits = false
	}
	if !fits || storage != t.Storage() {
		return malformed("it has " + in.DataType().String() + " in place of " + t.String())
	}
	if storage == types.AsNumeric {
		out.Narrow(vector.All(to - from))
	}
	return nil
}

func markNulls(out *vector.Vector, in arrow.Array, from int) {
	if in.NullN() == 0 {
		return
	}
	nulls := out.NullFlags()
	for i := range out.Len() {
		nulls[i] = nulls[i] || in.IsNull(from+i)
	}
}

// widen and collect stop at the end of out, which is not ready if the array is of the wrong type.
func widen[From ~int16 | ~int32 | ~int64 | ~float32 | ~float64, To int64 | float64](out []To, in []From) {
	for i := range min(len(out), len(in)) {
		out[i] = To(in[i])
	}
}

func collect[T any](out []T, from, to int, at func(int) T) {
	for i := range min(len(out), to-from) {
		out[i] = at(from + i)
	}
}

func decimalAt(in *array.Decimal128, i int) numeric.Numeric {
	return numeric.FromInt128(in.Value(i).HighBits(), in.Value(i).LowBits(), int(in.DataType().(*arrow.Decimal128Type).Scale))
}

func decodeRagged(out *vector.Vector, in *array.Struct, from, to int) bool {
	if out.Storage != types.AsNumeric || in.NumField() != 2 {
		return false
	}
	values, hasValues := in.Field(0).(*array.Decimal128)
	scales, hasScales := in.Field(1).(*array.Int32)
	if !hasValues || !hasScales {
		return false
	}
	markNulls(out, values, from)
	collect(out.Numerics, from, to, func(i int) numeric.Numeric {
		return decimalAt(values, i).Round(min(max(int(scales.Value(i)), 0), maxDigits))
	})
	return true
}

func decodeIntervals(out *vector.Vector, in *array.Struct, from, to int) bool {
	if out.Storage != types.AsInterval || in.NumField() != 3 {
		return false
	}
	months, hasMonths := in.Field(0).(*array.Int32)
	days, hasDays := in.Field(1).(*array.Int32)
	micros, hasMicros := in.Field(2).(*array.Int64)
	if !hasMonths || !hasDays || !hasMicros {
		return false
	}
	collect(out.Intervals, from, to, func(i int) datetime.Interval {
		return datetime.Interval{Months: months.Value(i), Days: days.Value(i), Micros: micros.Value(i)}
	})
	return true
}
