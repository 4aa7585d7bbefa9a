package engine_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
)

const adviceTables = `
	CREATE TABLE sales AS
		SELECT n AS id, n % 2000 AS shop, (ARRAY['new', 'paid', 'sent'])[1 + n % 3] AS status, (n % 97 / 4.0)::numeric(9, 2) AS price,
		       n % 2000 / 4::float8 AS weight, timestamptz '2024-01-01 00:00+00' + n * interval '3 min' AS at
		FROM generate_series(1, 20000) n;
	CREATE TABLE shops WITH (partitioned_by = 'bucket(4, shop)') AS
		SELECT n AS shop, n % 7 AS region, n / 4::float8 AS weight FROM generate_series(0, 1999) n;
	CREATE SCHEMA "Old shop";
	CREATE TABLE "Old shop".sales AS SELECT status, id AS "Id's", 2 * price AS price FROM sales`

// startAdvising returns two connections to an engine that has those tables.
func startAdvising(t *testing.T) (analyst, operator *client) {
	t.Helper()
	e := open(t, engine.Config{HistorySize: 8 << 20, CacheSize: 16 << 20})
	operator = connect(t, e)
	operator.rows(adviceTables)
	return connect(t, e), operator
}

// rows returns those of SQL that must succeed, with the tags of all but its last statement.
func (c *client) rows(sql string) (rows []string) {
	c.t.Helper()
	if err := c.Run(c.t.Context(), sql, c); err != nil {
		c.t.Fatalf("%s: %v", sql, err)
	}
	rows, c.log = c.log[:len(c.log)-1], nil
	return rows
}

func (c *client) explained(sql string) string {
	c.t.Helper()
	return strings.Join(c.rows("EXPLAIN "+sql), "\n")
}

func TestFollowingAdviceHasItsEffectAndKeepsTheAnswers(t *testing.T) {
	thrice := []string{"", "", ""}
	for name, test := range map[string]struct {
		setting, kind string
		// query runs once with each of the constants in place of its @. unseen is another that the advice must serve.
		query     string
		constants []string
		unseen    string
		// promised is in the advice's SQL.
		promised string
	}{
		"one quick text": {kind: "preaggregate", query: `SELECT status, sum(price), avg(id) FROM sales GROUP BY 1 ORDER BY 1@`, constants: thrice},
		"a varying filter": {kind: "preaggregate", query: `SELECT count(*), max(price) FROM sales WHERE id > 7 AND status IN (@)`,
			constants: []string{"'new'", "'paid', 'sent'", "'paid'"}, unseen: "'sent'", promised: "WHERE id > 7\n"},
		"ranges of days, in a zone": {setting: `SET TimeZone = 'Asia/Kolkata'`, kind: "preaggregate",
			query:     `SELECT shop % 2 AS s, count(DISTINCT status) FROM sales WHERE at >= '2024-01-@' GROUP BY s ORDER BY 1`,
			constants: []string{"02", "09", "30"}, unseen: "17", promised: "date_trunc('day', at)"},
		"the clock": {kind: "preaggregate", query: `SELECT sum(price) FROM sales WHERE at < date_trunc('day', now())@`, constants: thrice},
		"a join under a CTE and a window": {kind: "preaggregate", constants: thrice, query: `WITH s AS (SELECT * FROM sales WHERE price > 1)
			SELECT region, rank() OVER (ORDER BY sum(price)) FROM s JOIN shops USING (shop) GROUP BY ROLLUP (region) ORDER BY 1@`},
		"two subqueries": {kind: "preaggregate", query: `SELECT (SELECT sum(price) FROM sales), (SELECT max(region) FROM shops)@`, constants: thrice},
		"another schema's table": {setting: `SET search_path = "Old shop", public`, kind: "preaggregate",
			query: `SELECT status, sum(price), min("Id's") FROM sales GROUP BY 1 ORDER BY 1@`, constants: thrice, promised: `"Old shop".sales`},
		"a bucketed partner": {kind: "rebucket", query: `SELECT id, region FROM sales JOIN shops USING (shop) WHERE price = @ ORDER BY 1`,
			constants: []string{"2"}, unseen: "3", promised: `partitioned_by = 'bucket(4, shop)'`},
		"no buckets, and a shuffle": {setting: `SET pail.broadcast_threshold = 0`, kind: "rebucket",
			query:     `SELECT id, old.price FROM sales JOIN "Old shop".sales old ON id = "Id's" WHERE sales.price = @ ORDER BY 1`,
			constants: []string{"2"}, promised: `'bucket(8, "Id''s")'`},
	} {
		t.Run(name, func(t *testing.T) {
			c, operator := startAdvising(t)
			answers := map[string][]string{}
			c.rows(cmp.Or(test.setting, "SELECT"))
			for _, constant := range test.constants {
				sql := strings.Replace(test.query, "@", constant, 1)
				answers[sql] = c.rows(sql)
			}
			found := fmt.Sprintf(`SELECT sql FROM pail.advice WHERE kind = '%s'`, test.kind)
			advice := c.rows(found + fmt.Sprintf(` AND statements = %d AND time_saved > '0' AND time_saved < time_taken`, len(test.constants)))
			if len(advice) != 1 || !strings.Contains(advice[0], test.promised) {
				t.Fatalf("got %q of %q", advice, c.rows(`TABLE pail.advice`))
			}
			if sql := strings.Replace(test.query, "@", test.unseen, 1); test.unseen != "" {
				answers[sql] = c.rows(sql)
			}

			operator.rows(advice[0])
			for sql, want := range answers {
				plan := c.explained(sql)
				if !strings.Contains(plan, "view_used") || test.kind == "rebucket" && strings.Count(plan, "exchange_skipped (join)") != 2 {
					t.Errorf("after\n%s\nthe plan is\n%s", advice[0], plan)
				}
				if got := c.rows(sql); len(want) == 0 || !slices.Equal(got, want) {
					t.Errorf("%s\ngives %q, and gave %q", sql, got, want)
				}
			}
			if left := c.rows(found); len(left) > 0 {
				t.Errorf("still advises %q", left)
			}
		})
	}
}

func TestAPreparedQueryGetsAdvice(t *testing.T) {
	c, _ := startAdvising(t)
	c.expect(c.Prepare("", `SELECT count(*) FROM sales WHERE status = $1`, nil), "")
	for range 3 {
		c.expect(c.Bind("", "", engine.Binding{Parameters: [][]byte{[]byte("new")}}), "")
		c.execute("", 0, "6666; SELECT 1")
		c.expect(c.Sync(), "")
	}
	c.rows(c.rows(`SELECT sql FROM pail.advice`)[0])
	if plan := c.explained(`SELECT count(*) FROM sales WHERE status = 'sent'`); !strings.Contains(plan, "view_used") {
		t.Error(plan)
	}
}

func TestNoAdviceIsGivenThatWouldNotHelp(t *testing.T) {
	c, _ := startAdvising(t)
	c.rows(`CREATE TABLE gone AS TABLE sales; CREATE TABLE tiny AS SELECT * FROM shops WHERE shop < 50`)
	for range 3 {
		c.rows(`
			SELECT id, count(*) FROM sales GROUP BY 1 ORDER BY 1 LIMIT 1;
			SELECT sum(price * random()) FROM sales;
			SELECT id FROM sales JOIN shops USING (weight) ORDER BY 1 LIMIT 1;
			SELECT id FROM sales JOIN shops ON sales.shop + 1 = shops.shop ORDER BY 1 LIMIT 1;
			SELECT id FROM sales JOIN tiny USING (shop) ORDER BY 1 LIMIT 1;
			SELECT status, count(*) FROM gone JOIN shops USING (shop) GROUP BY 1`)
	}
	// Each of these runs twice in one schema, and once in the other.
	const counts = `SELECT status, count(*) FROM sales GROUP BY 1; `
	c.rows(counts + counts + `SET search_path = "Old shop"; ` + counts + `RESET search_path`)
	c.sql(`SELECT kind FROM pail.advice WHERE example LIKE '%gone%' ORDER BY 1`, "preaggregate; rebucket; SELECT 2")
	c.rows(`DROP TABLE gone`)
	c.sql(`SELECT sql FROM pail.advice`, "SELECT 0")
}

func TestAdviceComesOnlyFromTheStatementsThatARoleMaySee(t *testing.T) {
	e := open(t, withUsers(t, engine.Config{HistorySize: 1 << 20}))
	admin, reader := connect(t, e), logIn(t, e, proven(t, e, "bo"))
	admin.rows(adviceTables + `; ALTER TABLE shops ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON shops USING (shop > 5)`)
	for range 3 {
		admin.rows(`SELECT max(id) FROM sales`)
		reader.rows(`SELECT min(id) FROM sales; SELECT count(*) FROM shops`)
	}
	const examples = `SELECT example FROM pail.advice ORDER BY 1`
	reader.sql(examples, "SELECT min(id) FROM sales; SELECT 1")
	admin.sql(examples, "SELECT max(id) FROM sales; SELECT min(id) FROM sales; SELECT 2")
	admin.rows(strings.Join(admin.rows(`SELECT sql FROM pail.advice`), "\n")) // their names must differ
	admin.sql(examples, "SELECT 0")
}
