package document

import (
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func accessors(f form, of func(string) string) lift.Set {
	return lift.Set{
		lift.With2(of("->(T, text) T safe"), memberOf(f)),
		lift.Values(of("->(T, int4) T safe"), elementOf),
		lift.With2(of("->>(T, text) text"), memberOf(f)),
		lift.Values(of("->>(T, int4) text"), elementOf),
		lift.Values(of("#>(T, text[]) T safe"), followPath),
		lift.Values(of("#>>(T, text[]) text"), followPath),
		lift.Values(of("T_extract_path(T, text...) T"), followPath),
		lift.Values(of("T_extract_path_text(T, text...) text"), followPath),
		lift.Pure1(of("T_typeof(T) text"), func(doc string) string { return f.kind(doc).String() }),
		lift.Try1(of("T_array_length(T) int4"), func(doc string) (int64, error) {
			switch f.kind(doc) {
			case jsonb.ArrayKind:
				return int64(f.length(doc)), nil
			case jsonb.ObjectKind:
				return 0, lift.Invalid("cannot get array length of a non-array")
			default:
				return 0, lift.Invalid("cannot get array length of a scalar")
			}
		}),
		lift.Values(of("T_strip_nulls(T) T"), func(c *lift.Call, args []types.Value) (types.Value, error) {
			return fromSource(c, appendWithoutNulls(c.Buffer, f, args[0].String))
		}),
	}
}

// elementAt counts a negative subscript from the end.
func elementAt(f form, list string, i int) (string, bool) {
	if i < 0 {
		i += f.length(list)
	}
	return f.element(list, i)
}

func memberOf(f form) func(c *lift.Call, doc, key string) (string, error) {
	return func(c *lift.Call, doc, key string) (string, error) {
		if f.kind(doc) != jsonb.ObjectKind {
			return "", lift.ErrNull
		}
		member, found := f.member(doc, key)
		if !found {
			return "", lift.ErrNull
		}
		if c.Result.ID != types.TextID {
			return member, nil
		}
		switch f.kind(member) {
		case jsonb.NullKind:
			return "", lift.ErrNull
		case jsonb.StringKind:
			return f.unquote(member)
		}
		if c.Args[0].ID == types.JSONBID {
			return c.Keep(jsonb.Value(member).Append(c.Buffer)), nil
		}
		return f.source(member), nil
	}
}

func elementOf(c *lift.Call, args []types.Value) (types.Value, error) {
	f, doc, found := formOf(c.Args[0]), args[0].String, false
	switch kind := f.kind(doc); {
	case kind == jsonb.ArrayKind:
		doc, found = elementAt(f, doc, int(args[1].Int))
	case kind < jsonb.ArrayKind && c.Args[0].ID == types.JSONBID: // jsonb takes a scalar as an array of one
		found = args[1].Int == 0 || args[1].Int == -1
	}
	if !found {
		return types.Null, nil
	}
	return as(c.Result, f, doc)
}

func parseIndex(step string) (int, bool) {
	i, err := strconv.ParseInt(strings.TrimLeft(step, " "), 10, 32)
	return int(i), err == nil
}

func followPath(c *lift.Call, args []types.Value) (types.Value, error) {
	f, doc, path := formOf(c.Args[0]), args[0].String, args[1:]
	if len(path) > 0 && c.Args[1].ID == types.ArrayID {
		path = array.Decode(args[1].String).Elements
	}
	for _, step := range path {
		found := false
		if kind := f.kind(doc); kind == jsonb.ObjectKind {
			doc, found = f.member(doc, step.String)
		} else if i, ok := parseIndex(step.String); ok && kind == jsonb.ArrayKind {
			doc, found = elementAt(f, doc, i)
		}
		if !found || step.Null {
			return types.Null, nil
		}
	}
	return as(c.Result, f, doc)
}

func appendWithoutNulls(dst []byte, f form, doc string) []byte {
	kind, brackets := f.kind(doc), "[]"
	switch {
	case kind == jsonb.StringKind:
		if text, err := f.unquote(doc); err == nil {
			return jsontext.AppendQuoted(dst, text)
		}
		fallthrough
	case kind < jsonb.ArrayKind:
		return append(dst, f.source(doc)...)
	case kind == jsonb.ObjectKind:
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	start := len(dst)
	for key, value := range f.children(doc) {
		if kind == jsonb.ObjectKind && f.kind(value) == jsonb.NullKind {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ',')
		}
		if kind == jsonb.ObjectKind {
			dst = append(jsontext.AppendQuoted(dst, key), ':')
		}
		dst = appendWithoutNulls(dst, f, value)
	}
	return append(dst, brackets[1])
}

func expansions(f form, of func(string) string) lift.Set {
	expand := func(signature string, kind jsonb.Kind, keys, values bool) *function.Function {
		name, _, _ := strings.Cut(of(signature), "(")
		return lift.Collect(of(signature), func(c *lift.Call, args []types.Value, rows *lift.Rows) error {
			if err := expectKind(name, kind, f.kind(args[0].String)); err != nil {
				return err
			}
			t := c.Result
			if keys && values {
				t = t.Fields()[1].Type
			}
			for key, value := range f.children(args[0].String) {
				v, err := as(t, f, value)
				if err != nil {
					return err
				}
				rows.Add([]types.Value{lift.String(key), v}[vector.Bit(!keys) : 1+vector.Bit(values)]...)
			}
			return nil
		})
	}
	return lift.Set{
		expand("T_array_elements(T) (value T)", jsonb.ArrayKind, false, true),
		expand("T_array_elements_text(T) (value text)", jsonb.ArrayKind, false, true),
		expand("T_each(T) (key text, value T)", jsonb.ObjectKind, true, true),
		expand("T_each_text(T) (key text, value text)", jsonb.ObjectKind, true, true),
		expand("T_object_keys(T) text", jsonb.ObjectKind, true, false),
	}
}

func expectKind(name string, wanted, actual jsonb.Kind) error {
	switch {
	case actual == wanted:
		return nil
	case actual < jsonb.ArrayKind:
		return lift.Invalid("cannot call %s on a scalar", name)
	}
	return lift.Invalid("cannot call %s on an %s", name, actual)
}
