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
