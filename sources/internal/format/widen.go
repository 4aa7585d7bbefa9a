package format

import (
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
)

// Widens reports whether Widen applies to two types, and gives a document other values than the stored ones.
func Widens(from, to types.Type) bool {
	_, fromScale, fromDecimal := from.PrecisionScale()
	_, toScale, toDecimal := to.PrecisionScale()
	switch {
	case toDecimal:
		return from.IsInteger() || fromDecimal && fromScale < toScale
	case to == types.Float8:
		return from == types.Float4 || from.IsInteger()
	case to == types.Timestamp, to == types.Timestamptz:
		return from != to && (from == types.Date || from == types.Timestamp || from == types.Timestamptz)
	}
	return false
}

// Widen gives a stored value the type that its table has since widened it to.
func Widen(v types.Value, from, to types.Type) types.Value {
	_, scale, toDecimal := to.PrecisionScale()
	switch {
	case v.Null:
	case toDecimal && from.IsInteger():
		return types.Value{Numeric: numeric.FromInt(v.Int).Round(scale)}
	case toDecimal:
		v.Numeric = v.Numeric.Round(scale)
	case from.IsInteger():
		return types.Value{Float: float64(v.Int)}
	case from == types.Date:
		midnight, err := datetime.Join(v.Int, 0)
		if err != nil {
			midnight = datetime.Infinity
		}
		v.Int = midnight
	}
	return v
}
