// Package defined holds the functions of enums, and those that the binder applies for a catalog's types and for collations.
package defined

import (
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// Functions returns the package's declarations.
func Functions() lift.Set { return slices.Concat(enums(), storage(), collations(), labels()) }

// labels return their first argument. They tell the binder what it is, and the planner drops them.
func labels() lift.Set {
	return lift.Set{
		lift.Identity("$explicit_collation(anyelement, text) anyelement"),
		lift.Identity("$implicit_collation(anyelement, text) anyelement"),
		lift.Identity("$domain(anyelement, int8) anyelement"),
	}
}

func enums() lift.Set {
	count := func(c *lift.Call) int64 { return int64(len(c.Args[0].Definition().Labels)) }
	end := func(last int64) lift.ValueFunc {
		return func(c *lift.Call, _ []types.Value) (types.Value, error) {
			if count(c) == 0 {
				return types.Null, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "enum %s contains no values", c.Args[0])
			}
			return lift.Int(last * (count(c) - 1)), nil
		}
	}
	between := func(c *lift.Call, args []types.Value) (types.Value, error) {
		var places []types.Value
		for place := range count(c) {
			if len(args) == 1 || (args[0].Null || args[0].Int <= place) && (args[1].Null || place <= args[1].Int) {
				places = append(places, lift.Int(place))
			}
		}
		return lift.String(array.List(places).Encode(c.Args[0])), nil
	}
	return lift.Set{
		lift.Values("enum_first(anyenum) anyenum stable nullable", end(0)),
		lift.Values("enum_last(anyenum) anyenum stable nullable", end(1)),
		lift.Values("enum_range(anyenum) anyarray stable nullable", between),
		lift.Values("enum_range(anyenum, anyenum) anyarray stable nullable", between),
	}
}

// storage converts to and from the text that a table holds for a value: see types.Type.Stored. No setting changes it.
func storage() lift.Set {
	style := codec.DefaultStyle()
	return lift.Set{
		lift.Values("$to_stored(any) text safe", func(c *lift.Call, args []types.Value) (types.Value, error) {
			return lift.String(c.Keep(codec.AppendText(c.Buffer, c.Args[0], args[0], style))), nil
		}),
		// It fails only as reading a damaged file does, so it need not keep a filter from moving.
		lift.Values("$from_stored(text) any safe costly", func(c *lift.Call, args []types.Value) (types.Value, error) {
			return codec.ParseText(c.Result, args[0].String, style)
		}),
	}
}
