package expr

import (
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// documents finds some fields in JSON text, with one pass over each row and no jsonb built.
type documents struct {
	text   Evaluator
	binary bool
	root   jsontext.Field
	fields []*jsonField
	// shared is set if several expressions read it. Its rows then stay parsed until forget.
	shared bool
	parsed []bool
}

// jsonField computes a plan.JSONField.
type jsonField struct {
	documents *documents
	field     *jsontext.Field
	asText    bool
	// spelled has each parsed row's field as it is written, or is empty where there is none.
	spelled []string

	builder jsonb.Builder
	scratch []byte
	arena   vector.Arena
	out     vector.Vector
}

// jsonField returns nil unless e takes a field of JSON text.
func (c *compiler) jsonField(e *plan.Call) Evaluator {
	wanted := plan.JSONFieldOf(e)
	if wanted == nil {
		return nil
	}
	d := c.documentsOf(c.value(wanted.Text), wanted.Document == types.JSONB)
	f := &jsonField{documents: d, field: &d.root, asText: e.Type == types.Text}
	for _, key := range wanted.Keys {
		f.field = f.field.Member(key)
	}
	d.fields = append(d.fields, f)
	return f
}

// documentsOf shares only a column's, since the strings of any other expression do not outlast its next use.
func (c *compiler) documentsOf(text Evaluator, binary bool) *documents {
	if _, isColumn := text.(column); !isColumn || c.documents == nil {
		return &documents{text: text, binary: binary}
	}
	at := slices.IndexFunc(*c.documents, func(d *documents) bool { return d.text == text && d.binary == binary })
	if at < 0 {
		at, *c.documents = len(*c.documents), append(*c.documents, &documents{text: text, binary: binary, shared: true})
	}
	return (*c.documents)[at]
}

func (d *documents) forget() { clear(d.parsed) }

// parse reads those of the rows that it has not yet.
func (d *documents) parse(columns []*vector.Vector, rows vector.Selection) error {
	v, err := d.text.Eval(columns, rows)
	if err != nil {
		return err
	}
	if !d.shared {
		d.forget()
	}
	if span := rows.Span(); span > len(d.parsed) {
		d.parsed = vector.Extend(d.parsed, span)
		for _, f := range d.fields {
			f.spelled = vector.Extend(f.spelled, span)
		}
	}
	for _, i := range rows {
		if d.parsed[i] {
			continue
		}
		text := "null"
		if !v.IsNull(i) {
			text = v.StringAt(i)
		}
		if err := d.root.Find(text, d.binary); err != nil {
			return err
		}
		d.parsed[i] = true
		for _, f := range d.fields {
			f.spelled[i] = f.field.Text
		}
	}
	return nil
}

func (f *jsonField) Eval(columns []*vector.Vector, rows vector.Selection) (_ *vector.Vector, err error) {
	if err := f.documents.parse(columns, rows); err != nil {
		return nil, err
	}
	f.out.ResetFor(types.AsString, rows)
	f.arena.Reset()
	for _, i := range rows {
		switch text := f.spelled[i]; {
		case text == "" || f.asText && text == "null":
			f.out.Strings[i] = ""
			f.out.SetNull(i)
		case f.asText && text[0] == '"':
			f.out.Strings[i], err = jsontext.Unquote(text)
		case !f.documents.binary || f.asText && printsAsWritten(text):
			f.out.Strings[i] = text
		default:
			f.out.Strings[i], err = f.throughBinary(text)
		}
		if err != nil {
			return nil, err
		}
	}
	return &f.out, nil
}

// printsAsWritten reports whether jsonb would keep the spelling of a value that is no string.
func printsAsWritten(text string) bool {
	switch text[0] {
	case '{', '[':
		return false
	case 't', 'f':
		return true
	}
	return !strings.HasPrefix(text, "-0") && strings.IndexByte(text, 'e') < 0 && strings.IndexByte(text, 'E') < 0
}

func (f *jsonField) throughBinary(text string) (string, error) {
	err := jsontext.Parse(text, &f.builder)
	value := f.builder.Finish()
	if err != nil || !f.asText {
		return f.arena.Copy(string(value)), err
	}
	f.scratch = value.Append(f.scratch[:0])
	return f.arena.CopyBytes(f.scratch), nil
}
