//go:build stress

package stress

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

const pointQuery = `SELECT n_name FROM nation WHERE n_nationkey = 7`

func TestManyClients(t *testing.T) {
	s := serve(t, small, "--memory-limit", "1GiB", "--slow-query", "0")
	queries := []string{
		pointQuery,
		`SELECT o_totalprice FROM orders WHERE o_orderkey = 4000001`,
		`SELECT c_mktsegment, count(*), sum(c_acctbal) FROM customer GROUP BY 1 ORDER BY 1`,
		`SELECT n_name, count(*) FROM supplier JOIN nation ON s_nationkey = n_nationkey GROUP BY 1 ORDER BY 1`,
		`SELECT p_partkey FROM part ORDER BY p_name, 1 OFFSET 199990`,
		`BEGIN; DECLARE c CURSOR FOR SELECT s_name FROM supplier ORDER BY 1; FETCH 5 FROM c; COMMIT`,
	}
	clients, want := make([]client, 200), make([]string, len(queries))
	for i := range clients {
		clients[i] = s.connect()
	}
	for i, sql := range queries {
		want[i] = clients[0].must(sql)
	}
	half := func() (goroutines, reserved, resident float64) {
		var wg sync.WaitGroup
		end := time.Now().Add(*duration / 2)
		for first, c := range clients {
			wg.Go(func() {
				for i := first % len(queries); time.Now().Before(end); i = (i + 1) % len(queries) {
					if got, err := c.run(queries[i]); err != nil || got != want[i] {
						t.Errorf("%s: %v, %s", queries[i], err, got)
						return
					}
				}
			})
		}
		wg.Wait()
		return s.metric("go_goroutines"), s.metric("pail_memory_bytes"), s.metric("process_resident_memory_bytes")
	}
	goroutines, reserved, resident := half()
	goroutinesAfter, reservedAfter, residentAfter := half()
	t.Logf("goroutines %.0f, then %.0f; resident %.0f MiB, then %.0f", goroutines, goroutinesAfter, resident/(1<<20), residentAfter/(1<<20))
	if goroutinesAfter > goroutines+10 || reservedAfter > reserved+1<<20 || residentAfter > resident*1.25+128<<20 {
		t.Errorf("the server grew; it had %.0f bytes reserved, then %.0f", reserved, reservedAfter)
	}
}

func TestPointQueryBesideScans(t *testing.T) {
	s := serve(t, *large, "--cache-size", "0", "--slow-query", "0")
	var wg sync.WaitGroup
	defer wg.Wait()
	end := time.Now().Add(*duration / 10)
	for range 2 {
		c := s.connect()
		wg.Go(func() {
			for time.Now().Before(end) {
				if _, err := c.run(`SELECT l_shipmode, sum(l_extendedprice), max(l_comment) FROM lineitem GROUP BY 1`); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	var times []time.Duration
	for c := s.connect(); time.Now().Before(end); {
		start := time.Now()
		c.must(pointQuery)
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	p99 := times[len(times)*99/100]
	if t.Logf("99th percentile of %d: %v", len(times), p99); p99 >= 100*time.Millisecond {
		t.Error("want under 100 ms")
	}
}

func TestTimeoutStopsEachOperator(t *testing.T) {
	const timeout, grace = 300 * time.Millisecond, 200 * time.Millisecond
	c := serve(t, small, "--memory-limit", "256MiB").connect()
	c.must("SET statement_timeout = '" + timeout.String() + "'")
	for _, sql := range []string{
		`SELECT * FROM lineitem ORDER BY l_comment OFFSET 7000000`,
		`SELECT l_comment FROM lineitem GROUP BY 1 OFFSET 7000000`,
		`SELECT max(a.l_comment || b.l_comment) FROM lineitem a JOIN lineitem b USING (l_suppkey)`,
		`SELECT max(r) FROM (SELECT rank() OVER (PARTITION BY l_partkey ORDER BY l_comment) AS r FROM lineitem) t`,
		`WITH RECURSIVE r(i) AS (VALUES (1) UNION ALL SELECT 1 - i FROM r) SELECT count(*) FROM r`,
		`SELECT ` + strings.Repeat(`(SELECT sum(n_nationkey) FROM nation WHERE n_regionkey = r_regionkey + 1), `, 1600) + `1 FROM region`,
	} {
		start := time.Now()
		if _, err := c.run(sql); codeOf(err) != "57014" || time.Since(start) > timeout+grace {
			t.Errorf("%.200s: %v after %v", sql, err, time.Since(start))
		}
	}
}
