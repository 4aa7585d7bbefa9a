package vector

import (
	"slices"
	"unsafe"

	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
)

// Builder collects rows into a vector of any length that owns its values. It is flat by default.
type Builder struct {
	Vector
	// KeepsCodes leaves strings as codes for as long as they come from one dictionary, or from a few small ones.
	KeepsCodes bool
	// source is the dictionary of the latest rows. Its entries are those of the builder's own from offset on.
	source *Dictionary
	offset uint32
	arena  Arena
	// borrowed counts the bytes of the strings that stay in dictionaries, and of long numerics, which the builder keeps alive.
	borrowed int64
	use      DictionaryUse
	// hasValues is false while every row is null, when numerics may still take any form.
	hasValues bool
}

// NewBuilder returns an empty builder for values of type t.
func NewBuilder(t types.Type) *Builder {
	b := &Builder{}
	if b.Storage = t.Storage(); b.Storage == types.AsNumeric {
		b.Storage = types.AsDecimal
	}
	return b
}

// Append copies the selected rows of src.
func (b *Builder) Append(src *Vector, sel Selection) {
	start := b.length
	hasValues := b.appendNulls(src, sel)
	if b.KeepsCodes && b.appendCodes(src, sel, hasValues) {
		return
	}
	if b.Storage == types.AsDecimal && hasValues {
		b.acceptNumerics(src.Storage, src.Scale)
	}
	b.Lengthen(start + len(sel))
	if !hasValues {
		return
	}
	b.hasValues = true
	switch b.Storage {
	case types.AsBool:
		take(b.Bools[start:], src.Bools, sel)
	case types.AsInt, types.AsDecimal:
		take(b.Ints[start:], src.Ints, sel)
	case types.AsFloat:
		take(b.Floats[start:], src.Floats, sel)
	case types.AsInterval:
		take(b.Intervals[start:], src.Intervals, sel)
	case types.AsNumeric:
		for k, i := range sel {
			b.Numerics[start+k] = src.NumericAt(i)
			b.borrowed += b.Numerics[start+k].HeapBytes()
		}
	case types.AsString:
		b.copyStrings(b.Strings[start:], src, sel)
	}
}

// appendCodes reports whether it could. If not, the builder is flat.
func (b *Builder) appendCodes(src *Vector, sel Selection, hasValues bool) bool {
	start := b.length
	if !b.hasValues && hasValues && src.Dictionary != nil {
		b.Dictionary, b.Codes, b.hasValues = src.Dictionary, b.Codes[:0], true
		b.source, b.offset = src.Dictionary, 0
	}
	switch {
	case b.Dictionary == nil:
		return false
	case hasValues && src.Dictionary != b.source && !b.adopt(src.Dictionary):
		b.Strings = Extend(b.Strings[:0], start)
		b.decode(b.Strings)
		for _, s := range b.Strings {
			b.borrowed += int64(len(s))
		}
		b.Dictionary = nil
		return false
	}
	if b.length, b.Codes = start+len(sel), Extend(b.Codes, start+len(sel)); hasValues {
		take(b.Codes[start:], src.Codes, sel)
		for i := start; b.offset > 0 && i < b.length; i++ {
			b.Codes[i] += b.offset
		}
	}
	return true
}

// adopt appends another dictionary to the builder's, unless that would make it large beside the rows. Each block of a
// file has its own, and codes take a quarter of the memory of strings, and nothing of the garbage collector's time.
func (b *Builder) adopt(d *Dictionary) bool {
	const smallDictionary, rowsPerEntry = 1024, 8
	entries := b.Dictionary.Values
	if d == nil || d.Partial || b.Dictionary.Partial || len(entries)+len(d.Values) > smallDictionary+b.length/rowsPerEntry {
		return false
	}
	if b.Dictionary == b.source { // its memory is another's
		entries = slices.Clip(entries)
	}
	for _, s := range d.Values {
		b.borrowed += int64(len(s)) + int64(unsafe.Sizeof(s))
	}
	b.Dictionary, b.source, b.offset = &Dictionary{Values: append(entries, d.Values...)}, d, uint32(len(entries))
	return true
}

// decode writes the strings of all rows of a vector that has a dictionary.
func (v *Vector) decode(out []string) {
	for i, code := range v.Codes[:v.length] {
		if !v.IsNull(uint32(i)) {
			out[i] = v.Dictionary.Values[code]
		}
	}
}

func (b *Builder) copyStrings(dst []string, src *Vector, sel Selection) {
	// One borrowed string keeps its whole page alive, so a few rows of a large dictionary are copied.
	borrows := src.Dictionary != nil && (src.Dictionary.Reserved || b.use.Repays(src.Dictionary, len(sel)))
	for k, i := range sel {
		switch {
		case src.IsNull(i):
			dst[k] = ""
		case borrows:
			dst[k] = src.Dictionary.Values[src.Codes[i]]
			b.borrowed += int64(len(dst[k]))
		default:
			dst[k] = b.arena.Copy(src.StringAt(i))
		}
	}
}

// appendNulls reports whether any selected row has a value.
func (b *Builder) appendNulls(src *Vector, sel Selection) bool {
	nulls := 0
	if src.Nulls != nil {
		for _, i := range sel {
			nulls += Bit(src.Nulls[i])
		}
	}
	if nulls > 0 && b.Nulls == nil {
		b.Nulls = make([]bool, b.length, b.length+len(sel))
	}
	if b.Nulls != nil {
		b.Nulls = Extend(b.Nulls, b.length+len(sel))
		if nulls > 0 {
			take(b.Nulls[b.length:], src.Nulls, sel)
		}
	}
	return nulls < len(sel)
}

// acceptNumerics leaves the decimal form unless the coming values have it too.
func (b *Builder) acceptNumerics(storage types.Storage, scale int) {
	if storage == types.AsDecimal && (!b.hasValues || scale == b.Scale) {
		b.Scale = scale
		return
	}
	b.Numerics = Resize(b.Numerics, b.length)
	for i, coef := range b.Ints {
		b.Numerics[i] = numeric.FromScaled(coef, b.Scale)
	}
	b.Storage, b.Ints = types.AsNumeric, nil
}

// Bytes is the memory that the builder holds.
func (b *Builder) Bytes() int64 {
	return b.arena.Bytes() + b.borrowed + SizeOf(b.Nulls) + SizeOf(b.Bools) + SizeOf(b.Ints) + SizeOf(b.Floats) +
		SizeOf(b.Strings) + SizeOf(b.Codes) + SizeOf(b.Intervals) + SizeOf(b.Numerics)
}

// CopiedBytes is the part of Bytes that holds copies of strings.
func (b *Builder) CopiedBytes() int64 { return b.arena.Bytes() }

// Concat joins whole vectors of type t into one, which is flat unless they all have one dictionary. Strings stay borrowed.
func Concat(t types.Type, parts []*Vector) *Vector {
	if len(parts) == 1 {
		return parts[0]
	}
	total, storage, scale := 0, t.Storage(), 0
	decimals := storage == types.AsNumeric
	for _, p := range parts {
		decimals = decimals && p.Storage == types.AsDecimal && p.Scale == parts[0].Scale
		total, scale = total+p.length, p.Scale
	}
	if decimals {
		storage = types.AsDecimal
	}
	all := &Vector{Scale: scale}
	if len(parts) > 0 && parts[0].Dictionary != nil && !slices.ContainsFunc(parts, func(p *Vector) bool { return p.Dictionary != parts[0].Dictionary }) {
		all.ResetDictionary(parts[0].Dictionary, total)
	} else {
		all.Reset(storage, total)
	}
	at := 0
	for _, p := range parts {
		all.copyAt(at, p)
		at += p.length
	}
	return all
}

func (v *Vector) copyAt(at int, src *Vector) {
	if src.Nulls != nil {
		copy(v.NullFlags()[at:], src.Nulls)
	}
	switch v.Storage {
	case types.AsBool:
		copy(v.Bools[at:], src.Bools)
	case types.AsInt, types.AsDecimal:
		copy(v.Ints[at:], src.Ints)
	case types.AsFloat:
		copy(v.Floats[at:], src.Floats)
	case types.AsString:
		v.copyStringsAt(at, src)
	case types.AsInterval:
		copy(v.Intervals[at:], src.Intervals)
	case types.AsNumeric:
		for i := range src.length {
			v.Numerics[at+i] = src.NumericAt(uint32(i))
		}
	}
}

func (v *Vector) copyStringsAt(at int, src *Vector) {
	switch {
	case v.Dictionary != nil:
		copy(v.Codes[at:], src.Codes)
	case src.Dictionary != nil:
		src.decode(v.Strings[at:])
	default:
		copy(v.Strings[at:], src.Strings)
	}
}

// Extend lengthens s to at least n elements with zeros. It doubles the
// capacity, where append would copy a large slice four times as often.
func Extend[T any](s []T, n int) []T {
	switch {
	case n <= len(s):
		return s
	case n <= cap(s):
		clear(s[len(s):n])
		return s[:n]
	}
	grown := make([]T, n, max(n, 2*cap(s)))
	copy(grown, s)
	return grown
}

// RoomFor prepares dst for the conversion of a value of so many bytes. A buffer that grew to a huge size by appending
// would leave four times that as garbage.
func RoomFor(dst []byte, bytes int) []byte { return slices.Grow(dst, bytes+bytes/8) }

// SizeOf is the memory that s holds, not counting what its elements point to.
func SizeOf[T any](s []T) int64 {
	var element T
	return int64(cap(s)) * int64(unsafe.Sizeof(element))
}

func take[T any](dst, src []T, sel Selection) {
	if sel.Dense() {
		copy(dst, src[:len(sel)])
		return
	}
	dst = dst[:len(sel)]
	for k, i := range sel {
		dst[k] = src[i]
	}
}

// Clear drops the rows and keeps their memory. Strings that were read from the builder die.
func (b *Builder) Clear() {
	if b.Storage == types.AsNumeric {
		b.Storage = types.AsDecimal
	}
	b.Reset(b.Storage, 0)
	b.arena.Reset()
	b.hasValues, b.borrowed = false, 0
}

// AppendNulls adds n null rows.
func (b *Builder) AppendNulls(n int) {
	start := b.length
	if b.Nulls == nil && n > 0 {
		b.Nulls = make([]bool, start, start+n)
	}
	if b.Lengthen(start + n); n > 0 {
		fill(b.Nulls[start:], true)
	}
}
