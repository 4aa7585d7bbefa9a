//go:build stress

package stress

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// tpch returns the 22 answers, the time that they took, and the server's peak memory in MiB.
func tpch(t *testing.T, folder string, flags ...string) (answers []string, peak int64) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(*data, small, "queries", "*.sql"))
	if len(files) != 22 {
		t.Fatalf("found %d queries under %s", len(files), *data)
	}
	s := serve(t, folder, flags...)
	c, start := s.connect(), time.Now()
	for _, file := range files {
		sql, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		answers = append(answers, c.must(string(sql)))
	}
	took := time.Since(start)
	peak = s.stop()
	t.Logf("%s %v: %v, peak %d MiB", folder, flags, took, peak)
	return answers, peak
}

func TestLargeTPCH(t *testing.T) {
	want, _ := tpch(t, *large, "--cache-size", "0")
	got, peak := tpch(t, *large, "--memory-limit", "512MiB")
	if peak > promised(512) {
		t.Errorf("held over %d MiB", promised(512))
	}
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("query %d has another answer under the limit", i+1)
		}
	}
}

func TestLineitemIn256MiB(t *testing.T) {
	for name, sql := range map[string]string{
		"sort":      `SELECT * FROM lineitem ORDER BY l_comment, l_orderkey, l_linenumber OFFSET 6001200`,
		"aggregate": `SELECT count(*), max(c), sum(s) FROM (SELECT l_comment AS c, sum(l_quantity) AS s FROM lineitem GROUP BY l_orderkey, l_partkey, 1) t`,
		"window":    `SELECT max(r), sum(s), max(c) FROM (SELECT rank() OVER w AS r, sum(l_quantity) OVER w AS s, lag(l_comment) OVER w AS c FROM lineitem WINDOW w AS (ORDER BY l_partkey, l_orderkey, l_linenumber)) t`,
		"join":      `SELECT count(*), max(a.l_comment || b.l_comment), sum(a.l_quantity * b.l_tax) FROM lineitem a JOIN lineitem b USING (l_orderkey, l_linenumber)`,
	} {
		t.Run(name, func(t *testing.T) {
			s := serve(t, small, "--memory-limit", "256MiB")
			got, spilled := s.connect().must(sql), s.metric("pail_spill_bytes_total")
			peak := s.stop()
			if t.Logf("spilled %.0f MiB, peak %d MiB", spilled/(1<<20), peak); peak >= 400 || spilled == 0 {
				t.Error("want a spill, and under 400 MiB")
			}
			if want := serve(t, small).connect().must(sql); got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}
