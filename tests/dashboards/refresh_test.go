package dashboards

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/tests/internal/sqltest"
)

func wantRows(t *testing.T, conn *sqltest.Conn, sql string, want ...string) {
	t.Helper()
	if got := conn.Must(sql).SortedLines(); !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", sql, got, want)
	}
}

// eventually waits for a query to give one value.
func eventually(t *testing.T, conn *sqltest.Conn, sql, want string) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); !slices.Equal(conn.Run(sql).Lines(), []string{want}); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%s gives %s, want %s", sql, conn.Run(sql), want)
		}
	}
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestARefreshReadsOnlyWhatItMust(t *testing.T) {
	conn := sqltest.Open(t, "").Connect(t, "pail.shared_scans=off")
	conn.Must("CREATE TABLE t AS SELECT i % 3 k, (i * 2654435761 % 2147483647)::int h FROM generate_series(1, 50000) i")
	for query, kind := range map[string]string{
		"SELECT k, sum(h), max(h) FROM t GROUP BY 1":                                 "incremental",
		"SELECT a.h FROM t a WHERE a.h % 1000 = 0":                                   "incremental",
		"SELECT k, sum(h) FROM t GROUP BY 1 ORDER BY 2":                              "incremental",
		"SELECT k, percentile_disc(0.5) WITHIN GROUP (ORDER BY h) FROM t GROUP BY 1": "full",
		"SELECT h FROM t ORDER BY h LIMIT 3":                                         "full",
	} {
		refresh := func(change, want string) int {
			t.Helper()
			conn.Must(change)
			before := conn.Counters()["pail_scan_bytes_total"]
			conn.Must("REFRESH MATERIALIZED VIEW v")
			read := conn.Counters()["pail_scan_bytes_total"] - before
			wantRows(t, conn, "SELECT last_kind FROM pail.materialized_views", want)
			wantRows(t, conn, "TABLE v", conn.Must("SET LOCAL pail.view_rewrite = off; "+query).SortedLines()...)
			return read
		}
		conn.Must("CREATE MATERIALIZED VIEW v AS " + query)
		if read := refresh("", "unchanged") + refresh("INSERT INTO t VALUES (7, -2147483000)", kind); kind == "incremental" && read > 10_000 {
			t.Errorf("%s: %d bytes were read for one new row", query, read)
		}
		refresh("DELETE FROM t WHERE k = 8", "unchanged") // no row has it
		refresh("DELETE FROM t WHERE k = 7", "full")
		refresh("DELETE FROM t WHERE h = (SELECT max(h) FROM t)", "full")
		conn.Must("DROP MATERIALIZED VIEW v")
	}
}

func TestFilesOfALake(t *testing.T) {
	lake := t.TempDir()
	write := func(name, text string) { writeFile(t, filepath.Join(lake, "visits", name), text) }
	write("city=a/1.csv", "day,n\n01/02/2025,1\n01/02/2025,2\n13/02/2025,2\n")
	conn := sqltest.Open(t, lake).Connect(t)
	conn.Must("CREATE MATERIALIZED VIEW v AS SELECT city, sum(n) FROM visits GROUP BY 1")
	const total = "SELECT city, sum(n) FROM visits GROUP BY 1"
	check(t, conn, total, "v")
	write("city=b/1.csv", "day,n\n14/02/2025,5\n")
	check(t, conn, total, "v,visits")
	conn.Must("SET pail.ignore_corrupt_files = on")
	check(t, conn, total, "unrepeatable")
	conn.Must("RESET pail.ignore_corrupt_files")
	write("city=a/1.csv", "day,n\n01/02/2025,7\n01/02/2025,2\n13/02/2025,2\n")
	check(t, conn, total, "stale")
	conn.Must("REFRESH MATERIALIZED VIEW v")
	if err := os.RemoveAll(filepath.Join(lake, "visits/city=b")); err != nil {
		t.Fatal(err)
	}
	check(t, conn, total, "stale")
}

// The decimal mark is guessed from all of a table's files, so a new one may change what an old one says.
func TestANewFileThatChangesHowTheOthersAreRead(t *testing.T) {
	lake := t.TempDir()
	writeFile(t, filepath.Join(lake, "prices/1.csv"), "item;price\na;1.250\nb;2.500\n")
	conn := sqltest.Open(t, lake, "CREATE FOREIGN TABLE prices (item text, price numeric) SERVER files OPTIONS (location '"+lake+"/prices')").Connect(t)
	const query = "SELECT item, sum(price) FROM prices GROUP BY 1"
	conn.Must("CREATE MATERIALIZED VIEW v AS " + query)
	writeFile(t, filepath.Join(lake, "prices/3.csv"), "item;price\nd;1.234,5\n")
	check(t, conn, query, "stale")
}

func TestConcurrentRefreshesAppendEachRowOnce(t *testing.T) {
	server := sqltest.Open(t, "")
	conn := server.Connect(t)
	conn.Must("CREATE TABLE t (n int); CREATE MATERIALIZED VIEW v AS SELECT n FROM t")
	var writers sync.WaitGroup
	for w := range 3 {
		own := server.Connect(t)
		writers.Go(func() {
			for i := range 10 {
				if got := own.Run(fmt.Sprintf("INSERT INTO t VALUES (%d)", 10*w+i)); got.Err != nil {
					t.Error(got)
				}
				if got := own.Run("REFRESH MATERIALIZED VIEW v"); got.Err != nil {
					t.Error(got)
				}
			}
		})
	}
	writers.Wait()
	wantRows(t, conn, "SELECT count(*), count(DISTINCT n) FROM v", "30|30")
}

func TestRefreshesInTheBackground(t *testing.T) {
	t.Parallel()
	server := sqltest.Open(t, "")
	server.Engine.StartRefreshing()
	conn := server.ConnectAs(t, "analyst", "TimeZone=Asia/Tokyo")
	conn.Must(`CREATE TABLE t AS SELECT timestamptz '2025-01-01 20:00+00' AS at, 1 n;
		CREATE MATERIALIZED VIEW v WITH (refresh_every = '1 s') AS SELECT at::date, sum(6 / n) FROM t GROUP BY 1;
		INSERT INTO t VALUES ('2025-01-01 21:00+00', 2)`)
	eventually(t, conn, "TABLE v", "2025-01-02|9")
	conn.Must("INSERT INTO t VALUES (now(), 0)")
	eventually(t, conn, "SELECT last_sqlstate, last_error FROM pail.materialized_views", "22012|division by zero")
	if page := conn.Metrics(); !strings.Contains(page, `pail_materialized_view_refresh_failing{sqlstate="22012",view="public.v"} 1`) {
		t.Errorf("the metrics do not show the failure:\n%s", page)
	}
	conn.Must("DELETE FROM t WHERE n < 2")
	eventually(t, conn, "SELECT sum, last_error IS NULL FROM v, pail.materialized_views", "3|t")
	conn.Must("ALTER MATERIALIZED VIEW v RESET (refresh_every)")
	wantRows(t, conn, "SELECT refresh_every IS NULL FROM pail.materialized_views", "t")
	for _, interval := range []string{"soon", "0", "-1 day", "500 years"} {
		if got := conn.Run("ALTER MATERIALIZED VIEW v SET (refresh_every = '" + interval + "')"); got.Err == nil || got.Err.Code != "22023" {
			t.Errorf("%q gave %s", interval, got)
		}
	}
}

func TestEarlierRowsOfAViewLeaveTheDisk(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	conn := sqltest.OpenWith(t, engine.Config{DataDir: folder, CompactionDelay: time.Millisecond}).Connect(t)
	conn.Must("CREATE MATERIALIZED VIEW v AS SELECT random()")
	for range 5 {
		conn.Must("REFRESH MATERIALIZED VIEW v")
	}
	eventually(t, conn, "SELECT count(*) FROM iceberg_snapshots('v')", "1")
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		if files, _ := filepath.Glob(folder + "/tables/*/data/*"); len(files) == 1 {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the view has the files %q", files)
		}
	}
}

func TestAViewStillServesAfterARestart(t *testing.T) {
	folder := t.TempDir()
	t.Run("before", func(t *testing.T) {
		conn := sqltest.OpenWith(t, engine.Config{DataDir: folder}).Connect(t)
		conn.Must(tables + "; CREATE MATERIALIZED VIEW v WITH (refresh_every = '1 day') AS SELECT mood, at::date, count(*) FROM sales GROUP BY 1, 2")
		conn.Must("INSERT INTO sales (mood) VALUES ('sad')")
	})
	conn := sqltest.OpenWith(t, engine.Config{DataDir: folder}).Connect(t)
	check(t, conn, "SELECT mood, count(*) FROM sales GROUP BY 1", "sales,v")
	wantRows(t, conn, "SELECT refresh_every, last_kind FROM pail.materialized_views", "24:00:00|full")
}
