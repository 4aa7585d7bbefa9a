package engine_test

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/pail/pail/engine"
)

// The sleeps are far longer than all else, so that a slow machine cannot change which node took the time.
func TestExplainAnalyzeGivesEachNodeItsOwnTime(t *testing.T) {
	const (
		slow = `(pg_sleep(0.05 + n * 0) IS NULL)::int`
		rows = `(SELECT n FROM generate_series(1, 4) n) r`
	)
	type node struct {
		Type  string  `json:"Node Type"`
		Own   float64 `json:"Own Time"`
		Plans []node
	}
	c := start(t, engine.Config{})
	c.sql(`CREATE TEMP TABLE t AS SELECT n FROM `+rows, "SELECT 4")
	for sql, want := range map[string]string{
		`SELECT max(` + slow + `) FROM ` + rows + ` JOIN t USING (n)`:                        "Aggregate",
		`SELECT max(n) FROM t WHERE ` + slow + ` = 0`:                                        "Filter",
		`SELECT ` + slow + ` FROM t ORDER BY 1`:                                              "Project",
		`SELECT count(*) FROM t JOIN (SELECT n AS m FROM t) u ON n = m AND ` + slow + ` < m`: "Join",
		`SELECT (SELECT max(` + slow + `) FROM t)`:                                           "Aggregate",
	} {
		var explained [1]struct{ Plan node }
		if err := c.Run(t.Context(), "EXPLAIN (ANALYZE, FORMAT JSON) "+sql, c); err != nil || json.Unmarshal([]byte(c.log[0]), &explained) != nil {
			t.Fatal(sql, err)
		}
		var slowNodes []string
		for nodes := []node{explained[0].Plan}; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Plans...) {
			if nodes[0].Own >= 200 {
				slowNodes = append(slowNodes, nodes[0].Type)
			}
		}
		if !slices.Equal(slowNodes, []string{want}) {
			t.Errorf("%s: the time is in %v\n%s", sql, slowNodes, c.log[0])
		}
		c.log = nil
	}
}
