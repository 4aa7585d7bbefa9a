// Package vector holds columns of values, and batches of them.
//
// A vector belongs to whoever filled it. Others only read it, and only until
// they hand control back: its buffers, and the bytes of its strings, are then
// reused. To keep values, copy them with a Builder or an Arena.
package vector

import (
	"sync/atomic"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
)

// Vector is a column of values. Storage says which slice holds them. Only the
// rows of the accompanying Selection are defined, and a null row has no value.
type Vector struct {
	Storage types.Storage
	// Constant promises that all rows are equal. They are still all filled in,
	// so a kernel is free to ignore it.
	Constant bool
	// Scale is the number of digits after the point in an AsDecimal vector.
	Scale int
	// Nulls is nil if no row is null.
	Nulls []bool

	Bools     []bool
	Ints      []int64 // AsInt and AsDecimal
	Floats    []float64
	Strings   []string
	Intervals []datetime.Interval
	Numerics  []numeric.Numeric

	// If Dictionary is set, row i is Dictionary.Values[Codes[i]] and Strings is undefined.
	Dictionary *Dictionary
	Codes      []uint32

	// If Elements is set, row i is the list of its rows in Spans[i], and Strings is undefined. See ResetLists.
	Elements *Vector
	Spans    []Span

	length     int
	spareNulls []bool
}

// Dictionary is a list of strings, which may repeat. An entry never changes once a row has its code,
// so work done for it may be remembered under the dictionary's address, and its string may be kept.
type Dictionary struct {
	Values []string
	// Partial is set if an entry is filled in only when a row first has its code. No other entry may be read.
	Partial bool
	// Reserved is set if an operator has reserved the strings' memory, so that keeping one of them costs nothing more.
	Reserved bool
	// beyondLongest is one more than the longest entry's length, once that has been asked for.
	beyondLongest atomic.Int64
}

// DictionaryUse tells when it pays to keep something for each entry of a dictionary.
type DictionaryUse struct {
	dictionary *Dictionary
	rows       int
}

// Repays counts rows of a dictionary, and reports whether enough have come since another dictionary did.
func (u *DictionaryUse) Repays(d *Dictionary, rows int) bool {
	const entriesPerRow = 8
	if d != u.dictionary {
		*u = DictionaryUse{dictionary: d}
	}
	u.rows += rows
	return u.rows*entriesPerRow >= len(d.Values)
}

// Len is the number of rows, selected or not.
func (v *Vector) Len() int { return v.length }

// Reset makes v a flat vector of n undefined, non-null rows, reusing its buffers.
func (v *Vector) Reset(storage types.Storage, n int) {
	v.Storage, v.length = storage, n
	v.Constant, v.Nulls, v.Dictionary, v.Elements = false, nil, nil, nil
	switch storage {
	case types.AsBool:
		v.Bools = Resize(v.Bools, n)
	case types.AsInt, types.AsDecimal:
		v.Ints = Resize(v.Ints, n)
	case types.AsFloat:
		v.Floats = Resize(v.Floats, n)
	case types.AsString:
		clear(v.Strings[min(n, len(v.Strings)):]) // or they would keep their batch's memory alive
		v.Strings = Resize(v.Strings, n)
	case types.AsInterval:
		v.Intervals = Resize(v.Intervals, n)
	case types.AsNumeric:
		v.Numerics = Resize(v.Numerics, n)
	}
}

// ResetFor is Reset for a vector of which only some rows will be set. The others keep no earlier strings alive.
func (v *Vector) ResetFor(storage types.Storage, rows Selection) {
	if v.Reset(storage, rows.Span()); storage == types.AsString && !rows.Dense() {
		clear(v.Strings)
	}
}

// ResetDecimal is Reset for numerics that share a scale and fit an int64.
func (v *Vector) ResetDecimal(scale, n int) {
	v.Reset(types.AsDecimal, n)
	v.Scale = scale
}

// ResetDictionary is Reset for strings given as codes.
func (v *Vector) ResetDictionary(d *Dictionary, n int) {
	v.Storage, v.length = types.AsString, n
	v.Constant, v.Nulls, v.Dictionary, v.Elements = false, nil, d, nil
	v.Codes = Resize(v.Codes, n)
}

// Resize returns a slice of n undefined elements, in s's memory if they fit.
func Resize[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return make([]T, n, max(n, min(2*n, MaxRows)))
}

// IsNull reports whether row i is null.
func (v *Vector) IsNull(i uint32) bool { return v.Nulls != nil && v.Nulls[i] }

// SetNull makes row i null.
func (v *Vector) SetNull(i uint32) { v.NullFlags()[i] = true }

// NullFlags returns Nulls for writing, all false if it was nil.
func (v *Vector) NullFlags() []bool {
	if v.Nulls == nil {
		v.spareNulls = Resize(v.spareNulls, v.length)
		clear(v.spareNulls)
		v.Nulls = v.spareNulls
	}
	return v.Nulls
}

// StringAt returns row i of a string vector of either form.
func (v *Vector) StringAt(i uint32) string {
	if v.Dictionary != nil {
		return v.Dictionary.Values[v.Codes[i]]
	}
	return v.Strings[i]
}

// NumericAt returns row i of a numeric vector of either form.
func (v *Vector) NumericAt(i uint32) numeric.Numeric {
	if v.Storage == types.AsDecimal {
		return numeric.FromScaled(v.Ints[i], v.Scale)
	}
	return v.Numerics[i]
}

// Value returns row i. Its string is borrowed, like the vector's.
func (v *Vector) Value(i uint32) (value types.Value) {
	v.Load(i, &value)
	return value
}

// Load is Value, without the cost of copying the result.
func (v *Vector) Load(i uint32, value *types.Value) {
	if *value = (types.Value{}); v.IsNull(i) {
		value.Null = true
		return
	}
	switch v.Storage {
	case types.AsBool:
		value.Bool = v.Bools[i]
	case types.AsInt:
		value.Int = v.Ints[i]
	case types.AsFloat:
		value.Float = v.Floats[i]
	case types.AsInterval:
		value.Interval = v.Intervals[i]
	case types.AsNumeric, types.AsDecimal:
		value.Numeric = v.NumericAt(i)
	case types.AsString:
		value.String = v.StringAt(i)
	}
}

// Set stores row i of a vector that was Reset to its type's Storage.
func (v *Vector) Set(i uint32, value types.Value) {
	if value.Null {
		v.SetNull(i)
		return
	}
	switch v.Storage {
	case types.AsBool:
		v.Bools[i] = value.Bool
	case types.AsInt:
		v.Ints[i] = value.Int
	case types.AsFloat:
		v.Floats[i] = value.Float
	case types.AsInterval:
		v.Intervals[i] = value.Interval
	case types.AsNumeric, types.AsDecimal:
		v.Numerics[i] = value.Numeric
	case types.AsString:
		v.Strings[i] = value.String
	}
}

// Fill makes v a constant vector of n rows.
func (v *Vector) Fill(t types.Type, value types.Value, n int) {
	storage := t.Storage()
	if coef, scale, ok := value.Numeric.Scaled(); ok && storage == types.AsNumeric {
		storage, v.Scale, value.Int = types.AsDecimal, scale, coef
	}
	v.Reset(storage, n)
	v.Constant = true
	if value.Null {
		fill(v.NullFlags(), true)
	}
	switch storage {
	case types.AsBool:
		fill(v.Bools, value.Bool)
	case types.AsInt, types.AsDecimal:
		fill(v.Ints, value.Int)
	case types.AsFloat:
		fill(v.Floats, value.Float)
	case types.AsString:
		fill(v.Strings, value.String)
	case types.AsInterval:
		fill(v.Intervals, value.Interval)
	case types.AsNumeric:
		fill(v.Numerics, value.Numeric)
	}
}

func fill[T any](s []T, value T) {
	const byLoop = 32 // the rest is copied, which moves many values at a time
	for i := range s[:min(len(s), byLoop)] {
		s[i] = value
	}
	for filled := byLoop; filled < len(s); filled *= 2 {
		copy(s[filled:], s[:filled])
	}
}

// Shorten keeps the first n rows of a flat vector.
func (v *Vector) Shorten(n int) {
	nulls := v.Nulls
	if v.Reset(v.Storage, n); nulls != nil {
		v.Nulls = nulls[:n]
	}
}

// Lengthen adds undefined, non-null rows to a vector until it has n.
func (v *Vector) Lengthen(n int) {
	if n <= v.length {
		return
	}
	v.length = n
	if v.Nulls != nil {
		v.Nulls = Extend(v.Nulls, n)
	}
	switch {
	case v.Dictionary != nil:
		v.Codes = Extend(v.Codes, n)
		return
	case v.Elements != nil:
		v.Spans = Extend(v.Spans, n)
		return
	}
	switch v.Storage {
	case types.AsBool:
		v.Bools = Extend(v.Bools, n)
	case types.AsInt, types.AsDecimal:
		v.Ints = Extend(v.Ints, n)
	case types.AsFloat:
		v.Floats = Extend(v.Floats, n)
	case types.AsString:
		v.Strings = Extend(v.Strings, n)
	case types.AsInterval:
		v.Intervals = Extend(v.Intervals, n)
	case types.AsNumeric:
		v.Numerics = Extend(v.Numerics, n)
	}
}
