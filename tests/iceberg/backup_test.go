package iceberg

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

func TestABackupIsOfOneCommitWhileTheServerRuns(t *testing.T) {
	lake, dataDir := t.TempDir(), t.TempDir()
	server := sqltest.OpenWith(t, engine.Config{Lake: lake, DataDir: dataDir})
	c := server.Connect(t)
	c.Must(`CREATE TABLE a WITH (keep_snapshots = 1, partitioned_by = 'bucket(4, id)') AS SELECT generate_series(1, 40) AS id, 0 AS n;
		CREATE TABLE b WITH (keep_snapshots = 1, location = '` + lake + `/b') AS SELECT 0 AS n;
		CREATE VIEW balance AS SELECT (SELECT sum(n) FROM a) + (TABLE b) AS n`)
	var writing sync.WaitGroup
	var done atomic.Bool
	writing.Go(func() {
		for id := 0; !done.Load(); id++ {
			for _, sql := range []string{fmt.Sprintf(`UPDATE a SET n = n + 1 WHERE id = %d; UPDATE b SET n = n - 1`, 1+id%40), `VACUUM`} {
				if result := c.Run(sql); result.Err != nil {
					t.Error(result)
				}
			}
		}
	})
	var backups []string
	for range 8 {
		backups = append(backups, t.TempDir())
		if err := engine.Backup(t.Context(), engine.Config{DataDir: dataDir}, backups[len(backups)-1]); err != nil {
			t.Error(err)
		}
	}
	done.Store(true)
	writing.Wait()
	c.Must(`DROP TABLE a, b CASCADE`)
	wantFiles(t, dataDir, ".parquet", 0) // what the backups have kept back is gone too
	for _, backup := range backups {
		wantRows(t, open(t, backup).Connect(t), `TABLE balance`, "0")
	}
	if err := engine.Backup(t.Context(), engine.Config{DataDir: dataDir}, backups[0]); !sqlerr.Is(err, "58P02") {
		t.Errorf("a backup over another gave %v", err)
	}
}

// interruptedContext runs a function when Err is called. A backup first calls it after it has read the catalog and begun to copy.
type interruptedContext struct {
	context.Context
	interrupt func()
}

func (c interruptedContext) Err() error {
	c.interrupt()
	return c.Context.Err()
}

func TestABackupIgnoresWhatIsCommittedAndVacuumedWhileItCopies(t *testing.T) {
	dataDir, backup := t.TempDir(), t.TempDir()
	c := open(t, dataDir).Connect(t)
	c.Must(`CREATE TABLE a WITH (keep_snapshots = 1) AS SELECT 1 AS n; CREATE TABLE b WITH (keep_snapshots = 1) AS SELECT 1 AS n`)
	ctx := interruptedContext{t.Context(), sync.OnceFunc(func() {
		for _, sql := range []string{`UPDATE a SET n = 2; UPDATE b SET n = 2`, `VACUUM`} {
			if result := c.Run(sql); result.Err != nil {
				t.Error(result)
			}
		}
	})}
	must(t, engine.Backup(ctx, engine.Config{DataDir: dataDir}, backup))
	wantRows(t, c, `SELECT * FROM a, b`, "2|2")
	wantRows(t, open(t, backup).Connect(t), `SELECT * FROM a, b`, "1|1")
}

func TestABackupKeepsTheServerFromRemovingFiles(t *testing.T) {
	dataDir := t.TempDir()
	c := open(t, dataDir).Connect(t)
	c.Must(`CREATE TABLE t AS SELECT 1`)
	folder, err := os.Open(dataDir)
	must(t, err)
	must(t, syscall.Flock(int(folder.Fd()), syscall.LOCK_EX))
	c.Must(`DROP TABLE t`)
	wantFiles(t, dataDir, ".parquet", 1)
	must(t, folder.Close())
	c.Must(`SELECT`)
	wantFiles(t, dataDir, ".parquet", 0)
}

func TestARestoredTableNamesOnlyItsNewPlace(t *testing.T) {
	dataDir, backup := t.TempDir(), t.TempDir()
	c := open(t, dataDir).Connect(t)
	c.Must(`CREATE TABLE t AS SELECT generate_series(1, 3) AS id`)
	for range 150 { // which fills an archive
		c.Must(`UPDATE t SET id = id + 1 WHERE id >= 3`)
	}
	must(t, engine.Backup(t.Context(), engine.Config{DataDir: dataDir}, backup))
	restored := copyOf(t, backup)
	must(t, os.RemoveAll(backup))
	server := open(t, restored)
	server.Engine.AdoptMovedTables(t.Context())
	c.Must(`DROP TABLE t`)

	c = server.Connect(t)
	wantRows(t, c, `TABLE t`, "1 153 2")
	c.Must(`CALL pail.rollback('t', ` + rows(c, `SELECT snapshot_id FROM iceberg_snapshots('t') WHERE sequence_number = 2`) + `)`)
	wantRows(t, c, `TABLE t`, "1 2 4")
	c.Must(`VACUUM t`)
	for _, path := range filesIn(t, restored+"/tables", "") {
		if content := sqltest.ReadFile(t, path); strings.Contains(content, backup) || strings.Contains(content, dataDir) {
			t.Fatalf("%s names an earlier place", path)
		}
	}
}
