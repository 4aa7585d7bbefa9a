// Package document holds the operators, functions and aggregates of json and jsonb.
package document

import (
	"iter"
	"slices"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/function/lift"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Functions returns the package's declarations.
func Functions() lift.Set {
	return slices.Concat(
		lift.ForTypes("json jsonb", func(t types.Type, of func(string) string) lift.Set {
			f := formOf(t)
			return slices.Concat(accessors(f, of), expansions(f, of), constructors(of), aggregates(t, of), records(f, of))
		}),
		standardForms(), containment(), edits(), assignment(), paths(), tableMembers(),
	)
}

// form is what json and jsonb both offer. Documents and their parts are values of the type.
type form interface {
	kind(doc string) jsonb.Kind
	// children yields a container's keys, which in an array are empty, and values.
	children(doc string) iter.Seq2[string, string]
	member(object, key string) (string, bool)
	element(list string, i int) (string, bool)
	length(container string) int
	// unquote returns the text of a string.
	unquote(doc string) (string, error)
	// source returns JSON text.
	source(doc string) string
}

func formOf(t types.Type) form {
	if t.ID == types.JSONBID {
		return binaryForm{}
	}
	return textForm{}
}

type binaryForm struct{}

func (binaryForm) kind(doc string) jsonb.Kind         { return jsonb.Value(doc).Kind() }
func (binaryForm) length(container string) int        { return jsonb.Value(container).Len() }
func (binaryForm) unquote(doc string) (string, error) { return jsonb.Value(doc).Text(), nil }
func (binaryForm) source(doc string) string           { return vector.Borrow(jsonb.Value(doc).Append(nil)) }

func (binaryForm) children(doc string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i, v := 0, jsonb.Value(doc); i < v.Len(); i++ {
			key := ""
			if v.Kind() == jsonb.ObjectKind {
				key = v.Key(i)
			}
			if !yield(key, string(v.At(i))) {
				return
			}
		}
	}
}

func (binaryForm) member(object, key string) (string, bool) {
	v, ok := jsonb.Value(object).Get(key)
	return string(v), ok
}

func (f binaryForm) element(list string, i int) (string, bool) {
	if i < 0 || i >= f.length(list) {
		return "", false
	}
	return string(jsonb.Value(list).At(i)), true
}

type textForm struct{}

func (textForm) unquote(doc string) (string, error) { return jsontext.Unquote(jsontext.Trim(doc)) }
func (textForm) source(doc string) string           { return jsontext.Trim(doc) }

func (textForm) kind(doc string) jsonb.Kind {
	switch jsontext.Trim(doc)[0] {
	case '{':
		return jsonb.ObjectKind
	case '[':
		return jsonb.ArrayKind
	case '"':
		return jsonb.StringKind
	case 't', 'f':
		return jsonb.BoolKind
	case 'n':
		return jsonb.NullKind
	}
	return jsonb.NumberKind
}

func (textForm) children(doc string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for key, value := range jsontext.Children(jsontext.Trim(doc)) {
			if key != "" {
				if text, err := jsontext.Unquote(key); err == nil {
					key = text
				}
			}
			if !yield(key, value) {
				return
			}
		}
	}
}

func (f textForm) member(object, key string) (last string, found bool) {
	for name, value := range f.children(object) {
		if name == key {
			last, found = value, true
		}
	}
	return last, found
}

func (f textForm) element(list string, i int) (string, bool) {
	for _, value := range f.children(list) {
		if i--; i == -1 {
			return value, true
		}
	}
	return "", false
}

func (f textForm) length(container string) (n int) {
	for range f.children(container) {
		n++
	}
	return n
}

// asText is what ->> makes of a part.
func asText(f form, doc string) (types.Value, error) {
	switch f.kind(doc) {
	case jsonb.NullKind:
		return types.Null, nil
	case jsonb.StringKind:
		text, err := f.unquote(doc)
		return lift.String(text), err
	default:
		return lift.String(f.source(doc)), nil
	}
}

// as returns a part as a value of type t, which is text or the document's own.
func as(t types.Type, f form, doc string) (types.Value, error) {
	if t.ID == types.TextID {
		return asText(f, doc)
	}
	return lift.String(doc), nil
}

// fromSource turns valid JSON text into a result of the call's type.
func fromSource(c *lift.Call, source []byte) (types.Value, error) {
	if c.Result.ID != types.JSONBID {
		return lift.String(c.Keep(source)), nil
	}
	b := lift.Memo[jsonb.Builder](c)
	b.Expect(len(source))
	err := jsontext.Parse(vector.Borrow(source), b)
	return lift.String(c.Keep(append(source[:0], b.Finish()...))), err
}
