package types

import (
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
)

// Storage is the Go representation of a type's values. Few of them serve many
// types, so that each kernel and operator is written few times.
type Storage uint8

const (
	// AsString holds the character types, bytea, a uuid's 16 bytes, json's
	// text, bit strings as text, and the encodings of jsonb, arrays, records, ranges and addresses.
	AsString Storage = iota
	// AsBool holds bool.
	AsBool
	// AsInt holds integers of every width, dates as days since 1970, times as
	// microseconds since midnight and timestamps as microseconds since 2000.
	// The least and greatest int64 are a date's or timestamp's infinities.
	// A timetz is a datetime.ZonedTime, and an enum the place of its label.
	AsInt
	// AsFloat holds float8, and float4 widened.
	AsFloat
	// AsInterval holds interval.
	AsInterval
	// AsNumeric holds any numeric.
	AsNumeric
	// AsDecimal is a second form of numeric, found only in vectors: int64 digits that share a scale.
	AsDecimal
)

// Storage returns the representation of t's values.
func (t Type) Storage() Storage {
	switch t.ID {
	case BoolID:
		return AsBool
	case Int2ID, Int4ID, Int8ID, OIDID, DateID, TimeID, TimetzID, TimestampID, TimestamptzID,
		RegclassID, RegtypeID, RegprocID, RegprocedureID, RegnamespaceID, RegroleID, XIDID, EnumID:
		return AsInt
	case Float4ID, Float8ID:
		return AsFloat
	case NumericID:
		return AsNumeric
	case IntervalID:
		return AsInterval
	default:
		return AsString
	}
}

// ComparesBytewise reports whether t is stored as strings whose bytes compare as its values do.
func (t Type) ComparesBytewise() bool {
	switch t.ID {
	case UnknownID, TextID, VarcharID, NameID, ByteaID, UUIDID, BitID, VarbitID, ACLItemID, NodeTreeID,
		InetID, CidrID:
		return true
	default:
		return false
	}
}

// Value is one value outside a vector. Its type's Storage says which field is set.
type Value struct {
	Null     bool
	Bool     bool
	Int      int64
	Float    float64
	String   string
	Numeric  numeric.Numeric
	Interval datetime.Interval
}

// Null is the null of every type.
var Null = Value{Null: true}
