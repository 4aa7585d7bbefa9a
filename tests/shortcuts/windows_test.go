package shortcuts

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/tests/internal/sqltest"
)

// The slow query collects each frame and aggregates that, so it neither streams nor takes running totals.
func TestRunningTotalsEqualEachFramesOwn(t *testing.T) {
	conn, random := open(t, 3), rand.New(rand.NewPCG(1, 2))
	conn.Must(`
		CREATE TABLE terms AS
		SELECT n, nullif(n % 7 / 3, 2) AS k, nullif(n / 40 + n % 3, 4) AS at, nullif(n * 31 % 17 - 8, 3) AS small,
		       9000000000000000000 - n AS large, (n * 13 % 101 / 7.0)::numeric(9, 2) AS price,
		       CASE n WHEN 200 THEN 'NaN' WHEN 90 THEN 0.125 ELSE n % 5 END::numeric AS mixed
		FROM generate_series(1, 300) n`)
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	for range 40 {
		frame := pick(
			"ORDER BY n ROWS UNBOUNDED PRECEDING", "ORDER BY n", "ORDER BY at", "ORDER BY at DESC GROUPS UNBOUNDED PRECEDING", "",
			"ORDER BY n ROWS 30 PRECEDING", "ORDER BY n ROWS BETWEEN 2 FOLLOWING AND 20 FOLLOWING", "ORDER BY at NULLS FIRST RANGE 2 PRECEDING",
			"ORDER BY at RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE "+pick("TIES", "GROUP", "CURRENT ROW"))
		over := fmt.Sprintf("%s OVER (%s %s)", pick("", "FILTER (WHERE n % 4 > 0)"), pick("", "PARTITION BY k", "PARTITION BY n / 5"), frame)
		function, arg := pick("sum", "avg", "count"), pick("small", "large", "price", "mixed")
		fast := fmt.Sprintf("SELECT n, %s(%s) %s FROM terms", function, arg, over)
		slow := fmt.Sprintf("SELECT n, (SELECT %s(x) FROM unnest(a) x) FROM (SELECT n, array_agg(%s) %s AS a FROM terms) t", function, arg, over)
		checkSame(t, conn, fast, slow, "pail.batch_rows = 2048", "pail.batch_rows = 7", "pail.batch_rows = 7; SET pail.query_memory = 1")
	}
}

func TestAWindowWithNoKeysNumbersEveryWorkersRowsAndKeepsNone(t *testing.T) {
	conn := open(t, 3)
	const fast = "SELECT count(DISTINCT n), min(n), max(n), sum(id) FROM (SELECT id, row_number() OVER () AS n FROM sales) s"
	checkSame(t, conn, fast, "SELECT count(*), 1, count(*), sum(id) FROM sales", "pail.batch_rows = 100", "pail.verify_properties = on")
	conn.Must("SET pail.query_memory = '2MB'")
	conn.Must("SELECT max(n + i) FROM (SELECT i, row_number() OVER () AS n FROM generate_series(1, 1000000) i) s")
	if bytes := conn.Counters()["pail_spill_bytes_total"]; bytes > 0 {
		t.Errorf("%v bytes spilled", bytes)
	}
}

// Each file has a dictionary of its own. The slow query computes the same strings for each row, so they have no codes.
func TestSortsAndWindowsOnCodesEqualThoseOnStrings(t *testing.T) {
	lake := t.TempDir()
	writer := sqltest.Open(t, lake).Connect(t)
	for file := range 4 {
		writer.Must(fmt.Sprintf(`
			COPY (SELECT id, 'a long region ' || nullif(id * 7 %% %d, 3) AS region FROM generate_series(%d, 8000, 4) id)
			TO '%s' (FORMAT parquet)`, 11+file, file, filepath.Join(lake, "visits", fmt.Sprint("part=", file))))
	}
	conn := sqltest.OpenWith(t, engine.Config{Lake: lake, Threads: 3}).Connect(t)
	for _, sql := range []string{
		"SELECT id, sum(id) OVER w, max(r) OVER w FROM @ WINDOW w AS (PARTITION BY r)",
		"SELECT id, lag(r, 2, 'none') OVER w, min(r) OVER (w ROWS 3 PRECEDING) FROM @ WINDOW w AS (ORDER BY r DESC, id)",
		"SELECT id, dense_rank() OVER (PARTITION BY id % 3 ORDER BY r NULLS FIRST) FROM @",
		"SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY id % 5 ORDER BY r DESC, id) AS n FROM @) s WHERE n < 4",
		"SELECT id, r FROM @ ORDER BY r, id DESC LIMIT 700",
	} {
		fast := strings.Replace(sql, "@", "(SELECT id, region AS r FROM visits) v", 1)
		slow := strings.Replace(sql, "@", "(SELECT id, left(region || id, length(region)) AS r FROM visits) v", 1)
		checkSame(t, conn, fast, slow, "pail.verify_properties = on", "pail.batch_rows = 50", "pail.batch_rows = 50; SET pail.query_memory = '50kB'")
	}
}

func TestWindowsOverWholePartitionsAreGrouped(t *testing.T) {
	conn := open(t, 3)
	for _, sql := range []string{
		"SELECT id, sum(price) OVER w, avg(units) OVER w, count(note) OVER w, max(note) OVER w FROM sales WINDOW w AS (PARTITION BY shop)",
		"SELECT id, count(*) OVER () FROM sales ORDER BY price DESC, id LIMIT 20",
		"SELECT id, min(day) OVER (PARTITION BY note), stddev(price) OVER (PARTITION BY item, units), sum(id) OVER () FROM sales",
		"SELECT id, sum(100 / (units - 1)) FILTER (WHERE units > 1) OVER (PARTITION BY item % 7) FROM sales WHERE id > 9",
		"SELECT id, count(*) OVER (PARTITION BY round(weight::numeric % 2, item % 3)) FROM (SELECT * FROM sales WHERE id > 9) s",
		"SELECT id, size FROM (SELECT *, avg(price) OVER (PARTITION BY day) AS mean FROM sales) s JOIN shops USING (shop) WHERE price > mean",
		"SELECT id, sum(units) OVER (PARTITION BY item ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING) FROM sales",
	} {
		if plan := explain(conn, sql); strings.Contains(plan, "Window") {
			t.Errorf("%s has a window:\n%s", sql, plan)
		}
		checkAnswer(t, conn, sql)
	}
	checkAnswer(t, conn, "SELECT id, max(n) OVER (PARTITION BY item) FROM (SELECT id, item, count(*) OVER (PARTITION BY shop) AS n FROM sales) s")
}
