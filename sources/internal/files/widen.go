package files

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// digits returns how many digits an exact type has before and after the point.
func digits(t types.Type) (whole, scale int, ok bool) {
	switch t {
	case types.Int2:
		return 5, 0, true
	case types.Int4:
		return 10, 0, true
	case types.Int8:
		return 19, 0, true
	}
	precision, scale, ok := t.PrecisionScale()
	return precision - scale, scale, ok
}

// widen returns the type of a column that is a in some files and b in others. It is a if none serves both.
func widen(a, b types.Type) types.Type {
	wholeA, scaleA, exactA := digits(a)
	wholeB, scaleB, exactB := digits(b)
	switch {
	case readable(b, a):
		return a
	case readable(a, b):
		return b
	case exactA && exactB:
		return types.NumericOf(max(wholeA, wholeB)+max(scaleA, scaleB), max(scaleA, scaleB))
	case a.IsInteger() && b.IsFloat(), a.IsFloat() && b.IsInteger():
		return types.Float8
	}
	return a
}

// readable reports whether a file's column of type from can serve as a table's of type to.
func readable(from, to types.Type) bool {
	wholeFrom, scaleFrom, exactFrom := digits(from)
	wholeTo, scaleTo, exactTo := digits(to)
	switch {
	case from == to, from == types.Unknown:
		return true
	case exactFrom && exactTo:
		return (from.IsInteger() || !to.IsInteger()) && wholeFrom <= wholeTo && scaleFrom <= scaleTo
	case to == types.Numeric:
		return exactFrom
	case to == types.Float8:
		return from.IsInteger() || from == types.Float4
	case to.ID == types.TextID, to.ID == types.VarcharID, to.ID == types.BpcharID:
		return from == types.Text || from == types.Bytea || from == types.JSON
	}
	// A time is kept to the microsecond, which is the greatest precision that can be declared.
	const microseconds = 6
	return from.Category() == types.DatetimeCategory && to == from.WithModifier(microseconds)
}

// sameValues reports whether a readable column needs no conversion, so that its statistics serve too.
func sameValues(from, to types.Type) bool {
	if from.Storage() != to.Storage() {
		return false
	}
	switch to.ID {
	case types.NumericID:
		_, scaleFrom, _ := digits(from)
		_, scaleTo, _ := digits(to)
		return to == types.Numeric || scaleFrom == scaleTo
	case types.TextID, types.VarcharID:
		return from != types.Bytea && to.Modifier() < 0
	default:
		return to.ID != types.BpcharID
	}
}

// converter brings vectors to a table's type.
type converter struct {
	out   vector.Vector
	arena vector.Arena
}

func (c *converter) convert(v *vector.Vector, rows vector.Selection, to types.Type) (*vector.Vector, error) {
	c.out.Reset(to.Storage(), v.Len())
	c.out.Nulls = v.Nulls
	c.arena.Reset()
	_, scale, _ := digits(to)
	for _, i := range rows {
		switch {
		case v.IsNull(i):
		case to.IsFloat():
			c.out.Floats[i] = float64(v.Ints[i])
		case v.Storage == types.AsInt:
			c.out.Numerics[i] = numeric.FromInt(v.Ints[i]).Round(scale)
		case to.ID == types.NumericID:
			c.out.Numerics[i] = v.NumericAt(i).Round(scale)
		default:
			var err error
			if c.out.Strings[i], err = c.fitText(v.StringAt(i), to); err != nil {
				return nil, err
			}
		}
	}
	c.out.Narrow(rows)
	return &c.out, nil
}

func (c *converter) fitText(s string, to types.Type) (string, error) {
	if !utf8.ValidString(s) {
		return "", errors.New("a value is not UTF-8")
	}
	limit, limited := to.Length()
	if !limited {
		return s, nil
	}
	switch spare := limit - utf8.RuneCountInString(s); {
	case spare < 0 && len(s)-len(strings.TrimRight(s, " ")) < -spare:
		return "", errors.New("a value is too long for its declared type")
	case spare < 0:
		return s[:len(s)+spare], nil
	case spare > 0 && to.ID == types.BpcharID:
		return c.arena.Copy(s + strings.Repeat(" ", spare)), nil
	}
	return s, nil
}
