// Package viewcompat keeps a stored view's meaning the same while its tables, the settings and pail itself change.
package viewcompat

import (
	"slices"
	"time"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// SameType reports whether a column still has the type that a view recorded. Any two records count as the same,
// since the catalog does not save the fields of an anonymous one.
func SameType(a, b types.Type) bool {
	return a == b || IsRecord(a) && IsRecord(b) && a.ID == b.ID || a.SameObject(b)
}

// WasText reports whether an earlier release read another server's column of a type as its text.
func WasText(t types.Type) bool { return t.IsNetwork() || t.HasRanges() || t.ID == types.EnumID }

// IsRecord reports whether a type is a record, or an array of records.
func IsRecord(t types.Type) bool { return t.ID == types.RecordID || t.Elem == types.RecordID }

// Fits reports whether each value of one type is exactly a value of another.
func Fits(from, to types.Type) bool {
	wholeFrom, scaleFrom, exactFrom := from.Digits()
	wholeTo, scaleTo, exactTo := to.Digits()
	switch {
	case from == to, from == types.Unknown:
		return true
	case from.ID == types.ArrayID && to.ID == types.ArrayID:
		return Fits(from.Element(), to.Element())
	case exactFrom && exactTo:
		return (from.IsInteger() || !to.IsInteger()) && wholeFrom <= wholeTo && scaleFrom <= scaleTo
	case to == types.Numeric:
		return exactFrom
	case to == types.Float8:
		return from == types.Float4 || from == types.Int2 || from == types.Int4
	case to == types.Text:
		return from.ID == types.VarcharID
	case to == types.Timestamp:
		return from == types.Date || from.ID == types.TimestampID
	}
	return from.Base() == to
}

// DependsOnSettings reports whether the text of a literal could mean another value under other settings or at another time.
// It finds out by parsing the text under two styles that differ in all of those.
func DependsOnSettings(text string, c *plan.Const) bool {
	switch c.Type {
	case types.Regclass:
		return true
	case types.Regtype, types.Regproc, types.Regprocedure, types.Regnamespace, types.Regrole:
		return false
	}
	t := c.Type
	nested := t.ID == types.ArrayID || t.ID == types.RecordID || t.HasRanges()
	if t.Category() != types.DatetimeCategory && t.ID != types.IntervalID && !nested || t.Element().NamesObject() {
		return false
	}
	plain, other := codec.DefaultStyle(), codec.DefaultStyle()
	plain.Clock, other.Clock = func() time.Time { return time.Unix(1, 0) }, func() time.Time { return time.Unix(1e6, 0) }
	other.Zone, other.DateStyle.Order, other.IntervalStyle = time.FixedZone("", 3600), datetime.DMY, datetime.SQLStandardIntervals
	return slices.ContainsFunc([]*codec.Style{plain, other}, func(style *codec.Style) bool {
		value, err := codec.ParseText(c.Type, text, style)
		return err != nil || codec.Format(c.Type, value, plain) != codec.Format(c.Type, c.Value, plain)
	})
}
