package remote

import (
	"strings"

	"github.com/pail/pail/internal/plan"
	"github.com/pail/pail/internal/types"
)

// SQL is text with values in it. The values stay apart, and travel as parameters.
type SQL []piece

// piece is text, unless it has a value.
type piece struct {
	text  string
	value *plan.Const
}

// Text is SQL as given. A name in it must be quoted already.
func Text(text string) SQL { return SQL{{text: text}} }

// Value is a parameter.
func Value(c *plan.Const) SQL { return SQL{{value: c}} }

// Format puts each of parts in the place of a %s. The pattern holds nothing of the user's.
func Format(pattern string, parts ...SQL) SQL {
	var sql SQL
	for _, part := range parts {
		var before string
		before, pattern, _ = strings.Cut(pattern, "%s")
		sql = append(append(sql, piece{text: before}), part...)
	}
	return append(sql, piece{text: pattern})
}

// Join puts a separator between parts.
func Join(parts []SQL, separator string) SQL {
	var sql SQL
	for i, part := range parts {
		if i > 0 {
			sql = append(sql, piece{text: separator})
		}
		sql = append(sql, part...)
	}
	return sql
}

// Render returns the text, with a placeholder for each value, and the values. They are numbered from 1.
func (s SQL) Render(placeholder func(number int) string) (string, []*plan.Const) {
	var (
		text   strings.Builder
		values []*plan.Const
	)
	for _, p := range s {
		if p.value != nil {
			values = append(values, p.value)
			p.text = placeholder(len(values))
		}
		text.WriteString(p.text)
	}
	return text.String(), values
}

// Spellings returns the SQL of each term.
func Spellings(terms []Term) []SQL {
	parts := make([]SQL, len(terms))
	for i, t := range terms {
		parts[i] = t.SQL
	}
	return parts
}

// Direction is what follows a key in ORDER BY.
func Direction(d types.Direction) string {
	text := " ASC"
	if d.Descending {
		text = " DESC"
	}
	if d.NullsFirst {
		return text + " NULLS FIRST"
	}
	return text + " NULLS LAST"
}

// Standard spells the forms that the SQL standard has, for a server that has
// checked the operands' types. It is false for constants and calls.
func Standard(e plan.Expr, operands []SQL) (SQL, bool) {
	switch e := e.(type) {
	case *plan.Compare:
		operator := e.Op.String()
		if e.NullSafe && e.Op == types.Equal {
			operator = "IS NOT DISTINCT FROM"
		} else if e.NullSafe {
			operator = "IS DISTINCT FROM"
		}
		return Format("(%s "+operator+" %s)", operands...), true
	case *plan.And:
		return Format("(%s)", Join(operands, " AND ")), true
	case *plan.Or:
		return Format("(%s)", Join(operands, " OR ")), true
	case *plan.Not:
		return Format("(NOT %s)", operands...), true
	case *plan.IsNull:
		if e.Negated {
			return Format("(%s IS NOT NULL)", operands...), true
		}
		return Format("(%s IS NULL)", operands...), true
	case *plan.In:
		return Format("(%s IN (%s))", operands[0], Join(operands[1:], ", ")), len(e.List) > 0
	case *plan.Coalesce:
		return Format("coalesce(%s)", Join(operands, ", ")), true
	case *plan.Case:
		pattern := "CASE" + strings.Repeat(" WHEN %s THEN %s", len(e.Whens))
		if e.Else != nil {
			pattern += " ELSE %s"
		}
		return Format(pattern+" END", operands...), true
	}
	return nil, false
}
