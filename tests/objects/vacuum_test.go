package objects

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"github.com/pail/pail/internal/sqlerr"
)

const (
	snapshots = "SELECT count(*) FROM iceberg_snapshots('shop.t')"
	noGrace   = `ALTER TABLE shop.t SET ("history.expire.max-snapshot-age-ms" = 0)`
)

func TestVacuumExpiresByTheTablesRules(t *testing.T) {
	h := newMountedHouse(t)
	mark := func(name string, kind table.RefType, maxAge int64) {
		h.catalog.Update("t", table.NewSetSnapshotRefUpdate(name, h.catalog.Load("t").CurrentSnapshot().SnapshotID, kind, maxAge, -1, -1))
	}
	mark("first", table.TagRef, -1)
	h.Must("INSERT INTO shop.t VALUES (2)")
	mark("brief", table.TagRef, 1)
	h.Must("UPDATE shop.t SET id = id + 10")
	mark("side", table.BranchRef, -1)
	h.Must("INSERT INTO shop.t VALUES (3)")

	h.Must("VACUUM")
	want(t, h.Conn, snapshots, "4")
	h.Must(noGrace + `, SET ("gc.enabled" = false)`)
	h.Must("VACUUM shop.t")
	want(t, h.Conn, snapshots, "5")
	h.Must(`ALTER TABLE shop.t RESET ("gc.enabled", "history.expire.max-snapshot-age-ms")`)
	h.Must("VACUUM t") // the declared table
	want(t, h.Conn, snapshots, "5")
	wantError(t, h.Conn, "SELECT * FROM read_iceberg('shop.t', ref => 'brief')", sqlerr.UndefinedObject)

	h.Must(noGrace + ", SET (keep_snapshots = 2)")
	h.Must("VACUUM shop.t")
	want(t, h.Conn, snapshots, "5") // two of each branch, and the tag's
	h.Must("ALTER TABLE shop.t RESET (keep_snapshots)")
	h.Must("VACUUM shop.t")
	want(t, h.Conn, snapshots, "3")
	for ref, rows := range map[string]string{"first": "1", "side": "11 12", "main": "11 12 3"} {
		want(t, h.Conn, fmt.Sprintf("SELECT * FROM read_iceberg('shop.t', ref => '%s')", ref), rows)
	}
	if keys := h.store.Keys("house/t/"); count(keys, "/snap-") != 3 || count(keys, ".parquet") != 3 {
		t.Errorf("%q", keys)
	}
}

func TestVacuumRemovesNothingThatTheCatalogKeeps(t *testing.T) {
	h := newMountedHouse(t)
	h.Must(noGrace + "; UPDATE shop.t SET id = 2")
	objects := len(h.store.Keys(""))
	h.gate.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Method = http.MethodGet // so a commit is answered, but not made
		next.ServeHTTP(w, r)
	})
	if h.Must("VACUUM shop.t"); len(h.store.Keys("")) != objects {
		t.Errorf("%q", h.store.Keys(""))
	}
}

// meanwhile does something just before the next commit.
func (h house) meanwhile(do func()) {
	var once sync.Once
	h.gate.SetFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if isCommit(r) {
			once.Do(do)
		}
		next.ServeHTTP(w, r)
	})
}

func TestVacuumBesideOtherWriters(t *testing.T) {
	h := newMountedHouse(t)
	h.Must(`ALTER TABLE shop.t SET ("write.delete.mode" = 'merge-on-read'); INSERT INTO shop.t VALUES (2), (3), (4)`)
	remove := func(id int64) { h.catalog.DeleteEqual("t", fmt.Sprintf(`[{"id": %d}]`, id)) }
	remove(2)
	h.meanwhile(func() { h.catalog.Append("t", `[{"id": 5}]`) })
	h.Must("VACUUM shop.t")
	if data, deletes := h.catalog.Files("t"); len(data) != 2 || len(deletes) != 0 || h.catalog.Rows("t", iceberg.AlwaysTrue{}) != "1 3 4 5" {
		t.Errorf("%d files of data and %d of deletes", len(data), len(deletes))
	}
	h.meanwhile(func() { remove(3) })
	want(t, h.Conn, "VACUUM shop.t", "") // which is run again, and applies that delete too
	if data, deletes := h.catalog.Files("t"); len(data) != 1 || len(deletes) != 0 {
		t.Errorf("%d files of data and %d of deletes", len(data), len(deletes))
	}
	want(t, h.Conn, `ALTER TABLE shop.t RESET ("write.delete.mode"); DELETE FROM shop.t WHERE id = 4; TABLE shop.t`, "1 5")
}

func TestSmallWritesToACatalogsTableMakeOneFile(t *testing.T) {
	h := newMountedHouse(t)
	h.Must("TRUNCATE shop.t")
	before := count(h.store.Keys(""), ".parquet")
	h.Must("BEGIN")
	for id := range 40 {
		h.Must(fmt.Sprintf("INSERT INTO shop.t VALUES (%d)", id))
	}
	h.meanwhile(func() { h.catalog.Append("t", `[{"id": 40}]`) })
	h.Must("COMMIT")
	if data, _ := h.catalog.Files("t"); len(data) != 2 || count(h.store.Keys(""), ".parquet") != before+2 {
		t.Errorf("the table has %d files, and the store %q", len(data), h.store.Keys(""))
	}
	want(t, h.Conn, "SELECT count(*), sum(id) FROM shop.t", "41|820")
}

func TestRollbackOfACatalogsTable(t *testing.T) {
	h := newMountedHouse(t)
	const rollBack = `CALL pail.rollback('shop.t', (SELECT snapshot_id FROM iceberg_snapshots('shop.t') ORDER BY sequence_number LIMIT 1))`
	h.Must("UPDATE shop.t SET id = 7")
	h.Must(rollBack)
	if got := h.catalog.Rows("t", iceberg.AlwaysTrue{}); got != "1" {
		t.Errorf("the catalog's table has %s", got)
	}
	h.Must("INSERT INTO shop.t VALUES (2)")
	h.Must(rollBack + "; INSERT INTO shop.t VALUES (3)")
	want(t, h.Conn, "TABLE shop.t", "1 3")
	wantError(t, h.Conn, "INSERT INTO shop.t VALUES (4); "+rollBack, sqlerr.FeatureNotSupported)
	h.meanwhile(func() { h.catalog.Append("t", `[{"id": 5}]`) })
	wantError(t, h.Conn, "BEGIN; "+rollBack+"; COMMIT", sqlerr.SerializationFailure)
}
