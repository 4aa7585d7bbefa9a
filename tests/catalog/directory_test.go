package catalog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

func folders(t *testing.T, dataDir string) int {
	t.Helper()
	entries, err := os.ReadDir(filepath.Join(dataDir, "tables"))
	must(t, err)
	return len(entries)
}

func TestMissingCatalogStopsTheStart(t *testing.T) {
	dataDir := t.TempDir()
	open(t, dataDir, "").Must("CREATE TABLE t AS SELECT 1 a")
	dataDir = copyOf(t, dataDir)
	must(t, os.Remove(filepath.Join(dataDir, "catalog.json")))
	for range 2 {
		if _, err := engine.Open(engine.Config{DataDir: dataDir}); !sqlerr.Is(err, sqlerr.UndefinedFile) || !strings.Contains(sqlerr.From(err).Hint, `{"version": 7}`) {
			t.Fatalf("got %#v", err)
		}
	}
	write(t, dataDir, "catalog.json", `{"version": 7}`)
	open(t, dataDir, "").Must("VACUUM")
	if folders(t, dataDir) != 1 {
		t.Error("VACUUM removed the table")
	}
}

func TestOlderCatalogLosesNoCommit(t *testing.T) {
	dataDir := t.TempDir()
	c := open(t, dataDir, "")
	c.Must("CREATE TABLE grown AS SELECT 1 a; CREATE TABLE altered AS SELECT 1 a")
	older := sqltest.ReadFile(t, filepath.Join(dataDir, "catalog.json"))
	c.Must("CREATE TABLE later AS SELECT 1 a; INSERT INTO grown VALUES (2); ALTER TABLE altered ADD b int DEFAULT 2")
	newer := sqltest.ReadFile(t, filepath.Join(dataDir, "catalog.json"))

	dataDir = copyOf(t, dataDir)
	write(t, dataDir, "catalog.json", older)
	c = open(t, dataDir, "")
	c.Must("VACUUM")
	want(t, c, "INSERT INTO grown VALUES (3); TABLE grown", "a: 1 2 3")
	wantError(t, c, "TABLE altered", sqlerr.ObjectNotInPrerequisiteState, "catalog.json")

	dataDir = copyOf(t, dataDir)
	write(t, dataDir, "catalog.json", newer)
	want(t, open(t, dataDir, ""), "SELECT sum(g.a), min(l.a), min(b) FROM grown g, later l, altered", "sum|min|min: 6|1|2")
}

func TestVacuumRemovesWhatACrashLeft(t *testing.T) {
	dataDir := t.TempDir()
	c := open(t, dataDir, "")
	c.Must("CREATE TABLE kept AS SELECT 1 a; CREATE TABLE dropped AS SELECT 1 a")
	c.Server.Connect(t).Must("BEGIN; TABLE dropped; CREATE TABLE unfinished AS SELECT 1 a")
	c.Must("DROP TABLE dropped")
	dataDir = copyOf(t, dataDir)
	before := folders(t, dataDir)
	if open(t, dataDir, "").Must("VACUUM"); before != 3 || folders(t, dataDir) != 1 {
		t.Errorf("of %d folders, %d are left", before, folders(t, dataDir))
	}
}

// manyViews makes a catalog so large that commits go to its log.
func manyViews() string {
	var sql strings.Builder
	for i := range 200 {
		fmt.Fprintf(&sql, "CREATE VIEW v%d AS SELECT %d AS n;", i, i)
	}
	return sql.String()
}

func TestLargeCatalogCommitsToItsLog(t *testing.T) {
	dataDir := t.TempDir()
	catalogFile, logFile := filepath.Join(dataDir, "catalog.json"), filepath.Join(dataDir, "catalog.log")
	c := open(t, dataDir, "")
	c.Must(manyViews())
	root := sqltest.ReadFile(t, catalogFile)
	c.Must("CREATE TABLE t AS SELECT 1 a")
	c.Must("DROP VIEW v0; ALTER VIEW v1 RENAME TO w; COMMENT ON VIEW w IS 'one'")
	c.Must("INSERT INTO t VALUES (2)")
	if sqltest.ReadFile(t, catalogFile) != root {
		t.Error("a small commit wrote the whole catalog")
	}
	const state = "SELECT sum(a), to_regclass('v0') v0, obj_description('w'::regclass) w FROM t"
	want(t, open(t, copyOf(t, dataDir), ""), state, `sum|v0|w: 3|\N|one`)

	log := sqltest.ReadFile(t, logFile)
	torn := copyOf(t, dataDir)
	write(t, torn, "catalog.log", log+log[:40])
	open(t, torn, "").Must("INSERT INTO t VALUES (4)")
	want(t, open(t, copyOf(t, torn), ""), state, `sum|v0|w: 7|\N|one`)

	damaged := copyOf(t, dataDir)
	write(t, damaged, "catalog.log", strings.Replace(log, `"t"`, `"u"`, 1))
	if _, err := engine.Open(engine.Config{DataDir: damaged}); !sqlerr.Is(err, sqlerr.DataCorrupted) {
		t.Errorf("a damaged log gave %v", err)
	}

	for i := range 300 {
		c.Must(fmt.Sprintf("CREATE OR REPLACE VIEW v2 AS SELECT %d AS n", i))
	}
	if info, err := os.Stat(logFile); err == nil && info.Size() > 2*int64(len(root)) {
		t.Errorf("the log has grown to %d bytes", info.Size())
	}
	want(t, open(t, copyOf(t, dataDir), ""), "TABLE v2", "n: 299")
}

// The sample's log has a commit that its catalog.json lacks.
func TestLogOfFormat5(t *testing.T) {
	want(t, open(t, copyOf(t, "testdata/data-directory-5"), "testdata/lake"), "TABLE logged", "n: 1")
}

func TestFailedCommitToTheLogLeavesNoTrace(t *testing.T) {
	for failing := 1; ; failing++ {
		dataDir, left := t.TempDir(), -1
		c := sqltest.OpenWith(t, engine.Config{DataDir: dataDir, Fault: func(string, string) error {
			if left--; left == 0 {
				return errors.New("the disk has failed")
			}
			return nil
		}}).Connect(t)
		c.Must(manyViews())
		left = failing
		if c.Run("CREATE VIEW first AS SELECT 1").Err == nil {
			left = -1
			if failing < 3 {
				t.Error("the commit took too few steps")
			}
			return
		}
		const made = "SELECT viewname FROM pg_views WHERE viewname IN ('first', 'second')"
		want(t, open(t, copyOf(t, dataDir), ""), made, "viewname:")
		c.Must("CREATE VIEW second AS SELECT 1")
		want(t, open(t, copyOf(t, dataDir), ""), made, "viewname: second")
	}
}
