package document

import (
	"cmp"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

func records(f form, of func(string) string) lift.Set {
	// The document is the last argument. A record before it gives the fields that it lacks.
	split := func(args []types.Value) (base, doc types.Value) {
		if base = types.Null; len(args) > 1 {
			base = args[0]
		}
		return base, args[len(args)-1]
	}
	one := func(c *lift.Call, args []types.Value) (types.Value, error) {
		base, doc := split(args)
		if doc.Null {
			return base, nil
		}
		return populator{f, c.Env.Style}.record(c.Result, base, doc.String)
	}
	many := func(c *lift.Call, args []types.Value, rows *lift.Rows) error {
		base, doc := split(args)
		if doc.Null {
			return nil
		}
		return populator{f, c.Env.Style}.rows(c.Result, base, doc.String, rows)
	}
	return lift.Set{
		lift.Values(of("T_to_record(T) record stable"), one),
		lift.Collect(of("T_to_recordset(T) record stable"), many),
		lift.Values(of("T_populate_record(anyelement, T) anyelement stable nullable"), one),
		lift.Collect(of("T_populate_recordset(record, T) record stable nullable"), many),
	}
}

// populator converts documents to values of SQL's types.
type populator struct {
	form
	style *codec.Style
}

func (p populator) rows(t types.Type, base types.Value, list string, rows *lift.Rows) error {
	if p.kind(list) != jsonb.ArrayKind {
		return lift.Invalid("a set of records needs an array of objects")
	}
	for _, object := range p.children(list) {
		row, err := p.record(t, base, object)
		if err != nil {
			return err
		}
		for _, v := range record.Fields(row.String) {
			rows.Add(v)
		}
	}
	return nil
}

func (p populator) record(t types.Type, base types.Value, object string) (types.Value, error) {
	if len(t.Fields()) == 0 {
		return types.Null, sqlerr.New(sqlerr.FeatureNotSupported, "could not determine row type for result").
			WithHint("Provide a non-null record argument, or call the function in the FROM clause using a column definition list.")
	}
	if err := expectKind("populate_composite", jsonb.ObjectKind, p.kind(object)); err != nil {
		return types.Null, err
	}
	var encoded []byte
	for i, field := range t.Fields() {
		v := record.Field(base.String, i)
		if doc, found := p.member(object, field.Name); found {
			var err error
			if v, err = p.field(field.Type, v, doc); err != nil {
				return v, err
			}
		}
		encoded = record.AppendField(encoded, field.Type, v)
	}
	return lift.String(vector.Borrow(encoded)), nil
}

// field is value for one of a record's. If it is a record too, it keeps the old fields that an object lacks.
func (p populator) field(t types.Type, old types.Value, doc string) (types.Value, error) {
	if t.ID == types.RecordID && p.kind(doc) == jsonb.ObjectKind {
		return p.record(t, old, doc)
	}
	return p.value(t, doc)
}

func (p populator) value(t types.Type, doc string) (types.Value, error) {
	switch kind := p.kind(doc); {
	case kind == jsonb.NullKind:
		return types.Null, nil
	case t.ID == types.JSONID || t.ID == types.JSONBID:
		return codec.ParseText(t, p.source(doc), p.style)
	case t.ID == types.RecordID && kind != jsonb.StringKind:
		return p.record(t, types.Null, doc)
	case t.ID == types.ArrayID && kind != jsonb.StringKind:
		var a array.Array
		for first, ok := doc, true; ok && p.kind(first) == jsonb.ArrayKind; first, ok = p.element(first, 0) {
			a.Dimensions = append(a.Dimensions, array.Dimension{Lower: 1, Length: p.length(first)})
		}
		if err := cmp.Or(array.Check(a.Dimensions), p.collect(&a, t.Element(), doc, 0)); err != nil {
			return types.Null, err
		}
		return lift.String(a.Encode(t.Element())), nil
	}
	text, err := asText(p.form, doc)
	if err != nil {
		return text, err
	}
	return codec.ParseText(t, text.String, p.style)
}

func (p populator) collect(a *array.Array, element types.Type, doc string, depth int) error {
	switch {
	case depth > 0 && depth == len(a.Dimensions):
		v, err := p.value(element, doc)
		a.Elements = append(a.Elements, v)
		return err
	case p.kind(doc) != jsonb.ArrayKind:
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "expected JSON array")
	case p.length(doc) != a.Dimensions[depth].Length:
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed JSON array")
	}
	for _, child := range p.children(doc) {
		if err := p.collect(a, element, child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
