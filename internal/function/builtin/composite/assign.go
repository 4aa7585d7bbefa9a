package composite

import (
	"math"
	"slices"
	"unsafe"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// assignments compute a value in which UPDATE or INSERT has replaced a part. Each takes the whole, and then the new part.
func assignments() lift.Set {
	return lift.Set{
		lift.Values("$set_field(record, any, int4) record nullable safe", setField),
		lift.Values("$set_element(anyarray, anyelement, int4...) anyarray nullable", setElement),
		lift.Values("$set_slice(anyarray, anyarray, int4...) anyarray nullable", setSlice),
	}
}

func setField(c *lift.Call, args []types.Value) (types.Value, error) {
	encoded := c.Buffer
	for i, f := range c.Result.Fields() {
		v := args[1]
		if i != int(args[2].Int) {
			v = record.Field(args[0].String, i)
		}
		encoded = record.AppendField(encoded, f.Type, v)
	}
	return lift.String(c.Keep(encoded)), nil
}

var errNullSubscript = sqlerr.New(sqlerr.NullValueNotAllowed, "array subscript in assignment must not be null")

func badSubscript(message string) error { return sqlerr.New(sqlerr.ArraySubscriptError, "%s", message) }

func setElement(c *lift.Call, args []types.Value) (types.Value, error) {
	a, subscripts := decode(args[0]), args[2:]
	if slices.ContainsFunc(subscripts, isNull) {
		return types.Null, errNullSubscript
	}
	if len(a.Dimensions) > 0 && len(a.Dimensions) != len(subscripts) {
		return types.Null, badSubscript("wrong number of array subscripts")
	}
	part := make([]array.Dimension, len(subscripts))
	for i, subscript := range subscripts {
		part[i] = array.Dimension{Lower: int(subscript.Int), Length: 1}
	}
	return overwrite(c, a, part, args[1:2])
}

// setSlice takes a lower and an upper bound for each of the first dimensions. The least and greatest int4 stand for none.
func setSlice(c *lift.Call, args []types.Value) (types.Value, error) {
	a, bounds := decode(args[0]), args[2:]
	switch {
	case slices.ContainsFunc(bounds, isNull):
		return types.Null, errNullSubscript
	case args[1].Null:
		return result(c, a)
	case len(a.Dimensions) > 0 && len(a.Dimensions) < len(bounds)/2:
		return types.Null, badSubscript("wrong number of array subscripts")
	}
	part := vector.Extend(slices.Clone(a.Dimensions), len(bounds)/2)
	for i := range len(bounds) / 2 {
		lower, upper := int(bounds[2*i].Int), int(bounds[2*i+1].Int)
		if len(a.Dimensions) == 0 && (lower == math.MinInt32 || upper == math.MaxInt32) {
			return types.Null, badSubscript("array slice subscript must provide both boundaries")
		}
		if lower == math.MinInt32 {
			lower = part[i].Lower
		}
		if upper == math.MaxInt32 {
			upper = part[i].Upper()
		}
		if part[i] = (array.Dimension{Lower: lower, Length: upper - lower + 1}); lower > upper && len(a.Dimensions) > 0 {
			return types.Null, badSubscript("upper bound cannot be less than lower bound")
		}
	}
	return overwrite(c, a, part, decode(args[1]).Elements)
}

// overwrite gives a part of an array new elements. An empty array takes the part's shape, and a list grows to hold it.
func overwrite(c *lift.Call, a array.Array, part []array.Dimension, elements []types.Value) (types.Value, error) {
	if err := array.Check(part); err != nil {
		return types.Null, err
	}
	if len(elements) < array.Count(part) {
		return types.Null, badSubscript("source array too small")
	}
	if elements = elements[:array.Count(part)]; len(a.Dimensions) == 0 {
		return result(c, array.Array{Dimensions: part, Elements: elements})
	}
	if old := a.Dimensions[0]; len(a.Dimensions) == 1 {

		before, after := max(old.Lower-part[0].Lower, 0), max(part[0].Upper()-old.Upper(), 0)
		if err := c.Make(int64(before+after) * int64(unsafe.Sizeof(types.Null))); err != nil {
			return types.Null, err
		}
		nulls := func(n int) []types.Value { return slices.Repeat([]types.Value{types.Null}, n) }
		a.Elements = slices.Concat(nulls(before), a.Elements, nulls(after))
		a.Dimensions[0] = array.Dimension{Lower: old.Lower - before, Length: len(a.Elements)}
	}
	for i, d := range a.Dimensions {
		if part[i].Lower < d.Lower || part[i].Upper() > d.Upper() {
			return types.Null, badSubscript("array subscript out of range")
		}
	}
	for n, v := range elements {
		position, stride := 0, 1
		for i, d := range slices.Backward(a.Dimensions) {
			position += (part[i].Lower - d.Lower + n%part[i].Length) * stride
			n, stride = n/part[i].Length, stride*d.Length
		}
		a.Elements[position] = v
	}
	return result(c, a)
}
