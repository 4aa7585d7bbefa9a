package codec

import (
	"encoding/hex"
	"strconv"

	"github.com/pail/pail/internal/codec/inet"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Encoder appends one form of a row that is not null. It takes vectors of any
// form and keeps no state, so several workers may share it.
type Encoder func(dst []byte, v *vector.Vector, row uint32) []byte

// Format returns the text form of a value that is not null.
func Format(t types.Type, v types.Value, style *Style) string {
	if storedAsText(t) {
		return v.String
	}
	return string(AppendText(make([]byte, 0, 64), t, v, style))
}

func storedAsText(t types.Type) bool {
	return t.Category() == types.StringCategory || t.ID == types.UnknownID || t.ID == types.JSONID
}

func appendString(dst []byte, v *vector.Vector, row uint32) []byte {
	return append(dst, v.StringAt(row)...)
}

// TextEncoder returns the encoder of t's text form.
func TextEncoder(t types.Type, style *Style) Encoder {
	switch {
	case storedAsText(t):
		return appendString
	case t.IsInteger():
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return strconv.AppendInt(dst, v.Ints[row], 10) }
	case t.ID == types.NumericID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return v.NumericAt(row).Append(dst) }
	case t.ID == types.DateID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte {
			return datetime.AppendDate(dst, v.Ints[row], style.DateStyle)
		}
	case t.ID == types.TimestampID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte {
			return datetime.AppendTimestamp(dst, v.Ints[row], nil, style.DateStyle)
		}
	case t.ID == types.UUIDID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return appendUUID(dst, v.StringAt(row)) }
	case t.ID == types.JSONBID:
		return func(dst []byte, v *vector.Vector, row uint32) []byte { return jsonb.Value(v.StringAt(row)).Append(dst) }
	case t.IsFloat():
		bits := floatBits(t)
		return func(dst []byte, v *vector.Vector, row uint32) []byte {
			return appendFloat(dst, v.Floats[row], bits, style.ExtraFloatDigits)
		}
	}
	return func(dst []byte, v *vector.Vector, row uint32) []byte { return AppendText(dst, t, v.Value(row), style) }
}

// AppendText appends the text form of a value that is not null.
func AppendText(dst []byte, t types.Type, v types.Value, style *Style) []byte {
	switch {
	case t.NamesObject():
		return appendObject(dst, t, v.Int, style)
	case t.IsVector():
		return appendVector(dst, v.String)
	case t.HasRanges():
		return appendRanges(dst, t, v.String, style)
	}
	switch t.ID {
	case types.BoolID:
		return append(dst, "ft"[vector.Bit(v.Bool)])
	case types.Int2ID, types.Int4ID, types.Int8ID, types.OIDID, types.XIDID:
		return strconv.AppendInt(dst, v.Int, 10)
	case types.Float4ID, types.Float8ID:
		return appendFloat(dst, v.Float, floatBits(t), style.ExtraFloatDigits)
	case types.NumericID:
		return v.Numeric.Append(dst)
	case types.ByteaID:
		return appendBytea(dst, v.String, style.EscapeBytea)
	case types.UUIDID:
		return appendUUID(dst, v.String)
	case types.DateID:
		return datetime.AppendDate(dst, v.Int, style.DateStyle)
	case types.TimeID:
		return datetime.AppendTime(dst, v.Int)
	case types.TimetzID:
		return datetime.AppendZonedTime(dst, v.Int)
	case types.TimestampID:
		return datetime.AppendTimestamp(dst, v.Int, nil, style.DateStyle)
	case types.TimestamptzID:
		return datetime.AppendTimestamp(dst, v.Int, style.Zone, style.DateStyle)
	case types.IntervalID:
		return datetime.AppendInterval(dst, v.Interval, style.IntervalStyle)
	case types.JSONBID:
		return jsonb.Value(v.String).Append(dst)
	case types.ArrayID:
		return appendArray(vector.RoomFor(dst, len(v.String)), t.Element(), v.String, style)
	case types.EnumID:
		return append(dst, t.Definition().Labels[v.Int]...)
	case types.InetID, types.CidrID:
		return inet.Append(dst, inet.Decode(v.String), t.ID == types.CidrID)
	case types.RecordID:
		return appendRecord(dst, v.String, style)
	default:
		return append(dst, v.String...)
	}
}

func appendUUID(dst []byte, raw string) []byte {
	for _, n := range [...]int{4, 2, 2, 2} {
		dst, raw = append(hex.AppendEncode(dst, []byte(raw[:n])), '-'), raw[n:]
	}
	return hex.AppendEncode(dst, []byte(raw))
}

func appendBytea(dst []byte, raw string, escape bool) []byte {
	if escape {
		return AppendEscapes(dst, raw, ' ', '~')
	}
	return hex.AppendEncode(append(dst, `\x`...), []byte(raw))
}

// AppendEscapes appends bytea's escape format, with the bytes from low to high left as they are.
func AppendEscapes(dst []byte, raw string, low, high byte) []byte {
	for _, c := range []byte(raw) {
		switch {
		case c == '\\':
			dst = append(dst, c, c)
		case c < low || c > high:
			dst = append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}
