//go:build stress

package stress

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/pail/pail/tests/internal/randomsql"
)

var (
	seed    = flag.Uint64("seed", 1, "the seed of the random queries")
	queries = flag.Uint64("queries", 400, "how many random queries run under a memory limit")
)

// promised is the most resident memory under a limit, both in MiB.
func promised(limit int64) int64 { return limit*5/4 + 128 }

func (s *server) stopWithin(limit int64) {
	s.t.Helper()
	peak := s.stop()
	if s.t.Logf("peak %d MiB", peak); peak > promised(limit) {
		s.t.Errorf("held over %d MiB", promised(limit))
	}
}

const (
	// wide has 1,000 rows of 1 MB, many has 20 million of integers, and long 3 million of 100 bytes.
	wide = `(SELECT g, repeat(lpad(g::text, 4, '0'), 250000) AS s FROM generate_series(1, 1000) g)`
	many = `(SELECT g::int8 FROM generate_series(1, 20000000) g)`
	long = `(SELECT g, lpad(g::text, 100, '0') AS s FROM generate_series(1, 3000000) g)`
	// refused is the answer of a query that makes one value too large for the limit.
	refused = "53200"
)

var hungry = []struct{ name, sql, want string }{
	{"wide filter", `SELECT count(*) FROM generate_series(1, 1000) g WHERE md5(repeat(g::text, 300000)) <> ''`, "1000"},
	{"wide constant", `SELECT sum(length(repeat('x', 1000000) || g)) FROM generate_series(1000, 2999) g`, "2000008000"},
	{"wide cast", `SELECT sum(octet_length(g::char(1000000))) FROM generate_series(1, 2000) g`, "2000000000"},
	{"wide and sparse", `SELECT sum(length(repeat((g % 7)::text || g % 1, 500000 + g % 1))) FROM generate_series(1, 2049000) g WHERE g % 2049 = 0`, "1000000000"},
	{"wide for each day", `SELECT sum(ascii(repeat(d::text, 20000))) FROM (SELECT date '2000-01-01' + g % 9000 AS d FROM generate_series(1, 50000) g OFFSET 0) t`, "2500000"},
	{"wide sort", `SELECT g, length(s) FROM (SELECT * FROM ` + wide + ` t ORDER BY s DESC OFFSET 999) t`, "1 1000000"},
	{"wide top", `SELECT count(*), sum(length(s)) FROM (SELECT * FROM ` + wide + ` t ORDER BY -g LIMIT 600) t`, "600 600000000"},
	{"wide groups", `SELECT count(*), sum(n) FROM (SELECT s, count(*) AS n FROM ` + wide + ` t GROUP BY s) t`, "1000 1000"},
	{"wide extremes", `SELECT count(*), sum(length(m)) FROM (SELECT max(s) AS m FROM ` + wide + ` t GROUP BY g) t`, "1000 1000000000"},
	{"wide join", `SELECT count(*), sum(length(a.s) + length(b.s)) FROM ` + wide + ` a JOIN ` + wide + ` b USING (s)`, "1000 2000000000"},
	{"wide fan-out", `SELECT count(DISTINCT s || n) FROM ` + wide + ` t, generate_series(1, 700) n WHERE g = 1`, "700"},
	{"wide window", `SELECT sum(length(l)) FROM (SELECT lag(s) OVER (ORDER BY -g) AS l FROM ` + wide + ` t) t`, "999000000"},
	{"wide moving frame", `SELECT sum(length(l)) FROM (SELECT max(s) OVER (ORDER BY -g ROWS 2 PRECEDING) AS l FROM ` + wide + ` t) t`, "1000000000"},
	{"wide shared", `WITH t AS MATERIALIZED ` + wide + ` SELECT (SELECT sum(length(s)) FROM t), (SELECT count(s) FROM t)`, "1000000000 1000"},
	{"wide elements", `SELECT sum(length(e)) FROM generate_series(1, 2000) g, jsonb_array_elements_text(jsonb_build_array(repeat('x', 1000000), g % 2)) e`, "2000002000"},
	{"wide table", `CREATE TABLE w AS ` + wide + `; SELECT sum(length(s)) FROM w`, "1000000000"},
	{"wide sorted table", `CREATE TABLE w WITH (sorted_by = 'g') AS ` + wide + `; SELECT sum(length(s)) FROM (SELECT s FROM w ORDER BY g OFFSET 0) t`, "1000000000"},
	{"wide temporary table", `CREATE TEMP TABLE w AS ` + wide + `; UPDATE w SET g = 0 WHERE g % 2 = 0; SELECT sum(g), sum(length(s)) FROM w`, "250000 1000000000"},
	{"wide cursor", `BEGIN; DECLARE c SCROLL CURSOR WITH HOLD FOR ` + wide + `; COMMIT; MOVE LAST IN c; SELECT 1`, "1"},
	{"growing frames", `SELECT sum(length(a)) FROM (SELECT string_agg(repeat('x', 100), '') OVER (ORDER BY g) AS a FROM generate_series(1, 6000) g) t`, "1800300000"},
	{"shrinking frames", `SELECT sum(length(a)) FROM (SELECT string_agg(repeat('x', 100), '') OVER (ORDER BY g ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS a
		FROM generate_series(1, 6000) g) t`, "1800300000"},
	{"long frames", `SELECT sum(m) FROM (SELECT min(g) OVER (ORDER BY g ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS m FROM ` + many + ` t) t`, "200000010000000"},
	{"distincts", `SELECT g % 2, count(DISTINCT g), count(DISTINCT g / 3) FILTER (WHERE g > 0) FROM ` + many + ` t GROUP BY 1 ORDER BY 1 LIMIT 1`, "0 10000000 6666667"},
	{"percentiles", `SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY g), percentile_disc(0.25) WITHIN GROUP (ORDER BY g DESC),
		mode() WITHIN GROUP (ORDER BY g / 3) FROM ` + many + ` t`, "10000000.5 15000001 1"},
	{"ordered strings", `SELECT (percentile_disc(0.5) WITHIN GROUP (ORDER BY s))::int, (mode() WITHIN GROUP (ORDER BY s))::int,
		length(string_agg(left(s, 1), '' ORDER BY s DESC)), dense_rank('1') WITHIN GROUP (ORDER BY s) FROM ` + long + ` t`, "1500000 1 3000000 3000001"},
	{"skewed key", `SELECT count(*), max(a.s)::int, max(b.s)::int FROM (SELECT g, s FROM ` + long + ` t) a FULL JOIN (SELECT 1 + g / 2999999 AS g, s FROM ` + long + ` t) b USING (g)`,
		"5999998 3000000 3000000"},
	{"no equality", `SELECT count(*) FROM generate_series(1, 5) n WHERE 3 < ALL (SELECT length(s) + n FROM ` + long + ` t WHERE s <> n::text)`, "5"},
	{"ranges", `SELECT count(*), max(a.s)::int, max(b.s)::int FROM ` + long + ` a LEFT JOIN ` + long + ` b ON a.g >= b.g AND a.g < b.g + 1`, "3000000 3000000 3000000"},
	{"recursion", `WITH RECURSIVE r AS (SELECT g, s, 1 AS n FROM ` + long + ` t UNION ALL SELECT g, s, n + 1 FROM r WHERE n < 3) SELECT count(*), max(s)::int FROM r`, "9000000 3000000"},
	{"recursion without repeats", `WITH RECURSIVE r AS (SELECT s FROM ` + long + ` t UNION SELECT lpad((s::int % 4000000 + 500000)::text, 100, '0') FROM r)
		SELECT count(*) FROM r`, "4499999"},
	{"temporary table", `CREATE TEMP TABLE l AS ` + long + `; INSERT INTO l SELECT * FROM l; DELETE FROM l WHERE g % 3 = 0; SELECT count(*), max(s)::int FROM l`, "4000000 2999999"},
	{"a large array", `SELECT cardinality(array_remove(string_to_array(repeat('a,b,', 500000), ','), 'a'))`, "500001"},
	{"too large an array", `SELECT cardinality(array_remove(string_to_array(repeat('a,b,', 2500000), ','), 'a'))`, refused},
	{"parts of a large text", `SELECT count(*) FROM string_to_table(repeat('a,', 10000000), ',')`, "10000001"},
	{"matches in a large text", `SELECT count(*) FROM regexp_split_to_table(repeat('a,', 10000000), ',')`, "10000001"},
	{"elements of a large document", `SELECT count(*) FROM jsonb_array_elements(('[' || repeat('1,', 5000000) || '1]')::jsonb)`, "5000001"},
	{"a large aggregate", `SELECT length(string_agg(s, '')) FROM ` + long + ` t WHERE g <= 600000`, "60000000"},
	{"too large an aggregate", `SELECT length(string_agg(s, '')) FROM ` + long + ` t`, refused},
	{"too large a document", `SELECT jsonb_array_length(jsonb_agg(s)) FROM ` + long + ` t WHERE g < 1500000`, refused},
	{"too large a value", `SELECT length(repeat('x', 200000000) || repeat('y', 200000000))`, refused},
}

func TestHungryQueriesIn256MiB(t *testing.T) {
	for _, q := range hungry {
		t.Run(q.name, func(t *testing.T) {
			s := serve(t, small, "--memory-limit", "256MiB")
			defer s.stopWithin(256)
			got, err := s.connect().run(q.sql)
			if got = strings.Trim(got, "[]"); err != nil && strings.Contains(err.Error(), refused) {
				got = refused
			}
			if got != q.want {
				t.Errorf("got %.100s and %v, want %s", got, err, q.want)
			}
		})
	}
}

// Under a larger limit, the promise's 128 MiB no longer hide the copies that one value leaves behind as it grows.
func TestHugeValuesIn1GiB(t *testing.T) {
	for _, call := range []string{"string_agg(s, '')", "array_agg(s)", "jsonb_agg(s)", "jsonb_object_agg(g, s)"} {
		for rows, fits := range map[int]bool{180_000: true, 5_000_000: false} {
			t.Run(fmt.Sprint(call, " of ", rows), func(t *testing.T) {
				s := serve(t, small, "--memory-limit", "1GiB")
				defer s.stopWithin(1024)
				got, err := s.connect().run(fmt.Sprintf(
					`SELECT length(%s::text) / 1000 / %d FROM (SELECT g, lpad(g::text, 1000, '0') AS s FROM generate_series(1, %[2]d) g) t`, call, rows))
				if fits && got != "[[1]]" || !fits && !strings.Contains(fmt.Sprint(err), refused) {
					t.Errorf("got %s and %v", got, err)
				}
			})
		}
	}
}

func TestHungryQueriesShare256MiB(t *testing.T) {
	s := serve(t, small, "--memory-limit", "256MiB")
	defer s.stopWithin(256)
	var group sync.WaitGroup
	for _, q := range hungry {
		if !slices.Contains([]string{"wide sort", "wide groups", "wide join", "distincts", "skewed key", "recursion", "temporary table", "a large aggregate"}, q.name) {
			continue
		}
		c := s.connect()
		group.Go(func() {
			if got, err := c.run(q.sql); strings.Trim(got, "[]") != q.want {
				t.Errorf("%s: got %.100s and %v, want %s", q.name, got, err, q.want)
			}
		})
	}
	group.Wait()
}

// inflate gives the random queries' tables a skewed key with many rows, and a few wide values.
const inflate = `
	INSERT INTO t1 SELECT 1, g, m, s || g % 50000, d, b FROM t1, generate_series(1, 40000) g;
	INSERT INTO t1 SELECT k, g, m, repeat(g::text || s, 30000), d, b FROM (SELECT * FROM t1 LIMIT 14) t, generate_series(1, 40) g;
	INSERT INTO t2 SELECT 1, j, f, repeat(g::text, 150000), m FROM t2, generate_series(1, 60) g;
	INSERT INTO t3 SELECT k, v, d + g, f FROM t3, generate_series(1, 400) g;`

// collects finds the calls whose one result may be too large.
var collects = regexp.MustCompile(`(string|array|jsonb?)_(object_)?agg|(?i)array ?\( ?select`)

func TestRandomQueriesIn256MiB(t *testing.T) {
	const clients = 2
	s := serve(t, small, "--memory-limit", "256MiB")
	defer s.stopWithin(256)
	var group sync.WaitGroup
	for first := range uint64(clients) {
		c := s.connect()
		c.must(randomsql.Tables(*seed) + inflate + `SET statement_timeout = '1500ms'`)
		group.Go(func() {
			for number := first; number < *queries; number += clients {
				sql, _ := randomsql.Query(*seed, number)
				// Closing the result reads and drops its rows.
				switch err := fmt.Sprint(c.Exec(t.Context(), sql).Close()); {
				case strings.Contains(err, "XX000"), strings.Contains(err, refused) && !collects.MatchString(sql), c.IsClosed():
					t.Errorf("query %d: %s\n%s", number, err, sql)
				}
			}
		})
	}
	group.Wait()
}
