package randomsql

import (
	"fmt"
	"strings"
)

// Rows is how many values each column of an expression has.
const Rows = 4

// Expr is an expression over a few rows of values. It can be written for one
// row, with literals, or for several, as a query over columns.
type Expr struct {
	// Name is that of the function or the form of syntax.
	Name string
	// Approximate is set if a float result may differ in its last digits.
	Approximate bool
	// Cast is set for a cast, and Aggregate for an expression that only OverColumns can write.
	Cast, Aggregate bool
	Args            []*Expr

	// template has an argumentMark for each of Args.
	template string
	// literals are a leaf's: one if it is a constant, or else one for each row.
	literals []string
}

const argumentMark = "\x00"

// OverLiterals is a query for one row.
func (e *Expr) OverLiterals(row int) string {
	return "SELECT " + e.write(func(leaf *Expr) string { return leaf.literals[row%len(leaf.literals)] })
}

// OverColumns is a query for some rows, at least one, which also returns their numbers unless it aggregates.
func (e *Expr) OverColumns(rows []int) string {
	names, tuples := []string{"n"}, make([]string, len(rows))
	for i := range rows {
		tuples[i] = fmt.Sprint(i)
	}
	text := e.write(func(leaf *Expr) string {
		if len(leaf.literals) == 1 {
			return leaf.literals[0]
		}
		for i, row := range rows {
			tuples[i] += ", " + leaf.literals[row]
		}
		names = append(names, fmt.Sprint("c", len(names)))
		return names[len(names)-1]
	})
	if !e.Aggregate {
		text += ", n"
	}
	return fmt.Sprintf("SELECT %s FROM (VALUES (%s)) v(%s)", text, strings.Join(tuples, "), ("), strings.Join(names, ", "))
}

func (e *Expr) write(leaf func(*Expr) string) string {
	if e.literals != nil {
		return leaf(e)
	}
	var text strings.Builder
	for i, part := range strings.Split(e.template, argumentMark) {
		if i > 0 {
			text.WriteString(e.Args[i-1].write(leaf))
		}
		text.WriteString(part)
	}
	return text.String()
}
