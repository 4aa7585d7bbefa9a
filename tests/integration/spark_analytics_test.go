//go:build integration

package integration

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
)

// openSales makes a table with ties, nulls, and the ends of its types' ranges.
func (s sparkTests) openSales(t *testing.T) sparkEngines {
	lake := t.TempDir()
	e := s.open(t, lake)
	writeParquet(t, e.local, `SELECT id, nullif(id % 4, 3) AS shop, (ARRAY['a', 'b', NULL])[1 + id % 3] AS kind,
			(ARRAY[-9223372036854775808, -1, 0, 1, 2, 9223372036854775807, NULL])[1 + id % 7] AS big,
			(ARRAY['NaN', '-0', 0, 1.5, NULL]::float8[])[1 + id % 5] AS f, date '2024-02-25' + nullif(id % 11, 4) AS day,
			nullif(id * 37 % 50 * 1.25, 0)::numeric(12,2) AS price, (id * 1e12)::numeric(20,2) AS wide
		FROM generate_series(1, 60) id`, filepath.Join(lake, "sales.parquet"))
	return e
}

func (s sparkTests) windows(t *testing.T) {
	e := s.openSales(t)
	const named = " FROM sales WINDOW total AS (PARTITION BY shop ORDER BY price DESC, id), tied AS (PARTITION BY f ORDER BY kind NULLS FIRST)"
	for _, calls := range []string{
		`row_number() OVER total, ntile(4) OVER total, lag(price) OVER total, lead(price, 2, 0) OVER total, lag(kind, -1, 'none') OVER total,
		first_value(day) OVER total, last_value(f) OVER total, nth_value(kind, 2) OVER total, sum(big) OVER total,
		avg(price) OVER (total ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING), count(kind) OVER (total ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING),
		max(coalesce(price, 0)) OVER (total ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING), nth_value(id, 2) OVER (total ROWS 2 PRECEDING)`,
		`rank() OVER tied, dense_rank() OVER tied, percent_rank() OVER tied, cume_dist() OVER tied, sum(coalesce(price, 0)) OVER tied,
		count(*) FILTER (WHERE id > 9) OVER tied, sum(60 / shop) FILTER (WHERE shop > 0) OVER tied, bool_or(id > 50) OVER (tied GROUPS CURRENT ROW),
		rank() OVER (PARTITION BY shop), min(day) OVER (), count(*) OVER (ORDER BY big DESC RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING),
		sum(id) OVER (ORDER BY day RANGE BETWEEN interval '3 days' PRECEDING AND interval '1 day' PRECEDING)`,
	} {
		e.requireAllSent(t, "SELECT id, "+calls+named)
		e.runsOnSpark(t, "SELECT id, "+calls+named)
	}
	// Spark sums and counts, and pail divides.
	const mean = "SELECT id, avg(wide) OVER total" + named
	if e.agree(t, mean); slices.ContainsFunc(e.plan(t, mean).operators, func(name string) bool { return strings.Contains(name, "Window") }) {
		t.Error("a mean of many digits keeps its window local")
	}
	for call, why := range map[string]string{
		"sum(id) OVER (total ROWS 1 PRECEDING EXCLUDE CURRENT ROW)":              "EXCLUDE",
		"sum(id) OVER (tied GROUPS 1 PRECEDING)":                                 "counts groups",
		"sum(id) OVER (total ROWS BETWEEN 1 PRECEDING AND 2 PRECEDING)":          "ends before it starts",
		"sum(id) OVER (total ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)":  "shrinks",
		"sum(id) OVER (ORDER BY day RANGE interval '1 month' PRECEDING)":         "not a literal number",
		"sum(id) OVER (total ROWS BETWEEN CURRENT ROW AND 2147483647 FOLLOWING)": "not a literal number",
		"sum(id) OVER (total ROWS BETWEEN CURRENT ROW AND (SELECT 1) FOLLOWING)": "not a literal number",
		"lag(id, id) OVER total":          "lag(",
		"ntile(0) OVER total":             "ntile(",
		"lag(id, 1, 1 / shop) OVER total": "may fail",
		"row_number() OVER ()":            "order of its input",
	} {
		e.requireRefusal(t, "SELECT "+call+named, why)
	}
	e.requireRefusal(t, "SELECT row_number() OVER (PARTITION BY shop) FROM (SELECT * FROM sales ORDER BY price LIMIT 50) s", "order of its input")
}

func (s sparkTests) groupingSets(t *testing.T) {
	e := s.openSales(t)
	for _, sql := range []string{
		`SELECT shop, kind, day, grouping(shop, kind), count(*), sum(id), sum(wide), avg(price), avg(wide), min(day)
			FROM sales GROUP BY ROLLUP (shop, kind, day)`,
		"SELECT shop, kind, count(DISTINCT day) FROM sales GROUP BY CUBE (shop, kind) HAVING sum(price) > 100",
		"SELECT count(*), sum(price) FROM sales WHERE id % 2 = 2 GROUP BY GROUPING SETS ((), (shop))",
	} {
		if p := e.plan(t, sql); p.sent != 1 || slices.ContainsFunc(p.operators, func(name string) bool { return name != "Project" }) {
			t.Errorf("%s\nis %d queries, and %v run locally, since %q", sql, p.sent, p.operators, p.refusals)
		}
		e.runsOnSpark(t, sql)
	}
}

// division draws operands of every length, many at the edges of a group of four digits, where the quotient's scale changes.
func (s sparkTests) division(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	draw := func(whole, scale int) string {
		length := 1 + random.IntN(whole+scale)
		digits := []string{"1" + strings.Repeat("0", 20), strings.Repeat("9", 20), "5" + strings.Repeat("0", 20), "0",
			fmt.Sprint(random.Uint64()), fmt.Sprint(random.Uint64()), fmt.Sprint(1 << random.IntN(40))}[random.IntN(7)]
		return fmt.Sprintf("%s%se-%d", []string{"", "", "-"}[random.IntN(3)], digits[:min(length, len(digits))], scale)
	}
	rows := []string{"(0, NULL, 0, 0, NULL)"}
	for id := 1; id < 3000; id++ {
		rows = append(rows, fmt.Sprintf("(%d, %s, %s, %s, %s)", id, draw(6, 2), draw(2, 2), draw(1, 1), draw(8, 0)))
	}
	lake := t.TempDir()
	e := s.open(t, lake)
	writeParquet(t, e.local, "SELECT id, a::numeric(12,2), b::numeric(12,2), c::numeric(2,1), n::int8 FROM (VALUES "+
		strings.Join(rows, ", ")+") v (id, a, b, c, n)", filepath.Join(lake, "t.parquet"))
	for _, sql := range []string{
		`SELECT id, a / nullif(b, 0), b / nullif(n, 0), c / nullif(a, 0), n / 7.0, c / 1048576, nullif(c, 1) / 2,
			CASE WHEN id % 2 = 0 THEN 0.00000001 ELSE 7 END / nullif(c, 0), CASE WHEN a IS NULL THEN a / b END FROM t`,
		"SELECT id % 500, avg(a), avg(DISTINCT n), avg(id), sum(c / 3) FROM t WHERE b = 0 OR CASE WHEN b <> 0 THEN a / b > 0.5 END GROUP BY 1",
	} {
		e.requireAllSent(t, sql)
		e.runsOnSpark(t, sql)
	}
	wantSparkError(t, e, "SELECT a / b FROM t", sqlerr.DivisionByZero)
	e.requireRefusal(t, "SELECT a * a / nullif(n, 0) FROM t", "more than 38 digits")
}
