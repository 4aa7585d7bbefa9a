package iceberg

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

// interrupter runs SQL on another connection, once, in the middle of a statement: when that creates its first data file.
type interrupter struct{ next atomic.Pointer[func()] }

func (i *interrupter) fault(step, path string) error {
	if step == "create" && strings.HasSuffix(path, ".parquet") {
		if run := i.next.Swap(nil); run != nil {
			(*run)()
		}
	}
	return nil
}

func (i *interrupter) with(t *testing.T, c *sqltest.Conn, statements ...string) {
	i.next.Store(new(func() {
		for _, sql := range statements {
			if result := c.Run(sql); result.Err != nil {
				t.Errorf("%s: %s", sql, result)
			}
		}
	}))
}

func interruptible(t *testing.T) (i *interrupter, first, second *sqltest.Conn) {
	i = &interrupter{}
	server := sqltest.OpenWith(t, engine.Config{Fault: i.fault, Threads: 4})
	return i, server.Connect(t), server.Connect(t)
}

func TestAStatementInAutocommitIsRunAgain(t *testing.T) {
	i, c, other := interruptible(t)
	c.Must(`CREATE TABLE t AS SELECT 1 AS n`)
	i.with(t, other, `UPDATE t SET n = n * 10`)
	wantRows(t, c, `UPDATE t SET n = n + 1 RETURNING n`, "11")

	c.Must(`PREPARE add(int) AS UPDATE t SET n = n + $1`)
	i.with(t, other, `UPDATE t SET n = n * 10`)
	c.Must(`EXECUTE add(2)`)
	wantRows(t, c, `TABLE t`, "112")

	// The client has had the first statement's result, so neither can be taken back.
	i.with(t, other, `UPDATE t SET n = 0`)
	wantCode(t, c, `SELECT 1; UPDATE t SET n = n + 1`, sqlerr.SerializationFailure)
	wantRows(t, c, `TABLE t`, "0")
}

func TestVacuumKeepsWhatOthersDoMeanwhile(t *testing.T) {
	for meanwhile, want := range map[string]string{
		`UPDATE t SET id = 50 WHERE id = 5`:                         "2 3 4 50 6",
		`DELETE FROM t WHERE id > 3`:                                "2 3",
		`INSERT INTO t VALUES (7)`:                                  "2 3 4 5 6 7",
		`TRUNCATE t`:                                                "",
		`VACUUM t|DELETE FROM t WHERE id = 2`:                       "3 4 5 6",
		`ALTER TABLE t ALTER id TYPE text`:                          "2 3 4 5 6",
		`ALTER TABLE t RENAME id TO n`:                              "2 3 4 5 6",
		`DROP TABLE t; CREATE TABLE t AS SELECT 9`:                  "9",
		`CALL pail.rollback('t', as_of => :before)|SELECT 'rolled'`: "1 2 3 4 5 6",
	} {
		t.Run(meanwhile, func(t *testing.T) {
			i, c, other := interruptible(t)
			c.Must(`CREATE TABLE t WITH (sorted_by = 'id DESC') AS SELECT generate_series(1, 3) AS id`)
			c.Must(`INSERT INTO t VALUES (4), (5), (6)`)
			before := rows(c, `SELECT quote_literal(committed_at) FROM iceberg_snapshots('t') WHERE is_current`)
			c.Must(`DELETE FROM t WHERE id = 1`)
			i.with(t, other, strings.Split(strings.ReplaceAll(meanwhile, ":before", before), "|")...)
			c.Must(`VACUUM t`)
			wantRows(t, c, `TABLE t`, want)
		})
	}
}

func TestDeletesFollowTheirRowsThroughCompactions(t *testing.T) {
	server := open(t, t.TempDir())
	slow, fast := server.Connect(t), server.Connect(t)
	// Sorting scatters so many rows that their origins go to a spill file.
	fast.Must(`CREATE TABLE t AS SELECT g AS id, g * 7919 % 200003 AS k FROM generate_series(1::int8, 200000) g`)
	slow.Must(`BEGIN ISOLATION LEVEL REPEATABLE READ; DELETE FROM t WHERE id % 1000 = 1`)
	fast.Must(`ALTER TABLE t SET (sorted_by = 'k', partitioned_by = 'bucket(3, k)', keep_snapshots = 1)`)
	fast.Must(`VACUUM t`)
	fast.Must(`DELETE FROM t WHERE id % 1000 = 2; ALTER TABLE t RESET (partitioned_by, sorted_by)`)
	fast.Must(`VACUUM t`)
	slow.Must(`DELETE FROM t WHERE id % 1000 = 3; COMMIT`)
	wantRows(t, fast, `SELECT count(*), count(*) FILTER (WHERE id % 1000 IN (1, 2, 3)) FROM t`, "199400|0")
}

// The compaction never copied the row, so no bitmap shows that both transactions have deleted it.
func TestACompactionHidesNoConflict(t *testing.T) {
	for _, deleted := range []string{`id = 2`, `id <= 3`} { // a part of the row's file, and all of it
		server := open(t, t.TempDir())
		slow, fast := server.Connect(t), server.Connect(t)
		fast.Must(`CREATE TABLE t AS SELECT generate_series(1, 3) AS id`)
		fast.Must(`INSERT INTO t VALUES (4)`)
		slow.Must(`BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE t SET id = 20 WHERE id = 2`)
		fast.Must(`DELETE FROM t WHERE ` + deleted)
		fast.Must(`VACUUM FULL t`)
		wantCode(t, slow, `COMMIT`, sqlerr.SerializationFailure)
		wantRows(t, fast, `SELECT count(*) FROM t WHERE id IN (2, 20)`, "0")
	}
}

func TestCompactionFailsNoSerializableTransaction(t *testing.T) {
	server := open(t, t.TempDir())
	slow, fast := server.Connect(t), server.Connect(t)
	fast.Must(`CREATE TABLE t AS SELECT 1 AS id`)
	slow.Must(`BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO t SELECT max(id) + 1 FROM t`)
	fast.Must(`VACUUM FULL t`)
	slow.Must(`COMMIT`)
	wantRows(t, fast, `TABLE t`, "1 2")
}

// Each writer has rows of its own, so that none may ever fail, in a transaction block either.
func TestWritersOfDifferentRowsNeverConflict(t *testing.T) {
	const writers, rounds, ownRows = 4, 15, 10
	dataDir := t.TempDir()
	server := sqltest.OpenWith(t, engine.Config{DataDir: dataDir, CompactionDelay: time.Millisecond})
	c := server.Connect(t)
	c.Must(fmt.Sprintf(`CREATE TABLE t WITH (sorted_by = 'n, id', partitioned_by = 'bucket(2, id)', keep_snapshots = 1)
		AS SELECT g AS id, 0 AS n FROM generate_series(0, %d) g`, writers*ownRows-1))
	want := make([]int, writers*ownRows)
	var writing, vacuuming sync.WaitGroup
	var done atomic.Bool
	run := func(c *sqltest.Conn, sql string) {
		if result := c.Run(sql); result.Err != nil {
			t.Errorf("%s: %s", sql, result)
		}
	}
	for writer := range writers {
		c, random := server.Connect(t), rand.New(rand.NewPCG(1, uint64(writer)))
		writing.Go(func() {
			for range rounds {
				run(c, `BEGIN ISOLATION LEVEL `+[]string{"READ COMMITTED", "REPEATABLE READ"}[random.IntN(2)])
				for range 1 + random.IntN(4) {
					id := writer + writers*random.IntN(ownRows)
					run(c, fmt.Sprintf(`UPDATE t SET n = n + 1 WHERE id = %d`, id))
					want[id]++
				}
				run(c, `COMMIT`)
			}
		})
	}
	vacuumer := server.Connect(t)
	vacuuming.Go(func() {
		for !done.Load() {
			run(vacuumer, `VACUUM t`)
		}
	})
	writing.Wait()
	done.Store(true)
	vacuuming.Wait()
	wantRows(t, c, `SELECT array_agg(n ORDER BY id) FROM t`, strings.NewReplacer("[", "{", " ", ",", "]", "}").Replace(fmt.Sprint(want)))
}

func TestATransactionsSmallWritesMakeOneFile(t *testing.T) {
	dataDir := t.TempDir()
	server := open(t, dataDir)
	c, other := server.Connect(t), server.Connect(t)
	c.Must(`CREATE TABLE t (id int); CREATE TABLE u (id int) WITH (partitioned_by = 'bucket(2, id)'); CREATE TABLE elsewhere (id int)`)
	c.Must(`BEGIN`)
	for id := range 300 {
		c.Must(fmt.Sprintf(`INSERT INTO t VALUES (%d); INSERT INTO u VALUES (%[1]d)`, id))
		if id%100 == 0 {
			other.Must(`INSERT INTO elsewhere VALUES (1)`)
		}
	}
	if files := filesIn(t, dataDir, ".parquet"); len(files) > 110 {
		t.Errorf("the open transaction has %d files", len(files))
	}
	c.Must(`DECLARE early CURSOR FOR SELECT count(id) FROM t; SAVEPOINT s`)
	for range 40 {
		c.Must(`INSERT INTO t VALUES (-1)`)
	}
	wantRows(t, c, `FETCH early`, "300")
	c.Must(`ROLLBACK TO s; UPDATE t SET id = 300 WHERE id = 299; COMMIT`)
	wantFiles(t, dataDir, ".parquet", 1+2+3)
	wantRows(t, other, `SELECT array_agg(id) = (SELECT array_agg(g) || 300 FROM generate_series(0, 298) g), (SELECT count(*) FROM u) FROM t`, "t|300")
	wantRows(t, other, `SELECT operation FROM iceberg_snapshots('t')`, "append")
}

func TestTablesAreCompactedInTheBackground(t *testing.T) {
	c := sqltest.OpenWith(t, engine.Config{CompactionDelay: time.Millisecond}).Connect(t)
	c.Must(`CREATE TABLE alone (id int) WITH (autovacuum_enabled = false); CREATE TABLE small (id int); CREATE TABLE worn AS SELECT generate_series(1, 100) AS id`)
	for id := range 8 {
		c.Must(fmt.Sprintf(`INSERT INTO alone VALUES (%d); INSERT INTO small VALUES (%[1]d)`, id))
	}
	c.Must(`DELETE FROM worn WHERE id > 50`)
	state := func(table string) string {
		return rows(c, `SELECT operation, summary ->> 'total-data-files', summary ->> 'total-delete-files' FROM iceberg_snapshots('`+table+`') WHERE is_current`)
	}
	for deadline := time.Now().Add(time.Minute); state("small") != "replace|1|0" || state("worn") != "replace|1|0"; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the tables are %s and %s", state("small"), state("worn"))
		}
	}
	if got := state("alone"); got != "append|8|0" {
		t.Errorf("a table that is not to be compacted is %s", got)
	}
	wantRows(t, c, `SELECT (SELECT sum(id) FROM small), (SELECT sum(id) FROM worn)`, "28|1275")
}

func TestVacuumOfMoreColumnsThanAQueryHas(t *testing.T) {
	dataDir, columns := t.TempDir(), make([]string, 1700)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d int", i)
	}
	c := open(t, dataDir).Connect(t)
	c.Must(`CREATE TABLE t (` + strings.Join(columns, ", ") + `) WITH (keep_snapshots = 1); INSERT INTO t (c9) VALUES (1)`)
	c.Must(`INSERT INTO t (c9) VALUES (2)`)
	c.Must(`VACUUM t`)
	wantFiles(t, dataDir, ".parquet", 1)
	wantRows(t, c, `SELECT c9 FROM t`, "1 2")
}

// A view is known to be fresh by its tables' files, which must tell apart the deletes that are in no file yet.
func TestUncommittedDeletesMakeAViewStale(t *testing.T) {
	c := sqltest.Open(t, "").Connect(t)
	const query = `SELECT min(id), count(*) FROM t`
	c.Must(`CREATE TABLE t AS SELECT generate_series(1, 100000) AS id`)
	c.Must(`BEGIN; DELETE FROM t WHERE id = 1; CREATE MATERIALIZED VIEW m AS ` + query)
	wantRows(t, c, query, "2|99999")
	c.Must(`DELETE FROM t WHERE id = 2`)
	wantRows(t, c, query, "3|99998")
}
