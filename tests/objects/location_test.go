package objects

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/s3test"
	"github.com/pail/pail/tests/internal/sqltest"
)

func TestAManagedTableInAnObjectStore(t *testing.T) {
	store, dataDir := s3test.NewFake(t), t.TempDir()
	config := engine.Config{DataDir: dataDir, Allow: []string{"s3://data"}}
	t.Run("before a restart", func(t *testing.T) {
		c := sqltest.OpenWith(t, config).Connect(t)
		c.Must(`CREATE TABLE t (id int) WITH (location = 's3://data/lake/t', keep_snapshots = 1)`)
		c.Must(`INSERT INTO t VALUES (1); INSERT INTO t VALUES (2), (3)`)
		c.Must(`DELETE FROM t WHERE id = 1`)
		before := store.Keys("lake/t/")
		store.SetFault(refuse(func(r *http.Request) bool {
			return r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, ".json")
		}, 403, "AccessDenied"))
		wantError(t, c, `INSERT INTO t VALUES (4)`, sqlerr.InsufficientPrivilege)
		store.SetFault(nil)
		if after := store.Keys("lake/t/"); !slices.Equal(before, after) {
			t.Errorf("a failed commit has left %q of %q", after, before)
		}
		wantError(t, c, `CREATE TABLE u (id int) WITH (location = 's3://data/lake')`, "58P02")
	})
	want(t, connect(t), `TABLE t`, "2 3")
	c := sqltest.OpenWith(t, config).Connect(t)
	c.Must(`UPDATE t SET id = 5 WHERE id = 2`)
	backup := t.TempDir()
	if err := engine.Backup(t.Context(), config, backup); err != nil {
		t.Fatal(err)
	}
	c.Must(`VACUUM t`)
	want(t, c, `TABLE t`, "3 5")
	if keys := store.Keys("lake/t/data/"); len(keys) != 1 {
		t.Errorf("VACUUM has left %q", keys)
	}
	c.Must(`DROP TABLE t`)
	if keys := store.Keys("lake/t/"); len(keys) != 0 {
		t.Errorf("DROP TABLE has left %q", keys)
	}
	want(t, sqltest.OpenWith(t, engine.Config{DataDir: backup}).Connect(t), `TABLE t`, "3 5")
}
