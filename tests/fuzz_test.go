package tests

import (
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

// FuzzPlan binds and plans any text, which may be refused but must break no invariant. Its engine may name no location.
func FuzzPlan(f *testing.F) {
	for _, sql := range []string{
		`SELECT a, sum(n) FILTER (WHERE b LIKE 'x%') FROM t GROUP BY ROLLUP (a) HAVING count(*) > 1 ORDER BY 2 LIMIT 3`,
		`SELECT * FROM t FULL JOIN t u USING (a) WHERE t.n IN (SELECT max(n) FROM t v WHERE v.b = u.b)`,
		`WITH RECURSIVE r(i) AS (VALUES (1) UNION SELECT i + 1 FROM r WHERE i < 9) SELECT i FROM r EXCEPT ALL SELECT a FROM t`,
		`SELECT DISTINCT ON (b) lag(d) OVER (PARTITION BY a ORDER BY d ROWS 1 PRECEDING), ARRAY[a, 2][1], j -> 'k' FROM t, unnest('{1}'::int[])`,
	} {
		f.Add(sql)
	}
	server := sqltest.Open(f, "")
	f.Fuzz(func(t *testing.T, sql string) {
		conn := server.Connect(t, "statement_timeout=1s")
		conn.Must(`CREATE TEMP TABLE t (a int, b text, n numeric(9, 2), d date, j jsonb)`)
		if result := conn.Run("EXPLAIN (COSTS) " + sql); result.Err != nil && result.Err.Code == sqlerr.InternalError {
			t.Errorf("%s\n%s", sql, result)
		}
	})
}
