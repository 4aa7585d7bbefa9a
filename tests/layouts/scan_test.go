package layouts

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/tests/internal/sqltest"
)

// A temporary table has no dictionaries, statistics, cache or order, so it shows what a scan of files must give.
func TestScansOfFilesAgreeWithACopyInMemory(t *testing.T) {
	r, s := seeded(1), spec{name: "files", keyType: types.Text, copies: 3}
	for i := range 1500 {
		row := []string{fmt.Sprint("key ", r.IntN(30)), strconv.Itoa(r.IntN(50)), strconv.Itoa(i), strconv.Itoa(r.IntN(1 << r.IntN(40)))}
		for c, share := range []int{10, 3, 1500, 40} {
			if r.IntN(share) == 0 {
				row[c] = null
			}
		}
		s.rows = append(s.rows, row)
	}
	cached, uncached := serve(t, s)
	for _, server := range []*sqltest.Server{cached, uncached} {
		for _, batch := range []string{"2", "50", "2048"} {
			conn := server.Connect(t, "pail.batch_rows="+batch)
			conn.Must("CREATE TEMP TABLE memory AS SELECT * FROM files")
			for _, sql := range []string{
				"SELECT * FROM @ WHERE r % 37 = 0 ORDER BY r",
				"SELECT * FROM @ WHERE j BETWEEN 7 AND 9 AND v > 100 ORDER BY 1, 2, 3, 4",
				"SELECT upper(k), coalesce(k, 'none'), length(k) / 2.0, count(*), sum(v) FROM @ GROUP BY 1, 2, 3 ORDER BY 1",
				"SELECT sum(100 / substr(k, 5)::int) FROM @ WHERE k <> 'key 0'",
				"SELECT CASE WHEN k LIKE '%1' THEN NULL WHEN k IS NULL THEN 'none' ELSE k END, count(*) FROM @ GROUP BY 1 ORDER BY 1",
				"SELECT r, k FROM @ ORDER BY r DESC NULLS LAST LIMIT 4",
				"SELECT j, r FROM @ ORDER BY j DESC, r LIMIT 3",
				"SELECT j, r FROM @ ORDER BY j, r LIMIT 40 OFFSET 3",
				"SELECT v, r FROM @ ORDER BY v NULLS FIRST, r LIMIT 60",
				"SELECT a.v, a.r, b.r FROM @ a LEFT JOIN @ b ON a.j = b.r ORDER BY 1 DESC NULLS LAST, 2, 3 LIMIT 5",
			} {
				unbounded := sql
				if query, limit, ok := strings.Cut(sql, " LIMIT"); ok { // a limit that is not next to its sort bounds nothing
					unbounded = "SELECT * FROM (" + query + " OFFSET 0) sorted LIMIT" + limit
				}
				got, want := conn.Must(strings.ReplaceAll(sql, "@", "files")), conn.Must(strings.ReplaceAll(unbounded, "@", "memory"))
				if len(want.Rows) == 0 || !slices.Equal(got.Lines(), want.Lines()) {
					t.Errorf("%s in batches of %s\ngave %s\nwant %s", sql, batch, got, want)
				}
			}
		}
	}
}

func TestTheCacheIsNeverStale(t *testing.T) {
	s, root := spec{name: "t", keyType: types.Int4, rows: [][]string{{"1", "1", "1", "1"}}}, t.TempDir()
	conn := sqltest.Open(t, "", s.write(t, root)).Connect(t)
	first, err := filepath.Glob(filepath.Join(root, "*.parquet"))
	must(t, err)
	for _, value := range []string{"2", "3", "4"} {
		conn.Must("SELECT sum(v) FROM t")
		staging := t.TempDir()
		s.writeFiles(t, staging, [][]string{{"1", "1", "1", value}})
		next, err := filepath.Glob(filepath.Join(staging, "*.parquet"))
		must(t, errors.Join(err, os.Chtimes(next[0], time.Time{}, time.Unix(int64(value[0]), 0)), os.Rename(next[0], first[0])))
		if got := conn.Must("SELECT sum(v) FROM t").Lines(); !slices.Equal(got, []string{value}) {
			t.Fatalf("got %v, want %s", got, value)
		}
	}
}
