package parquet

import (
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/julian"
	"github.com/pail/pail/sources/internal/parquet/page"
)

// stored is how a PLAIN value's bytes become a value in a vector.
type stored uint8

const (
	storedBool stored = iota
	storedInt32
	storedUint32
	storedInt64
	storedInt96
	storedBigEndian // an integer of at most 8 bytes
	storedFloat16
	storedFloat32
	storedFloat64
	storedFixed
	storedBytes
)

// conversion is what remains to be done to a batch of stored values.
type conversion uint8

const (
	convertNothing conversion = iota
	convertMillis
	convertNanos
	convertUint64
	convertDecimalBytes
	convertInterval
	convertDuration
	convertJSON
)

// maxPrecision is PostgreSQL's limit on numeric(p, s).
const maxPrecision = 1000

// leaf is one column of scalars as a file stores it.
type leaf struct {
	page.Shape
	typ     types.Type
	stored  stored
	convert conversion
	scale   int
	// unit is that of convertDuration.
	unit durationUnit
	// inUnixTime is set for timestamps that count from 1970, as all but INT96 do.
	inUnixTime bool
	// mayBeInfinite is set if the greatest stored integer, or its negative, may be among dates or timestamps.
	mayBeInfinite bool
	// keepsZeroBytes is set if text may have them.
	keepsZeroBytes bool
	// julian is set if dates and instants are in the legacy calendar.
	julian *julian.Calendar
}

func newLeaf(c *schema.Column, calendars julian.Calendars) leaf {
	var l leaf
	l.Physical = c.PhysicalType()
	l.MaxRepetition, l.MaxDefinition = uint32(c.MaxRepetitionLevel()), uint32(c.MaxDefinitionLevel())
	l.setPhysical(c.TypeLength())
	l.annotate(c.LogicalType())
	if l.julian = calendars.For(l.typ); l.stored == storedInt96 {
		l.julian = calendars.Int96
	}
	return l
}

func (l *leaf) setPhysical(length int) {
	switch l.Physical {
	case parquet.Types.Boolean:
		l.typ, l.stored = types.Bool, storedBool
	case parquet.Types.Int32:
		l.typ, l.stored, l.Width = types.Int4, storedInt32, 4
	case parquet.Types.Int64:
		l.typ, l.stored, l.Width = types.Int8, storedInt64, 8
	case parquet.Types.Int96:
		l.typ, l.stored, l.Width = types.Timestamptz, storedInt96, 12
	case parquet.Types.Float:
		l.typ, l.stored, l.Width = types.Float4, storedFloat32, 4
	case parquet.Types.Double:
		l.typ, l.stored, l.Width = types.Float8, storedFloat64, 8
	case parquet.Types.FixedLenByteArray:
		l.typ, l.stored, l.Width = types.Bytea, storedFixed, length
	default:
		l.typ, l.stored = types.Bytea, storedBytes
	}
}

// annotate applies a logical type, which arrow-go has checked against the physical one.
func (l *leaf) annotate(logical schema.LogicalType) {
	switch t := logical.(type) {
	case schema.StringLogicalType, schema.EnumLogicalType:
		l.typ = types.Text
	case schema.JSONLogicalType:
		l.typ, l.convert = types.JSON, convertJSON
	case schema.UUIDLogicalType:
		l.typ = types.UUID
	case schema.Float16LogicalType:
		l.typ, l.stored = types.Float4, storedFloat16
	case schema.IntervalLogicalType:
		l.typ, l.convert = types.Interval, convertInterval
	case schema.NullLogicalType:
		l.typ = types.Unknown
	case schema.DateLogicalType:
		l.typ = types.Date
	case schema.TimeLogicalType:
		l.typ, l.convert = types.Time, toMicros(t.TimeUnit())
	case schema.TimestampLogicalType:
		l.typ, l.convert, l.inUnixTime = types.Timestamp, toMicros(t.TimeUnit()), true
		if t.IsAdjustedToUTC() {
			l.typ = types.Timestamptz
		}
	case schema.IntLogicalType:
		l.annotateInteger(t.BitWidth(), t.IsSigned())
	case schema.DecimalLogicalType:
		l.annotateDecimal(int(t.Precision()), int(t.Scale()))
	}
}

func toMicros(unit schema.TimeUnitType) conversion {
	switch unit {
	case schema.TimeUnitMillis:
		return convertMillis
	case schema.TimeUnitNanos:
		return convertNanos
	default:
		return convertNothing
	}
}

func (l *leaf) annotateInteger(bits int8, signed bool) {
	switch {
	case bits == 8, bits == 16 && signed:
		l.typ = types.Int2
	case bits == 32 && !signed:
		l.typ, l.stored = types.Int8, storedUint32
	case bits == 64 && !signed:
		l.typ, l.convert = types.Numeric, convertUint64
	}
}

func (l *leaf) annotateDecimal(precision, scale int) {
	l.typ, l.scale = types.NumericOf(precision, scale), scale
	switch {
	case l.stored == storedFixed && l.Width <= 8:
		l.stored = storedBigEndian
	case l.stored >= storedFixed:
		l.convert = convertDecimalBytes
	}
}

// storage is the form of the leaf's values before their conversion.
func (l *leaf) storage() types.Storage {
	switch {
	case l.stored == storedBool:
		return types.AsBool
	case l.stored >= storedFixed:
		return types.AsString
	case l.stored >= storedFloat16:
		return types.AsFloat
	case l.typ.ID == types.NumericID:
		return types.AsDecimal
	}
	return types.AsInt
}

func (l *leaf) isText() bool { return l.typ == types.Text || l.typ == types.JSON }

// keepsCodes reports whether the leaf's dictionary can serve as a vector's.
func (l *leaf) keepsCodes() bool { return l.stored >= storedFixed && l.convert == convertNothing }
