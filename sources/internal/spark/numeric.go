package spark

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/types"
)

// maxDigits is the most that a decimal of Spark's has.
const maxDigits = 38

// alwaysNull is the Term.Type of a numeric that has no value, and so no scale.
var alwaysNull = types.Numeric

// shape bounds the digits of a numeric term, which proves that it cannot overflow in Spark.
// Spark's type for it has this scale, and a precision that may be greater.
type shape struct {
	whole, scale int
	// ragged is set if rows differ in the scale that PostgreSQL shows, as those of
	// coalesce(price, 0) do. The term is then a struct of the value and that scale.
	ragged bool
}

func shapeOf(t remote.Term) shape { return shapeOfType(t.Type) }

func shapeOfType(t types.Type) shape {
	if t.ID == types.RecordID {
		s := shapeOfType(t.Fields()[0].Type)
		s.ragged = true
		return s
	}
	precision, scale, _ := t.PrecisionScale()
	return shape{whole: precision - scale, scale: scale}
}

func isNumeric(t remote.Term) bool {
	return t.Type.ID == types.NumericID || t.Type.ID == types.RecordID
}

func wholeDigits(n numeric.Numeric) int {
	if n.Sign() == 0 {
		return 0
	}
	return max(n.Exponent()+1, 0)
}

func integerDigits(t types.Type) int {
	_, greatest := t.IntegerRange()
	return wholeDigits(numeric.FromInt(greatest))
}

// wholeDigitsOf bounds those of an integer or a numeric.
func wholeDigitsOf(t remote.Term) int {
	if t.Type.IsInteger() {
		return cmp.Or(t.Digits, integerDigits(t.Type))
	}
	return shapeOf(t).whole
}

func (s shape) decimal() types.Type { return types.NumericOf(max(s.whole+s.scale, 1), s.scale) }

func (s shape) check() error {
	if s.whole+s.scale > maxDigits {
		return noExactMatch("a numeric that may have more than %d digits", maxDigits)
	}
	return nil
}

// term gives SQL a shape that is not ragged.
func (s shape) term(value remote.SQL) (remote.Term, error) { return s.termShowing(value, nil) }

// termShowing takes each row's scale too, which only a ragged shape uses.
func (s shape) termShowing(value, scale remote.SQL) (remote.Term, error) {
	if err := s.check(); err != nil {
		return remote.Term{}, err
	}
	if !s.ragged {
		return remote.Term{SQL: value, Type: s.decimal()}, nil
	}
	return remote.Term{
		SQL:  fill("named_struct('v', $1, 's', $2)", value, scale),
		Type: types.RecordOf([]types.Field{{Name: "v", Type: s.decimal()}, {Name: "s", Type: types.Int4}}),
	}, nil
}

// converted rounds SQL to a shape that is not ragged.
func (s shape) converted(value remote.SQL) (remote.Term, error) {
	if err := s.check(); err != nil {
		return remote.Term{}, err
	}
	return s.term(cast(value, s.decimal()))
}

// valueOf is a term of any type, without the scale of a ragged one.
func valueOf(t remote.Term) remote.SQL {
	if t.Type.ID == types.RecordID {
		return fill("$1.v", t.SQL)
	}
	return t.SQL
}

func scaleOf(t remote.Term) remote.SQL {
	if s := shapeOf(t); !s.ragged {
		return remote.Text(strconv.Itoa(s.scale))
	}
	return fill("$1.s", t.SQL)
}

// covering is the shape of a choice among terms.
func covering(terms ...remote.Term) (all shape) {
	terms = slices.DeleteFunc(slices.Clone(terms), func(t remote.Term) bool { return t.Type == alwaysNull })
	for _, t := range terms {
		s := shapeOf(t)
		all = shape{max(all.whole, s.whole), max(all.scale, s.scale), all.ragged || s.ragged || s.scale != shapeOf(terms[0]).scale}
	}
	return all
}

func uniteNumerics(terms []remote.Term) ([]remote.Term, error) {
	all := covering(terms...)
	if err := all.check(); err != nil {
		return nil, err
	}
	united := make([]remote.Term, len(terms))
	for i, t := range terms {
		united[i], _ = all.termShowing(cast(valueOf(t), all.decimal()), scaleOf(t))
	}
	return united, nil
}

var numericRules = rules{
	"+(numeric,numeric)":   atGreaterScale("($1 + $2)", 1),
	"-(numeric,numeric)":   atGreaterScale("($1 - $2)", 1),
	"%(numeric,numeric)":   atGreaterScale("($1 % $2)", 0),
	"mod(numeric,numeric)": atGreaterScale("($1 % $2)", 0),
	"*(numeric,numeric)":   multiplyNumerics,
	"/(numeric,numeric)":   divideNumerics,
	// Spark's own negation rounds to 34 digits.
	"-(numeric)":         atSameScale("(0BD - $1)"),
	"abs(numeric)":       atSameScale("greatest($1, 0BD - $1)"),
	"sign(numeric)":      toWhole("signum($1)"),
	"floor(numeric)":     toWhole("floor($1)"),
	"ceil(numeric)":      toWhole("ceil($1)"),
	"ceiling(numeric)":   toWhole("ceil($1)"),
	"round(numeric)":     toWhole("round($1)"),
	"trunc(numeric)":     toWhole("($1 - $1 % 1BD)"),
	"round(numeric,int)": toPlaces("round($1, $2)"),
	"trunc(numeric,int)": toPlaces("($1 - $1 % $3)"),
}

func atGreaterScale(pattern string, carry int) rule {
	return func(c *call) (remote.Term, error) {
		a, b := shapeOf(c.args[0]), shapeOf(c.args[1])
		result := shape{max(a.whole, b.whole) + carry, max(a.scale, b.scale), a.ragged || b.ragged}
		return result.termShowing(c.fill(pattern), fill("greatest($1, $2)", scaleOf(c.args[0]), scaleOf(c.args[1])))
	}
}

func multiplyNumerics(c *call) (remote.Term, error) {
	a, b := shapeOf(c.args[0]), shapeOf(c.args[1])
	result := shape{a.whole + b.whole, a.scale + b.scale, a.ragged || b.ragged}
	return result.termShowing(c.fill("($1 * $2)"), fill("($1 + $2)", scaleOf(c.args[0]), scaleOf(c.args[1])))
}

func atSameScale(pattern string) rule {
	return func(c *call) (remote.Term, error) {
		return shapeOf(c.args[0]).termShowing(c.fill(pattern), scaleOf(c.args[0]))
	}
}

func toWhole(pattern string) rule {
	return func(c *call) (remote.Term, error) {
		return shape{whole: shapeOf(c.args[0]).whole + 1}.converted(c.fill(pattern))
	}
}

// toPlaces fills a pattern with the value, the number of places, and the unit of the last place.
func toPlaces(pattern string) rule {
	return func(c *call) (remote.Term, error) {
		v, ok := c.constant(1)
		from, places := shapeOf(c.args[0]), int(v.Int)
		if !ok || places < -from.whole || places > maxDigits {
			return c.refuse()
		}
		result := shape{whole: from.whole + 1, scale: max(places, 0)}
		if places >= from.scale {
			return result.converted(valueOf(c.args[0]))
		}
		if err := (shape{whole: result.whole, scale: from.scale}).check(); err != nil {
			return remote.Term{}, err
		}
		unit := remote.Text(fmt.Sprintf("%sBD", numeric.FromInt(1).Shift(-places)))
		return result.converted(fill(pattern, valueOf(c.args[0]), c.args[1].SQL, unit))
	}
}
