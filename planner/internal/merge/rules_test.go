package merge_test

import (
	"testing"

	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/planner/internal/plantest"
)

func TestMergeSubplans(t *testing.T) {
	plantest.Fires(t, rule.MergeSubplans, `SELECT (SELECT sum(units) FROM sales WHERE item = 1), (SELECT max(price) FROM sales)`, "!Scan on sales...Scan on sales")
	for sql, reason := range map[string]string{
		`SELECT (SELECT sum(random()) FROM sales), (SELECT sum(random()) FROM sales)`:                       "volatile",
		`SELECT (SELECT sum(units) FROM csv_sales), (SELECT max(price) FROM csv_sales)`:                     "projection_sensitive",
		`SELECT (SELECT sum(units) FROM sales), (SELECT max(id) FROM (SELECT id FROM sales LIMIT 9) first)`: "incompatible_shape",
	} {
		plantest.Has(t, sql, "Scan on...Scan on...merge_declined ("+reason+")")
	}
	plantest.Declines(t, rule.MergeSubplans, `SELECT (SELECT max(id) FROM sales), (SELECT max(id) FROM returns)`)
}
