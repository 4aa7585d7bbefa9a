package composite

import (
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func shapes() lift.Set {
	ofDimension := func(get func(array.Dimension) int) func(string, int64) (int64, error) {
		return func(encoded string, n int64) (int64, error) {
			var scratch [array.MaxDimensions]array.Dimension
			dimensions, _ := array.Open(encoded, scratch[:])
			if n < 1 || int(n) > len(dimensions) {
				return 0, lift.ErrNull
			}
			return int64(get(dimensions[n-1])), nil
		}
	}
	return lift.Set{
		onLists(lift.Try2("array_length(anyarray, int4) int4 safe", ofDimension(func(d array.Dimension) int { return d.Length })), stateless(listLength)),
		lift.Try2("array_lower(anyarray, int4) int4 safe", ofDimension(func(d array.Dimension) int { return d.Lower })),
		onLists(lift.Try2("array_upper(anyarray, int4) int4 safe", ofDimension(array.Dimension.Upper)), stateless(listLength)),
		onLists(lift.Pure1("cardinality(anyarray) int4", func(encoded string) int64 { return int64(array.Length(encoded)) }), stateless(listCardinality)),
		lift.Values("array_ndims(anyarray) int4 safe", func(_ *lift.Call, args []types.Value) (types.Value, error) {
			dimensions, _ := array.Open(args[0].String, nil)
			return types.Value{Int: int64(len(dimensions)), Null: len(dimensions) == 0}, nil
		}),
		lift.Values("array_dims(anyarray) text safe", func(c *lift.Call, args []types.Value) (types.Value, error) {
			dimensions, _ := array.Open(args[0].String, nil)
			return types.Value{String: c.Keep(codec.AppendBounds(c.Buffer, dimensions)), Null: len(dimensions) == 0}, nil
		}),
		lift.Values("array_fill(anyelement, int4[]) anyarray nullable", fill),
		lift.Values("array_fill(anyelement, int4[], int4[]) anyarray nullable", fill),
		lift.Stream("unnest(anyarray) anyelement", func(_ *lift.Call, args []types.Value) (lift.Next, error) {
			return lift.Items(array.Elements(args[0].String)), nil
		}),
		// It fails for members that were read apart, as jsonb_to_recordset would have for their list.
		onLists(lift.Try1("$of_records(anyarray) anyarray", func(members string) (string, error) {
			if array.HasNullRecord(members) {
				return "", errNullRecord()
			}
			return members, nil
		}), stateless(listOfRecords)),
		onLists(lift.Values("$nth(anyarray, int4) anyelement safe", nth), listNth),
		lift.Collect("generate_subscripts(anyarray, int4, bool = false) int4", subscripts),
	}
}

func errNullRecord() error { return lift.Invalid("cannot call populate_composite on a scalar") }

func subscripts(_ *lift.Call, args []types.Value, rows *lift.Rows) error {
	dimensions, _ := array.Open(args[0].String, nil)
	if n := int(args[1].Int); 1 <= n && n <= len(dimensions) {
		first, step := dimensions[n-1].Lower, 1
		if args[2].Bool {
			first, step = dimensions[n-1].Upper(), -1
		}
		for i := range dimensions[n-1].Length {
			rows.Add(lift.Int(int64(first + i*step)))
		}
	}
	return nil
}

func isNull(v types.Value) bool { return v.Null }

func fill(c *lift.Call, args []types.Value) (types.Value, error) {
	if slices.ContainsFunc(args[1:], isNull) {
		return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "dimension array or low bound array cannot be null")
	}
	lengths := decode(args[1])
	lowers := array.List(slices.Repeat([]types.Value{lift.Int(1)}, len(lengths.Elements)))
	if len(args) > 2 {
		lowers = decode(args[2])
	}
	if slices.ContainsFunc(lengths.Elements, isNull) || slices.ContainsFunc(lowers.Elements, isNull) {
		return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "dimension values cannot be null")
	}
	if len(lengths.Dimensions) > 1 || len(lowers.Dimensions) > 1 || len(lengths.Elements) != len(lowers.Elements) {
		return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "wrong number of array subscripts")
	}
	var dimensions []array.Dimension
	for i, length := range lengths.Elements {
		dimensions = append(dimensions, array.Dimension{Lower: int(lowers.Elements[i].Int), Length: int(length.Int)})
	}
	if err := array.Check(dimensions); err != nil {
		return types.Null, err
	}
	element := string(item.Append(nil, c.Args[0].Storage(), args[0]))
	if err := c.Make(int64(len(element) * array.Count(dimensions))); err != nil {
		return types.Null, err
	}
	filled := slices.Grow(array.AppendHeader(c.Buffer, dimensions...), len(element)*array.Count(dimensions))
	for range array.Count(dimensions) {
		filled = append(filled, element...)
	}
	return lift.String(c.Keep(filled)), nil
}
