package dashboards

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/tests/internal/sqltest"
)

// openBlocks serves a table of 16 files, with no cache.
func openBlocks(t *testing.T) *sqltest.Server {
	t.Helper()
	server := sqltest.OpenWith(t, engine.Config{MemoryLimit: 1 << 30})
	server.Connect(t).Must(`CREATE TABLE t WITH (partitioned_by = 'bucket(16, k)', sorted_by = 'k') AS
		SELECT i % 5000 k, (i * 2654435761 % 2147483647)::int h, 'name ' || i % 70 name FROM generate_series(1, 160000) i`)
	return server
}

// A cursor holds its scan at the first block, so another query certainly overlaps with it.
func TestAScanUsesWhatAnotherHasDecoded(t *testing.T) {
	const query, bytes = "SELECT h, name FROM t", "pail_scan_bytes_total"
	server := openBlocks(t)
	for setting, shares := range map[string]bool{"pail.shared_scans=on": true, "pail.shared_scans=off": false, "pail.ignore_corrupt_files=on": false} {
		slow, quick := server.Connect(t, setting), server.Connect(t)
		start := quick.Counters()
		want := quick.Must(query).SortedLines()
		before := quick.Counters()
		got := slow.Must("BEGIN; DECLARE c NO SCROLL CURSOR FOR " + query + "; FETCH 1 FROM c").Lines()
		if rows := quick.Must(query).SortedLines(); !slices.Equal(rows, want) {
			t.Errorf("%s: the second query has other rows", setting)
		}
		got = append(got, slow.Must("FETCH ALL FROM c").Lines()...)
		slow.Must("COMMIT")
		after := quick.Counters()
		alone, together := before[bytes]-start[bytes], after[bytes]-before[bytes]
		joined := after["pail_shared_scans_total"] > before["pail_shared_scans_total"]
		if slices.Sort(got); !slices.Equal(got, want) || joined != shares || (2*together < 3*alone) != shares {
			t.Errorf("%s: %d rows; joined: %t; %d bytes together, %d alone", setting, len(got), joined, together, alone)
		}
	}
}

func TestQueriesThatShareKeepTheirOwnAnswersAndErrors(t *testing.T) {
	server := openBlocks(t)
	queries := []string{
		"SELECT name, sum(h) FROM t GROUP BY 1", "SELECT k, max(h) FROM t WHERE name <> 'name 3' GROUP BY 1",
		"SELECT sum(n) FROM (SELECT row_number() OVER (PARTITION BY k ORDER BY h) * h n FROM t) s", "SELECT h FROM t ORDER BY h LIMIT 5",
		"SELECT count(*) FROM t a JOIN t b USING (k) WHERE a.h < b.h AND a.k < 50", "SELECT sum(1 / (k - 4000)) FROM t", "SELECT min(name) FROM t WHERE h % 999 = 0",
	}
	var clients sync.WaitGroup
	for i, sql := range slices.Repeat(queries, 2) {
		conn := server.Connect(t, fmt.Sprint("pail.verify_properties=", i%2))
		want := conn.Run("SET LOCAL pail.shared_scans = off; " + sql)
		clients.Go(func() {
			for range 4 {
				if got := conn.Run(sql); (got.Err == nil) != (want.Err == nil) || !slices.Equal(got.SortedLines(), want.SortedLines()) {
					t.Errorf("%s\ngot %.200s\nwant %.200s", sql, got, want)
				}
			}
		})
	}
	clients.Wait()
}
