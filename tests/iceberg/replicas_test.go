package iceberg

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/resttest"
	"github.com/pail/pail/tests/internal/s3test"
)

// replica is one of several servers that have the same lake and start-up script, and each a data directory of its own.
type replica struct {
	*pgconn.PgConn
	address string
	kill    func()
}

// newReplicas starts a store and a catalog. The result starts a server on them.
func newReplicas(t *testing.T) func() replica {
	gate, _ := resttest.NewFake(t, s3test.NewFake(t).Bucket)
	t.Setenv(serverLake, "s3://data/lake")
	t.Setenv(serverScript, "CREATE SERVER house FOREIGN DATA WRAPPER iceberg OPTIONS (uri '"+gate.URL+"'); CALL pail.mount('house', 'shop')")
	return func() (r replica) {
		r.address, r.kill = start(t, t.TempDir())
		r.PgConn = dial(t, r.address)
		return r
	}
}

// want compares an answer, or the code of an error.
func (r replica) want(t *testing.T, sql, want string) {
	t.Helper()
	got, err := query(t, r.PgConn, sql)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		got = refusal.Code
	}
	if got != want {
		t.Errorf("%s\ngot  %s (%v)\nwant %s", sql, got, err, want)
	}
}

func TestAWriteThroughOneServerIsSeenByAnother(t *testing.T) {
	next := newReplicas(t)
	servers := []replica{next(), next()}
	// They take turns, and both read after each step, so that each has something stale in its caches.
	for i, step := range []struct{ write, read, want string }{
		{`SELECT`, `TABLE shop.t`, string(sqlerr.UndefinedTable)},
		{`CREATE TABLE shop.t AS SELECT 1 AS id`, `TABLE shop.t`, "1"},
		{`INSERT INTO shop.t VALUES (2), (3)`, `TABLE shop.t ORDER BY 1`, "1 2 3"},
		{`UPDATE shop.t SET id = 4 WHERE id = 2`, `TABLE shop.t ORDER BY 1`, "1 3 4"},
		{`ALTER TABLE shop.t ADD note text; DELETE FROM shop.t WHERE id > 1`, `TABLE shop.t`, `1|\N`},
		{`VACUUM FULL shop.t`, `TABLE shop.t`, `1|\N`},
		{`ALTER TABLE shop.t RENAME TO u`, `SELECT tablename FROM pg_tables WHERE schemaname = 'shop'`, "u"},
		{`DROP TABLE shop.u; CREATE TABLE shop.u AS SELECT 'new' AS s`, `TABLE shop.u`, "new"},
		{`SELECT`, `TABLE files`, string(sqlerr.UndefinedTable)},
		{`COPY (SELECT 1 AS n) TO 's3://data/lake/files/1' (FORMAT parquet)`, `TABLE files`, "1"},
		{`COPY (SELECT 2 AS n) TO 's3://data/lake/files/2' (FORMAT parquet)`, `TABLE files ORDER BY 1`, "1 2"},
	} {
		mustQuery(t, servers[i%2].PgConn, step.write)
		servers[1-i%2].want(t, step.read, step.want)
		servers[i%2].want(t, step.read, step.want)
	}
}

func TestConflictsBetweenServersAreSafe(t *testing.T) {
	next := newReplicas(t)
	a, b := next(), next()
	const conflict = string(sqlerr.SerializationFailure)
	for i, c := range []struct{ first, second, commit, rows string }{
		{`INSERT INTO t VALUES (2)`, `INSERT INTO t VALUES (3)`, "", "1 2 3"},
		{`UPDATE t SET id = id + 1`, `UPDATE t SET id = id + 10`, conflict, "11"},
		{`DELETE FROM t`, `INSERT INTO t VALUES (2)`, conflict, "1 2"},
		{`UPDATE t SET id = 2`, `VACUUM FULL t`, conflict, "1"},
		{`INSERT INTO t VALUES (2)`, `DROP TABLE t; CREATE TABLE t AS SELECT 7 AS id`, conflict, "7"},
		{`CREATE TABLE u AS SELECT 1`, `CREATE TABLE u AS SELECT 2`, string(sqlerr.DuplicateTable), "1"},
		{`SET TRANSACTION ISOLATION LEVEL SERIALIZABLE; INSERT INTO t SELECT max(id) + 1 FROM t`, `INSERT INTO t VALUES (2)`, conflict, "1 2"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			mustQuery(t, b.PgConn, `SET search_path = shop; DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT 1 AS id`)
			mustQuery(t, a.PgConn, `SET search_path = shop`)
			mustQuery(t, a.PgConn, `BEGIN; `+c.first)
			mustQuery(t, b.PgConn, c.second)
			a.want(t, `COMMIT`, c.commit)
			a.want(t, `TABLE t ORDER BY 1`, c.rows)
			b.want(t, `TABLE t ORDER BY 1`, c.rows)
		})
	}
}

// A server that is killed is replaced by one with an empty data directory, while the other goes on writing.
func TestKillingOneServerLosesNothingAcknowledged(t *testing.T) {
	next := newReplicas(t)
	servers := []replica{next(), next()}
	mustQuery(t, servers[0].PgConn, `CREATE TABLE shop.log (writer int, n int, k int)`)
	writers := []*writer{appender("shop.log", 0), appender("shop.log", 1)}
	for round := range 4 {
		victim, survivor := round%2, 1-round%2
		var running sync.WaitGroup
		commits, begun := []chan struct{}{make(chan struct{}, 1), make(chan struct{}, 1)}, time.Now()
		stop := make(chan struct{})
		for i, w := range writers {
			c := dial(t, servers[i].address)
			running.Go(func() {
				defer close(commits[i])
				w.run(t, c, commits[i], stop)
			})
		}
		<-commits[victim]
		time.Sleep(rand.N(time.Since(begun)))
		servers[victim].kill()
		<-commits[survivor]
		<-commits[survivor]
		close(stop)
		running.Wait()
		servers[victim] = next()
		for _, server := range servers {
			for _, w := range writers {
				w.check(t, server.PgConn)
			}
		}
	}
}
