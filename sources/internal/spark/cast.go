package spark

import (
	"fmt"

	"github.com/pail/pail/internal/remote"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// Text is never parsed by Spark, which accepts other spellings and fails in other words.
var castRules = rules{
	"int::int":         narrowed("$1"),
	"int::float":       narrowed("$1"),
	"int::numeric":     toNumeric,
	"int::bool":        like("($1 <> 0)"),
	"int::text":        toText("string($1)"),
	"bool::int":        narrowed("$1"),
	"bool::text":       toText("string($1)"),
	"float::int":       floatToInteger,
	"float::float":     floatToFloat,
	"numeric::int":     narrowed("round($1)"),
	"numeric::float":   narrowed("$1"),
	"numeric::numeric": toNumeric,
	"numeric::text":    numericToText,
	"text::text":       toText("$1"),
	"text::char":       toText("$1"),
	"char::char":       toText("$1"),
	"char::text":       toText("rtrim($1)"),
	"date::moment":     zoned(toMoment),
	"moment::moment":   zoned(toMoment),
	"moment::date":     zoned(narrowed("$1")),
}

func toNumeric(c *call) (remote.Term, error) {
	precision, scale, limited := c.Type.PrecisionScale()
	whole := shapeOf(c.args[0]).whole + 1 // rounding may carry
	if c.Args[0].ResultType().IsInteger() {
		whole = wholeDigitsOf(c.args[0])
	} else if !limited {
		return c.args[0], nil
	}
	if scale < 0 || scale > precision {
		return c.refuse()
	}
	if limited {
		whole = min(whole, precision-scale)
	}
	return shape{whole: whole, scale: scale}.converted(valueOf(c.args[0]))
}

func floatToInteger(c *call) (remote.Term, error) {
	least, _ := c.Type.IntegerRange()
	return narrowed(fmt.Sprintf("if(rint($1) < %dD OR rint($1) >= - (%[1]dD), %s, rint($1))",
		least, raise(sqlerr.NumericValueOutOfRange, c.Type.String()+" out of range")))(c)
}

func floatToFloat(c *call) (remote.Term, error) {
	if c.Type == types.Float8 {
		return narrowed("$1")(c)
	}
	return inRange("$1", "$1 <> 0")(c)
}

func numericToText(c *call) (remote.Term, error) {
	if shapeOf(c.args[0]).ragged {
		return c.refuse()
	}
	return toText("string($1)")(c)
}

// toText cuts and pads to the length of the result's type, if it has one.
func toText(pattern string) rule {
	return func(c *call) (remote.Term, error) { return c.spell(fitted(pattern, c.Type)) }
}

func fitted(pattern string, t types.Type) string {
	length, limited := t.Length()
	switch {
	case !limited:
		return pattern
	case t.ID == types.BpcharID:
		return fmt.Sprintf("rpad(%s, %d, ' ')", pattern, length)
	}
	return fmt.Sprintf("left(%s, %d)", pattern, length)
}

func toMoment(c *call) (remote.Term, error) {
	const microseconds = 6
	if precision := c.Type.Modifier(); precision >= 0 && precision < microseconds {
		return c.refuse()
	}
	return narrowed("$1")(c)
}
