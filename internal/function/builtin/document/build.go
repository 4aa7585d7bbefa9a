package document

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

func constructors(of func(string) string) lift.Set {
	buildArray := func(c *lift.Call, args []types.Value) (types.Value, error) { return arrayOf(c, args, 0, rules{}) }
	buildObject := func(c *lift.Call, args []types.Value) (types.Value, error) { return objectOf(c, args, 0, rules{}) }
	return lift.Set{
		lift.Batched(convertColumn, lift.Values(of("to_T(anyelement) T stable"), convert)),
		lift.Values(of("T_build_array() T stable"), buildArray),
		lift.Batched(containersOfColumns(jsonb.ArrayKind), lift.Values(of("T_build_array(any...) T stable nullable"), buildArray)),
		lift.Values(of("T_build_object() T stable"), buildObject),
		lift.Batched(containersOfColumns(jsonb.ObjectKind), lift.Values(of("T_build_object(any...) T stable nullable"), buildObject)),
		lift.Values(of("T_object(text[]) T"), objectOfTexts),
		lift.Values(of("T_object(text[], text[]) T"), objectOfTexts),
	}
}

// standardForms are the functions that only json has, and those behind the syntax of SQL/JSON.
func standardForms() lift.Set {
	return lift.Set{
		lift.Batched(convertColumn, lift.Values("row_to_json(record, bool = false) json stable", convert)),
		lift.Values("array_to_json(anyarray, bool = false) json stable", convert),
		lift.Values("$json_array(bool, any...) json stable nullable", func(c *lift.Call, args []types.Value) (types.Value, error) {
			return arrayOf(c, args, 1, rules{skipNulls: args[0].Bool})
		}),
		lift.Values("$json_object(bool, bool, any...) json stable nullable", func(c *lift.Call, args []types.Value) (types.Value, error) {
			return objectOf(c, args, 2, rules{skipNulls: args[0].Bool, unique: args[1].Bool, becomesJSONB: slices.Contains(c.Args, types.JSONB)})
		}),
		lift.Pure3("$is_json(text, text, bool) bool", func(text, wanted string, unique bool) bool {
			if jsontext.Validate(text) != nil || unique && !hasUniqueKeys(text) {
				return false
			}
			kind := textForm{}.kind(text)
			return wanted == "any" || wanted == kind.String() || wanted == "scalar" && kind < jsonb.ArrayKind
		}),
	}
}

func hasUniqueKeys(doc string) bool {
	kind, seen := textForm{}.kind(doc), map[string]bool{}
	if kind < jsonb.ArrayKind {
		return true
	}
	for key, value := range (textForm{}).children(doc) {
		if seen[key] || !hasUniqueKeys(value) {
			return false
		}
		seen[key] = kind == jsonb.ObjectKind
	}
	return true
}

// rules are ABSENT ON NULL and WITH UNIQUE KEYS.
type rules struct {
	skipNulls, unique bool
	// becomesJSONB is set for a json result that the binder converts.
	becomesJSONB bool
}

func convert(c *lift.Call, args []types.Value) (types.Value, error) {
	separator := ","
	if len(args) > 1 && args[1].Bool {
		separator = ",\n "
	}
	return fromSource(c, appendJSON(c.Buffer, c.Args[0], args[0], c.Env.Style, separator))
}

// appendJSON appends any value as JSON text. separator goes between the outermost elements or fields.
func appendJSON(dst []byte, t types.Type, v types.Value, style *codec.Style, separator string) []byte {
	switch {
	case v.Null:
		return append(dst, "null"...)
	case t.ID == types.BoolID:
		return strconv.AppendBool(dst, v.Bool)
	case t.ID == types.JSONID || t.ID == types.JSONBID,
		t.Category() == types.NumberCategory && !t.IsUnsigned() && v.Numeric.IsFinite() && math.Abs(v.Float) <= math.MaxFloat64:
		return codec.AppendText(dst, t, v, style)
	case t.ID == types.DateID:
		return append(datetime.AppendDate(append(dst, '"'), v.Int, datetime.DateStyle{}), '"')
	case t.ID == types.TimestampID:
		return appendMoment(dst, v.Int, nil)
	case t.ID == types.TimestamptzID:
		return appendMoment(dst, v.Int, style.Zone)
	case t.ID == types.ArrayID:
		dimensions, items := array.Open(v.String, nil)
		return appendElements(dst, t.Element(), dimensions, &items, style, separator)
	case t.ID == types.RecordID:
		return appendFields(dst, t.Fields(), v.String, style, separator)
	}
	return jsontext.AppendQuoted(dst, codec.Format(t, v, style))
}

func appendMoment(dst []byte, timestamp int64, zone *time.Location) []byte {
	return append(datetime.AppendISO8601(append(dst, '"'), timestamp, zone), '"')
}

func appendElements(dst []byte, t types.Type, dimensions []array.Dimension, items *item.Reader, style *codec.Style, separator string) []byte {
	dst = append(dst, '[')
	for i := 0; len(dimensions) > 0 && i < dimensions[0].Length; i++ {
		if i > 0 {
			dst = append(dst, separator...)
		}
		if len(dimensions) > 1 {
			dst = appendElements(dst, t, dimensions[1:], items, style, ",")
		} else {
			dst = appendJSON(dst, t, items.Value(), style, ",")
		}
	}
	return append(dst, ']')
}

func appendFields(dst []byte, declared []types.Field, encoded string, style *codec.Style, separator string) []byte {
	dst = append(dst, '{')
	i := 0
	for t, v := range record.Fields(encoded) {
		if i > 0 {
			dst = append(dst, separator...)
		}
		if i < len(declared) {
			dst, t = jsontext.AppendQuoted(dst, declared[i].Name), declared[i].Type
		} else {
			dst = fmt.Appendf(dst, `"f%d"`, i+1)
		}
		dst = appendJSON(append(dst, ':'), t, v, style, ",")
		i++
	}
	return append(dst, '}')
}

func arrayOf(c *lift.Call, args []types.Value, first int, r rules) (types.Value, error) {
	text, separator := append(c.Buffer, '['), ""
	for i := first; i < len(args); i++ {
		if !args[i].Null || !r.skipNulls {
			text, separator = appendJSON(append(text, separator...), c.Args[i], args[i], c.Env.Style, ","), ", "
		}
	}
	return fromSource(c, append(text, ']'))
}

// appendKey appends a scalar as a quoted string.
func appendKey(dst []byte, c *lift.Call, t types.Type, key types.Value) ([]byte, error) {
	switch {
	case key.Null && c.Result.ID == types.JSONBID:
		return dst, lift.Invalid("key must not be null")
	case key.Null:
		return dst, sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
	case t.ID == types.ArrayID || t.ID == types.RecordID || t.ID == types.JSONID || t.ID == types.JSONBID:
		return dst, lift.Invalid("key value must be scalar, not array, composite, or json")
	}
	start := len(dst)
	if dst = appendJSON(dst, t, key, c.Env.Style, ""); dst[start] != '"' {
		dst = append(slices.Insert(dst, start, '"'), '"')
	}
	return dst, nil
}

// keySet holds quoted keys.
type keySet map[string]bool

func (s *keySet) add(key string) error {
	if (*s)[key] {
		return sqlerr.New(sqlerr.DuplicateJSONObjectKey, "duplicate JSON object key value: %s", key)
	}
	if *s == nil {
		*s = keySet{}
	}
	(*s)[key] = true
	return nil
}

// members is the text of an object's members, each after ", ".
type members struct {
	text []byte
	keys keySet
}

func (m *members) add(c *lift.Call, argTypes []types.Type, pair []types.Value, r rules) error {
	if r.skipNulls && !r.unique && pair[1].Null && !pair[0].Null {
		return nil
	}
	text, err := appendKey(append(m.text, ", "...), c, argTypes[0], pair[0])
	if err == nil && r.unique {
		err = m.keys.add(string(text[len(m.text)+len(", "):]))
	}
	text = appendJSON(append(text, " : "...), argTypes[1], pair[1], c.Env.Style, ",")
	// A jsonb object also leaves out JSON's null.
	if isNull := pair[1].Null || (r.becomesJSONB || c.Result.ID == types.JSONBID) && bytes.HasSuffix(text, []byte(" : null")); !isNull || !r.skipNulls {
		m.text = text
	}
	return err
}

func (m *members) result(c *lift.Call, opening, closing string) (types.Value, error) {
	return fromSource(c, append(append(append(c.Buffer, opening...), m.text[min(len(", "), len(m.text)):]...), closing...))
}

func objectOf(c *lift.Call, args []types.Value, first int, r rules) (types.Value, error) {
	if (len(args)-first)%2 != 0 {
		return types.Null, lift.Invalid("argument list must have even number of elements")
	}
	const usualBytes = 128
	m := members{text: make([]byte, 0, usualBytes)}
	for i := first; i < len(args); i += 2 {
		if err := m.add(c, c.Args[i:], args[i:], r); err != nil {
			return types.Null, err
		}
	}
	return m.result(c, "{", "}")
}

func objectOfTexts(c *lift.Call, args []types.Value) (types.Value, error) {
	a := array.Decode(args[0].String)
	pairs := a.Elements
	if len(args) > 1 {
		values := array.Decode(args[1].String)
		if pairs = nil; len(a.Dimensions) > 1 || len(values.Dimensions) > 1 || len(a.Elements) != len(values.Elements) {
			return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "mismatched array dimensions")
		}
		for i, key := range a.Elements {
			pairs = append(pairs, key, values.Elements[i])
		}
	}
	if len(pairs)%2 != 0 || len(a.Dimensions) > 2 || len(a.Dimensions) == 2 && a.Dimensions[1].Length != 2 {
		return types.Null, sqlerr.New(sqlerr.ArraySubscriptError, "array must have two columns or an even number of elements")
	}
	var m members
	for pair := range slices.Chunk(pairs, 2) {
		if pair[0].Null {
			return types.Null, sqlerr.New(sqlerr.NullValueNotAllowed, "null value not allowed for object key")
		}
		if err := m.add(c, []types.Type{types.Text, types.Text}, pair, rules{}); err != nil {
			return types.Null, err
		}
	}
	return m.result(c, "{", "}")
}
