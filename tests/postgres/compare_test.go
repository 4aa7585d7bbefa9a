//go:build postgres

package postgres

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/randomsql"
	"github.com/pail/pail/tests/internal/sqltest"
)

// verdict is the outcome of a comparison. A later one outweighs an earlier one.
type verdict int

const (
	sameRows verdict = iota
	sameError
	// sameButForRounding is a float from a function whose last bits the C library decides.
	sameButForRounding
	// undetermined means that PostgreSQL's own answer is not fixed by the SQL, or that it gave up.
	undetermined
	// known is one of knownDifferences.
	known
	different
)

type finding struct {
	verdict verdict
	// subject groups differences, and report shows one.
	subject, report string
}

// pair is a session on each engine.
type pair struct {
	postgres reference
	pail     *sqltest.Conn
}

type rules struct {
	ordered, approximate bool
	// modifiers are compared for casts alone: elsewhere PostgreSQL's depend on what its planner folds.
	modifiers bool
}

func (p pair) compare(subject, sql string, r rules) finding {
	want := p.postgres.Run(sql)
	if gaveUp(want.Err) {
		return finding{verdict: undetermined}
	}
	got := p.pail.Run(sql)
	v := judge(want, got, r)
	if v == different && isKnown(sql, want, got) {
		v = known
	}
	if v != different {
		return finding{verdict: v}
	}
	return finding{different, subject, fmt.Sprintf("%s\n-- PostgreSQL:\n%.600s\n-- pail:\n%.600s", sql, show(want, r), show(got, r))}
}

// gaveUp reports the errors that tell of PostgreSQL's limits and faults, and not of the query's answer.
func gaveUp(err *sqlerr.Error) bool {
	return err != nil && (err.Code == sqlerr.QueryCanceled || err.Code == sqlerr.InternalError ||
		err.Message == "FULL JOIN is only supported with merge-joinable or hash-joinable join conditions")
}

func judge(want, got sqltest.Result, r rules) verdict {
	switch {
	case want.Err != nil && got.Err != nil && want.Err.Code == got.Err.Code:
		return sameError
	case want.Err != nil || got.Err != nil || want.Header() != got.Header() ||
		r.modifiers && want.Columns[0].Modifier != got.Columns[0].Modifier:
		return different
	case slices.Equal(lines(want, r), lines(got, r)):
		return sameRows
	case r.approximate && want.Columns[0].TypeName() == "float8" && slices.EqualFunc(want.Lines(), got.Lines(), nearlyEqual):
		return sameButForRounding
	default:
		return different
	}
}

func lines(result sqltest.Result, r rules) []string {
	if r.ordered {
		return result.Lines()
	}
	return result.SortedLines()
}

func show(result sqltest.Result, r rules) string {
	if result.Err != nil {
		return result.String()
	}
	return fmt.Sprint(result.Header(), " ", result.Columns, "\n", len(result.Rows), " rows: ", lines(result, r))
}

func nearlyEqual(want, got string) bool {
	const leastNormal = 0x1p-1022 // below it floats have few digits
	a, errA := strconv.ParseFloat(want, 64)
	b, errB := strconv.ParseFloat(got, 64)
	return want == got || errA == nil && errB == nil && a != b && math.Abs(a-b) <= max(1e-13*min(math.Abs(a), math.Abs(b)), leastNormal)
}

// expression compares e for each row as a constant, and then over columns for the rows that have a value.
func (p pair) expression(e *randomsql.Expr) finding {
	var worst finding
	var usable []int
	for row := range randomsql.Rows {
		f := p.arguments(e, row)
		if !e.Aggregate {
			f = p.constant(e, row, f)
		}
		if f.verdict == sameRows {
			usable = append(usable, row)
		}
		if f.verdict > worst.verdict {
			worst = f
		}
	}
	if worst.verdict == different || len(usable) == 0 {
		return worst
	}
	if f := p.compare(e.Name, e.OverColumns(usable), rules{modifiers: e.Cast}); f.verdict > worst.verdict {
		return f
	}
	return worst
}

// arguments compares the innermost ones first, so that a difference is reported where it begins.
func (p pair) arguments(e *randomsql.Expr, row int) (worst finding) {
	for _, arg := range e.Args {
		if f := p.constant(arg, row, p.arguments(arg, row)); f.verdict > worst.verdict {
			worst = f
		}
	}
	return worst
}

// constant compares e only if each argument has the same value on both sides. SQL does not say
// which of several errors is raised, nor whether an argument that is not needed is evaluated.
func (p pair) constant(e *randomsql.Expr, row int, arguments finding) finding {
	if arguments.verdict != sameRows {
		return arguments
	}
	return p.compare(e.Name, e.OverLiterals(row), rules{ordered: true, approximate: e.Approximate, modifiers: e.Cast})
}
