package dashboards

import (
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

const tables = `
	CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
	CREATE TABLE sales AS SELECT timestamptz '2025-02-25 00:00+00' + i * interval '25 min' AS at, i % 7 shop, 'r' || i % 3 region, i % 5 qty,
		CASE WHEN i % 4 > 0 THEN i % 9 END tip, round(1, i % 3) loose, (enum_range(NULL::mood))[1 + i % 3] mood FROM generate_series(1, 2000) i;
	CREATE TABLE shops AS SELECT i id, 'a' || i % 2 area FROM generate_series(0, 4) i`

// check fails unless a query has the answer that it has with no view, and is served from some relations, or declined for a reason.
func check(t *testing.T, conn *sqltest.Conn, sql, wanted string) {
	t.Helper()
	facts, err := conn.Facts(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	did := strings.Join(facts.Unused, ",")
	if facts.Rewrites > 0 {
		did = strings.Join(facts.Relations, ",")
	}
	if did != wanted {
		t.Errorf("%s: got %q, want %q", sql, did, wanted)
	}
	got, want := conn.Run(sql), conn.Run("SET LOCAL pail.view_rewrite = off; "+sql)
	rows := sqltest.Result.SortedLines
	if strings.Contains(sql, "ORDER BY") {
		rows = sqltest.Result.Lines
	}
	if got.Err != nil || want.Err != nil || !slices.Equal(got.Columns, want.Columns) || !slices.Equal(rows(got), rows(want)) {
		t.Errorf("%s\ngot %.300s\nwant %.300s", sql, got, want)
	}
}

func TestWhatAViewServes(t *testing.T) {
	const byShop = "SELECT shop, region, count(*) n, sum(qty) q, sum(tip) t FROM sales GROUP BY 1, 2"
	const hourly = "SELECT date_trunc('hour', at), count(*) FROM sales GROUP BY 1"
	const daily = "SELECT date_trunc('day', at), count(*) FROM sales GROUP BY 1"
	const appendSale = "INSERT INTO sales (at, shop, region, qty) VALUES (now(), 0, 'new', 1)"
	for name, c := range map[string]struct{ before, view, after, query, wanted string }{
		"a coarser grouping":            {view: byShop, query: "SELECT region, avg(qty) FROM sales GROUP BY 1", wanted: "v"},
		"avg of nulls needs its count":  {view: byShop, query: "SELECT region, avg(tip) FROM sales GROUP BY 1", wanted: "missing_aggregate"},
		"a sum of a key":                {view: byShop, query: "SELECT sum(shop), count(region) FROM sales", wanted: "v"},
		"a filter on no key":            {view: byShop, query: "SELECT count(*) FROM sales WHERE qty > 1", wanted: "missing_column"},
		"a subquery on top":             {view: byShop, query: "SELECT count(*) FROM sales WHERE shop IN (SELECT id FROM shops)", wanted: "shops,v"},
		"each use of a CTE":             {view: byShop, query: "WITH s AS (TABLE sales) SELECT count(*) FROM s UNION ALL SELECT sum(qty) FROM s", wanted: "v"},
		"a volatile filter":             {view: byShop, query: "SELECT count(*) FROM sales WHERE random() < 2", wanted: "incompatible_shape"},
		"a volatile argument":           {view: byShop, query: "SELECT count(random()) FROM sales", wanted: "incompatible_shape"},
		"an enum":                       {view: "SELECT mood, count(*) FROM sales GROUP BY 1", query: "SELECT max(mood) FROM sales WHERE mood < 'glad'", wanted: "v"},
		"equal keys that print apart":   {view: "SELECT loose, count(*) FROM sales GROUP BY 1", query: "SELECT loose::text, count(*) FROM sales GROUP BY 1", wanted: "missing_column"},
		"a narrower range":              {view: "SELECT * FROM sales WHERE qty > 2", query: "SELECT shop FROM sales WHERE qty >= 4", wanted: "v"},
		"a wider range":                 {view: "SELECT * FROM sales WHERE qty > 2", query: "SELECT shop FROM sales WHERE qty >= 2", wanted: "missing_rows"},
		"a view of no keys and no rows": {view: "SELECT count(*) FROM sales WHERE qty > 9", query: "SELECT area, count(*) FROM sales, shops WHERE qty > 9 GROUP BY 1", wanted: "incompatible_shape"},
		"its own query": {
			view:  "SELECT shop, round(stddev(qty), 1) s FROM sales GROUP BY 1 HAVING count(*) > 285 ORDER BY 1 DESC",
			query: "SELECT shop, round(stddev(qty), 1) FROM sales e GROUP BY 1 HAVING count(*) > 285 ORDER BY 1 DESC", wanted: "v",
		},
		"a query that keeps an order": {view: "SELECT at FROM sales ORDER BY 1 DESC LIMIT 5", query: "SELECT at FROM sales ORDER BY 1 DESC LIMIT 5", wanted: "incompatible_shape"},
		"the same groups": {
			view:  "SELECT shop, region, count(DISTINCT qty) FROM sales GROUP BY 1, 2",
			query: "SELECT shop, count(DISTINCT qty) FROM sales WHERE region = 'r1' GROUP BY 1", wanted: "v",
		},
		"distinct counts do not add": {
			view:  "SELECT shop, region, count(DISTINCT qty) FROM sales GROUP BY 1, 2",
			query: "SELECT shop, count(DISTINCT qty) FROM sales GROUP BY 1", wanted: "missing_aggregate",
		},
		"a sketch": {
			view:  "SELECT shop, approx_percentile_state(qty::float8) FROM sales GROUP BY 1",
			query: "SELECT approx_percentile(qty::float8, 0.5) FROM sales", after: appendSale, wanted: "sales,v",
		},
		"a left join made inner": {
			view:  "SELECT area, count(*) FROM sales LEFT JOIN shops ON id = shop GROUP BY 1",
			query: "SELECT count(*) FROM sales JOIN shops ON id = shop WHERE area > ''", wanted: "v",
		},
		"padded rows that cannot be told": {
			view:  "SELECT area, count(*) FROM sales LEFT JOIN shops ON id = shop GROUP BY 1",
			query: "SELECT count(*) FROM sales JOIN shops ON id = shop", wanted: "missing_rows",
		},
		"new rows on the padded side": {
			view: "SELECT area, count(*) FROM sales LEFT JOIN shops ON id = shop GROUP BY 1", after: "INSERT INTO shops VALUES (5, 'late')",
			query: "SELECT area, count(*) FROM sales LEFT JOIN shops ON id = shop GROUP BY 1", wanted: "stale",
		},
		"new rows on both sides": {
			view: "SELECT area, count(*) FROM sales JOIN shops ON id = shop GROUP BY 1", after: appendSale + "; INSERT INTO shops VALUES (0, 'late')",
			query: "SELECT area, count(*) FROM sales JOIN shops ON id = shop GROUP BY 1", wanted: "sales,shops,v",
		},
		"a new row that only the view would fail on": {
			view: "SELECT region, sum(10 / (qty + 1)) FROM sales GROUP BY 1", after: "INSERT INTO sales (region, qty) VALUES ('new', -1)",
			query: "SELECT sum(10 / (qty + 1)) FILTER (WHERE region = 'r1') FROM sales", wanted: "sales,v",
		},
		"a delete":            {view: byShop, after: "DELETE FROM sales WHERE tip = 3", query: "SELECT count(*) FROM sales", wanted: "stale"},
		"a column made again": {view: byShop, after: "ALTER TABLE sales DROP at; ALTER TABLE sales ADD at int", query: "SELECT count(*) FROM sales", wanted: "stale"},
		"no data":             {view: byShop + " WITH NO DATA", query: "SELECT count(*) FROM sales", wanted: "not_populated"},
		"chance":              {view: "SELECT count(*) FROM sales WHERE random() < 2", query: "SELECT count(*) FROM sales", wanted: "unrepeatable"},
		"the time of its refresh": {
			view:  "SELECT count(*) FROM sales WHERE at < now()",
			query: "SELECT count(*) FROM sales WHERE at < now()", wanted: "stale",
		},
		"a text that means today": {
			before: "CREATE TABLE words AS SELECT 'now' word FROM sales", view: "SELECT word::timestamp, count(*) FROM words GROUP BY 1",
			query: "SELECT count(*) FROM words", wanted: "unrepeatable",
		},
		"a range of whole buckets": {view: daily, query: "SELECT count(*) FROM sales WHERE at >= '2025-03-01' AND at <= '2025-03-09 23:59:59.999999'", wanted: "v"},
		"a range within a bucket":  {view: daily, query: "SELECT count(*) FROM sales WHERE at > '2025-03-01'", wanted: "missing_column"},
		"weeks straddle months": {
			view:  "SELECT date_trunc('week', at), count(*) FROM sales GROUP BY 1",
			query: "SELECT date_trunc('month', at), count(*) FROM sales GROUP BY 1", wanted: "missing_column",
		},
		"another time zone":        {view: daily, after: "SET TimeZone = 'Asia/Tokyo'", query: daily, wanted: "other_settings"},
		"another name for UTC":     {view: daily, after: "SET TimeZone = 'Etc/UTC'; SET extra_float_digits = 3", query: daily, wanted: "v"},
		"a zone that is not read":  {view: byShop, after: "SET TimeZone = 'Asia/Tokyo'", query: "SELECT count(*) FROM sales", wanted: "v"},
		"days from hours":          {before: "SET TimeZone = 'America/New_York'", view: hourly, query: daily, wanted: "v"},
		"clocks changed mid-hour":  {before: "SET TimeZone = 'Australia/Lord_Howe'", view: hourly, query: daily, wanted: "missing_column"},
		"a copy that spares a sum": {view: "TABLE sales", query: "SELECT shop, sum(qty) FROM sales GROUP BY 1", wanted: "cost"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			conn := sqltest.Open(t, "").Connect(t)
			for _, sql := range []string{tables, c.before, "CREATE MATERIALIZED VIEW v AS " + c.view, c.after} {
				conn.Must(sql)
			}
			check(t, conn, c.query, c.wanted)
		})
	}
}

func TestAViewThatOnlyLaysRowsOutSparesShufflesAndSorts(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t, "pail.broadcast_threshold=0")
	conn.Must(tables + `;
		CREATE MATERIALIZED VIEW sales_by_shop WITH (partitioned_by = 'bucket(4, shop)') AS TABLE sales;
		CREATE MATERIALIZED VIEW sales_by_region WITH (partitioned_by = 'bucket(4, region)') AS TABLE sales;
		CREATE MATERIALIZED VIEW sales_in_order WITH (sorted_by = 'at DESC NULLS FIRST') AS TABLE sales;
		CREATE MATERIALIZED VIEW shops_by_id WITH (partitioned_by = 'bucket(4, id)') AS TABLE shops`)
	const join = "SELECT area, qty FROM sales JOIN shops ON id = shop"
	check(t, conn, join, "sales_by_shop,shops_by_id")
	if facts, _ := conn.Facts(join); facts.Shuffles > 0 {
		t.Errorf("the join still has %d shuffles", facts.Shuffles)
	}
	check(t, conn, "SELECT region, count(DISTINCT tip) FROM sales GROUP BY 1", "sales_by_region")
	check(t, conn, "SELECT at FROM sales ORDER BY at DESC", "sales_in_order")
	check(t, conn, "SELECT qty, count(*) FROM sales GROUP BY 1", "cost")
}

func TestViewsAndPolicies(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t)
	conn.Must(tables + `;
		CREATE ROLE r1; CREATE ROLE auditor BYPASSRLS; CREATE ROLE stranger;
		GRANT SELECT ON sales TO r1, auditor; GRANT CREATE ON SCHEMA public TO r1;
		ALTER TABLE sales ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON sales USING (region = current_user);
		SET ROLE r1; CREATE MATERIALIZED VIEW theirs AS SELECT shop, count(*) n FROM sales GROUP BY 1; RESET ROLE`)
	const count = "SELECT count(*) FROM sales"
	check(t, conn, count, "stale")
	// A superuser's refresh still gives the owner's rows.
	if got := conn.Must("REFRESH MATERIALIZED VIEW theirs; SELECT sum(n) FROM theirs").Lines(); got[0] != "667" {
		t.Errorf("the view has %s rows of the table", got[0])
	}
	conn.Must("DROP MATERIALIZED VIEW theirs; CREATE MATERIALIZED VIEW v AS SELECT shop, count(*) FROM sales GROUP BY 1; SET ROLE r1")
	check(t, conn, count, "policy")
	conn.Must("SET ROLE auditor")
	check(t, conn, count, "v")
	for _, sql := range []string{"TABLE v", "REFRESH MATERIALIZED VIEW v", "SET ROLE stranger; " + count} {
		if got := conn.Run(sql); got.Err == nil || got.Err.Code != "42501" {
			t.Errorf("%s gave %s", sql, got)
		}
	}
}
