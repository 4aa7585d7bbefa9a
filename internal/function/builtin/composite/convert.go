package composite

import (
	"iter"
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
		list := lift.Memo[array.Builder](c)
		for part := range split(args) {
			if spellsNull(args, part) {
				list.Add(types.AsString, types.Null)
			} else {
				list.AddString(part)
			}
		}
		return lift.String(c.Keep(append(c.Buffer, list.Finish()...))), nil
	}
	toTable := func(_ *lift.Call, args []types.Value, rows *lift.Rows) error {
		for part := range split(args) {
			rows.Add(types.Value{String: part, Null: spellsNull(args, part)})
		}
		return nil
	}
	return lift.Set{
		onLists(lift.Values("array_to_string(anyarray, text) text stable", join), listJoin),
		lift.Values("array_to_string(anyarray, text, text) text stable nullable", join),
		lift.Values("string_to_array(text, text) text[] nullable", toArray),
		lift.Values("string_to_array(text, text, text) text[] nullable", toArray),
		lift.Collect("string_to_table(text, text) text nullable", toTable),
		lift.Collect("string_to_table(text, text, text) text nullable", toTable),
	}
}

func join(c *lift.Call, args []types.Value) (types.Value, error) {
	if args[0].Null || args[1].Null {
		return types.Null, nil
	}
	text, delimiter := c.Buffer, ""
	element := c.Args[0].Element()
	for items := array.Elements(args[0].String); items != ""; {
		switch v := items.Value(); {
		case !v.Null && element.ID == types.TextID:
			text = append(append(text, delimiter...), v.String...)
		case !v.Null:
			text = codec.AppendText(append(text, delimiter...), element, v, c.Env.Style)
		case len(args) > 2 && !args[2].Null:
			text = append(append(text, delimiter...), args[2].String...)
		default:
			continue
		}
		delimiter = args[1].String
	}
	return lift.String(c.Keep(text)), nil
}

// split takes a text and a delimiter. A null delimiter splits the text into characters.
func split(args []types.Value) iter.Seq[string] {
	return func(yield func(string) bool) {
		switch text, delimiter := args[0].String, args[1].String; {
		case text == "":
		case delimiter == "" && !args[1].Null:
			yield(text)
		default:
			for part := range strings.SplitSeq(text, delimiter) {
				if !yield(part) {
					return
				}
			}
		}
	}
}

// spellsNull reports whether a part is the text that a third argument gives for null.
func spellsNull(args []types.Value, part string) bool {
	return len(args) > 2 && !args[2].Null && part == args[2].String
}
