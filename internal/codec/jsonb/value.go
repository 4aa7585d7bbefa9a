// Package jsonb encodes JSON documents as strings in which parts are found without parsing.
//
// A value is its Kind and then a string's bytes, a number's item, or a
// container's count of children, their end offsets and the children. An
// object's children are its keys and values in turn, in the order of CompareKeys.
package jsonb

import (
	"encoding/binary"
	"sort"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/vector"
)

// Kind is what a value is. Kinds are in jsonb's sort order.
type Kind byte

// The kinds.
const (
	NullKind Kind = iota
	StringKind
	NumberKind
	BoolKind
	ArrayKind
	ObjectKind
)

// String is the name that jsonb_typeof gives.
func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// Value is an encoded document, or any part of one.
type Value string

// Null is JSON's null.
const Null = Value(rune(NullKind))

const (
	offsetSize  = 4
	headerSize  = 1 + offsetSize
	falseValue  = Value(rune(BoolKind)) + "\x00"
	trueValue   = Value(rune(BoolKind)) + "\x01"
	stringStart = Value(rune(StringKind))
)

// NewBool returns true or false.
func NewBool(b bool) Value {
	if b {
		return trueValue
	}
	return falseValue
}

// NewString returns a string.
func NewString(s string) Value { return stringStart + Value(s) }

// NewNumber returns a number, which must be finite.
func NewNumber(n numeric.Numeric) Value { return Value(AppendNumber(nil, n)) }

// Kind says what v is.
func (v Value) Kind() Kind { return Kind(v[0]) }

// IsContainer reports whether v is an array or an object.
func (v Value) IsContainer() bool { return v.Kind() >= ArrayKind }

// Bool is the value of a boolean.
func (v Value) Bool() bool { return v == trueValue }

// Text is the value of a string.
func (v Value) Text() string { return string(v[1:]) }

// Number is the value of a number.
func (v Value) Number() numeric.Numeric {
	r := item.Reader(v[1:])
	return r.Numeric()
}

// offset returns the count of children for i = 0, and otherwise the end of child i-1.
func (v Value) offset(i int) int {
	return int(binary.LittleEndian.Uint32([]byte(v[1+i*offsetSize:][:offsetSize])))
}

func (v Value) child(i int) Value {
	children, start := v[headerSize+v.offset(0)*offsetSize:], 0
	if i > 0 {
		start = v.offset(i)
	}
	return children[start:v.offset(i+1)]
}

// Len counts an array's elements or an object's members. It is 0 for a scalar.
func (v Value) Len() int {
	switch v.Kind() {
	case ArrayKind:
		return v.offset(0)
	case ObjectKind:
		return v.offset(0) / 2
	default:
		return 0
	}
}

// At returns an array's element, or the value of an object's member, counted from 0.
func (v Value) At(i int) Value {
	if v.Kind() == ObjectKind {
		i = 2*i + 1
	}
	return v.child(i)
}

// Key returns the key of an object's member.
func (v Value) Key(i int) string { return v.child(2 * i).Text() }

// CompareKeys is the order of an object's members: shorter keys first.
func CompareKeys(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

// Get returns a member's value, if v is an object that has the key.
func (v Value) Get(key string) (Value, bool) {
	if v.Kind() != ObjectKind {
		return "", false
	}
	i, found := sort.Find(v.Len(), func(i int) int { return CompareKeys(key, v.Key(i)) })
	if !found {
		return "", false
	}
	return v.At(i), true
}

// Append appends the text form.
func (v Value) Append(dst []byte) []byte { return v.format(vector.RoomFor(dst, len(v)), -1) }

// AppendPretty appends the text form with a line for each part.
func (v Value) AppendPretty(dst []byte) []byte { return v.format(dst, 0) }

// format stays on one line if depth is negative.
func (v Value) format(dst []byte, depth int) []byte {
	brackets := "{}"
	switch v.Kind() {
	case NullKind:
		return append(dst, "null"...)
	case BoolKind:
		return strconv.AppendBool(dst, v.Bool())
	case NumberKind:
		return v.Number().Append(dst)
	case StringKind:
		return jsontext.AppendQuoted(dst, v.Text())
	case ArrayKind:
		brackets = "[]"
	case ObjectKind:
	}
	inner := depth + vector.Bit(depth >= 0)
	dst = append(dst, brackets[0])
	count, isObject := v.offset(0), v.Kind() == ObjectKind
	children, start := v[headerSize+count*offsetSize:], 0
	for i := range count {
		end := v.offset(i + 1)
		switch {
		case isObject && i%2 == 1:
			dst = append(dst, ": "...)
		case depth >= 0:
			dst = newLine(append(dst, ","[:min(i, 1)]...), inner)
		case i > 0:
			dst = append(dst, ", "...)
		}
		dst, start = children[start:end].format(dst, inner), end
	}
	return append(newLine(dst, depth), brackets[1])
}

func newLine(dst []byte, depth int) []byte {
	if depth < 0 {
		return dst
	}
	return append(append(dst, '\n'), strings.Repeat("    ", depth)...)
}
