package iceberg

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

// disk fails some of the steps that follow its arming, and records them all.
type disk struct {
	mu       sync.Mutex
	armed    bool
	from, to int
	steps    []string
}

func (d *disk) fault(step, path string) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.armed {
		return nil
	}
	if d.steps = append(d.steps, step+" "+path); d.from < len(d.steps) && len(d.steps) <= d.to {
		return syscall.ENOSPC
	}
	return nil
}

// run runs SQL with the disk armed.
func (d *disk) run(c *sqltest.Conn, sql string) sqltest.Result {
	d.armed = true
	defer func() { d.armed = false }()
	return c.Run(sql)
}

// everything is all tables' columns and rows.
func everything(c *sqltest.Conn) string {
	var state []string
	for _, name := range c.Must(`SELECT tablename FROM pg_tables WHERE schemaname = 'public'`).SortedLines() {
		result := c.Must("TABLE " + name)
		state = append(state, fmt.Sprint(name, result.Header(), result.SortedLines()))
	}
	return strings.Join(state, "\n")
}

func faultless(t *testing.T) (dataDir, state string) {
	t.Helper()
	dataDir = t.TempDir()
	c := open(t, dataDir).Connect(t)
	c.Must(`CREATE TABLE a WITH (sorted_by = 'id', keep_snapshots = 1) AS SELECT generate_series(1, 5) AS id; CREATE TABLE b (id int)`)
	c.Must(`INSERT INTO a VALUES (6)`)
	return dataDir, everything(c)
}

func TestFaultAtEachStepLeavesTheOldTablesOrTheNew(t *testing.T) {
	original, before := faultless(t)
	for name, sql := range map[string]string{
		"two tables": `UPDATE a SET id = -id WHERE id = 2; INSERT INTO b VALUES (1)`,
		"create":     `CREATE TABLE c AS TABLE a; DROP TABLE a`,
		"vacuum":     `VACUUM a`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var counting disk
			c := sqltest.OpenWith(t, engine.Config{DataDir: copyOf(t, original), Fault: counting.fault}).Connect(t)
			if result := counting.run(c, sql); result.Err != nil {
				t.Fatal(result)
			}
			after := everything(c)
			for step := range counting.steps {
				// One step fails, or the disk stays full.
				for _, d := range []*disk{{from: step, to: step + 1}, {from: step, to: 1 << 30}} {
					tryFault(t, d, copyOf(t, original), sql, before, after)
				}
			}
		})
	}
}

func tryFault(t *testing.T, d *disk, dataDir, sql, before, after string) {
	t.Helper()
	c := sqltest.OpenWith(t, engine.Config{DataDir: dataDir, Fault: d.fault}).Connect(t)
	result, want := d.run(c, sql), after
	if result.Err != nil {
		if want = before; result.Err.Code != sqlerr.DiskFull {
			t.Errorf("%s: got %s", d.steps[d.from], result)
		}
	}
	live, restarted := everything(c), everything(open(t, copyOf(t, dataDir)).Connect(t))
	// If the disk fails both the catalog's sync and its undoing, a restart may find either.
	inDoubt := d.to > d.from+1 && d.steps[d.from] == "sync folder "+dataDir
	if live != want || restarted != want && (!inDoubt || restarted != after) {
		t.Fatalf("%s gave %s\nwant\n%s\ngot\n%s\nand after a restart\n%s", d.steps[d.from], result, want, live, restarted)
	}
	if result.Err != nil {
		c.Must(sql)
	}
	c.Must(`VACUUM`)
	if got := everything(open(t, copyOf(t, dataDir)).Connect(t)); got != after {
		t.Fatalf("after %s and a retry, got\n%s\nwant\n%s", d.steps[d.from], got, after)
	}
	if got, want := len(filesIn(t, dataDir, ".parquet")), strings.Count(after, "\n")+1-strings.Count(after, "[]"); got != want {
		t.Errorf("after %s, VACUUM left %d data files, want %d", d.steps[d.from], got, want)
	}
}

// A power cut keeps only what was synced, so each file, and its name, must be before the catalog names the version.
func TestEverythingIsSyncedBeforeTheCommit(t *testing.T) {
	var d disk
	dataDir := t.TempDir()
	c := sqltest.OpenWith(t, engine.Config{DataDir: dataDir, Fault: d.fault}).Connect(t)
	c.Must(`CREATE TABLE old AS SELECT generate_series(1, 9) AS id`)
	d.run(c, `CREATE TABLE t WITH (partitioned_by = 'bucket(2, id)') AS TABLE old; DELETE FROM old WHERE id = 1`)
	commit := slices.Index(d.steps, "rename "+filepath.Join(dataDir, "catalog.json"))
	if commit < 0 || d.steps[commit+1] != "sync folder "+dataDir {
		t.Fatalf("the catalog's folder is not synced: %q", d.steps)
	}
	for i, step := range d.steps[:commit] {
		var needed []string
		if path, ok := strings.CutPrefix(step, "create folder "); ok {
			needed = []string{"sync folder " + filepath.Dir(path)}
		} else if path, ok := strings.CutPrefix(step, "create "); ok {
			if needed = []string{"sync " + path}; !strings.HasSuffix(path, ".new") {
				needed = append(needed, "sync folder "+filepath.Dir(path))
			}
		} else if path, ok := strings.CutPrefix(step, "rename "); ok {
			needed = []string{"sync folder " + filepath.Dir(path)}
		}
		for _, later := range needed {
			if !slices.Contains(d.steps[i:commit], later) {
				t.Errorf("no %q between %q and the commit", later, step)
			}
		}
	}
}

func TestFailedWritesLeaveNoFiles(t *testing.T) {
	dataDir := t.TempDir()
	c := open(t, dataDir).Connect(t)
	c.Must(`CREATE TABLE t (id int, k int) WITH (partitioned_by = 'k', fanout = false)`)
	wantCode(t, c, `INSERT INTO t SELECT 1 / (g - 9000), g / 3000 FROM generate_series(1, 9000) g`, sqlerr.DivisionByZero)
	wantCode(t, c, `CREATE TABLE u WITH (partitioned_by = 'k', fanout = false) AS SELECT g % 2 AS k FROM generate_series(1, 9) g`, "55000")
	c.Must(`BEGIN; INSERT INTO t VALUES (1, 1); ROLLBACK`)
	c.Must(`BEGIN; SAVEPOINT s; INSERT INTO t VALUES (1, 1); ROLLBACK TO s; COMMIT`)
	c.Must(`BEGIN; CREATE TABLE v AS SELECT 1; DROP TABLE v; COMMIT`)
	c.Must(`SET statement_timeout = 50`)
	wantCode(t, c, `INSERT INTO t SELECT g, g / 3000 FROM generate_series(1, 2000000000) g`, sqlerr.QueryCanceled)
	wantFiles(t, dataDir, ".parquet", 0)
	wantFiles(t, dataDir, ".metadata.json", 1)
}

func TestWritesStayWithinTheMemoryLimit(t *testing.T) {
	out := t.TempDir()
	c := sqltest.OpenWith(t, engine.Config{DataDir: t.TempDir(), MemoryLimit: 8 << 20, Allow: []string{out}}).Connect(t)
	const many = `SELECT g * 7919 % 200003 AS id, repeat('x', 40) || g AS note FROM generate_series(1::int8, 200000) g`
	c.Must(`CREATE TABLE sorted WITH (partitioned_by = 'bucket(3, id)', sorted_by = 'id') AS ` + many)
	c.Must(`CREATE TABLE fanned WITH (partitioned_by = 'bucket(16, id)') AS ` + many)
	c.Must(`COPY (` + many + `) TO '` + out + `/t' (FORMAT parquet, bucketed_by 'id', bucket_count 16)`)
	want := rows(c, `SELECT count(*), sum(id), max(note) FROM (`+many+`) m`)
	for _, from := range []string{"sorted", "fanned", "read_parquet('" + out + "/t')"} {
		wantRows(t, c, `SELECT count(*), sum(id), max(note) FROM `+from, want)
	}
	if facts, _ := c.Facts(`TABLE sorted`); facts.Files <= 3 {
		t.Errorf("%d files hold more than the limit", facts.Files)
	}
}
