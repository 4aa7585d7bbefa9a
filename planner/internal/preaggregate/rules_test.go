package preaggregate_test

import (
	"testing"

	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/planner/internal/plantest"
)

func TestPreaggregate(t *testing.T) {
	for _, sql := range []string{
		`SELECT region, count(*), avg(price), min(note) FROM sales JOIN shops USING (shop) GROUP BY 1`,
		`SELECT region, sum(units) FROM shops LEFT JOIN sales USING (shop) GROUP BY 1`,
		`SELECT sum(units) FILTER (WHERE region = 1), sum(units) FILTER (WHERE region = 2) FROM sales JOIN shops USING (shop)`,
	} {
		plantest.Fires(t, rule.Preaggregate, sql, "Join...Aggregate")
	}
	for _, sql := range []string{
		`SELECT region, count(*) FROM small_sales JOIN shops USING (shop) GROUP BY 1`,
		`SELECT reason, sum(units) FROM sales JOIN returns USING (id) GROUP BY 1`,                   // as many groups as rows
		`SELECT region, sum(weight) FROM sales JOIN shops USING (shop) GROUP BY 1`,                  // floats would round differently
		`SELECT region, sum(100 / units) FROM sales JOIN shops USING (shop) GROUP BY 1`,             // it could fail in a row that the join drops
		`SELECT region, sum(coalesce(units, 1)) FROM shops LEFT JOIN sales USING (shop) GROUP BY 1`, // a padded row counts
		`SELECT region, sum(units) FROM sales FULL JOIN shops USING (shop) GROUP BY 1`,
	} {
		plantest.Declines(t, rule.Preaggregate, sql)
	}
}
