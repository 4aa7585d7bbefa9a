// Package array encodes arrays as strings: the dimensions, and then the elements in row-major order.
package array

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// PostgreSQL's limits.
const (
	MaxDimensions = 6
	MaxElements   = 1<<27 - 1
)

// Dimension is the range of one subscript.
type Dimension struct{ Lower, Length int }

// Upper is the last valid subscript.
func (d Dimension) Upper() int { return d.Lower + d.Length - 1 }

// Count is the number of elements of an array with these dimensions.
func Count(dimensions []Dimension) int {
	n := min(len(dimensions), 1)
	for _, d := range dimensions {
		n = min(n*d.Length, MaxElements+1)
	}
	return n
}

// Check rejects dimensions beyond PostgreSQL's limits.
func Check(dimensions []Dimension) error {
	if len(dimensions) > MaxDimensions {
		return sqlerr.New(sqlerr.ProgramLimitExceeded,
			"number of array dimensions (%d) exceeds the maximum allowed (%d)", len(dimensions), MaxDimensions)
	}
	if n := Count(dimensions); n > MaxElements || slices.ContainsFunc(dimensions, func(d Dimension) bool { return d.Length < 0 }) {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)", MaxElements)
	}
	for _, d := range dimensions {
		if d.Lower < math.MinInt32 || d.Upper() >= math.MaxInt32 {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "array lower bound is too large: %d", d.Lower)
		}
	}
	return nil
}

// Array is a decoded array. An empty one has no dimensions.
type Array struct {
	Dimensions []Dimension
	Elements   []types.Value
}

// List returns the array of one dimension that counts from 1.
func List(elements []types.Value) Array {
	return Array{Dimensions: []Dimension{{Lower: 1, Length: len(elements)}}, Elements: elements}
}

// Open returns an encoded array's dimensions, in scratch's memory, and a reader of its elements.
func Open(encoded string, scratch []Dimension) ([]Dimension, item.Reader) {
	r, dimensions := item.Reader(encoded), scratch[:0]
	for range r.Byte() {
		dimensions = append(dimensions, Dimension{Lower: int(r.Int()), Length: int(r.Int())})
	}
	return dimensions, r
}

// Elements is Open for a reader that needs no dimensions.
func Elements(encoded string) item.Reader {
	const usualHeader = 3 // of a short list that counts from 1
	if len(encoded) >= usualHeader && encoded[0] == 1 && encoded[1]|encoded[2] < 0x80 {
		return item.Reader(encoded[usualHeader:])
	}
	var scratch [MaxDimensions]Dimension
	_, elements := Open(encoded, scratch[:])
	return elements
}

// Decode returns an array whose strings are parts of the encoding.
func Decode(encoded string) (a Array) {
	a.Load(encoded)
	return a
}

// Load is Decode into a's memory.
func (a *Array) Load(encoded string) {
	var r item.Reader
	a.Dimensions, r = Open(encoded, a.Dimensions)
	a.Elements = slices.Grow(a.Elements[:0], Count(a.Dimensions))
	for r != "" {
		a.Elements = append(a.Elements, r.Value())
	}
}

// AppendHeader begins an encoding, which the items of the elements complete.
func AppendHeader(dst []byte, dimensions ...Dimension) []byte {
	if Count(dimensions) == 0 {
		return append(dst, 0)
	}
	dst = append(dst, byte(len(dimensions)))
	for _, d := range dimensions {
		dst = binary.AppendVarint(binary.AppendVarint(dst, int64(d.Lower)), int64(d.Length))
	}
	return dst
}

// Empty is the encoding of an array with no elements.
const Empty = "\x00"

// appendListHeader is AppendHeader for one dimension that counts from 1, and has at least one element.
func appendListHeader(dst []byte, length int) []byte {
	const dimensions, lowerOfOne = 1, 2 // the latter as a varint
	return binary.AppendVarint(append(dst, dimensions, lowerOfOne), int64(length))
}

// markNullRecord changes the encoding of a list that counts from 1. It says that the list holds members of records,
// and that one of its nulls stands for a null record. The mark is that the list counts from 0.
func markNullRecord(encoded []byte) { encoded[1] = 0 }

// HasNullRecord reports whether a list of members has that mark.
func HasNullRecord(encoded string) bool { return encoded != Empty && encoded[1] == 0 }

// Length is the number of an encoded array's elements.
func Length(encoded string) int {
	if len(encoded) > 2 && encoded[0] == 1 && encoded[1]|encoded[2] < 0x80 { // a short list
		return int(encoded[2] >> 1)
	}
	var scratch [MaxDimensions]Dimension
	dimensions, _ := Open(encoded, scratch[:])
	return Count(dimensions)
}

// Encode returns the value of an array with elements of a type.
func (a Array) Encode(element types.Type) string {
	dst, storage := AppendHeader(make([]byte, 0, 16+4*len(a.Elements)), a.Dimensions...), element.Storage()
	for _, v := range a.Elements {
		dst = item.Append(dst, storage, v)
	}
	return vector.Borrow(dst)
}

// Builder makes arrays of one dimension, one after another. The zero value is ready.
type Builder struct {
	items, encoded []byte
	count          int
}

// Add copies the next element.
func (b *Builder) Add(storage types.Storage, v types.Value) {
	b.items = item.Append(b.items, storage, v)
	b.count++
}

// AddString is Add for a string.
func (b *Builder) AddString(s string) {
	b.items = item.AppendString(b.items, s)
	b.count++
}

// Finish returns the encoding, which is valid until the next Finish, and begins a new array.
func (b *Builder) Finish() []byte {
	b.encoded = append(AppendHeader(b.encoded[:0], Dimension{Lower: 1, Length: b.count}), b.items...)
	b.items, b.count = b.items[:0], 0
	return b.encoded
}
