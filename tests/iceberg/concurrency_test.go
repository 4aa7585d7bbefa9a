package iceberg

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

func TestEightWritersLoseNothing(t *testing.T) {
	const writers, rounds = 8, 12
	dataDir := t.TempDir()
	server := open(t, dataDir)
	c := server.Connect(t)
	c.Must(`CREATE TABLE log (writer int, n int) WITH (partitioned_by = 'bucket(2, n)', sorted_by = 'n', keep_snapshots = 1); CREATE TABLE counter AS SELECT 0 AS n`)
	run := func(c *sqltest.Conn, sql string) {
		if result := c.Run(sql); result.Err != nil {
			t.Errorf("%s: %s", sql, result)
		}
	}
	var writing, watching sync.WaitGroup
	var done atomic.Bool
	for writer := range writers {
		c := server.Connect(t)
		writing.Go(func() {
			for n := range rounds {
				run(c, fmt.Sprintf(`INSERT INTO log VALUES (%d, %d), (%[1]d, -%[2]d - 1)`, writer, n))
				run(c, `UPDATE counter SET n = n + 1`)
			}
		})
	}
	vacuumer, reader := server.Connect(t), server.Connect(t)
	watching.Go(func() {
		for !done.Load() {
			run(vacuumer, `VACUUM log`)
		}
	})
	watching.Go(func() {
		for !done.Load() {
			run(reader, `SELECT 1 / (count(*) FILTER (WHERE n < 0) * 2 = count(*) AND (SELECT count(n) FROM counter) = 1)::int FROM log`)
		}
	})
	writing.Wait()
	done.Store(true)
	watching.Wait()
	for _, c := range []*sqltest.Conn{c, open(t, copyOf(t, dataDir)).Connect(t)} {
		wantRows(t, c, `SELECT count(*), count(DISTINCT (writer, n)), (TABLE counter) FROM log`, "192|192|96")
	}
}

func TestWhichWritesConflict(t *testing.T) {
	const (
		appendA    = `INSERT INTO t VALUES (9, 'a')`
		deleteA    = `DELETE FROM t WHERE id = 1`
		updateA    = `UPDATE t SET id = 5 WHERE id = 1`
		partitionA = `SET LOCAL pail.insert_mode = overwrite_partitions; INSERT INTO t VALUES (7, 'a')`
	)
	// The first runs in a transaction that commits after the second. With no rows, that is 40001.
	for _, c := range []struct{ first, second, rows string }{
		{appendA, appendA, "1 2 3 9 9"},
		{appendA, `TRUNCATE t`, "9"},
		{appendA, `VACUUM FULL t`, "1 2 3 9"},
		{appendA, `ALTER TABLE t SET (partitioned_by = 'id')`, "1 2 3 9"},
		{updateA, appendA, "2 3 5 9"},
		{updateA, `DELETE FROM t WHERE id = 3`, "2 5"},
		{partitionA, `INSERT INTO t VALUES (8, 'b')`, "3 7 8"},
		{updateA, deleteA, ""},
		{deleteA, updateA, ""},
		{updateA, `DELETE FROM t WHERE id = 2`, "3 5"},
		{`DELETE FROM t WHERE k = 'a'`, deleteA, ""},
		{deleteA, `DELETE FROM t WHERE k = 'a'`, ""},
		{deleteA, `TRUNCATE t`, ""},
		{deleteA, `VACUUM FULL t`, "2 3"},
		{deleteA, `DELETE FROM t WHERE id = 2|VACUUM t`, "3"},
		{deleteA, deleteA + `|VACUUM t`, ""},
		{deleteA, `VACUUM FULL t|` + deleteA, ""},
		{partitionA, `INSERT INTO t VALUES (8, 'b')|VACUUM FULL t`, "3 7 8"},
		{partitionA, updateA + `|VACUUM t`, ""},
		{`ALTER TABLE t ALTER id TYPE text`, `VACUUM FULL t`, "1 2 3"},
		{`ALTER TABLE t ALTER id TYPE text`, deleteA + `|VACUUM t`, ""},
		{`TRUNCATE t`, appendA, ""},
		{partitionA, appendA, ""},
		{appendA, `ALTER TABLE t ADD n int`, ""},
		{`ALTER TABLE t ALTER id SET NOT NULL`, `INSERT INTO t VALUES (NULL, 'c')`, ""},
		{`ALTER TABLE t SET (sorted_by = 'id')`, `ALTER TABLE t SET (sorted_by = 'k')`, ""},
		{appendA, `DROP TABLE t; CREATE TABLE t (id int, k text)`, ""},
	} {
		t.Run(c.first+" after "+c.second, func(t *testing.T) {
			server := open(t, t.TempDir())
			slow, fast := server.Connect(t), server.Connect(t)
			fast.Must(`CREATE TABLE t (id int, k text) WITH (partitioned_by = 'k'); INSERT INTO t VALUES (1, 'a'), (2, 'a'), (3, 'b')`)
			slow.Must(`BEGIN; ` + c.first)
			for sql := range strings.SplitSeq(c.second, "|") {
				fast.Must(sql)
			}
			want := c.rows
			if want == "" {
				want = rows(fast, `SELECT id FROM t`)
				wantCode(t, slow, `COMMIT`, sqlerr.SerializationFailure)
			} else {
				slow.Must(`COMMIT`)
			}
			wantRows(t, fast, `SELECT id FROM t`, want)
		})
	}
}

func TestFilesOutlastTheQueriesThatReadThem(t *testing.T) {
	dataDir := t.TempDir()
	server := open(t, dataDir)
	reader, writer := server.Connect(t), server.Connect(t)
	writer.Must(`CREATE TABLE t WITH (keep_snapshots = 1) AS SELECT 1 AS id; CREATE TABLE gone AS SELECT 4 AS id`)
	writer.Must(`INSERT INTO t VALUES (2), (3); DELETE FROM t WHERE id = 3`)
	reader.Must(`BEGIN; DECLARE c CURSOR FOR TABLE t UNION ALL TABLE gone; INSERT INTO t VALUES (5)`)
	writer.Must(`DROP TABLE gone`)
	writer.Must(`VACUUM`)
	wantRows(t, reader, `FETCH ALL c`, "1 2 4")
	reader.Must(`COMMIT`)
	wantRows(t, writer, `TABLE t`, "1 2 5")
	wantFiles(t, dataDir, ".parquet", 2)

	writer.Must(`VACUUM t`)
	wantFiles(t, dataDir, ".parquet", 1)
	wantFiles(t, dataDir, ".metadata.json", 1)
	wantRows(t, writer, `SELECT operation FROM iceberg_snapshots('t')`, "replace")
}
