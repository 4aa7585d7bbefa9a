package catalog

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

const denied = sqlerr.InsufficientPrivilege

func wantSampleAccess(t *testing.T, dataDir string) {
	t.Helper()
	c := open(t, copyOf(t, dataDir), "testdata/lake")
	ann := c.Server.ConnectAs(t, "ann")
	want(t, ann, "SELECT id, current_setting('app.year') AS year FROM sales", "id|year: 2|2025")
	want(t, ann, "TABLE reports.doubled", "twice: 60")
	wantError(t, ann, "SELECT amount FROM sales", denied)
	want(t, c, "CREATE VIEW reports.later AS SELECT 1; SELECT relacl FROM pg_class WHERE relname = 'later'", "relacl: {pail=arwdDxt/pail,team=r/pail}")
	want(t, c, "SELECT rolconnlimit, left(rolpassword, 5) FROM pg_authid WHERE rolname = 'ann'", "rolconnlimit|left: 3|SCRAM")
}

func TestAccessOutlastsACrash(t *testing.T) {
	wantSampleAccess(t, "testdata/data-directory-6")
	for _, before := range []string{"SELECT", manyViews()} {
		dataDir := t.TempDir()
		c := open(t, dataDir, "testdata/lake")
		c.Must(before)
		for sql := range strings.Lines(sqltest.ReadFile(t, "testdata/access.sql")) {
			c.Must(sql)
		}
		wantSampleAccess(t, dataDir)
	}
}

func TestWhatTheStartUpFileGrantsGoesWithIt(t *testing.T) {
	dataDir := t.TempDir()
	open(t, dataDir, "").Must("CREATE USER ann; CREATE USER bo")
	dataDir = copyOf(t, dataDir)
	c := sqltest.OpenWith(t, engine.Config{DataDir: dataDir, Lake: "testdata/lake"}, "CREATE ROLE team; GRANT SELECT ON sales TO ann").Connect(t)
	c.Must("GRANT SELECT ON sales TO bo")
	const readers = "SELECT rolname, has_table_privilege(oid, 'sales', 'select') FROM pg_roles WHERE NOT rolsuper AND rolname !~ '^pg_'"
	want(t, c, readers, "rolname|has_table_privilege: ann|t bo|t team|f")
	want(t, open(t, copyOf(t, dataDir), "testdata/lake"), readers, "rolname|has_table_privilege: ann|f bo|t")
}

func TestOpenSessionsSeeARevoke(t *testing.T) {
	c := open(t, t.TempDir(), "testdata/lake")
	for _, level := range []string{"READ COMMITTED", "REPEATABLE READ"} {
		c.Must("CREATE USER ann; GRANT SELECT ON sales TO ann; ALTER TABLE sales DISABLE ROW LEVEL SECURITY")
		ann := c.Server.ConnectAs(t, "ann")
		want(t, ann, "PREPARE p AS SELECT id FROM sales; BEGIN ISOLATION LEVEL "+level+"; EXECUTE p", "id: 1 2")
		c.Must("BEGIN; ALTER TABLE sales ENABLE ROW LEVEL SECURITY")
		want(t, ann, "EXECUTE p", "id: 1 2")
		c.Must("COMMIT")
		want(t, ann, "EXECUTE p", "id:")
		c.Must("REVOKE SELECT ON sales FROM ann")
		wantError(t, ann, "EXECUTE p", denied)
		c.Must("DROP ROLE ann; CREATE USER ann SUPERUSER")
		ann.Must("ROLLBACK")
		wantError(t, ann, "TABLE sales", denied)
		c.Must("DROP ROLE ann")
	}
}

func TestFilesAreNoWayRoundAPolicy(t *testing.T) {
	lake := copyOf(t, "testdata/lake")
	write(t, lake, "open/a.csv", "n\n1\n")
	must(t, os.Symlink(filepath.Join(lake, "sales/year=2024/a.csv"), filepath.Join(lake, "link.csv")))
	c := open(t, t.TempDir(), lake)
	c.Must(fmt.Sprintf(`CREATE USER ann IN ROLE pg_read_all_data; GRANT CREATE ON SCHEMA public TO ann;
		CREATE FOREIGN TABLE declared () SERVER files OPTIONS (location '%s/sales'); ALTER TABLE declared ENABLE ROW LEVEL SECURITY`, lake))
	ann := c.Server.ConnectAs(t, "ann")
	wantError(t, ann, "SELECT * FROM read_csv('"+lake+"/open')", denied)
	c.Must("GRANT pg_read_server_files TO ann")
	want(t, ann, "SELECT * FROM read_csv('"+lake+"/open')", "n: 1")
	for _, location := range []string{"sales", "sales/year=2024/a.csv", "open/../sales", "*/*/a.csv", "link.csv"} {
		wantError(t, ann, fmt.Sprintf("SELECT * FROM read_csv('%s/%s')", lake, location), denied)
		wantError(t, ann, fmt.Sprintf("CREATE FOREIGN TABLE mine () SERVER files OPTIONS (location '%s/%s'); TABLE mine", lake, location), denied)
	}
	wantError(t, ann, "TABLE sales", denied)
	wantError(t, ann, "COPY open TO '"+lake+"/out' (FORMAT parquet)", denied)
}

func TestOnlyWhoSeesAllOfATableSeesItsPast(t *testing.T) {
	c := open(t, t.TempDir(), "")
	c.Must("CREATE TABLE t AS SELECT 1 a; CREATE USER ann; GRANT SELECT ON t TO ann")
	ann := c.Server.ConnectAs(t, "ann")
	past := "SELECT * FROM read_iceberg('t', snapshot_id => " + ann.Must("SELECT snapshot_id FROM iceberg_snapshots('t') ORDER BY sequence_number DESC").Lines()[0] + ")"
	want(t, ann, past, "a: 1")
	c.Must("ALTER TABLE t ENABLE ROW LEVEL SECURITY")
	wantError(t, ann, past, denied)
	wantError(t, ann, "SELECT * FROM iceberg_snapshots('t')", denied)
}

func TestABadFileQuotesNoHiddenRow(t *testing.T) {
	lake := t.TempDir()
	write(t, lake, "t.csv", "n\n1\nsecret\n")
	c := open(t, t.TempDir(), lake)
	c.Must(fmt.Sprintf(`CREATE FOREIGN TABLE f (n int) SERVER files OPTIONS (location '%s/t.csv'); CREATE USER ann;
		GRANT SELECT ON f TO ann; ALTER TABLE f ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON f USING (n = 1)`, lake))
	for user, quoted := range map[string]bool{"pail": true, "ann": false} {
		if got := c.Server.ConnectAs(t, user).Run("TABLE f"); got.Err == nil || strings.Contains(fmt.Sprintf("%#v", got.Err), "secret") != quoted {
			t.Errorf("%s got %s", user, got)
		}
	}
}

func TestARoleCannotRaiseItsLimitOfMemory(t *testing.T) {
	c := open(t, t.TempDir(), "")
	c.Must("CREATE USER ann; ALTER ROLE ann SET pail.query_memory = '8MB'")
	ann := c.Server.ConnectAs(t, "ann")
	want(t, ann, "SET pail.query_memory = '4MB'; RESET ALL; SHOW pail.query_memory", "pail.query_memory: 8MB")
	for _, sql := range []string{"SET pail.query_memory = '9MB'", "SET pail.query_memory = 0", "ALTER ROLE ann RESET pail.query_memory"} {
		wantError(t, ann, sql, denied)
	}
}

func TestExplainEstimatesNoHiddenRows(t *testing.T) {
	c := open(t, t.TempDir(), "testdata/lake")
	c.Must("CREATE USER ann IN ROLE pg_read_all_data; ALTER TABLE sales ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON sales USING (id = 1)")
	for user, estimated := range map[string]bool{"pail": true, "ann": false} {
		if got := c.Server.ConnectAs(t, user).Must("EXPLAIN TABLE sales").String(); strings.Contains(got, "rows=") != estimated {
			t.Errorf("%s got %s", user, got)
		}
	}
}

// A scan keeps a filter that can fail behind the others, so rows alone would not show one that has crossed a barrier.
func TestOnlyLeakproofFiltersReachAGuardedScan(t *testing.T) {
	c := open(t, t.TempDir(), "")
	c.Must(`CREATE TABLE t AS SELECT 1 AS tenant, 1 AS n, '1' AS s; CREATE USER ann IN ROLE pg_read_all_data;
		ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (tenant = 1);
		CREATE VIEW v WITH (security_barrier) AS SELECT s::int AS parsed FROM t WHERE tenant = 1; SET ROLE ann`)
	for from, crosses := range map[string]bool{
		"t WHERE n < 77": true, "t WHERE s LIKE '%77%'": true, "t WHERE n IN (1, 77)": true, "t WHERE 77 / n > 0": false,
		`t WHERE s LIKE '%77\'`: false, "t WHERE '77' LIKE s": false, "t WHERE repeat(s, 77) <> ''": false, "v WHERE parsed < 77": false,
	} {
		plan := c.Must("EXPLAIN (COSTS off) SELECT count(*) FROM " + from).String()
		if _, scan, _ := strings.Cut(plan, "Scan on t"); !strings.Contains(plan, "77") || strings.Contains(scan, "77") != crosses {
			t.Errorf("%s\n%s", from, plan)
		}
	}
}
