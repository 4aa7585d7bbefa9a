package types

import (
	"strings"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
)

const (
	maxNumericPrecision = 1000
	maxStringLength     = 10 << 20
	// MaxTimePrecision is how many digits of a second a time can have.
	MaxTimePrecision = 6
	// An interval's modifier packs a mask of fields above a precision.
	anyIntervalPrecision = 0xffff
)

// Modified returns t with the numbers that SQL writes after its name, of which there is at least one.
// An interval's first is its mask of fields.
func (t Type) Modified(values ...int) (Type, *sqlerr.Error) {
	switch t.ID {
	case NumericID:
		return numericType(values)
	case VarcharID, BpcharID, BitID, VarbitID:
		return stringType(t, values)
	case TimeID, TimetzID, TimestampID, TimestamptzID:
		if len(values) != 1 || values[0] < 0 {
			return t, invalidModifier("invalid type modifier")
		}
		return t.WithModifier(int32(min(values[0], MaxTimePrecision))), nil
	case IntervalID:
		return intervalType(values)
	default:
		return t, sqlerr.New(sqlerr.SyntaxError, `type modifier is not allowed for type "%s"`, t.CatalogName())
	}
}

func invalidModifier(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func numericType(values []int) (Type, *sqlerr.Error) {
	precision, scale := values[0], append(values, 0)[1]
	switch {
	case len(values) > 2:
		return Numeric, invalidModifier("invalid NUMERIC type modifier")
	case precision < 1 || precision > maxNumericPrecision:
		return Numeric, invalidModifier("NUMERIC precision %d must be between 1 and %d", precision, maxNumericPrecision)
	case scale < -maxNumericPrecision || scale > maxNumericPrecision:
		return Numeric, invalidModifier("NUMERIC scale %d must be between -%d and %[2]d", scale, maxNumericPrecision)
	}
	return NumericOf(precision, scale), nil
}

func stringType(t Type, values []int) (Type, *sqlerr.Error) {
	name := strings.TrimPrefix(t.CatalogName(), "bp")
	switch {
	case len(values) != 1:
		return t, invalidModifier("invalid type modifier")
	case values[0] < 1:
		return t, invalidModifier("length for type %s must be at least 1", name)
	case values[0] > maxStringLength:
		return t, invalidModifier("length for type %s cannot exceed %d", name, maxStringLength)
	}
	return t.WithLength(values[0]), nil
}

func intervalType(values []int) (Type, *sqlerr.Error) {
	fields, precision := values[0], anyIntervalPrecision
	if len(values) == 2 {
		precision = min(values[1], MaxTimePrecision)
	}
	switch {
	case len(values) > 2 || fields <= 0 || fields > datetime.AllFields || precision < 0:
		return Interval, invalidModifier("invalid INTERVAL type modifier")
	case fields == datetime.AllFields && precision == anyIntervalPrecision:
		return Interval, nil
	}
	return Interval.WithModifier(int32(fields<<16 | precision)), nil
}
