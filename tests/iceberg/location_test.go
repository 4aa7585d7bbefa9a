package iceberg

import (
	"os"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

func TestATableAtALocation(t *testing.T) {
	lake, dataDir := t.TempDir(), t.TempDir()
	server := sqltest.OpenWith(t, engine.Config{Lake: lake, DataDir: dataDir})
	c, reader := server.Connect(t), server.Connect(t)
	create := `CREATE TABLE t WITH (location = '` + lake + `/own', keep_snapshots = 1) AS SELECT generate_series(1, 3) AS id`
	c.Must(`BEGIN; ` + create + `; ROLLBACK`)
	wantFiles(t, lake, "", 0)
	c.Must(create)
	c.Must(`DELETE FROM t WHERE id = 1`)
	c.Must(`VACUUM t`)
	wantFiles(t, lake, ".parquet", 1)
	wantFiles(t, dataDir, ".parquet", 0)
	wantRows(t, c, `SELECT reloptions[1] FROM pg_class WHERE relname = 't'`, "location="+lake+"/own")
	wantRows(t, open(t, copyOf(t, dataDir)).Connect(t), `TABLE t`, "2 3")
	wantRows(t, sqltest.Open(t, lake).Connect(t), `TABLE own`, "2 3")

	must(t, os.MkdirAll(lake+"/used/data", 0o755))
	must(t, os.WriteFile(lake+"/used/data/mine.txt", []byte("x"), 0o644))
	for location, code := range map[string]sqlerr.Code{
		lake + "/own": "58P02", lake + "/own/data/inner": "58P02", lake + "/used": "58P02", lake: "58P02",
		t.TempDir(): sqlerr.InsufficientPrivilege, dataDir + "/tables/x": sqlerr.InsufficientPrivilege,
	} {
		wantCode(t, c, `CREATE TABLE u (id int) WITH (location = '`+location+`')`, code)
	}
	wantCode(t, c, `COPY (SELECT 1) TO '`+lake+`/own/data' (FORMAT parquet, overwrite)`, "58P02")
	wantCode(t, c, `ALTER TABLE t SET (location = '`+lake+`/other')`, sqlerr.FeatureNotSupported)

	// The location is free again at once, though a reader keeps the old files.
	reader.Must(`BEGIN; DECLARE old CURSOR FOR TABLE t`)
	c.Must(`DROP TABLE t`)
	c.Must(create)
	wantRows(t, reader, `FETCH ALL old`, "2 3")
	reader.Must(`COMMIT`)
	wantRows(t, c, `TABLE t`, "1 2 3")
	c.Must(`DROP TABLE t`)
	if _, err := os.Stat(lake + "/own"); err == nil {
		t.Error("the folder of a dropped table is left")
	}
}

func TestTwoTablesCannotTakeOneLocation(t *testing.T) {
	lake := t.TempDir()
	server := sqltest.Open(t, lake)
	first, second := server.Connect(t), server.Connect(t)
	first.Must(`BEGIN; CREATE TABLE a (n int) WITH (location = '` + lake + `/own')`)
	second.Must(`CREATE TABLE b WITH (location = '` + lake + `/own') AS SELECT 2 AS n`)
	wantCode(t, first, `INSERT INTO a VALUES (1); COMMIT`, "58P02")
	wantRows(t, sqltest.Open(t, lake).Connect(t), `TABLE own`, "2")
}

func TestALocationIsNoWayRoundPrivileges(t *testing.T) {
	lake := t.TempDir()
	c := sqltest.Open(t, lake).Connect(t)
	c.Must(`CREATE TABLE t WITH (location = '` + lake + `/own') AS SELECT 1 AS id; ALTER TABLE t ENABLE ROW LEVEL SECURITY;
		CREATE ROLE clerk IN ROLE pg_read_all_data, pg_read_server_files; GRANT CREATE ON SCHEMA public TO clerk`)
	c.Must(`SET ROLE clerk`)
	wantRows(t, c, `TABLE t`, "")
	for _, sql := range []string{
		`TABLE own`, `SELECT * FROM read_iceberg('` + lake + `/own')`, `SELECT * FROM read_parquet('` + lake + `/own/data')`,
		`CREATE TABLE u (id int) WITH (location = '` + lake + `/u')`,
	} {
		wantCode(t, c, sql, sqlerr.InsufficientPrivilege)
	}
}
