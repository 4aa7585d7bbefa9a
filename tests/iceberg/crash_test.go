package iceberg

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/wire"
)

// asServer names the data directory that this program is to serve. The others may give it a lake and a start-up script.
const (
	asServer     = "PAIL_TEST_SERVE"
	serverLake   = "PAIL_TEST_LAKE"
	serverScript = "PAIL_TEST_SCRIPT"
)

var kills = flag.Int("kills", 5, "how many times to kill the server")

func TestMain(m *testing.M) {
	if dataDir := os.Getenv(asServer); dataDir != "" {
		log.Fatal(serve(dataDir))
	}
	m.Run()
}

func serve(dataDir string) error {
	e, err := engine.Open(engine.Config{DataDir: dataDir, Lake: os.Getenv(serverLake), CacheSize: 1 << 20, DiskCache: 1 << 20})
	if err == nil {
		err = e.RunInit(context.Background(), os.Getenv(serverScript))
	}
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Println(listener.Addr())
	return wire.Serve(context.Background(), listener, e, wire.Config{})
}

// start runs a server in a process of its own, which kill ends by SIGKILL.
func start(t *testing.T, dataDir string) (address string, kill func()) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self)
	cmd.Env, cmd.Stderr = append(os.Environ(), asServer+"="+dataDir), os.Stderr
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	t.Cleanup(kill)
	address, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)
	return strings.TrimSpace(address), kill
}

func dial(t *testing.T, address string) *pgconn.PgConn {
	t.Helper()
	c, err := pgconn.Connect(t.Context(), "postgres://pail@"+address+"/pail?sslmode=disable")
	must(t, err)
	t.Cleanup(func() { _ = c.Close(context.Background()) })
	return c
}

// query returns the last statement's rows as a .cases file writes them, joined by blanks.
func query(t *testing.T, c *pgconn.PgConn, sql string) (string, error) {
	results, err := c.Exec(t.Context(), sql).ReadAll()
	if err != nil {
		return "", err
	}
	var lines []string
	for _, row := range results[len(results)-1].Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = string(cell); cell == nil {
				cells[i] = `\N`
			}
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, " "), nil
}

func mustQuery(t *testing.T, c *pgconn.PgConn, sql string) string {
	t.Helper()
	got, err := query(t, c, sql)
	must(t, err)
	return got
}

// writer repeats a statement, of which acknowledged are known to have committed.
type writer struct {
	statement func(n int) string
	// progress gives how many have committed, and whether each did so whole.
	progress     string
	acknowledged int
}

// run writes until the server is gone, or stop is closed. It tells of each commit, and of its end, while commits has room.
func (w *writer) run(t *testing.T, c *pgconn.PgConn, commits chan<- struct{}, stop <-chan struct{}) {
	tell := func() {
		select {
		case commits <- struct{}{}:
		default:
		}
	}
	defer tell()
	for {
		select {
		case <-stop:
			return
		default:
		}
		_, err := query(t, c, w.statement(w.acknowledged+1))
		refusal, refused := errors.AsType[*pgconn.PgError](err)
		switch {
		case err == nil:
			w.acknowledged++
			tell()
		case !refused:
			return
		case refusal.Code != string(sqlerr.SerializationFailure):
			t.Error(err)
			return
		}
	}
}

func (w *writer) check(t *testing.T, c *pgconn.PgConn) {
	t.Helper()
	var committed int
	var whole string
	_, err := fmt.Sscanf(mustQuery(t, c, w.progress), "%d|%s", &committed, &whole)
	if must(t, err); whole != "t" || committed < w.acknowledged || committed > w.acknowledged+1 {
		t.Fatalf("%s\ngave %d and %s, after %d were acknowledged", w.progress, committed, whole, w.acknowledged)
	}
	w.acknowledged = committed
}

// appender adds 20 rows at a time to a table of writer, n and k.
func appender(table string, id int) *writer {
	return &writer{
		statement: func(n int) string {
			return fmt.Sprintf(`INSERT INTO %s SELECT %d, %d, generate_series(1, 20)`, table, id, n)
		},
		progress: fmt.Sprintf(`SELECT count(*), coalesce(bool_and(k = 210) AND max(n) = count(*), true)
			FROM (SELECT n, sum(k) AS k FROM %s WHERE writer = %d GROUP BY n) g`, table, id),
	}
}

func TestSIGKILLLosesNothingAcknowledged(t *testing.T) {
	writers := []*writer{appender("log", 0), appender("log", 1), {
		statement: func(n int) string {
			return fmt.Sprintf(`UPDATE grid SET n = n + 1 WHERE k <= 10; INSERT INTO marks VALUES (%d)`, n)
		},
		progress: `SELECT max(n), count(*) = 20 AND sum(n) = 10 * max(n) AND max(n) = (SELECT count(*) FROM marks) FROM grid`,
	}}
	vacuumer, dataDir := &writer{statement: func(int) string { return `VACUUM log` }}, t.TempDir()
	for round := 0; ; round++ {
		address, kill := start(t, dataDir)
		c := dial(t, address)
		mustQuery(t, c, `CREATE TABLE IF NOT EXISTS log (writer int, n int, k int) WITH (partitioned_by = 'bucket(3, k)', sorted_by = 'n', keep_snapshots = 1);
			CREATE TABLE IF NOT EXISTS grid WITH (partitioned_by = 'bucket(2, k)', keep_snapshots = 1) AS SELECT generate_series(1, 20) AS k, 0 AS n;
			CREATE TABLE IF NOT EXISTS marks (n int) WITH (keep_snapshots = 1)`)
		for _, w := range writers {
			w.check(t, c)
		}
		// Each start reads every file's footer, so a long run keeps the files few.
		if round%20 == 19 || round == *kills {
			mustQuery(t, c, `VACUUM`)
		}
		if round == *kills {
			break
		}
		var running sync.WaitGroup
		commits, begun := make(chan struct{}, 2), time.Now()
		for _, w := range append(writers, vacuumer)[:len(writers)+round%2] {
			c := dial(t, address)
			running.Go(func() { w.run(t, c, commits, nil) })
		}
		// However slow the machine, the kill comes at any point of a commit that follows others.
		<-commits
		<-commits
		time.Sleep(rand.N(time.Since(begun)))
		kill()
		running.Wait()
	}
	t.Logf("%d kills; %d, %d and %d commits, and %d of VACUUM", *kills, writers[0].acknowledged, writers[1].acknowledged, writers[2].acknowledged, vacuumer.acknowledged)
	if files := filesIn(t, dataDir, ".parquet"); len(files) > 3+2+1 {
		t.Errorf("VACUUM left orphans among %v", files)
	}
}
