package rewrite_test

import (
	"testing"

	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/planner/internal/plantest"
)

func TestPushFilters(t *testing.T) {
	for sql, text := range map[string]string{
		`SELECT id FROM sales JOIN shops USING (shop) WHERE region = 3`:                                  "!Filter\n",
		`SELECT id FROM sales JOIN shops USING (shop) WHERE shops.shop = 3`:                              "(sales.shop = 3)",
		`SELECT id FROM sales LEFT JOIN shops USING (shop) WHERE region = 3`:                             "!Left Join",
		`SELECT * FROM (SELECT item, count(*) FROM sales GROUP BY 1) s WHERE item = 3`:                   "Scan on sales...Filter: (item = 3)",
		`SELECT * FROM (SELECT item, rank() OVER (PARTITION BY item) FROM sales) s WHERE item = 3`:       "Scan on sales...Filter: (item = 3)",
		`SELECT * FROM (SELECT id FROM sales UNION ALL SELECT id FROM returns) s WHERE id = 3`:           "Scan on returns...Filter:",
		`SELECT id FROM sales s WHERE NOT EXISTS (SELECT FROM shops WHERE shop = s.shop AND region = 3)`: "Anti Join",
	} {
		plantest.Fires(t, rule.PushFilters, sql, text)
	}
	for _, sql := range []string{
		// Below these nodes, the filter would change the rows that they see.
		`SELECT * FROM (SELECT id FROM sales LIMIT 9) s WHERE id = 3`,
		`SELECT * FROM (SELECT id, rank() OVER (PARTITION BY item) FROM sales) s WHERE id = 3`,
		`SELECT count(*) FROM sales HAVING count(*) > 3`,
		// Below the join, it would miss the rows that are padded with nulls.
		`SELECT id FROM sales LEFT JOIN shops USING (shop) WHERE region IS NULL`,
		`SELECT id FROM sales FULL JOIN shops USING (shop) WHERE coalesce(units, 0) = 0`,
		// It would call random again.
		`SELECT * FROM (SELECT random() AS r FROM sales) s WHERE r < 0.5`,
	} {
		plantest.Declines(t, rule.PushFilters, sql)
	}
}

func TestPruneColumns(t *testing.T) {
	plantest.Fires(t, rule.PruneColumns, `SELECT id FROM (SELECT * FROM returns) r`, "Columns: id\n")
	plantest.Fires(t, rule.PruneColumns, `SELECT id FROM (SELECT id, sum(1 / reason) FROM returns GROUP BY 1) r`, "!1 / reason")
	plantest.Fires(t, rule.PruneColumns, `SELECT id FROM (SELECT id, (SELECT name FROM shops WHERE shop = reason) FROM returns) r`, "!shops")
	plantest.Has(t, `SELECT id FROM (SELECT id, random() FROM returns) r`, "random()")
	plantest.Has(t, `SELECT id FROM (SELECT DISTINCT id, reason FROM returns) r`, "Group Key: id, reason")
	plantest.Has(t, `SELECT id FROM returns LEFT JOIN shops ON reason = region`, "Scan on shops") // it may repeat rows
}

func TestUseKeys(t *testing.T) {
	plantest.Fires(t, rule.UseKeys, `SELECT DISTINCT shop, name FROM keyed_shops WHERE region > 1`, "!Aggregate")
	plantest.Fires(t, rule.UseKeys, `SELECT id FROM sales LEFT JOIN keyed_shops USING (shop)`, "!keyed_shops")
	plantest.Fires(t, rule.UseKeys, `SELECT DISTINCT shop, item, sum(units) FROM sales GROUP BY shop, item`, "!Aggregate...Aggregate")
	plantest.Fires(t, rule.UseKeys, `SELECT DISTINCT shop FROM sales EXCEPT SELECT shop FROM shops`, "!Aggregate...Aggregate")
	for _, sql := range []string{
		`SELECT DISTINCT shop, sum(units) FROM sales GROUP BY shop, item`,
		`SELECT DISTINCT shop, item FROM sales GROUP BY ROLLUP (shop, item)`,
		`SELECT DISTINCT shop % 2 FROM sales GROUP BY shop`,
		`SELECT DISTINCT name FROM keyed_shops`,
		`SELECT DISTINCT region FROM keyed_shops`,
		`SELECT DISTINCT shop FROM keyed_shops JOIN sales USING (shop)`,
		`SELECT id FROM sales JOIN keyed_shops USING (shop)`,
		`SELECT id, name FROM sales LEFT JOIN keyed_shops USING (shop)`,
		`SELECT id FROM sales LEFT JOIN keyed_shops ON region = item`,
		`SELECT id FROM sales s LEFT JOIN keyed_shops k ON k.shop > s.shop`,
	} {
		plantest.Declines(t, rule.UseKeys, sql)
	}
}

func TestSeparateExtremes(t *testing.T) {
	plantest.Fires(t, rule.SeparateExtremes, `SELECT max(id), sum(units) FROM sales`, "Scan on sales...Scan on sales")
	for _, sql := range []string{
		`SELECT max(id), sum(id) FROM sales`,
		`SELECT max(id), sum(units) FROM small_sales`,
		`SELECT max(id), sum(units) FROM csv_sales`,
		`SELECT max(id), sum(units) FROM sales GROUP BY item`,
		`SELECT max(id) FILTER (WHERE item = 1), sum(units) FROM sales`,
	} {
		plantest.Declines(t, rule.SeparateExtremes, sql)
	}
}

func TestSeparateDistincts(t *testing.T) {
	const calls = `SELECT count(DISTINCT id), count(DISTINCT note) FROM `
	plantest.Fires(t, rule.SeparateDistincts, calls+`sales`, "Scan on sales...Scan on sales")
	plantest.Fires(t, rule.SeparateDistincts, calls+`sales GROUP BY item`, "IS NOT DISTINCT FROM")
	plantest.Has(t, calls+`csv_sales`, "!Scan on csv_sales...Scan on csv_sales")
	plantest.Declines(t, rule.SeparateDistincts, calls+`small_sales`)
	plantest.Declines(t, rule.SeparateDistincts, calls+`sales GROUP BY price`)
	plantest.Declines(t, rule.SeparateDistincts, `SELECT count(DISTINCT id), sum(DISTINCT id) FROM sales`)
}

func TestSplitDistinct(t *testing.T) {
	plantest.Fires(t, rule.SplitDistinct, `SELECT item, count(DISTINCT shop) FROM sales GROUP BY 1`, "Group Key: item, shop")
	plantest.Fires(t, rule.SplitDistinct, `SELECT count(DISTINCT shop), avg(units) FROM sales`, "Group Key: shop")
	for _, sql := range []string{
		`SELECT string_agg(DISTINCT note, '') FROM sales`, // its result shows the order of its input
		`SELECT count(DISTINCT shop) FILTER (WHERE units > 1) FROM sales`,
		`SELECT count(DISTINCT shop), stddev(units) FROM sales`,
		`SELECT count(DISTINCT shop), sum(weight) FROM small_sales`,
	} {
		plantest.Declines(t, rule.SplitDistinct, sql)
	}
}

func TestGroupWindows(t *testing.T) {
	const share = `SELECT id, units / sum(units) OVER (PARTITION BY shop) FROM `
	plantest.Fires(t, rule.GroupWindows, share+`sales`, "!Sort")
	plantest.Fires(t, rule.GroupWindows, `SELECT id, count(*) OVER () FROM sales ORDER BY price LIMIT 9`, "!Window")
	plantest.Has(t, `SELECT max(units) OVER (PARTITION BY shop), min(units) OVER (PARTITION BY item) FROM sales`, "Scan on sales...Scan on sales...Scan on sales")
	plantest.Fires(t, rule.GroupWindows, `SELECT md5(note), sum(units) OVER (PARTITION BY shop / 10) FROM sales WHERE item > 5`, "!Window")
	for _, sql := range []string{
		share + `small_sales`,
		share + `csv_sales`,
		share + `sales WHERE item = 5`,
		share + `sales WHERE random() < 0.5`,
		share + `sales WHERE note !~ 'a+b'`,
		share + `sales JOIN shops USING (shop)`,
		`SELECT count(*) OVER (PARTITION BY random() < 0.5) FROM sales`,
		`SELECT max(n) OVER (PARTITION BY item) FROM (SELECT item, rank() OVER (ORDER BY shop) AS n FROM sales) s`,
		share + `(SELECT * FROM sales ORDER BY price) s`,
		`SELECT sum(units) OVER (PARTITION BY id) FROM sales`,
		`SELECT sum(units) OVER (PARTITION BY shop ORDER BY id) FROM sales`,
		`SELECT sum(units) OVER (PARTITION BY shop ROWS UNBOUNDED PRECEDING) FROM sales`,
		`SELECT sum(units) OVER (PARTITION BY shop RANGE UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) FROM sales`,
		`SELECT sum(units) OVER (PARTITION BY shop), rank() OVER (PARTITION BY shop ORDER BY id) FROM sales`,
		`SELECT array_agg(units) OVER (PARTITION BY shop) FROM sales`,
		`SELECT first_value(units) OVER (PARTITION BY shop) FROM sales`,
	} {
		plantest.Declines(t, rule.GroupWindows, sql)
	}
}

func TestFilterCases(t *testing.T) {
	plantest.Fires(t, rule.FilterCases, `SELECT max(CASE WHEN shop = 1 THEN note END) FROM sales GROUP BY id`, "max(note) FILTER")
	plantest.Fires(t, rule.FilterCases, `SELECT sum(CASE WHEN shop = 1 THEN units ELSE 0 END) FROM sales`, "sum(units) FILTER")
	for _, sql := range []string{
		`SELECT array_agg(CASE WHEN shop = 1 THEN units END) FROM sales`, // it keeps nulls
		`SELECT avg(CASE WHEN shop = 1 THEN units ELSE 0 END) FROM sales`,
		`SELECT sum(CASE WHEN shop = 1 THEN price ELSE 0.000 END) FROM sales`,
		`SELECT sum(CASE WHEN shop = 1 THEN weight ELSE 0 END) FROM sales`,
		`SELECT sum(CASE WHEN shop = 1 THEN units ELSE 0 END) FROM sales GROUP BY id`,
		`SELECT sum(CASE WHEN lower(note) = 'a' THEN units END) FROM sales`,
	} {
		plantest.Declines(t, rule.FilterCases, sql)
	}
}

func TestFactorSums(t *testing.T) {
	plantest.Fires(t, rule.FactorSums, `SELECT sum(units + 1), sum(units * 2), avg(units - 3) FROM sales`, "sum(units)")
	for _, sql := range []string{
		`SELECT sum(weight + 1), sum(weight * 2), sum(weight - 3) FROM sales`, // floats would round differently
		`SELECT sum(units + 1), sum(units * 2) FROM sales`,
		`SELECT sum(units / 2), sum(units / 3), sum(units / 4) FROM sales`,
		`SELECT sum(DISTINCT units * 0), sum(DISTINCT units * 2), sum(DISTINCT units * 3) FROM sales`,
		`SELECT sum(units + 1), sum(units * 2), sum(units - 3) FROM sales GROUP BY id`,
	} {
		plantest.Declines(t, rule.FactorSums, sql)
	}
}

func TestInlineDocuments(t *testing.T) {
	const from = ` FROM (SELECT note::jsonb AS j FROM sales) s`
	plantest.Fires(t, rule.InlineDocuments, `SELECT j ->> 'a'`+from, "!(j ->> ")
	plantest.Declines(t, rule.InlineDocuments, `SELECT j ->> 'a', j`+from)
	plantest.Declines(t, rule.InlineDocuments, `SELECT j ->> 'a', jsonb_typeof(j)`+from)
}

func TestGatherJSONFields(t *testing.T) {
	const query = `SELECT note::jsonb ->> 'a', max(note::jsonb ->> 'b') `
	plantest.Fires(t, rule.GatherJSONFields, query+`FROM sales GROUP BY 1`, "max(field)")
	// The argument must not fail in the rows that the filter leaves out.
	plantest.Declines(t, rule.GatherJSONFields, query+`FILTER (WHERE units > 1) FROM sales GROUP BY 1`)
}
