package composite

import (
	"slices"
	"sort"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func searches() lift.Set {
	return lift.Set{
		onLists(lift.Values("array_position(anycompatiblearray, anycompatible) int4 nullable compares", position), listPosition),
		lift.Values("array_position(anycompatiblearray, anycompatible, int4) int4 nullable compares", position),
		lift.Values("array_positions(anycompatiblearray, anycompatible) int4[] nullable compares", func(c *lift.Call, args []types.Value) (types.Value, error) {
			found, err := positions(c, args)
			return types.Value{String: array.List(found).Encode(types.Int4), Null: args[0].Null}, err
		}),
		search("@>", contains, func(c *lift.Call, a, b string) bool { return !some(c, b, a, false) }),
		search("<@", isContained, func(c *lift.Call, a, b string) bool { return !some(c, a, b, false) }),
		search("&&", overlaps, func(c *lift.Call, a, b string) bool { return some(c, a, b, true) }),
		lift.Values("width_bucket(anycompatible, anycompatiblearray) int4 compares", bucketByThresholds),
	}
}

func search(operator string, relation containment, holds func(c *lift.Call, a, b string) bool) *function.Function {
	f := lift.With2(operator+"(anyarray, anyarray) bool compares safe", func(c *lift.Call, a, b string) (bool, error) { return holds(c, a, b), nil })
	return onLists(f, listSearch(relation))
}

func errSearchOfMatrix() error {
	return sqlerr.Unsupported("searching for elements in multidimensional arrays")
}

func positions(c *lift.Call, args []types.Value) (found []types.Value, _ error) {
	d, items, isList := openList(&args[0])
	if !isList {
		return nil, errSearchOfMatrix()
	}
	for at, m := int64(d.Lower), matcherOf(c, &args[1]); items != ""; at++ {
		if m.matches(items.Next()) {
			found = append(found, lift.Int(at))
		}
	}
	return found, nil
}

func position(c *lift.Call, args []types.Value) (types.Value, error) {
	d, items, isList := openList(&args[0])
	if !isList {
		return types.Null, errSearchOfMatrix()
	}
	m := matcherOf(c, &args[1])
	for at := int64(d.Lower); items != ""; at++ {
		switch found := m.matches(items.Next()); {
		case len(args) > 2 && args[2].Null && (found || !args[1].Null): // PostgreSQL first checks that a wanted null is there
			return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "initial position must not be null")
		case found && (len(args) == 2 || at >= args[2].Int):
			return lift.Int(at), nil
		}
	}
	return types.Null, nil
}

// some reports whether any element of a is present in b, or else is absent from it. A null is never present.
func some(c *lift.Call, a, b string, present bool) bool {
	arrays := lift.Memo[[2]array.Array](c)
	arrays[0].Load(a)
	arrays[1].Load(b)
	return slices.ContainsFunc(arrays[0].Elements, func(v types.Value) bool {
		return present == (!v.Null && slices.ContainsFunc(arrays[1].Elements, sameAs(c, v)))
	})
}

func bucketByThresholds(c *lift.Call, args []types.Value) (types.Value, error) {
	a := decode(args[1])
	switch {
	case len(a.Dimensions) > 1:
		return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "thresholds must be one-dimensional array")
	case slices.ContainsFunc(a.Elements, isNull):
		return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
	}
	above := func(i int) bool { return codec.Compare(c.Args[0], a.Elements[i], args[0]) > 0 }
	return lift.Int(int64(sort.Search(len(a.Elements), above))), nil
}
