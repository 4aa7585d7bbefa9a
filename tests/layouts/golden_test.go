package layouts

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/tests/internal/sqltest"
)

var rewrite = flag.Bool("rewrite", false, "rewrite testdata/plans.txt")

// Each query of the file is followed by its plan. A golden plan may be wrong, so its answer is checked too.
func TestGoldenPlans(t *testing.T) {
	const path, rule = "testdata/plans.txt", "\n----\n"
	server, uncached := serve(t, knownTables()...)
	conn, reference := server.Connect(t), uncached.Connect(t, everythingOff()...)
	var blocks []string
	for block := range strings.SplitSeq(strings.TrimSpace(sqltest.ReadFile(t, path)), "\n\n") {
		sql, want, _ := strings.Cut(block, rule)
		got := strings.Join(conn.Must("EXPLAIN (COSTS OFF) "+sql).Lines(), "\n")
		if blocks = append(blocks, sql+rule+got); got != want && !*rewrite {
			t.Errorf("%s\nis planned as\n%s\nand not as\n%s", sql, got, want)
		}
		if got, want := conn.Must(sql), reference.Must(sql); !slices.Equal(got.SortedLines(), want.SortedLines()) {
			t.Errorf("%s\ngave %s\nwant %s", sql, got, want)
		}
	}
	if *rewrite {
		must(t, os.WriteFile(path, []byte(strings.Join(blocks, "\n\n")+"\n"), 0o600))
	}
}
