// Package item encodes the values inside arrays and records. An item says how it is stored, so reading needs no type.
package item

import (
	"encoding/binary"
	"math"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	nullTag byte = iota
	falseTag
	trueTag
	intTag
	floatTag
	stringTag
	intervalTag
	decimalTag
	numericTag
)

// Append appends a value, which may be null.
func Append(dst []byte, storage types.Storage, v types.Value) []byte {
	if v.Null {
		return append(dst, nullTag)
	}
	switch storage {
	case types.AsBool:
		if v.Bool {
			return append(dst, trueTag)
		}
		return append(dst, falseTag)
	case types.AsInt:
		return binary.AppendVarint(append(dst, intTag), v.Int)
	case types.AsFloat:
		return binary.LittleEndian.AppendUint64(append(dst, floatTag), math.Float64bits(v.Float))
	case types.AsInterval:
		dst = binary.AppendVarint(append(dst, intervalTag), v.Interval.Micros)
		return binary.AppendVarint(binary.AppendVarint(dst, int64(v.Interval.Days)), int64(v.Interval.Months))
	case types.AsNumeric, types.AsDecimal:
		return AppendNumeric(dst, v.Numeric)
	default:
		return AppendString(dst, v.String)
	}
}

// AppendString is Append for a string.
func AppendString(dst []byte, s string) []byte { return appendString(append(dst, stringTag), s) }

// AppendNumeric is Append for a numeric.
func AppendNumeric(dst []byte, n numeric.Numeric) []byte {
	if coef, scale, ok := n.Scaled(); ok {
		return binary.AppendVarint(binary.AppendVarint(append(dst, decimalTag), coef), int64(scale))
	}
	return appendString(append(dst, numericTag), n.String())
}

// AppendRow is Append for a row of a vector.
func AppendRow(dst []byte, v *vector.Vector, i uint32) []byte {
	switch {
	case v.IsNull(i):
		return append(dst, nullTag)
	case v.Storage == types.AsInt:
		return binary.AppendVarint(append(dst, intTag), v.Ints[i])
	case v.Storage == types.AsString:
		return AppendString(dst, v.StringAt(i))
	case v.Storage == types.AsDecimal || v.Storage == types.AsNumeric:
		return AppendNumeric(dst, v.NumericAt(i))
	}
	return Append(dst, v.Storage, v.Value(i))
}

// AppendRows is AppendRow for n rows from first on.
func AppendRows(dst []byte, v *vector.Vector, first uint32, n int) []byte {
	switch {
	case v.Nulls == nil && v.Storage == types.AsInt:
		for _, value := range v.Ints[first:][:n] {
			dst = binary.AppendVarint(append(dst, intTag), value)
		}
	case v.Nulls == nil && v.Storage == types.AsDecimal:
		for _, coef := range v.Ints[first:][:n] {
			dst = binary.AppendVarint(binary.AppendVarint(append(dst, decimalTag), coef), int64(v.Scale))
		}
	default:
		for i := range uint32(n) {
			dst = AppendRow(dst, v, first+i)
		}
	}
	return dst
}

func appendString(dst []byte, s string) []byte {
	return append(binary.AppendVarint(dst, int64(len(s))), s...)
}

// Reader is what is left of an encoding.
type Reader string

// Byte reads one byte.
func (r *Reader) Byte() byte { return r.take(1)[0] }

// Int reads what binary.AppendVarint wrote.
func (r *Reader) Int() int64 {
	n, rest := varint(string(*r))
	*r = Reader(rest)
	return n
}

func (r *Reader) take(n int64) string {
	taken := string((*r)[:n])
	*r = (*r)[n:]
	return taken
}

// Spread reads up to n items into the rows of a flat vector from at on, and makes any further of those n rows null.
// A vector of decimals is widened if an item does not have its scale.
func (r *Reader) Spread(v *vector.Vector, at, n int) {
	s := string(*r)
	for i := at; i < at+n; i++ {
		if s == "" {
			v.SetNull(uint32(i))
			continue
		}
		switch tag := s[0]; tag {
		case intTag:
			v.Ints[i], s = varint(s[1:])
			continue
		case stringTag:
			length, rest := varint(s[1:])
			v.Strings[i], s = rest[:length], rest[length:]
			continue
		case decimalTag:
			coef, rest := varint(s[1:])
			if scale, rest := varint(rest); v.Storage == types.AsDecimal && int(scale) == v.Scale {
				v.Ints[i], s = coef, rest
				continue
			}
			fallthrough
		case numericTag:
			v.Widen()
		}
		rest := Reader(s)
		v.Set(uint32(i), rest.Value())
		s = string(rest)
	}
	*r = Reader(s)
}

func varint(s string) (int64, string) {
	var n uint64
	for i := 0; ; i++ {
		if n |= uint64(s[i]&0x7f) << (7 * i & 63); s[i] < 0x80 {
			return int64(n>>1) ^ -int64(n&1), s[i+1:]
		}
	}
}

// NextInt reads the next item if it is stored as an integer. Like NextString and Numeric, it spares the copying of a Value.
func (r *Reader) NextInt() (int64, bool) {
	if (*r)[0] != intTag {
		return 0, false
	}
	n, rest := varint(string((*r)[1:]))
	*r = Reader(rest)
	return n, true
}

// NextString reads the next item if it is stored as a string.
func (r *Reader) NextString() (string, bool) {
	if (*r)[0] != stringTag {
		return "", false
	}
	length, rest := varint(string((*r)[1:]))
	*r = Reader(rest[length:])
	return rest[:length], true
}

// Numeric reads an item that is a numeric.
func (r *Reader) Numeric() numeric.Numeric {
	if (*r)[0] != decimalTag {
		return r.Value().Numeric
	}
	*r = (*r)[1:]
	return numeric.FromScaled(r.Int(), int(r.Int()))
}

// Next passes an item, and returns its encoding.
func (r *Reader) Next() Reader {
	all := *r
	if _, ok := r.NextString(); !ok {
		if _, ok := r.NextInt(); !ok {
			r.Value()
		}
	}
	return all[:len(all)-len(*r)]
}

// Skip passes n items, and returns their encoding.
func (r *Reader) Skip(n int) Reader {
	all := *r
	for range n {
		r.Next()
	}
	return all[:len(all)-len(*r)]
}

// Value reads an item. Its string is part of the encoding.
func (r *Reader) Value() (v types.Value) {
	switch r.Byte() {
	case nullTag:
		v.Null = true
	case trueTag:
		v.Bool = true
	case intTag:
		v.Int = r.Int()
	case floatTag:
		v.Float = math.Float64frombits(binary.LittleEndian.Uint64([]byte(r.take(8))))
	case stringTag:
		v.String = r.take(r.Int())
	case intervalTag:
		v.Interval = datetime.Interval{Micros: r.Int(), Days: int32(r.Int()), Months: int32(r.Int())}
	case decimalTag:
		v.Numeric = numeric.FromScaled(r.Int(), int(r.Int()))
	case numericTag:
		v.Numeric, _ = numeric.Parse(r.take(r.Int())) // Append printed it
	}
	return v
}
