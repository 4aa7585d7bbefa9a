//go:build postgres

package postgres

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pail/pail/tests/internal/sqltest"
)

// difference matches the SQL, PostgreSQL's outcome and pail's. An outcome is "rows" and the rows, or an SQLSTATE and a message.
type difference struct{ sql, postgres, pail *regexp.Regexp }

func differs(sql, postgres, pail string) difference {
	return difference{regexp.MustCompile("(?s)" + sql), regexp.MustCompile("^(?:" + postgres + ")"), regexp.MustCompile("^(?:" + pail + ")")}
}

const malformedMoment = "22007 invalid input syntax for type (date|time|interval)|22008 date/time field value|22009|22015"

// knownDifferences are those of docs/sql.md that random SQL meets.
var knownDifferences = []difference{
	// PostgreSQL 16 overflows unnoticed.
	differs(`^SELECT "make_interval"`, "rows", "22008 interval out of range"),
	differs(`^SELECT "age"`, "rows", "22008 timestamp out of range"),
	differs(`^SELECT "to_char".*int4.*V`, "rows", "22003"),
	// PostgreSQL's answer means nothing.
	differs(`^SELECT "width_bucket".*timetz`, "rows", "rows"),
	// PostgreSQL fails where there is an answer.
	differs(`^SELECT "avg".*e308`, "22003", "rows"),
	differs(`(min|max)\(.*WITH TIES`, "21000", "rows"),
	differs(`(?i)substring`, "22025|2200C|2201B", `rows( (\S*\|\d|\\N))+$`),
	differs(`^SELECT "percentile_`, "22003 percentile value", "rows \\\\N$"),
	differs(`(\\u0000|\\ud83d).* AS json\)`, "22P05|22P02", ""),
	differs(`NATURAL|USING`, "42803 subquery uses ungrouped column", "rows"),
	differs(`ROW\(`, "42P22", ""),
	// PostgreSQL has overloads for types that pail lacks.
	differs(`"?(age|trunc)"?\(('[^']*'|NULL)\)|('|NULL) \?\| ('|NULL)`, "42725", ""),
	// pail refuses to compare json before it sees the values.
	differs(`json`, "", "42883 could not identify an equality operator for type json"),
	// Both refuse, with different codes.
	differs(``, malformedMoment, malformedMoment),
	differs(`\\u0000`, "22P05", "22P02"),
	differs(`word\[\]`, "23502", "22001"),
	differs(``, "42704 could not find array type", "42883"),
	differs(`^SELECT "jsonb_object_agg_unique`, "22023", "22030"),
	// A name is text like any other: it has Unicode's cases and classes, and no subscripts.
	differs(`::name.*[^\x00-\x7f]|[^\x00-\x7f].*(::name|AS name|COLLATE "C")|\\xc3a9.*::name`, "rows", "rows"),
	differs(``, "", "42804 cannot subscript type name"),
	// A group takes the first alternative that allows the match, and not the longest.
	differs(`\(a\|ab\)[^']`, "rows", "rows"),
	// An address is not written in hexadecimal.
	differs(`'0x.* AS cidr`, "rows", "22P02"),
	// A lone point is not a number.
	differs(`AS interval`, "rows", `22007 invalid input syntax for type interval: "[^\d]*\.[^\d]*"`),
	// An array of a domain is described to clients as an array of its base type.
	differs(`small|word`, `rows (\[.*=)?[{\\]`, `rows (\[.*=)?[{\\]`),
}

func isKnown(sql string, postgres, pail sqltest.Result) bool {
	outcome := func(r sqltest.Result) string {
		if r.Err == nil {
			return "rows " + strings.Join(r.Lines(), " ")
		}
		return string(r.Err.Code) + " " + r.Err.Message
	}
	return slices.ContainsFunc(knownDifferences, func(d difference) bool {
		return d.sql.MatchString(sql) && d.postgres.MatchString(outcome(postgres)) && d.pail.MatchString(outcome(pail))
	})
}
