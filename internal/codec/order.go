package codec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Comparable reports whether t has equality and an order.
func Comparable(t types.Type) bool {
	switch t.ID {
	case types.JSONID, types.JSONPathID, types.VoidID:
		return false
	case types.ArrayID:
		return Comparable(t.Element())
	default:
		return !slices.ContainsFunc(t.Fields(), func(f types.Field) bool { return !Comparable(f.Type) })
	}
}

// Compare orders two values that are not null.
func Compare(t types.Type, a, b types.Value) int {
	switch t.Storage() {
	case types.AsBool:
		return vector.Bit(a.Bool) - vector.Bit(b.Bool)
	case types.AsInt:
		return cmp.Compare(a.Int, b.Int)
	case types.AsFloat:
		return cmp.Compare(-b.Float, -a.Float) // Go puts NaN first, and PostgreSQL last
	case types.AsInterval:
		return datetime.CompareIntervals(a.Interval, b.Interval)
	case types.AsNumeric, types.AsDecimal:
		return numeric.Cmp(a.Numeric, b.Numeric)
	case types.AsString:
	}
	switch {
	case t.ComparesBytewise():
		return strings.Compare(a.String, b.String)
	case t.ID == types.BpcharID:
		return strings.Compare(trimBlanks(a.String), trimBlanks(b.String))
	case t.ID == types.ArrayID:
		if order := compareLeadingItems(t.Element(), array.Elements(a.String), array.Elements(b.String)); order != 0 {
			return order
		}
	}
	return bytes.Compare(AppendKey(nil, t, a), AppendKey(nil, t, b))
}

// compareLeadingItems is 0 if one sequence is the start of the other.
func compareLeadingItems(t types.Type, a, b item.Reader) (order int) {
	var keyA, keyB [64]byte
	for order == 0 && a != "" && b != "" {
		order = bytes.Compare(appendItemKey(keyA[:0], t, &a), appendItemKey(keyB[:0], t, &b))
	}
	return order
}

func trimBlanks(s string) string { return strings.TrimRight(s, " ") }

// KeyEncoder returns the encoder of t's keys: see AppendKey.
func KeyEncoder(t types.Type) Encoder {
	switch {
	case t.Storage() == types.AsInt:
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return appendIntKey(dst, v.Ints[row]) }
	case t.Storage() == types.AsFloat:
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return appendFloatKey(dst, v.Floats[row]) }
	case t.ID == types.NumericID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return appendNumericKey(dst, v.NumericAt(row)) }
	case t.ComparesBytewise():
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return appendStringKey(dst, v.StringAt(row)) }
	case t.ID == types.ArrayID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte {
			return appendArrayKey(dst, t.Element(), v.StringAt(row))
		}
	case t.ID == types.RecordID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return appendRecordKey(dst, v.StringAt(row)) }
	}
	return func(dst []byte, v *vector.Vector, row uint32) []byte { return AppendKey(dst, t, v.Value(row)) }
}

// AppendKey appends bytes that order as the values do, and are equal just when
// those are. No key is the start of another. The value is not null.
func AppendKey(dst []byte, t types.Type, v types.Value) []byte {
	switch t.Storage() {
	case types.AsBool:
		return append(dst, byte(vector.Bit(v.Bool)))
	case types.AsInt:
		return appendIntKey(dst, v.Int)
	case types.AsFloat:
		return appendFloatKey(dst, v.Float)
	case types.AsInterval:
		days, micros := v.Interval.Span()
		return appendIntKey(appendIntKey(dst, days), micros)
	case types.AsNumeric, types.AsDecimal:
		return appendNumericKey(dst, v.Numeric)
	case types.AsString:
	}
	if t.HasRanges() {
		return appendRangesKey(dst, t.Subtype(), v.String)
	}
	switch t.ID {
	case types.CharID:
		return append(dst, CharByte(v.String))
	case types.BpcharID:
		return appendStringKey(dst, trimBlanks(v.String))
	case types.JSONBID:
		if document := jsonb.Value(v.String); document.Kind() != jsonb.ArrayKind || document.Len() > 0 {
			return appendJSONBKey(append(dst, 1), document)
		}
		return append(dst, 0) // as a whole document, [] comes before all else
	case types.ArrayID:
		return appendArrayKey(dst, t.Element(), v.String)
	case types.RecordID:
		return appendRecordKey(dst, v.String)
	default:
		return appendStringKey(dst, v.String)
	}
}

func appendIntKey(dst []byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)^1<<63)
}

func appendFloatKey(dst []byte, f float64) []byte {
	n := int64(math.Float64bits(f))
	switch {
	case math.IsNaN(f):
		n = math.MaxInt64
	case n < 0:
		n = -(n & math.MaxInt64)
	}
	return appendIntKey(dst, n)
}

// appendStringKey writes a zero byte as 0, 255, and ends with 0, 0.
func appendStringKey(dst []byte, s string) []byte {
	for i := strings.IndexByte(s, 0); i >= 0; i = strings.IndexByte(s, 0) {
		dst, s = append(append(dst, s[:i]...), 0, 0xff), s[i+1:]
	}
	return append(append(dst, s...), 0, 0)
}

// appendNumericKey writes a class, the exponent, and the digits in pairs; the last two inverted if n is negative.
func appendNumericKey(dst []byte, n numeric.Numeric) []byte {
	const zeroClass, exponentBias = 2, 1 << 20
	switch sign := n.Sign(); {
	case n.IsNaN():
		return append(dst, zeroClass+3)
	case n.IsInfinite() || sign == 0:
		return append(dst, byte(zeroClass+2*sign))
	}
	exponent, flip := n.Exponent()+1+exponentBias, byte(n.Sign()>>1)
	dst = append(dst, byte(zeroClass+n.Sign()), byte(exponent>>16)^flip, byte(exponent>>8)^flip, byte(exponent)^flip)
	start := len(dst)
	dst = n.AppendDigitPairs(dst)
	for i := start; i < len(dst); i++ {
		dst[i] = (dst[i] + 1) ^ flip
	}
	return append(dst, flip)
}

// Within an array or a record, nulls are equal and come last.
const (
	endOfParts byte = iota
	valuePart
	nullPart
)

// appendItemKey reads the next element or field.
func appendItemKey(dst []byte, t types.Type, items *item.Reader) []byte {
	if n, ok := items.NextInt(); ok {
		return appendIntKey(append(dst, valuePart), n)
	}
	if t.ComparesBytewise() {
		if s, ok := items.NextString(); ok {
			return appendStringKey(append(dst, valuePart), s)
		}
	}
	if v := items.Value(); !v.Null {
		return AppendKey(append(dst, valuePart), t, v)
	}
	return append(dst, nullPart)
}

func appendRecordKey(dst []byte, encoded string) []byte {
	for fields := item.Reader(encoded); fields != ""; {
		dst = appendItemKey(dst, record.ReadType(&fields), &fields)
	}
	return append(dst, endOfParts)
}

func appendArrayKey(dst []byte, element types.Type, encoded string) []byte {
	var scratch [array.MaxDimensions]array.Dimension
	dimensions, items := array.Open(encoded, scratch[:])
	for items != "" {
		dst = appendItemKey(dst, element, &items)
	}
	dst = append(dst, endOfParts, byte(len(dimensions)))
	for _, d := range dimensions {
		dst = binary.BigEndian.AppendUint32(dst, uint32(d.Length))
	}
	for _, d := range dimensions {
		dst = binary.BigEndian.AppendUint32(dst, uint32(d.Lower-math.MinInt32))
	}
	return dst
}

func appendJSONBKey(dst []byte, v jsonb.Value) []byte {
	dst = append(dst, byte(v.Kind()))
	switch v.Kind() {
	case jsonb.NullKind:
	case jsonb.StringKind:
		dst = appendStringKey(dst, v.Text())
	case jsonb.NumberKind:
		dst = appendNumericKey(dst, v.Number())
	case jsonb.BoolKind:
		dst = append(dst, byte(vector.Bit(v.Bool())))
	case jsonb.ArrayKind, jsonb.ObjectKind:
		dst = appendInteger(dst, int64(v.Len()), 4)
		for i := range v.Len() {
			if v.Kind() == jsonb.ObjectKind {
				dst = appendStringKey(dst, v.Key(i))
			}
			dst = appendJSONBKey(dst, v.At(i))
		}
	}
	return dst
}
