package place_test

import (
	"testing"

	"github.com/pail/pail/internal/rule"
	"github.com/pail/pail/planner/internal/plantest"
)

func TestWhereEachRuleFires(t *testing.T) {
	for _, c := range []struct {
		rule      rule.Rule
		sql, text string
	}{
		{rule.ReusePartitioning, `SELECT id, count(*) FROM sorted_sales GROUP BY 1`, "!Exchange"},
		{rule.ReusePartitioning, `SELECT units, reason FROM sorted_sales JOIN returns USING (id)`, "!Exchange"},
		{rule.ReusePartitioning, `SELECT id FROM sorted_sales UNION ALL SELECT id FROM returns`, "interleave"},
		{rule.ReuseOrder, `SELECT id FROM sorted_sales ORDER BY id`, "!Sort Key"},
		{rule.ReuseOrder, `SELECT rank() OVER (PARTITION BY id) FROM sorted_sales`, "!Sort Key"},
		{rule.MergeJoin, `SELECT units, reason FROM sorted_sales JOIN returns USING (id)`, "[merge]"},
		{rule.BandJoin, `SELECT count(*) FROM sales JOIN shops ON units BETWEEN region AND region + 2`, "[band]"},
		{rule.OrJoin, `SELECT count(*) FROM sales JOIN shops ON sales.shop = shops.shop OR units = region`, "[or]"},
		{rule.OrJoin, `SELECT count(*) FROM sales FULL JOIN shops ON units IN (shops.shop, region + 1)`, "[or]"},
		{rule.OrJoin, `SELECT count(*) FROM sales JOIN shops ON id > region AND (item = region AND id > 5 OR units = region)`, "[or]"},
		{rule.FilterByJoinKeys, `SELECT id FROM sales JOIN shops USING (shop) WHERE region = 1`, "Key Filters"},
		{rule.StreamAggregate, `SELECT id, count(*) FROM sorted_sales GROUP BY 1`, "[streaming]"},
		{rule.SkipDependentKeys, `SELECT id, note, count(*) FROM sales GROUP BY 1, 2`, "Dependent: note"},
		{rule.TopN, `SELECT id FROM sales ORDER BY units LIMIT 3 OFFSET 2`, "[top 5]"},
		{rule.TopNPerGroup, `SELECT * FROM (SELECT rank() OVER (PARTITION BY item ORDER BY id) AS n FROM sales) s WHERE n < 4`, "[top 3 of each]"},
		{rule.BoundScans, `SELECT id FROM sales ORDER BY units LIMIT 3`, "Bound: units"},
		{rule.BoundScans, `SELECT min(id), max(units) FROM sales`, "Bound: id\nBound: units"},
	} {
		plantest.Fires(t, c.rule, c.sql, c.text)
	}
}

func TestWhereEachRuleMustNot(t *testing.T) {
	for _, c := range []struct {
		rule rule.Rule
		sql  string
	}{
		{rule.ReusePartitioning, `SELECT shop, count(*) FROM sorted_sales GROUP BY 1`},
		{rule.ReusePartitioning, `SELECT id / 2, count(*) FROM sorted_sales GROUP BY 1`},
		{rule.ReusePartitioning, `SELECT id FROM sorted_sales UNION ALL SELECT reason FROM returns`},
		{rule.ReuseOrder, `SELECT id FROM sorted_sales ORDER BY id DESC`},
		{rule.ReuseOrder, `SELECT id FROM sorted_sales ORDER BY id NULLS FIRST`},
		{rule.ReuseOrder, `SELECT id FROM sorted_sales ORDER BY id, units`},
		{rule.MergeJoin, `SELECT units, reason FROM sales JOIN returns USING (id)`},
		{rule.MergeJoin, `SELECT units, reason FROM sorted_sales FULL JOIN returns USING (id)`},
		{rule.BandJoin, `SELECT count(*) FROM sales JOIN shops ON units <> region`},
		// One arm could match any pair; or else a key or a range already narrows the pairs.
		{rule.OrJoin, `SELECT count(*) FROM sales JOIN shops ON units = region OR region IS NULL`},
		{rule.OrJoin, `SELECT count(*) FROM sales JOIN shops ON units IN (region, 3)`},
		{rule.OrJoin, `SELECT count(*) FROM sales JOIN shops ON units NOT IN (region, shops.shop)`},
		{rule.OrJoin, `SELECT count(*) FROM sales JOIN shops USING (shop) WHERE units = region OR item = region`},
		{rule.OrJoin, `SELECT count(*) FROM sales JOIN shops ON id BETWEEN region AND region + 2 AND (units = region OR item = region)`},
		// A key filter would drop rows that the join keeps, or change which rows a limit or a bad line lets through.
		{rule.FilterByJoinKeys, `SELECT id, region FROM sales LEFT JOIN shops USING (shop)`},
		{rule.FilterByJoinKeys, `SELECT id FROM sales s JOIN shops ON s.shop IS NOT DISTINCT FROM shops.shop`},
		{rule.FilterByJoinKeys, `SELECT id FROM (SELECT * FROM sales LIMIT 900000) s JOIN shops USING (shop)`},
		{rule.FilterByJoinKeys, `SELECT id FROM csv_sales JOIN shops USING (shop)`},
		{rule.StreamAggregate, `SELECT id, units, count(*) FROM sorted_sales GROUP BY 1, 2`},
		{rule.SkipDependentKeys, `SELECT shop, note, count(*) FROM sales GROUP BY 1, 2`},
		{rule.TopN, `SELECT id FROM sales ORDER BY units FETCH FIRST 3 ROWS WITH TIES`},
		{rule.TopN, `SELECT * FROM (SELECT id FROM sales ORDER BY units OFFSET 1) s WHERE id > 9 LIMIT 3`},
		{rule.TopNPerGroup, `SELECT * FROM (SELECT dense_rank() OVER (PARTITION BY item ORDER BY id) AS n FROM sales) s WHERE n < 4`},
		{rule.TopNPerGroup, `SELECT * FROM (SELECT rank() OVER (PARTITION BY item ORDER BY id) AS n FROM sales) s WHERE n > 4`},
		// Every row counts towards the sum, and towards its group.
		{rule.BoundScans, `SELECT max(id), sum(id) FROM sales`},
		{rule.BoundScans, `SELECT shop, count(*) FROM sales GROUP BY 1 ORDER BY 1 LIMIT 3`},
		{rule.BoundScans, `SELECT max(id) FROM csv_sales`},
	} {
		plantest.Declines(t, c.rule, c.sql)
	}
}

func TestKeepLists(t *testing.T) {
	plantest.Fires(t, rule.KeepLists, `SELECT tag, count(*) FROM posts, unnest(tags) tag GROUP BY 1`, "Lists: tags")
	plantest.Fires(t, rule.KeepLists, `SELECT tags[1], tag FROM posts, unnest(tags) tag WHERE 'a' = ANY (tags)`, "Lists: tags")
	plantest.Fires(t, rule.KeepLists, `SELECT labels FROM posts WHERE tags @> '{a}' ORDER BY 1`, "Lists: tags")
	plantest.Declines(t, rule.KeepLists, `SELECT tags, tag FROM posts, unnest(tags) tag`)
	plantest.Declines(t, rule.KeepLists, `SELECT tags[1], array_to_json(tags) FROM posts`)
	plantest.Declines(t, rule.KeepLists, `SELECT shop FROM posts WHERE tags && labels`)
	plantest.Declines(t, rule.KeepLists, `SELECT tag, generate_series(1, 2) FROM (SELECT unnest(tags) tag, generate_series(1, shop) FROM posts) s`)
	plantest.Declines(t, rule.KeepLists, `SELECT tags[region] FROM posts JOIN shops USING (shop)`)
}

func TestWindowsShareASortInEitherOrder(t *testing.T) {
	for sql, want := range map[string]string{
		`SELECT sum(units) OVER (PARTITION BY shop, item), rank() OVER (PARTITION BY shop ORDER BY item, id) FROM sales`:         "!->  Sort...->  Sort",
		`SELECT sum(units) OVER (PARTITION BY shop ORDER BY item), rank() OVER (PARTITION BY shop ORDER BY item, id) FROM sales`: "!->  Sort...->  Sort",
		`SELECT sum(units) OVER (PARTITION BY shop, id), rank() OVER (PARTITION BY shop ORDER BY item, id) FROM sales`:           "->  Sort...->  Sort",
	} {
		plantest.Has(t, sql, want)
	}
}
