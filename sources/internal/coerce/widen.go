// Package coerce reconciles a column whose type differs between a table and its files: it finds the type that holds
// the values of all the files, and converts a file's values to it without rounding.
package coerce

import "github.com/pail/pail/internal/types"

// Widen returns the type of a column that is a in some files and b in others. It is a if none serves both.
func Widen(a, b types.Type) types.Type {
	wholeA, scaleA, exactA := a.Digits()
	wholeB, scaleB, exactB := b.Digits()
	switch {
	case a == b:
		return a
	case a.ID == types.ArrayID && b.ID == types.ArrayID:
		return types.ArrayOf(Widen(a.Element(), b.Element()))
	case a.IsFloat() && exceedsFloat(b), b.IsFloat() && exceedsFloat(a):
		return types.Numeric
	case isMoment(a) && b == types.Timestamptz:
		return b
	case Readable(b, a):
		return a
	case Readable(a, b):
		return b
	case exactA && exactB:
		return types.NumericOf(max(wholeA, wholeB)+max(scaleA, scaleB), max(scaleA, scaleB))
	case a.IsInteger() && b.IsFloat(), a.IsFloat() && b.IsInteger():
		return types.Float8
	}
	return a
}

// exceedsFloat reports whether a float8 would round some numbers of a type.
func exceedsFloat(t types.Type) bool { return t == types.Int8 || t.ID == types.NumericID }

func isMoment(t types.Type) bool {
	return t == types.Date || t == types.Timestamp || t == types.Timestamptz
}

// Readable reports whether a file's column of type from can serve as a table's of type to. Some values
// may yet not fit: a string may be too long for a varchar, and an int8 for a float8.
func Readable(from, to types.Type) bool {
	wholeFrom, scaleFrom, exactFrom := from.Digits()
	wholeTo, scaleTo, exactTo := to.Digits()
	switch {
	case from == to, from == types.Unknown:
		return true
	case from.ID == types.ArrayID && to.ID == types.ArrayID:
		return Readable(from.Element(), to.Element())
	case exactFrom && exactTo:
		return (from.IsInteger() || !to.IsInteger()) && wholeFrom <= wholeTo && scaleFrom <= scaleTo
	case to == types.Numeric:
		return exactFrom || from.IsFloat()
	case to == types.Float8:
		return from.IsInteger() || from == types.Float4
	case to.ID == types.TextID, to.ID == types.VarcharID, to.ID == types.BpcharID:
		return from == types.Text || from == types.Bytea || from == types.JSON
	}
	// A time is kept to the microsecond, which is the greatest precision that can be declared.
	const microseconds = 6
	if to.ID == types.TimestampID || to.ID == types.TimestamptzID { // a time without a zone is UTC
		return isMoment(from) && (to.Modifier() < 0 || to.Modifier() == microseconds)
	}
	return from.Category() == types.DatetimeCategory && to == from.WithModifier(microseconds)
}

// SameValues reports whether a readable column needs no conversion, so that its statistics serve too.
func SameValues(from, to types.Type) bool {
	if from.Storage() != to.Storage() {
		return false
	}
	switch to.ID {
	case types.ArrayID:
		return SameValues(from.Element(), to.Element())
	case types.TimestampID, types.TimestamptzID:
		return from != types.Date
	case types.NumericID:
		_, scaleFrom, _ := from.Digits()
		_, scaleTo, _ := to.Digits()
		return to == types.Numeric || scaleFrom == scaleTo
	case types.TextID, types.VarcharID:
		return from != types.Bytea && to.Modifier() < 0
	default:
		return to.ID != types.BpcharID
	}
}

// CastsAlike reports whether a cast in another engine gives the values that a Converter does.
func CastsAlike(from, to types.Type) bool {
	switch {
	case from.Category() == types.DatetimeCategory:
		return from.ID == to.ID || isMoment(from)
	case from.IsFloat():
		return to.IsFloat()
	}
	return from != types.Int8 || !to.IsFloat()
}
