package lower_test

import (
	"testing"

	"github.com/pail/pail/planner/internal/plantest"
)

func TestACTERunsOnceOnlyWhereItMust(t *testing.T) {
	for sql, text := range map[string]string{
		`WITH w AS (SELECT id FROM sales) TABLE w`:                                                "!Subplan",
		`WITH w AS MATERIALIZED (SELECT id FROM sales) TABLE w`:                                   "Subplan 1",
		`WITH w AS (SELECT random() FROM sales) TABLE w`:                                          "Subplan 1",
		`WITH w AS (SELECT id FROM sales) SELECT * FROM w a JOIN w b USING (id)`:                  "!Scan on sales...Scan on sales",
		`WITH w AS NOT MATERIALIZED (SELECT id FROM sales) SELECT * FROM w a JOIN w b USING (id)`: "Scan on sales...Scan on sales",
	} {
		plantest.Has(t, sql, text)
	}
}
