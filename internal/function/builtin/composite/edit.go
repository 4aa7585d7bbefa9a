package composite

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func edits() lift.Set {
	return slices.Concat(
		lift.Alias(lift.Values("array_append(anycompatiblearray, anycompatible) anycompatiblearray nullable", extend(0)), "||"),
		lift.Alias(lift.Values("array_prepend(anycompatible, anycompatiblearray) anycompatiblearray nullable", extend(1)), "||"),
		lift.Alias(lift.Values("array_cat(anycompatiblearray, anycompatiblearray) anycompatiblearray nullable", concatenate), "||"),
		lift.Set{
			lift.Values("array_remove(anycompatiblearray, anycompatible) anycompatiblearray nullable compares", remove),
			lift.Values("array_replace(anycompatiblearray, anycompatible, anycompatible) anycompatiblearray nullable compares", replace),
			lift.Values("trim_array(anyarray, int4) anyarray", trim),
			lift.Values("array_shuffle(anyarray) anyarray volatile", shuffle),
			lift.Values("array_sample(anyarray, int4) anyarray volatile", shuffle),
		},
	)
}

// extend adds an element on the side where it stands, given which of the two arguments is the array.
func extend(position int) lift.ValueFunc {
	return func(c *lift.Call, args []types.Value) (types.Value, error) {
		d, items, isList := openList(&args[position])
		if !isList {
			return types.Null, sqlerr.New(sqlerr.DataException, "argument must be empty or one-dimensional array")
		}
		if position == 1 && d.Lower == math.MinInt32 { // PostgreSQL first stores the element below the lower bound
			return types.Null, lift.OutOfRange(types.Int4)
		}
		d.Length++
		before := len(items) * (1 - position)
		encoded := append(array.AppendHeader(c.Buffer, d), items[:before]...)
		encoded = append(item.Append(encoded, c.Result.Element().Storage(), args[1-position]), items[before:]...)
		return lift.String(c.Keep(encoded)), array.Check([]array.Dimension{d})
	}
}

func concatenate(c *lift.Call, args []types.Value) (types.Value, error) {
	a, b := decode(args[0]), decode(args[1])
	switch {
	case args[1].Null || len(b.Elements) == 0 && !args[0].Null:
		return args[0], nil
	case len(a.Elements) == 0:
		return args[1], nil
	}
	outer, inner := a.Dimensions, b.Dimensions
	if len(outer) < len(inner) {
		outer, inner = inner, outer
	}
	added := 1
	if len(outer) == len(inner) {
		added, inner = inner[0].Length, inner[1:]
	}
	if !slices.Equal(outer[1:], inner) {
		return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "cannot concatenate incompatible arrays")
	}
	outer[0].Length += added
	return result(c, array.Array{Dimensions: outer, Elements: append(a.Elements, b.Elements...)})
}

// sameAs tests elements as IS NOT DISTINCT FROM does.
func sameAs(c *lift.Call, wanted types.Value) func(types.Value) bool {
	element := c.Args[0].Element()
	return func(v types.Value) bool {
		return v.Null == wanted.Null && (v.Null || codec.Compare(element, v, wanted) == 0)
	}
}

// matcher is sameAs for elements that are still encoded.
type matcher struct {
	element types.Type
	wanted  []byte
	// unique is set if equal values have the same encoding.
	unique bool
	// kept is scratch memory for the caller.
	kept []byte
}

// matcherOf returns the call's matcher, looking for a value.
func matcherOf(c *lift.Call, wanted *types.Value) *matcher {
	m := lift.Memo[matcher](c)
	m.element = c.Args[0].Element()
	m.wanted = item.Append(m.wanted[:0], m.element.Storage(), *wanted)
	m.unique = wanted.Null || m.element.ComparesBytewise() || m.element.Storage() == types.AsInt
	return m
}

func (m *matcher) matches(encoded item.Reader) bool {
	wanted := item.Reader(vector.Borrow(m.wanted))
	if m.unique {
		return encoded == wanted
	}
	v := encoded.Value()
	return !v.Null && codec.Compare(m.element, v, wanted.Value()) == 0
}

func remove(c *lift.Call, args []types.Value) (types.Value, error) {
	d, items, isList := openList(&args[0])
	switch {
	case !isList:
		return types.Null, sqlerr.Unsupported("removing elements from multidimensional arrays")
	case d.Length == 0:
		return args[0], nil
	}
	m := matcherOf(c, &args[1])
	for m.kept = m.kept[:0]; items != ""; {
		if encoded := items.Next(); m.matches(encoded) {
			d.Length--
		} else {
			m.kept = append(m.kept, encoded...)
		}
	}
	return lift.String(c.Keep(append(array.AppendHeader(c.Buffer, d), m.kept...))), nil
}

func replace(c *lift.Call, args []types.Value) (types.Value, error) {
	if args[0].Null {
		return types.Null, nil
	}
	a, matches := decode(args[0]), sameAs(c, args[1])
	for i, v := range a.Elements {
		if matches(v) {
			a.Elements[i] = args[2]
		}
	}
	return result(c, a)
}

func firstLength(a array.Array) int {
	if len(a.Dimensions) == 0 {
		return 0
	}
	return a.Dimensions[0].Length
}

func trim(c *lift.Call, args []types.Value) (types.Value, error) {
	length := int64(firstLength(decode(args[0])))
	if args[1].Int < 0 || args[1].Int > length {
		return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", length)
	}
	if length == 0 {
		return args[0], nil
	}
	lower := int64(decode(args[0]).Dimensions[0].Lower)
	return slice(c, []types.Value{args[0], lift.Int(lower), lift.Int(lower + length - args[1].Int - 1)})
}

// shuffle reorders the first dimension and, given a size, keeps that much of it.
func shuffle(c *lift.Call, args []types.Value) (types.Value, error) {
	a := decode(args[0])
	length, kept := firstLength(a), firstLength(a)
	if len(args) > 1 {
		kept = int(args[1].Int)
	}
	if kept < 0 || kept > length {
		return types.Null, lift.Invalid("sample size must be between 0 and %d", length)
	}
	if length == 0 {
		return args[0], nil
	}
	var elements []types.Value
	stride := len(a.Elements) / length
	for _, i := range rand.Perm(length)[:kept] {
		elements = append(elements, a.Elements[i*stride:][:stride]...)
	}
	if len(args) > 1 {
		a.Dimensions[0] = array.Dimension{Lower: 1, Length: kept}
	}
	return result(c, array.Array{Dimensions: a.Dimensions, Elements: elements})
}
