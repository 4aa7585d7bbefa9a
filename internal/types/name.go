package types

import (
	"fmt"
	"math"
	"strings"

	"github.com/pail/pail/internal/datetime"
)

// FullName is String with the modifier, as format_type prints it.
func (t Type) FullName() string {
	modifier := int(t.Modifier())
	switch {
	case t.ID == ArrayID && !t.vector:
		return t.Element().FullName() + "[]"
	case modifier < 0:
		return t.String()
	}
	if precision, scale, ok := t.PrecisionScale(); ok {
		return fmt.Sprintf("numeric(%d,%d)", precision, scale)
	}
	if n, ok := t.Length(); ok {
		return fmt.Sprintf("%s(%d)", t, n)
	}
	if t.ID == IntervalID {
		return intervalName(t.Modifier())
	}
	if name, zone, ok := strings.Cut(t.String(), " with"); ok {
		return fmt.Sprintf("%s(%d) with%s", name, modifier, zone)
	}
	return t.String()
}

func intervalName(modifier int32) string {
	fields, precision := datetime.IntervalModifier(modifier)
	var names []string
	for i, field := range [...]int{
		datetime.YearField, datetime.MonthField, datetime.DayField, datetime.HourField, datetime.MinuteField, datetime.SecondField,
	} {
		if fields&field != 0 && fields != datetime.AllFields {
			names = append(names, [...]string{" year", " month", " day", " hour", " minute", " second"}[i])
		}
	}
	if len(names) > 1 {
		names = []string{names[0], " to", names[len(names)-1]}
	}
	if precision >= 0 {
		names = append(names, fmt.Sprintf("(%d)", precision))
	}
	return "interval" + strings.Join(names, "")
}

// IntegerRange returns the least and greatest values of an integer type or oid.
func (t Type) IntegerRange() (least, greatest int64) {
	switch t.ID {
	case Int2ID:
		return math.MinInt16, math.MaxInt16
	case Int4ID:
		return math.MinInt32, math.MaxInt32
	case OIDID:
		return 0, math.MaxUint32
	default:
		return math.MinInt64, math.MaxInt64
	}
}
