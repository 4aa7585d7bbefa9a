package document

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/function"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// converter makes encoders that turn the rows of vectors into json or jsonb. They give what appendJSON and fromSource
// do, but look at a type and at its keys once and not for each row, and most write jsonb without printing any text.
type converter struct {
	style  *codec.Style
	binary bool

	text    []byte
	builder jsonb.Builder
	// err is set once a json value has turned out to be one that jsonb cannot hold.
	err error
}

func newConverter(site function.Site) *converter {
	return &converter{style: site.Env.Style, binary: site.Result.ID == types.JSONBID}
}

// encoder converts the values of one type.
type encoder struct {
	notNull codec.Encoder
	null    string
}

func (e *encoder) appendRow(dst []byte, v *vector.Vector, row uint32) []byte {
	if v.IsNull(row) {
		return append(dst, e.null...)
	}
	return e.notNull(dst, v, row)
}

func (c *converter) encoder(t types.Type) encoder {
	if c.binary {
		return encoder{c.binaryEncoder(t), string(jsonb.Null)}
	}
	return encoder{c.textEncoder(t), "null"}
}

func isString(t types.Type) bool {
	return t.Category() == types.StringCategory || t.ID == types.UnknownID
}

func (c *converter) textEncoder(t types.Type) codec.Encoder {
	switch {
	case isString(t):
		return func(dst []byte, v *vector.Vector, row uint32) []byte {
			return jsontext.AppendQuoted(dst, v.StringAt(row))
		}
	case t.IsInteger() || t.ID == types.JSONID || t.ID == types.JSONBID:
		return codec.TextEncoder(t, c.style)
	case t.ID == types.TimestampID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return appendMoment(dst, v.Ints[row], nil) }
	case t.ID == types.RecordID && len(t.Fields()) > 0:
		return c.recordEncoder(t.Fields())
	}
	return func(dst []byte, v *vector.Vector, row uint32) []byte {
		return appendJSON(dst, t, v.Value(row), c.style, ",")
	}
}

func (c *converter) binaryEncoder(t types.Type) codec.Encoder {
	switch {
	case isString(t):
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return jsonb.AppendString(dst, v.StringAt(row)) }
	case t.IsInteger():
		return func(dst []byte, v *vector.Vector, row uint32) []byte {
			return jsonb.AppendNumber(dst, numeric.FromInt(v.Ints[row]))
		}
	case t.ID == types.NumericID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte {
			return jsonb.AppendNumber(dst, v.NumericAt(row))
		}
	case t.IsFloat():
		appendText := codec.TextEncoder(t, c.style)
		return func(dst []byte, v *vector.Vector, row uint32) []byte {
			c.text = appendText(c.text[:0], v, row)
			n, _ := numeric.Parse(vector.Borrow(c.text)) // every float is a valid numeric
			return jsonb.AppendNumber(dst, n)
		}
	case t.ID == types.JSONBID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return append(dst, v.StringAt(row)...) }
	case t.ID == types.RecordID && len(t.Fields()) > 0:
		return c.recordEncoder(t.Fields())
	}
	return func(dst []byte, v *vector.Vector, row uint32) []byte {
		c.text = appendJSON(c.text[:0], t, v.Value(row), c.style, ",")
		c.err = cmp.Or(c.err, jsontext.Parse(vector.Borrow(c.text), &c.builder))
		return append(dst, c.builder.Finish()...)
	}
}

// recordEncoder reads each record into vectors of one row.
func (c *converter) recordEncoder(fields []types.Field) codec.Encoder {
	values, parts := make([]vector.Vector, len(fields)), make([]part, len(fields))
	for k, field := range fields {
		values[k].Reset(field.Type.Storage(), 1)
		parts[k] = part{key: field.Name, values: &values[k], encoder: c.encoder(field.Type)}
	}
	object := c.container(jsonb.ObjectKind, parts, ",", ":")
	return func(dst []byte, v *vector.Vector, row uint32) []byte {
		record.Load(v.StringAt(row), values)
		return object.appendRow(dst, 0)
	}
}

// part is an element of an array, or a member of an object.
type part struct {
	encoder
	key    string
	values *vector.Vector
	// before is what precedes each value: the encoded key and, in text, the punctuation.
	before []byte
}

// container makes arrays or objects that all have the same parts, of which there is at least one.
type container struct {
	kind   jsonb.Kind
	binary bool
	parts  []part
	// overridden are members of a jsonb object that a later one replaces. Converting them may still fail.
	overridden []part
}

func (c *converter) container(kind jsonb.Kind, parts []part, comma, colon string) *container {
	result := &container{kind: kind, binary: c.binary}
	if c.binary && kind == jsonb.ObjectKind {
		slices.SortStableFunc(parts, func(a, b part) int { return jsonb.CompareKeys(a.key, b.key) })
	}
	punctuation := result.brackets()[:1]
	for k, p := range parts {
		switch {
		case !c.binary && kind == jsonb.ArrayKind:
			p.before = []byte(punctuation)
		case !c.binary:
			p.before = append(jsontext.AppendQuoted([]byte(punctuation), p.key), colon...)
		case kind == jsonb.ArrayKind:
		case k+1 < len(parts) && parts[k+1].key == p.key:
			result.overridden = append(result.overridden, p)
			continue
		default:
			p.before = jsonb.AppendString(nil, p.key)
		}
		result.parts, punctuation = append(result.parts, p), comma
	}
	return result
}

func (c *container) brackets() string {
	if c.kind == jsonb.ArrayKind {
		return "[]"
	}
	return "{}"
}

func (c *container) appendRow(dst []byte, row uint32) []byte {
	if !c.binary {
		for k := range c.parts {
			p := &c.parts[k]
			dst = p.appendRow(append(dst, p.before...), p.values, row)
		}
		return append(dst, c.brackets()[1])
	}
	for _, p := range c.overridden {
		dst = p.appendRow(dst, p.values, row)[:len(dst)]
	}
	hasKeys := c.kind == jsonb.ObjectKind
	dst, header := jsonb.AppendHeader(dst, c.kind, len(c.parts)<<vector.Bit(hasKeys))
	for k := range c.parts {
		p := &c.parts[k]
		if hasKeys {
			dst = append(dst, p.before...)
			header.EndChild(dst)
		}
		dst = p.appendRow(dst, p.values, row)
		header.EndChild(dst)
	}
	return dst
}

// succeeded reports whether every value since its last call was converted.
func (c *converter) succeeded() bool {
	err := c.err
	c.err = nil
	return err == nil
}

// convertColumn is convert, without line breaks.
func convertColumn(site function.Site) lift.Shortcut {
	c, results := newConverter(site), &lift.Call{}
	encode := c.encoder(site.Args[0]).notNull
	return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
		if len(args) > 1 && (!args[1].Constant || args[1].Bools[rows[0]]) {
			return false
		}
		results.Build(out, rows, func(dst []byte, row uint32) []byte { return encode(dst, args[0], row) })
		return c.succeeded()
	}
}

// containersOfColumns is arrayOf, or else objectOf where the keys are constant texts.
func containersOfColumns(kind jsonb.Kind) func(function.Site) lift.Shortcut {
	stride := 1 + vector.Bit(kind == jsonb.ObjectKind)
	return func(site function.Site) lift.Shortcut {
		if len(site.Args) == 0 || len(site.Args)%stride != 0 {
			return nil
		}
		c, results := newConverter(site), &lift.Call{}
		var encoders []encoder
		for argTypes := range slices.Chunk(site.Args, stride) {
			if kind == jsonb.ObjectKind && !isString(argTypes[0]) {
				return nil
			}
			encoders = append(encoders, c.encoder(argTypes[stride-1]))
		}
		return func(out *vector.Vector, args []*vector.Vector, rows vector.Selection) bool {
			parts := make([]part, len(encoders))
			for k := range parts {
				parts[k] = part{encoder: encoders[k], values: args[k*stride+stride-1]}
				if keys := args[k*stride]; kind == jsonb.ObjectKind {
					if !keys.Constant || keys.IsNull(rows[0]) {
						return false
					}
					parts[k].key = keys.Strings[rows[0]]
				}
			}
			results.Build(out, rows, c.container(kind, parts, ", ", " : ").appendRow)
			return c.succeeded()
		}
	}
}

// valueConverter converts the rows of an aggregate, which come one by one.
type valueConverter struct {
	*converter
	element encoder
	value   vector.Vector
}

// appendArgument appends the first argument in the form of the call's result.
func appendArgument(dst []byte, c *lift.Call, args []types.Value) ([]byte, error) {
	m := lift.Memo[valueConverter](c)
	if m.converter == nil {
		m.converter = newConverter(c.Site)
		m.element = m.encoder(c.Args[0])
		m.value.Reset(c.Args[0].Storage(), 1)
	}
	m.value.Nulls = nil
	m.value.Set(0, args[0])
	dst = m.element.appendRow(dst, &m.value, 0)
	return dst, m.err
}
