// Package composite holds what builds, takes apart and searches arrays and rows.
package composite

import (
	"slices"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Functions returns the package's declarations.
func Functions() lift.Set {
	return slices.Concat(syntaxForms(), assignments(), shapes(), edits(), searches(), conversions())
}

// syntaxForms are what the binder makes of SQL's own syntax. It gives each call its result type.
func syntaxForms() lift.Set {
	return lift.Set{
		lift.Batched(arraysOfColumns, lift.Values("$array(any...) anyarray nullable", buildArray)),
		lift.Stateful("$row(any...) record nullable safe", buildRows),
		lift.Values("$field(record, int4) any safe", func(_ *lift.Call, args []types.Value) (types.Value, error) {
			return record.Field(args[0].String, int(args[1].Int)), nil
		}),
		onLists(lift.Values("$subscript(anyarray, int4...) anyelement safe", subscript), listSubscript),
		lift.Values("$slice(anyarray, int4...) anyarray safe", slice),
		lift.Values("$row_is_null(record) bool nullable safe", allFields(true)),
		lift.Values("$row_is_not_null(record) bool nullable safe", allFields(false)),
		extreme("$greatest", 1),
		extreme("$least", -1),
	}
}

func buildRows(site function.Site) function.Kernel {
	var results lift.Call
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) error {
		results.Build(out, rows, func(dst []byte, row uint32) []byte {
			for k, v := range args {
				dst = item.AppendRow(record.AppendType(dst, site.Args[k]), v, row)
			}
			return dst
		})
		return nil
	}
}

func allFields(null bool) lift.ValueFunc {
	return func(_ *lift.Call, args []types.Value) (types.Value, error) {
		if args[0].Null {
			return lift.Bool(null), nil
		}
		for _, v := range record.Fields(args[0].String) {
			if v.Null != null {
				return lift.Bool(false), nil
			}
		}
		return lift.Bool(true), nil
	}
}

func buildArray(c *lift.Call, args []types.Value) (types.Value, error) {
	if len(args) > 0 && c.Args[0].ID == types.ArrayID {
		return stackArrays(c, args)
	}
	return result(c, array.List(args))
}

// arraysOfColumns is buildArray for one dimension.
func arraysOfColumns(site function.Site) lift.Shortcut {
	if len(site.Args) > 0 && site.Args[0].ID == types.ArrayID {
		return nil
	}
	var results lift.Call
	header := array.AppendHeader(nil, array.Dimension{Lower: 1, Length: len(site.Args)})
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
		results.Build(out, rows, func(dst []byte, row uint32) []byte {
			dst = append(dst, header...)
			for _, v := range args {
				dst = item.AppendRow(dst, v, row)
			}
			return dst
		})
		return true
	}
}

// openList is array.Open for the functions that need at most one dimension. It takes a null array as an empty one.
func openList(v *types.Value) (_ array.Dimension, _ item.Reader, isList bool) {
	if v.Null || v.String == array.Empty {
		return array.Dimension{Lower: 1}, "", true
	}
	var scratch [1]array.Dimension
	dimensions, items := array.Open(v.String, scratch[:])
	return dimensions[0], items, len(dimensions) == 1
}

// result encodes an array of the call's result type.
func result(c *lift.Call, a array.Array) (types.Value, error) {
	encoded, storage := array.AppendHeader(c.Buffer, a.Dimensions...), c.Result.Element().Storage()
	for _, v := range a.Elements {
		encoded = item.Append(encoded, storage, v)
	}
	return lift.String(c.Keep(encoded)), array.Check(a.Dimensions)
}

// decode takes a null array as an empty one.
func decode(v types.Value) array.Array {
	if v.Null {
		return array.Array{}
	}
	return array.Decode(v.String)
}

func stackArrays(c *lift.Call, parts []types.Value) (types.Value, error) {
	whole := decode(parts[0])
	for _, v := range parts[1:] {
		part := decode(v)
		if !slices.Equal(part.Dimensions, whole.Dimensions) {
			return v, sqlerr.New(sqlerr.ArraySubscriptError, "multidimensional arrays must have array expressions with matching dimensions")
		}
		whole.Elements = append(whole.Elements, part.Elements...)
	}
	if len(whole.Elements) > 0 {
		whole.Dimensions = slices.Insert(whole.Dimensions, 0, array.Dimension{Lower: 1, Length: len(parts)})
	}
	return result(c, whole)
}

func subscript(_ *lift.Call, args []types.Value) (types.Value, error) {
	var scratch [array.MaxDimensions]array.Dimension
	dimensions, items := array.Open(args[0].String, scratch[:])
	if len(dimensions) != len(args)-1 {
		return types.Null, nil
	}
	position := 0
	for k, d := range dimensions {
		i := int(args[k+1].Int)
		if i < d.Lower || i > d.Upper() {
			return types.Null, nil
		}
		position = position*d.Length + i - d.Lower
	}
	items.Skip(position)
	return items.Value(), nil
}

// slice takes a lower and an upper bound for each of the first dimensions.
func slice(c *lift.Call, args []types.Value) (types.Value, error) {
	bounds := args[1:]
	if d, items, isList := openList(&args[0]); isList && len(bounds) == 2 {
		lower, upper := max(d.Lower, int(bounds[0].Int)), min(d.Upper(), int(bounds[1].Int))
		if lower > upper {
			return lift.String(array.Empty), nil
		}
		kept := array.Dimension{Lower: 1, Length: upper - lower + 1}
		items.Skip(lower - d.Lower)
		return lift.String(c.Keep(append(array.AppendHeader(c.Buffer, kept), items.Skip(kept.Length)...))), nil
	}
	a := array.Decode(args[0].String)
	if len(bounds) > 2*len(a.Dimensions) {
		return result(c, array.Array{})
	}
	for k, d := range a.Dimensions {
		lower, upper := d.Lower, d.Upper()
		if 2*k < len(bounds) {
			lower, upper = max(lower, int(bounds[2*k].Int)), min(upper, int(bounds[2*k+1].Int))
		}
		if lower > upper {
			return result(c, array.Array{})
		}
		a = narrow(a, k, lower-d.Lower, upper-lower+1)
	}
	return result(c, a)
}

// narrow keeps a range of one dimension, which then counts from 1. It works in a's memory.
func narrow(a array.Array, dimension, skipped, length int) array.Array {
	stride, kept := max(array.Count(a.Dimensions[dimension+1:]), 1), a.Elements[:0]
	for block := range slices.Chunk(a.Elements, stride*a.Dimensions[dimension].Length) {
		kept = append(kept, block[skipped*stride:][:length*stride]...)
	}
	a.Elements, a.Dimensions[dimension] = kept, array.Dimension{Lower: 1, Length: length}
	return a
}
