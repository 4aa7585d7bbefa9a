package shortcuts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

func TestAJoinAboveDropsTheOuterJoinsPaddingOnlyWhereItRejectsNulls(t *testing.T) {
	t.Parallel()
	c := sqltest.Open(t, "").Connect(t)
	c.Must(`CREATE TEMP TABLE a AS SELECT g AS k FROM generate_series(1, 6) g;
		CREATE TEMP TABLE b AS SELECT g AS k, nullif(g % 3, 2) AS r FROM generate_series(3, 9) g;
		CREATE TEMP TABLE c AS SELECT nullif(g, 2) AS r FROM generate_series(0, 2) g`)
	for rest, outer := range map[string]int{
		"LEFT JOIN b USING (k) %s) t JOIN c ON t.r = c.r":                               0,
		"LEFT JOIN b USING (k) %s) t WHERE r IN (SELECT r FROM c)":                      0,
		"LEFT JOIN b USING (k) LEFT JOIN a d ON d.k = a.k + 1 %s) t, c WHERE t.r < c.r": 1,
		"LEFT JOIN b USING (k) %s) t JOIN c ON t.r IS NOT DISTINCT FROM c.r":            1,
		"LEFT JOIN b USING (k) %s) t JOIN c ON coalesce(t.r, 0) = c.r":                  1,
		"LEFT JOIN b USING (k) %s) t LEFT JOIN c ON t.r = c.r":                          2,
		"FULL JOIN b USING (k) %s) t JOIN c ON t.r = c.r":                               1,
	} {
		sql := "SELECT * FROM (SELECT a.k, b.r FROM a " + rest
		// A limit keeps the planner from looking into the subquery.
		got, want := c.Must(fmt.Sprintf(sql, "")).SortedLines(), c.Must(fmt.Sprintf(sql, "LIMIT 100")).SortedLines()
		plan := fmt.Sprint(c.Must("EXPLAIN " + fmt.Sprintf(sql, "")).Lines())
		if left := strings.Count(plan, "Left Join") + strings.Count(plan, "Right Join") + 2*strings.Count(plan, "Full Join"); !slices.Equal(got, want) || left != outer {
			t.Errorf("%s: got %v with %d padded sides, want %v with %d", rest, got, left, want, outer)
		}
	}
}
