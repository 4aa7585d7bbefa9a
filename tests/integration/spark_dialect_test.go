//go:build integration

package integration

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

// sparkFamily is expressions of columns that take each combination of some edge values.
type sparkFamily struct {
	// columns are "name type: value, value, ...". Each also takes null.
	columns []string
	// expressions and aggregates stand between semicolons. The aggregates are grouped by a.
	expressions, aggregates string
}

const (
	sparkComparisons = "a = b; a <> b; a < b; a >= b; a IS DISTINCT FROM b; a IS NULL; a IN (b, NULL); coalesce(a, b); nullif(a, b); CASE WHEN a > b THEN a ELSE b END; "
	sparkArithmetic  = sparkComparisons + "greatest(a, b); least(a, b); a + b; a - b; a * b; -a; abs(a); "
	sparkIntegers    = sparkArithmetic + "a / b; a % b; mod(a, b); a & b; a | b; a # b; ~a; a::text; a::float4; a::float8; a::numeric; a::numeric(6,1); "
	sparkExtremes    = "count(b); count(DISTINCT b); min(b); max(b); "
	sparkFloats      = "'NaN', 'Infinity', '-Infinity', 0, '-0', 0.5, -0.3, -2.5, 3.5, 2147483647.5, 9223372036854775808, "
	sparkTexts       = `'', ' ', 'a', 'A ', 'abcabc', 'a%_\b', 'straße İΣǅ', 'é😀', '！', E'a\nb'`
	sparkMoments     = "'0001-01-01', '1582-10-10 01:02:03', '1969-12-31 23:59:59.999999', '2020-02-29 12:30:45.5', '2021-01-03', '2024-01-31', '9999-12-31 23:59:59'"
	sparkDayFields   = "extract(year FROM a); extract(quarter FROM a); extract(month FROM a); extract(week FROM a); extract(day FROM a); extract(doy FROM a); " +
		"extract(dow FROM a); extract(isodow FROM a); extract(epoch FROM a); date_part('year', a); date_part('epoch', a); a + interval '1 month 1 day 1.5 s'; " +
		"a - interval '1 year -1 day'; interval '-1 hour' + a; extract(year FROM a - interval '2 years'); date_trunc('month', a); to_char(a, 'YYYY-MM'); " +
		"a::date; a::timestamp; a::timestamptz; "
	sparkTimeFields = sparkComparisons + sparkDayFields + "extract(hour FROM a); extract(minute FROM a); extract(second FROM a); date_trunc('year', a); " +
		"date_trunc('quarter', a); date_trunc('week', a); date_trunc('day', a); date_trunc('hour', a); date_trunc('minute', a); date_trunc('second', a); " +
		"a - b; a - b > interval '1 month'; extract(epoch FROM a - b); extract(day FROM a - b); extract(hour FROM a - b); extract(minute FROM a - b); " +
		"a AT TIME ZONE 'UTC'; to_char(a - interval '2 years', 'YYYY.Q DD/MM HH24:MI:SS'); a > '2020-02-29 12:30:45.25'"
)

func sparkPair(typeName, values string) []string {
	return []string{"a " + typeName + ": " + values, "b " + typeName + ": " + values}
}

var sparkFamilies = map[string]sparkFamily{
	"int2": {sparkPair("int2", "-32768, -7, -1, 0, 2, 32767"), sparkIntegers + "a::int8; a + 1", sparkExtremes + "sum(b)"},
	"int4": {
		sparkPair("int4", "-2147483648, -7, -1, 0, 2, 2147483647"), sparkIntegers + "a::int2; a::bool; (a > b)::int; (a > b)::text; (a + 1) + -2; a > 0 AND b > 0; a > 0 OR NOT b > 0",
		sparkExtremes + "sum(b); sum(DISTINCT b); sum(10 / b) FILTER (WHERE b <> 0); count(*) FILTER (WHERE b > 0); bool_and(b > 0); bool_or(b > 0); every(b > 0)",
	},
	"int8": {sparkPair("int8", "-9223372036854775808, -7, -1, 0, 2, 9007199254740993, 9223372036854775807"), sparkIntegers + "a::int4; a / 2", sparkExtremes + "sum(b)"},
	"float8": {
		sparkPair("float8", sparkFloats+"1e308, 5e-324"),
		sparkArithmetic + "a / b; sign(a); round(a); floor(a); ceil(a); ceiling(a); trunc(a); sqrt(a); a::int2; a::int4; a::int8; a::float4; a > 1000; a = 'NaN'; " +
			"a IN (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 'NaN'); coalesce(a, '-0'); coalesce(a, '-Infinity')", "count(b); count(DISTINCT b); min(b); max(b)",
	},
	"float4": {sparkPair("float4", sparkFloats+"3e38, 1e-45"), sparkArithmetic + "a / b; a::float8; a * 0.1::float8; a = 0.5::float8; a::int4", "min(b); max(b)"},
	"float sums": {
		[]string{"a int4: 1, 2", "b float8: -1, 0.5, 2"}, "a * b",
		"sum(b); avg(b); sum(b * 'Infinity'); var_pop(b); var_samp(b); variance(b); stddev(b); stddev_pop(b); stddev_samp(b) FILTER (WHERE b = 2)",
	},
	"numeric": {
		[]string{"a numeric(12,2): -9999999999.99, -2.5, -0.04, 0, 0.5, 1, 99.95", "b numeric(30,7): -1.5, 0, 0.0000001, 1, 32767.5"},
		sparkArithmetic + "a % b; mod(b, a); sign(a); floor(a); ceil(a); ceiling(b); round(a); trunc(a); round(a, 1); round(a, 5); round(a, -1); trunc(a, 1); trunc(b, -2); " +
			"a::int4; b::int2; a::float8; b::float4; b::text; a::numeric(3,1); a::numeric; coalesce(a, 0) * coalesce(b, 1) + 1; -coalesce(a, b, 0); " +
			"CASE WHEN a > 0 THEN a END; coalesce(a, 0) = 0; concat(a, b); a IN (1, 0.5)",
		sparkExtremes + "sum(b); sum(DISTINCT b); sum(CASE WHEN a > 0 THEN b ELSE 0 END); max(coalesce(a, 7)); sum(a * b) FILTER (WHERE b > 0)",
	},
	"wide numeric": {
		sparkPair("numeric(37,2)", "-99999999999999999999999999999999999.99, 0.07, 12345678901234567890123456789012345.67"),
		sparkComparisons + "a + b; a - b; -a; abs(a); a % b; round(a); floor(a); trunc(a, 1); a * 2; a::float8; a > 0.001", sparkExtremes + "count(*)",
	},
	"text": {
		sparkPair("text", sparkTexts),
		sparkComparisons + "greatest(a, b); length(a); char_length(a); character_length(a); octet_length(a); md5(a); ascii(a); reverse(a); lower(a); upper(a); a || b; " +
			"concat(a, 1, b); concat_ws(a, b, 2, b); replace(a, b, 'é'); btrim(a, b); ltrim(a, b); rtrim(a, b); trim(a); lpad(a, 4, b); rpad(a, 4, b); lpad(a, 0); " +
			"strpos(a, b); position(b IN a); starts_with(a, b); a ^@ b; split_part(a, b, 2); split_part(a, b, -1); a::varchar(2); a::char(3); " +
			`a LIKE 'a%'; a LIKE '__'; a LIKE 'a_b'; a NOT LIKE '%c%c'; a LIKE '\a\%\_\\%'; a LIKE 'a%a'; a LIKE ''; a LIKE 'a!%%' ESCAPE '!'; a ILIKE 'a%'; a NOT ILIKE '%ßE%σ_'`,
		sparkExtremes + "count(*)",
	},
	"positions": {
		[]string{"a text: '', 'aé😀de'", "b int4: -2147483648, -2, 0, 1, 3, 9, 2147483647", "c int4: -1, 0, 2, 4, 2147483647"},
		"substr(a, b); substring(a FROM b); substr(a, b, c); substring(a FROM 2 FOR 2); left(a, b); right(a, b); split_part(a, 'é', c); a || b; b || a", "count(*)",
	},
	"char": {
		[]string{`a char(3): '', 'a', E'a\n', 'abc'`, "b char(5): ' ', 'a', 'ab', 'abcde'"},
		sparkComparisons + "a || b; length(a); octet_length(a); a::char(2); a::varchar(2); concat(a, b); a LIKE 'a'; a LIKE 'a__'; a NOT LIKE 'a%'; a ILIKE 'A  '; a = 'a'",
		sparkExtremes + "count(*)",
	},
	"bytea": {sparkPair("bytea", `'', '\x00', '\x7f01', '\xff'`), sparkComparisons + `length(a); octet_length(a); md5(a); a = '\xff'`, "count(DISTINCT b)"},
	"date": {
		append(sparkPair("date", "'0001-01-01', '1582-10-10', '1969-12-31', '2020-02-29', '2021-01-03', '9999-12-31'"), "c int4: -2147483648, -400, 1, 2147483647"),
		sparkComparisons + sparkDayFields + "a + c; c + a; a - c; a - b; a < '1582-10-11'; a < timestamp '2020-02-29 01:00'", sparkExtremes + "count(*)",
	},
	"timestamp":   {sparkPair("timestamp", sparkMoments), sparkTimeFields, sparkExtremes + "max(a - b)"},
	"timestamptz": {sparkPair("timestamptz", sparkMoments), sparkTimeFields, sparkExtremes + "min(a - b)"},
}

func (s sparkTests) dialect(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(sparkFamilies)) {
		if sparkBrief && slices.Contains([]string{"int2", "float4", "timestamp"}, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			family := sparkFamilies[name]
			e := s.openEdges(t, family.columns)
			e.compareExpressions(t, strings.Split(family.expressions, "; "))
			aggregates := strings.ReplaceAll(family.aggregates, ";", ",")
			for _, sql := range []string{
				// It is not defined which zero would stand for a group of both.
				"SELECT a, " + aggregates + " FROM edges WHERE shown <> '0' GROUP BY a",
				"(SELECT id FROM edges ORDER BY a, b DESC, id LIMIT 11) UNION ALL (SELECT id FROM edges ORDER BY a DESC NULLS LAST, id LIMIT 11 OFFSET 9)",
			} {
				e.requireAllSent(t, sql)
				e.agree(t, sql)
			}
		})
	}
}

// openEdges makes the table edges. Beside the columns it has id, and shown for a as text.
func (s sparkTests) openEdges(t *testing.T, columns []string) sparkEngines {
	t.Helper()
	var from, declared, names []string
	for _, column := range columns {
		declaration, values, _ := strings.Cut(column, ": ")
		name, typeName, _ := strings.Cut(declaration, " ")
		from = append(from, fmt.Sprintf("unnest(ARRAY[%s, NULL]::%s[]) AS %s", values, typeName, name))
		declared, names = append(declared, declaration), append(names, name+"::"+typeName)
	}
	lake := t.TempDir()
	e := s.open(t, lake)
	e.local.Must(fmt.Sprintf("COPY (SELECT row_number() OVER () AS id, concat(a) AS shown, %s FROM %s) TO '%s/rows.parquet' (FORMAT parquet)",
		strings.Join(names, ", "), strings.Join(from, ", "), lake))
	e.local.Must(fmt.Sprintf("CREATE FOREIGN TABLE edges (id int8, shown text, %s) SERVER files OPTIONS (location '%s/rows.parquet')", strings.Join(declared, ", "), lake))
	return e
}

func (e sparkEngines) requireAllSent(t *testing.T, sql string) {
	t.Helper()
	if p := e.plan(t, sql); len(p.refusals) > 0 {
		t.Errorf("%.300s is not all sent: %q", sql, p.refusals)
	}
}

// compareExpressions asks at once for all the values that there are, and then for each error alone.
func (e sparkEngines) compareExpressions(t *testing.T, expressions []string) {
	t.Helper()
	ids := e.local.Must("SELECT id FROM edges").Lines()
	items, tried := make([]string, len(expressions)), map[string]bool{}
	for i, expression := range expressions {
		failing := []string{"0"}
		for _, id := range ids {
			sql := fmt.Sprintf("SELECT %s FROM edges WHERE id = %s", expression, id)
			want := e.local.Run(sql)
			if want.Err == nil {
				continue
			}
			failing = append(failing, id)
			if !tried[want.Err.Message] || *sparkLong {
				tried[want.Err.Message] = true
				if got := e.spark.Run(sql); got.Err == nil || got.Err.Code != want.Err.Code || got.Err.Message != want.Err.Message {
					t.Errorf("%s of %s: want %s, got %s", expression, e.edgeRow(id), want, got)
				}
			}
		}
		items[i] = fmt.Sprintf("CASE WHEN id NOT IN (%s) THEN %s END", strings.Join(failing, ", "), expression)
	}
	sql := "SELECT id, " + strings.Join(items, ", ") + " FROM edges ORDER BY id"
	e.requireAllSent(t, sql)
	want, got := e.local.Must(sql), e.spark.Run(sql)
	if got.Err != nil || len(got.Rows) != len(want.Rows) {
		t.Fatalf("got %.500s", got)
	}
	for i, expression := range expressions {
		for row := range want.Rows {
			if a, b := sparkCell(want, row, i+1), sparkCell(got, row, i+1); a != b {
				t.Errorf("%s of %s: want %s, got %s", expression, e.edgeRow(sparkCell(want, row, 0)), a, b)
				break
			}
		}
	}
}

func (e sparkEngines) edgeRow(id string) string {
	return e.local.Must("SELECT * FROM edges WHERE id = " + id).Lines()[0]
}

func sparkCell(r sqltest.Result, row, column int) string {
	return sqltest.Result{Rows: [][]*string{r.Rows[row][column : column+1]}}.Lines()[0]
}
