//go:build stress

package stress

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// manyClients are connected at once, and each has a statement under way at all times.
const manyClients = 1000

// chore is something that a client does. Its answer is the same each time.
type chore func(c *client) (string, error)

func statement(sql string) chore { return func(c *client) (string, error) { return c.run(sql) } }

// chores read, write, fail and reconnect. inserted counts the rows that they have added to the table log.
func (s *server) chores(inserted *atomic.Int64) []chore {
	return []chore{
		statement(pointQuery),
		statement(`SELECT o_totalprice FROM orders WHERE o_orderkey = 4000001`),
		statement(`SELECT c_mktsegment, count(*), sum(c_acctbal) FROM customer GROUP BY 1 ORDER BY 1`),
		statement(`SELECT n_name, count(*) FROM supplier JOIN nation ON s_nationkey = n_nationkey GROUP BY 1 ORDER BY 1`),
		statement(`SELECT s_suppkey FROM supplier ORDER BY s_comment, 1 OFFSET 9990`),
		statement(`BEGIN; DECLARE c CURSOR FOR SELECT s_name FROM supplier ORDER BY 1; FETCH 5 FROM c; COMMIT`),
		statement(`CREATE TEMP TABLE mine AS TABLE nation; DELETE FROM mine WHERE n_nationkey > 3; TABLE mine ORDER BY 1; DROP TABLE mine`),
		statement(`SELECT count(*) FROM information_schema.columns WHERE table_name = 'orders'`),
		func(c *client) (string, error) {
			result := c.ExecParams(c.t.Context(), `SELECT r_name FROM region WHERE r_regionkey = $1`, [][]byte{[]byte("2")}, nil, nil, nil).Read()
			return fmt.Sprintf("%s", result.Rows), result.Err
		},
		func(c *client) (string, error) {
			_, err := c.run(`SELECT 1 / n_regionkey FROM nation`)
			return codeOf(err), nil
		},
		func(c *client) (string, error) {
			// Commits take turns, so only some clients write.
			if c.PID()%50 != 0 {
				return "", nil
			}
			inserted.Add(1)
			_, err := c.run(`INSERT INTO log VALUES (1)`)
			return "", err
		},
		func(c *client) (_ string, err error) {
			if err = c.Close(c.t.Context()); err == nil {
				c.PgConn, err = pgconn.Connect(c.t.Context(), s.address())
			}
			return "", err
		},
	}
}

func TestManyClients(t *testing.T) {
	s := serve(t, small, "--memory-limit", "1GiB", "--slow-query", "0", "--max-connections", strconv.Itoa(2*manyClients))
	var inserted, done atomic.Int64
	admin, chores := s.connect(), s.chores(&inserted)
	admin.must(`CREATE TABLE log (n int)`)
	clients, want := make([]client, manyClients), make([]string, len(chores))
	for i := range clients {
		clients[i] = s.connect()
	}
	for i, do := range chores {
		var err error
		if want[i], err = do(&clients[0]); err != nil {
			t.Fatal(err)
		}
	}
	half := func() (goroutines, reserved, resident float64) {
		var wg sync.WaitGroup
		end := time.Now().Add(*duration / 2)
		for first := range clients {
			wg.Go(func() {
				for i := first % len(chores); time.Now().Before(end); i = (i + 1) % len(chores) {
					if got, err := chores[i](&clients[first]); err != nil || got != want[i] {
						t.Errorf("chore %d: %v, %s", i, err, got)
						return
					}
					done.Add(1)
				}
			})
		}
		wg.Wait()
		if got := admin.must(`SELECT count(*) FROM log`); got != fmt.Sprintf("[[%d]]", inserted.Load()) {
			t.Errorf("%d rows were inserted, and the table has %s", inserted.Load(), got)
		}
		admin.must(`VACUUM`)
		// Each insert makes files, whose footers and manifests are cached until a query needs the memory.
		cached := s.metric("pail_metadata_cache_bytes")
		t.Logf("%.0f bytes of metadata are cached", cached)
		return s.metric("go_goroutines"), s.metric("pail_memory_bytes") - cached, s.metric("process_resident_memory_bytes")
	}
	goroutines, reserved, resident := half()
	goroutinesAfter, reservedAfter, residentAfter := half()
	t.Logf("%d chores; goroutines %.0f, then %.0f; reserved %.0f bytes, then %.0f; resident %.0f MiB, then %.0f",
		done.Load(), goroutines, goroutinesAfter, reserved, reservedAfter, resident/(1<<20), residentAfter/(1<<20))
	if goroutinesAfter > goroutines+10 || reservedAfter > reserved+1<<20 || residentAfter > resident*1.25+128<<20 {
		t.Error("the server grew")
	}
}
