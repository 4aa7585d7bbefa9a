package composite

import (
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
)

func conversions() lift.Set {
	toArray := func(c *lift.Call, args []types.Value) (types.Value, error) {
		if args[0].Null {
			return types.Null, nil
		}
		return result(c, array.List(split(args)))
	}
	toTable := func(_ *lift.Call, args []types.Value) ([]types.Value, error) { return split(args), nil }
	return lift.Set{
		lift.Values("array_to_string(anyarray, text) text stable", join),
		lift.Values("array_to_string(anyarray, text, text) text stable nullable", join),
		lift.Values("string_to_array(text, text) text[] nullable", toArray),
		lift.Values("string_to_array(text, text, text) text[] nullable", toArray),
		lift.Table("string_to_table(text, text) text nullable", toTable),
		lift.Table("string_to_table(text, text, text) text nullable", toTable),
	}
}

func join(c *lift.Call, args []types.Value) (types.Value, error) {
	if args[0].Null || args[1].Null {
		return types.Null, nil
	}
	text, delimiter := c.Buffer, ""
	for _, items := array.Open(args[0].String, nil); items != ""; {
		switch v := items.Value(); {
		case !v.Null:
			text = codec.AppendText(append(text, delimiter...), c.Args[0].Element(), v, c.Env.Style)
		case len(args) > 2 && !args[2].Null:
			text = append(append(text, delimiter...), args[2].String...)
		default:
			continue
		}
		delimiter = args[1].String
	}
	return lift.String(c.Keep(text)), nil
}

// split takes text, a delimiter, which if null parts all characters, and maybe the text of null.
func split(args []types.Value) (parts []types.Value) {
	if args[0].String == "" {
		return nil
	}
	texts := []string{args[0].String}
	if args[1].Null || args[1].String != "" {
		texts = strings.Split(args[0].String, args[1].String)
	}
	for _, s := range texts {
		parts = append(parts, types.Value{String: s, Null: len(args) > 2 && !args[2].Null && s == args[2].String})
	}
	return parts
}
