package iceberg

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pail/pail/internal/sqlerr"
)

var seed = flag.Uint64("seed", 1, "what the upserts' keys are drawn from")

// upserter adds itself to random keys. Its column of each row counts its statements that have named that key.
type upserter struct {
	column string
	random *rand.Rand
	// acknowledged is what its column must hold. inDoubt are the keys of the statement that a kill cut short.
	acknowledged map[int]int
	inDoubt      []int
}

// next draws some keys that every writer draws in this round, and so inserts at about the same time, and some old ones.
func (u *upserter) next(round int) string {
	const keysPerRound = 40
	var rows []string
	for u.inDoubt = nil; len(u.inDoubt) < 4; {
		key := round*keysPerRound + u.random.IntN(keysPerRound)
		if u.random.IntN(4) == 0 {
			key = u.random.IntN(key + 1)
		}
		if !slices.Contains(u.inDoubt, key) {
			u.inDoubt, rows = append(u.inDoubt, key), append(rows, fmt.Sprintf("(%d, 1)", key))
		}
	}
	sql := fmt.Sprintf("INSERT INTO t (key, %[1]s) VALUES %s ON CONFLICT (key) DO UPDATE SET %[1]s = t.%[1]s + 1", u.column, strings.Join(rows, ", "))
	if u.random.IntN(3) == 0 {
		return "BEGIN; " + sql + "; COMMIT"
	}
	return sql
}

func (u *upserter) acknowledge() {
	for _, key := range u.inDoubt {
		u.acknowledged[key]++
	}
	u.inDoubt = nil
}

// run writes until the server is gone.
func (u *upserter) run(t *testing.T, c *pgconn.PgConn, round int, commits chan<- struct{}) {
	for {
		_, err := query(t, c, u.next(round))
		refusal, refused := errors.AsType[*pgconn.PgError](err)
		switch {
		case err == nil:
			u.acknowledge()
		case !refused:
			return
		case refusal.Code != string(sqlerr.SerializationFailure):
			t.Error(err)
			fallthrough
		default:
			u.inDoubt = nil
		}
		select {
		case commits <- struct{}{}:
		default:
		}
	}
}

func (u *upserter) check(t *testing.T, c *pgconn.PgConn) {
	t.Helper()
	expected := func() string {
		var rows []string
		for _, key := range slices.Sorted(maps.Keys(u.acknowledged)) {
			rows = append(rows, fmt.Sprintf("%d|%d", key, u.acknowledged[key]))
		}
		return strings.Join(rows, " ")
	}
	got := mustQuery(t, c, fmt.Sprintf("SELECT key, %[1]s FROM t WHERE %[1]s > 0 ORDER BY key", u.column))
	if got != expected() {
		u.acknowledge()
	}
	if u.inDoubt = nil; got != expected() {
		t.Fatalf("column %s has\n%s\nwant\n%s", u.column, got, expected())
	}
}

func TestConcurrentUpsertsUnderSIGKILLKeepKeysAndRows(t *testing.T) {
	var writers []*upserter
	for i, column := range []string{"a", "b", "c", "d"} {
		writers = append(writers, &upserter{column: column, random: rand.New(rand.NewPCG(*seed, uint64(i))), acknowledged: map[int]int{}})
	}
	dataDir, timing := t.TempDir(), rand.New(rand.NewPCG(*seed, uint64(len(writers))))
	for round := 0; ; round++ {
		address, kill := start(t, dataDir)
		c := dial(t, address)
		mustQuery(t, c, `CREATE TABLE IF NOT EXISTS t (key int PRIMARY KEY, id serial, a int DEFAULT 0, b int DEFAULT 0, c int DEFAULT 0, d int DEFAULT 0)
			WITH (sorted_by = 'key', keep_snapshots = 1)`)
		// Neither a key nor a value of the sequence comes twice. The expressions keep the planner from assuming so.
		if got := mustQuery(t, c, `SELECT count(*) - count(DISTINCT key + 0), count(*) - count(DISTINCT id + 0) FROM t`); got != "0|0" {
			t.Fatalf("after %d kills there are duplicates: %s", round, got)
		}
		for _, w := range writers {
			w.check(t, c)
		}
		if round == *kills {
			return
		}
		if round%4 == 3 { // no server lives long enough to compact the table by itself
			mustQuery(t, c, "VACUUM t")
		}
		var running sync.WaitGroup
		commits := make(chan struct{})
		for _, w := range writers {
			c := dial(t, address)
			running.Go(func() { w.run(t, c, round, commits) })
		}
		for range 10 + timing.IntN(20) {
			<-commits
		}
		time.Sleep(time.Duration(timing.IntN(5000)) * time.Microsecond)
		kill()
		running.Wait()
	}
}
