package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/pail/pail/internal/codec/array"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/codec/record"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

const (
	jsonbVersion = 1

	negativeNumeric = 0x4000
	nanNumeric      = 0xC000
	infiniteNumeric = 0xD000
	minusInfNumeric = 0xF000
	groupDigits     = 4 // the binary form of numeric is in base 10000
)

// BinaryEncoder returns the encoder of t's binary form.
func BinaryEncoder(t types.Type) Encoder {
	switch {
	case storedAsText(t):
		return appendString
	case t.IsInteger():
		size := int(t.Size())
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return appendInteger(dst, v.Ints[row], size) }
	case t.ID == types.NumericID:
		return encodeBinaryNumeric
	case t.ID == types.DateID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return appendBinaryDate(dst, v.Ints[row]) }
	}
	return func(dst []byte, v *vector.Vector, row uint32) []byte { return AppendBinary(dst, t, v.Value(row)) }
}

func appendInteger(dst []byte, n int64, size int) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(n)<<(64-8*size))[:len(dst)+size]
}

// AppendBinary appends the binary form of a value that is not null.
func AppendBinary(dst []byte, t types.Type, v types.Value) []byte {
	if t.IsUnsigned() {
		return appendInteger(dst, v.Int, 4)
	}
	if t.HasRanges() {
		return appendBinaryRanges(dst, t, v.String)
	}
	switch t.ID {
	case types.EnumID:
		return AppendText(dst, t, v, nil)
	case types.InetID, types.CidrID:
		return appendBinaryNetwork(dst, t, v.String)
	case types.CharID:
		return append(dst, CharByte(v.String))
	case types.BoolID:
		return append(dst, byte(vector.Bit(v.Bool)))
	case types.Int2ID, types.Int4ID, types.Int8ID, types.TimeID, types.TimestampID, types.TimestamptzID:
		return appendInteger(dst, v.Int, int(t.Size()))
	case types.Float4ID:
		return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Float)))
	case types.Float8ID:
		return binary.BigEndian.AppendUint64(dst, math.Float64bits(v.Float))
	case types.NumericID:
		return appendBinaryNumeric(dst, v.Numeric)
	case types.DateID:
		return appendBinaryDate(dst, v.Int)
	case types.TimetzID:
		micros, offset := datetime.SplitZonedTime(v.Int)
		return appendInteger(appendInteger(dst, micros, 8), int64(-offset), 4)
	case types.BitID, types.VarbitID:
		return appendBinaryBits(dst, v.String)
	case types.IntervalID:
		dst = appendInteger(appendInteger(dst, v.Interval.Micros, 8), int64(v.Interval.Days), 4)
		return appendInteger(dst, int64(v.Interval.Months), 4)
	case types.JSONBID:
		return jsonb.Value(v.String).Append(append(dst, jsonbVersion))
	case types.JSONPathID:
		return append(append(dst, jsonbVersion), v.String...)
	case types.ArrayID:
		return appendBinaryArray(dst, t.Element(), array.Decode(v.String))
	case types.RecordID:
		return appendBinaryRecord(dst, t.Fields(), v.String)
	default:
		return append(dst, v.String...)
	}
}

func appendBinaryDate(dst []byte, days int64) []byte {
	if !datetime.IsFinite(days) {
		return appendInteger(dst, days>>32, 4)
	}
	return appendInteger(dst, days-datetime.PostgresEpoch, 4)
}

func appendBinaryNumeric(dst []byte, n numeric.Numeric) []byte {
	sign, scale := negativeNumeric*vector.Bit(n.Sign() < 0), n.Scale()
	switch {
	case n.IsNaN():
		sign = nanNumeric
	case n.IsInfinite():
		sign, scale = [...]int{infiniteNumeric, minusInfNumeric}[vector.Bit(n.Sign() < 0)], 32
	}
	var buffer [48]byte
	digits, weight := buffer[:0], 0
	if n.IsFinite() && n.Sign() != 0 {
		weight = n.Exponent() >> 2
		digits = append(digits, "000"[n.Exponent()&3:]...)
		digits = append(bytes.TrimRight(n.AppendDigits(digits), "0"), "000"...)
	}
	for _, field := range [...]int{len(digits) / groupDigits, weight, sign, scale} {
		dst = appendInteger(dst, int64(field), 2)
	}
	for ; len(digits) >= groupDigits; digits = digits[groupDigits:] {
		group := 0
		for _, c := range digits[:groupDigits] {
			group = group*10 + int(c-'0')
		}
		dst = appendInteger(dst, int64(group), 2)
	}
	return dst
}

// appendSized appends a length and a value, or -1 for null.
func appendSized(dst []byte, t types.Type, v types.Value) []byte {
	dst = appendInteger(dst, -1, 4)
	if start := len(dst); !v.Null {
		dst = AppendBinary(dst, t, v)
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}

func appendBinaryArray(dst []byte, element types.Type, a array.Array) []byte {
	hasNulls := slices.ContainsFunc(a.Elements, func(v types.Value) bool { return v.Null })
	for _, field := range [...]int{len(a.Dimensions), vector.Bit(hasNulls), int(element.OID())} {
		dst = appendInteger(dst, int64(field), 4)
	}
	for _, d := range a.Dimensions {
		dst = appendInteger(appendInteger(dst, int64(d.Length), 4), int64(d.Lower), 4)
	}
	for _, v := range a.Elements {
		dst = appendSized(dst, element, v)
	}
	return dst
}

func appendBinaryRecord(dst []byte, fields []types.Field, encoded string) []byte {
	start, count := len(dst), uint32(0)
	dst = appendInteger(dst, 0, 4)
	for t, v := range record.Fields(encoded) {
		oid := t.OID()
		if int(count) < len(fields) && fields[count].Domain.ID == types.DomainID { // drivers hold it against the catalog
			oid = fields[count].Domain.OID()
		}
		dst = appendSized(appendInteger(dst, int64(oid), 4), t, v)
		count++
	}
	binary.BigEndian.PutUint32(dst[start:], count)
	return dst
}
