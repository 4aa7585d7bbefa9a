package metastore

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/metastoretest"
	"github.com/pail/pail/tests/internal/sqltest"
)

func TestMountFollowsItsCatalog(t *testing.T) {
	onBoth(t, func(w *world) {
		w.want("TABLE shop.t", "1 2")
		w.Put("shop", w.text("t", "id int; note string", "1\n2,b\n"))
		w.want("TABLE shop.t", `1|\N 2|b`)

		events := w.with(w.events("day date"), "events/a", "1\n", "2024-05-01")
		w.Put("shop", events)
		w.want("TABLE shop.events", "1|2024-05-01")
		w.Put("shop", w.with(events, "elsewhere", "2\n", "2024-05-02"))
		w.want("TABLE shop.events", "1|2024-05-01 2|2024-05-02")
		w.write("events/a/000001_0", "3\n")
		w.Put("shop", events)
		w.want("TABLE shop.events", "1|2024-05-01 3|2024-05-01")

		w.Put("later", w.text("u", "n bigint", "7\n"))
		w.Drop("shop", "t")
		w.want(listTables, "later.u shop.events")
		w.want("SET search_path = later; TABLE u", "7")
		w.wantError("TABLE shop.t", sqlerr.UndefinedTable)
		w.wantError("TABLE shop.event", sqlerr.UndefinedTable, `Perhaps you meant "events"`)
		w.wantError(`TABLE shop."EVENTS"`, sqlerr.UndefinedTable)
		w.Drop("shop", "")
		w.want("SELECT nspname FROM pg_namespace WHERE nspname IN ('shop', 'later')", "later")
	})
}

func TestQueryAsksForItsOwnTablesAndListingsAreBatched(t *testing.T) {
	onBoth(t, func(w *world) {
		const tables = 2000
		for i := range tables {
			w.Put("many", metastoretest.NewTable(fmt.Sprint("t", i), metastoretest.Parquet, w.root+"/none", "a int; b array<string>", "k date"))
		}
		w.want("SELECT count(*) FROM shop.t a JOIN shop.t b USING (id)", "2")
		w.wantCalls("table t")
		w.Must("CREATE TABLE own AS SELECT 1 AS n; SELECT * FROM own; SELECT current_schemas(true)")
		w.wantCalls()
		w.want("SELECT data_type, count(*) FROM information_schema.columns WHERE table_schema = 'many' GROUP BY 1", "ARRAY|2000 date|2000 integer|2000")
		if calls := w.Calls(); len(calls) > tables/40 {
			w.Errorf("%d calls: %q", len(calls), calls)
		}
	})
}

func TestMountsOutlastARestart(t *testing.T) {
	w := newWorld(t).serveHive()
	w.Put("other", w.text("u", "n int", "7\n"))
	config := engine.Config{DataDir: t.TempDir(), Allow: []string{w.root}}
	t.Run("first", func(t *testing.T) {
		sqltest.OpenWith(t, config).Connect(t).Must(w.definition + `CREATE SCHEMA sales;
			CALL pail.mount('c', 'shop', 'sales'); CALL pail.mount('c'); CALL pail.unmount('other');
			CREATE VIEW shop.v AS SELECT id FROM sales.t; ALTER SERVER c RENAME TO d`)
	})
	w.Conn = sqltest.OpenWith(t, config).Connect(t)
	w.want(listTables, "sales.t shop.t shop.v")
	w.want("TABLE shop.v", "1 2")
	w.wantError("TABLE other.u", sqlerr.UndefinedTable)
	w.want("CALL pail.mount(server => 'd'); TABLE other.u", "7")
}

func TestMountsAreDefinitions(t *testing.T) {
	w := newWorld(t).serveHive().start("")
	w.Put("other")
	w.wantError("CALL pail.mount('c', 'shop', 'absent')", sqlerr.InvalidSchemaName, "absent")
	w.wantError("CALL pail.mount('c', 'shop', 'pg_catalog')", "42939")
	w.wantError("CALL pail.mount('c', NULL)", sqlerr.InvalidParameterValue)
	w.wantError("CALL pail.mount('c', colour => 'red')", sqlerr.UndefinedFunction, "colour")
	w.wantError("CALL pail.mound('c')", sqlerr.UndefinedFunction)
	w.wantError("CALL pail.unmount('public')", sqlerr.UndefinedObject)
	w.Must("BEGIN; CALL pail.mount('c', 'sh' || 'op'); TABLE shop.t; ROLLBACK")
	w.wantError("TABLE shop.t", sqlerr.UndefinedTable)

	w.Must("CALL pail.mount('c', 'shop'); CALL pail.mount('c', 'shop')")
	w.wantError("CALL pail.mount('c', 'other', 'shop')", sqlerr.DuplicateObject)
	w.wantError("CREATE SCHEMA shop", sqlerr.DuplicateSchema)
	w.wantError("CREATE VIEW shop.t AS SELECT 1", sqlerr.DuplicateTable)
	for _, sql := range []string{"DROP TABLE shop.t", "ALTER TABLE shop.t RENAME TO u", "CREATE TABLE shop.u (n int)", "DELETE FROM shop.t"} {
		w.wantError(sql, sqlerr.FeatureNotSupported, `"c"`)
	}
	w.wantError("DROP SCHEMA shop", sqlerr.DependentObjectsStillExist, "mount on schema shop")
	w.wantError("DROP SERVER c", sqlerr.DependentObjectsStillExist, "mount on schema shop")
	w.want("DROP SCHEMA shop CASCADE; "+listTables, "")
	w.want("CALL pail.mount('c', 'shop', 'public'); CREATE TABLE own (n int); "+listTables, "public.own public.t")
	w.want("CALL pail.unmount('c'); "+listTables, "public.own")

	w.Must("CREATE ROLE guest; SET ROLE guest")
	w.wantError("CALL pail.mount('c')", sqlerr.InsufficientPrivilege, "SUPERUSER")
}

func TestLongNamesAreCutAsInSQL(t *testing.T) {
	onBoth(t, func(w *world) {
		long := strings.Repeat("n", 70)
		w.Put("shop", w.text(long, "id int", "5\n"))
		w.want("TABLE shop."+long, "5")
		w.Put("shop", w.text(long+"2", "id int", "6\n"))
		w.wantError("TABLE shop."+long, sqlerr.AmbiguousAlias)
		w.want("CREATE FOREIGN TABLE short () SERVER c OPTIONS (schema_name 'shop', table_name '"+long+"2'); TABLE short", "6")
	})
}

func TestTransactionSeesOneStateOfACatalog(t *testing.T) {
	onBoth(t, func(w *world) {
		events := w.with(w.events("k int"), "events/a", "1\n", "1")
		w.Put("shop", events)
		w.Must("CREATE TABLE own (n int)")
		w.want("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT id FROM shop.events WHERE k = 1", "1")
		w.Put("shop", w.with(events, "events/b", "2\n", "2"))
		w.write("events/a/000001_0", "3\n")
		w.want("SELECT id FROM shop.events WHERE k = 2 UNION ALL SELECT id FROM shop.events", "1")
		w.wantError("INSERT INTO own VALUES (1); COMMIT", sqlerr.SerializationFailure, "events")
		w.want("BEGIN ISOLATION LEVEL SERIALIZABLE; INSERT INTO own SELECT id FROM shop.events; COMMIT; TABLE own", "1 2 3")
	})
}

// The commit of a view is made again on top of another's, and must still find the table that it was bound to.
func TestViewOfAMountedTableCommitsBesideAnotherChange(t *testing.T) {
	w := newWorld(t).serveHive().start("CALL pail.mount('c')")
	w.Put("later", w.text("u", "n int", "7\n"))
	w.Must("BEGIN; CREATE VIEW later.v AS SELECT * FROM shop.t, later.u")
	w.Server.Connect(t).Must("CREATE SCHEMA meanwhile")
	w.want("COMMIT; TABLE later.v", "1|7 2|7")
}
