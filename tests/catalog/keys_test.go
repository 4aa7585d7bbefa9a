package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/tests/internal/sqltest"
)

// twoConnections returns two to one server, on which some SQL has run.
func twoConnections(t *testing.T, sql string) (a, b *sqltest.Conn) {
	t.Helper()
	a = open(t, "", "")
	a.Must(sql)
	return a, a.Server.Connect(t)
}

// blocked starts a statement, and returns once it waits for a lock that the other connection holds.
func blocked(t *testing.T, c *sqltest.Conn, sql string) <-chan sqltest.Result {
	t.Helper()
	done, watcher := make(chan sqltest.Result, 1), c.Server.Connect(t)
	pid := c.Must("SELECT pg_backend_pid()").SortedLines()[0]
	go func() { done <- c.Run(sql) }()
	for shown(watcher.Run("SELECT count(*) FROM pg_locks WHERE NOT granted AND cardinality(pg_blocking_pids(pid)) > 0 AND pid = "+pid)) != "count: 1" {
		select {
		case result := <-done:
			t.Fatalf("%s\ndid not wait: %s", sql, result)
		case <-time.After(time.Millisecond):
		}
	}
	return done
}

func TestTheSecondCommitOfAKeyFails(t *testing.T) {
	for _, level := range []string{"READ COMMITTED", "REPEATABLE READ"} {
		for own, code := range map[string]sqlerr.Code{
			"INSERT INTO t VALUES (2, 'mine'); INSERT INTO t VALUES (3)":   sqlerr.UniqueViolation,
			"INSERT INTO t VALUES (3); INSERT INTO t VALUES (4, 'theirs')": sqlerr.UniqueViolation,
			"UPDATE t SET id = 2": sqlerr.UniqueViolation,
			"INSERT INTO t VALUES (2); ALTER TABLE t ADD CHECK (id > 0)":    sqlerr.UniqueViolation,
			"INSERT INTO t VALUES (2) ON CONFLICT (id) DO UPDATE SET v = 1": sqlerr.SerializationFailure,
			"INSERT INTO t VALUES (2) ON CONFLICT DO NOTHING":               sqlerr.SerializationFailure,
			"INSERT INTO t VALUES (3, 'mine')":                              "",
			"INSERT INTO t VALUES (2); DELETE FROM t WHERE id = 2":          "",
			"SAVEPOINT s; INSERT INTO t VALUES (2); ROLLBACK TO s":          "",
		} {
			a, b := twoConnections(t, "CREATE TABLE t (id int PRIMARY KEY, v text UNIQUE); INSERT INTO t VALUES (1)")
			before, after, _ := strings.Cut(own, "; ALTER")
			a.Must("BEGIN ISOLATION LEVEL " + level + "; " + before)
			if b.Must("INSERT INTO t VALUES (2, 'theirs')"); after != "" {
				a.Must("ALTER" + after)
			}
			if got := a.Run("COMMIT"); got.Err == nil && code != "" || got.Err != nil && got.Err.Code != code {
				t.Errorf("%s: %s\ngot %s, want %q", level, own, got, code)
			}
			want(t, b, "SELECT count(*) = count(DISTINCT id) AS distinct FROM t", "distinct: t")
		}
	}
}

func TestAQueryDoesNotTrustKeysThatItsTransactionHasWritten(t *testing.T) {
	a, b := twoConnections(t, "CREATE TABLE t (id int PRIMARY KEY)")
	a.Must("BEGIN; INSERT INTO t VALUES (1)")
	b.Must("INSERT INTO t VALUES (1)")
	want(t, a, "SELECT DISTINCT id FROM t", "id: 1")
}

func TestAParentAndItsNewChildCannotBothCommit(t *testing.T) {
	const tables = "CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int REFERENCES p); INSERT INTO p VALUES (1), (2)"
	for _, pair := range [][2]string{
		{"INSERT INTO c VALUES (1)", "DELETE FROM p WHERE id = 1"},
		{"DELETE FROM p WHERE id = 1", "INSERT INTO c VALUES (1)"},
		{"INSERT INTO c VALUES (1)", "TRUNCATE p CASCADE"},
	} {
		a, b := twoConnections(t, tables)
		a.Must("BEGIN; " + pair[0])
		b.Must(pair[1])
		wantError(t, a, "COMMIT", sqlerr.ForeignKeyViolation)
	}
}

func TestANewConstraintWaitsForWritersAndSeesTheirRows(t *testing.T) {
	for constraint, code := range map[string]sqlerr.Code{"UNIQUE (id)": sqlerr.UniqueViolation, "CHECK (v < 2)": sqlerr.CheckViolation} {
		a, b := twoConnections(t, "CREATE TABLE t (id int, v int); INSERT INTO t VALUES (1, 1)")
		a.Must("BEGIN; INSERT INTO t VALUES (1, 2)")
		adding := blocked(t, b, "ALTER TABLE t ADD "+constraint)
		a.Must("COMMIT")
		if got := <-adding; got.Err == nil || got.Err.Code != code {
			t.Errorf("%s: got %s", constraint, got)
		}
	}
}

func TestAnOldSnapshotGetsPastNoConstraint(t *testing.T) {
	const begin = "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1"
	a, b := twoConnections(t, "CREATE TABLE t (v int); CREATE TABLE u (v int)")
	a.Must(begin)
	b.Must("ALTER TABLE t ADD CHECK (v > 0)")
	a.Must("INSERT INTO t VALUES (-1)")
	wantError(t, a, "COMMIT", sqlerr.SerializationFailure, "added a constraint")
	a.Must(begin)
	b.Must("INSERT INTO u VALUES (-1)")
	a.Must("ALTER TABLE u ADD CHECK (v > 0)")
	wantError(t, a, "COMMIT", sqlerr.CheckViolation)
}

func TestARollBackOfATableObeysItsNewerConstraints(t *testing.T) {
	for constraint, code := range map[string]sqlerr.Code{"UNIQUE (id)": sqlerr.UniqueViolation, "CHECK (v < 2)": sqlerr.CheckViolation} {
		c := open(t, "", "")
		c.Must("CREATE TABLE t AS SELECT 1 AS id, generate_series(1, 2) AS v")
		first := c.Must("SELECT snapshot_id FROM iceberg_snapshots('t')").SortedLines()[0]
		c.Must("DELETE FROM t WHERE v = 2; ALTER TABLE t ADD " + constraint)
		wantError(t, c, "CALL "+statement.RollBackProcedure.Name+"('t', snapshot_id => "+first+")", code)
	}
}

func TestViolationsQuoteOnlyWhatTheUserMaySee(t *testing.T) {
	c := open(t, "", "")
	c.Must(`CREATE ROLE clerk; CREATE TABLE t (id int PRIMARY KEY, hidden int, CHECK (id < hidden)); INSERT INTO t VALUES (1, 777);
		GRANT INSERT, UPDATE ON t TO clerk`)
	wantError(t, c, "UPDATE t SET id = 1000", sqlerr.CheckViolation, "Failing row contains (1000, 777).")
	wantError(t, c, "INSERT INTO t VALUES (1)", sqlerr.UniqueViolation, "Key (id)=(1) already exists.")
	c.Must("SET ROLE clerk")
	for _, sql := range []string{"UPDATE t SET id = 1000", "INSERT INTO t VALUES (1)"} {
		if got := c.Run(sql); got.Err == nil || got.Err.Detail != "" || got.Err.Constraint == "" {
			t.Errorf("%s\ngot %#v", sql, got.Err)
		}
	}
}

func TestDefinitionsAndPositionsOutlastACrash(t *testing.T) {
	dataDir := t.TempDir()
	c := open(t, dataDir, "")
	c.Must(`CREATE FUNCTION half(n int, by int DEFAULT 2) RETURNS int IMMUTABLE RETURN n / by;
		CREATE TABLE p (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int CHECK (n > 0), h int GENERATED ALWAYS AS (half(n)) STORED);
		CREATE UNIQUE INDEX odd ON p ((n % 10) DESC) WHERE n < 100; CREATE TABLE c (p int REFERENCES p ON DELETE CASCADE);
		CREATE SEQUENCE s; INSERT INTO p (n) VALUES (4), (5); INSERT INTO c VALUES (1)`)
	c.Must("SELECT nextval('s'), nextval('s')")
	c = open(t, copyOf(t, dataDir), "")
	want(t, c, "INSERT INTO p (n) VALUES (104) RETURNING *, nextval('s')", "id|n|h|nextval: 3|104|52|3")
	wantError(t, c, "INSERT INTO p (n) VALUES (14)", sqlerr.UniqueViolation, "odd")
	wantError(t, c, "INSERT INTO p (n) VALUES (0)", sqlerr.CheckViolation)
	wantError(t, c, "INSERT INTO c VALUES (9)", sqlerr.ForeignKeyViolation)
	wantError(t, c, "CREATE TABLE odd (a int)", sqlerr.DuplicateTable)
	want(t, c, "DELETE FROM p; TABLE c", "p:")
}

func TestKeysAreCheckedOnlyAgainstTheFilesThatCouldHoldThem(t *testing.T) {
	dataDir := t.TempDir()
	c := open(t, dataDir, "")
	c.Must("CREATE TABLE t (id text PRIMARY KEY, n int); INSERT INTO t SELECT 'a' || generate_series(1, 100)")
	files, err := filepath.Glob(dataDir + "/tables/*/data/*.parquet")
	must(t, errors.Join(err, os.Remove(files[0])))
	c.Must("INSERT INTO t VALUES ('b1'); INSERT INTO t VALUES ('b1'), ('b2') ON CONFLICT (id) DO UPDATE SET n = 1")
	wantError(t, c, "SET pail.ignore_missing_files = on; INSERT INTO t VALUES ('a5')", sqlerr.UndefinedFile)
}

func TestAnIndexGivesLaterFilesBloomFilters(t *testing.T) {
	c := open(t, "", "")
	const rows = "SELECT md5(generate_series(1, 50000)::text)"
	c.Must("CREATE TABLE plain (v text); CREATE TABLE indexed (v text); CREATE INDEX ON indexed (v)")
	c.Must("INSERT INTO plain " + rows + "; INSERT INTO indexed " + rows)
	read := func(table string) int {
		before := c.Counters()["pail_scan_bytes_total"]
		want(t, c, "SELECT count(*) FROM "+table+" WHERE v = md5('absent')", "count: 0")
		return c.Counters()["pail_scan_bytes_total"] - before
	}
	if plain, indexed := read("plain"), read("indexed"); indexed*10 > plain {
		t.Errorf("read %v bytes with an index, and %v without", indexed, plain)
	}
	want(t, c, "SELECT count(*) FROM indexed WHERE v = md5('7')", "count: 1")
}

func TestLockKeepsOthersOutUntilTheTransactionEnds(t *testing.T) {
	a, b := twoConnections(t, "CREATE TABLE t (n int); CREATE VIEW v AS TABLE t")
	wantError(t, a, "LOCK t", sqlerr.NoActiveSQLTransaction)
	a.Must("BEGIN; LOCK v IN SHARE MODE; INSERT INTO t VALUES (1)")
	want(t, b, "TABLE t", "n:")
	wantError(t, b, "SET lock_timeout = 1; DELETE FROM t", sqlerr.LockNotAvailable)
	wantError(t, b, "SET lock_timeout = 1; DROP TABLE t CASCADE", sqlerr.LockNotAvailable)
	wantError(t, b, "SELECT 1; LOCK t NOWAIT", sqlerr.LockNotAvailable)
	updating := blocked(t, b, "UPDATE t SET n = n + 1 RETURNING n")
	if a.Must("COMMIT"); shown(<-updating) != "n: 2" {
		t.Error("the UPDATE did not see the commit that it waited for")
	}
	a.Must("BEGIN; SAVEPOINT s; LOCK t")
	reading := blocked(t, b, "TABLE t")
	if a.Must("ROLLBACK TO s"); shown(<-reading) != "n: 2" {
		t.Error("the read failed")
	}
}

func TestAdvisoryLocks(t *testing.T) {
	a, b := twoConnections(t, "SELECT pg_advisory_lock(1), pg_advisory_lock_shared(2, 3)")
	want(t, b, "SELECT pg_try_advisory_lock(1) a, pg_try_advisory_lock(0, 1) b, pg_try_advisory_xact_lock_shared(2, 3) c, pg_advisory_unlock(1) d", "a|b|c|d: f|t|t|f")
	// More wait than there are cores, and the holder can still run.
	var waiting []<-chan sqltest.Result
	for range runtime.GOMAXPROCS(0) + 1 {
		waiting = append(waiting, blocked(t, a.Server.Connect(t), "SELECT pg_advisory_xact_lock(1)"))
	}
	last := blocked(t, b, "SELECT pg_advisory_lock(1)")
	wantError(t, a, "SELECT pg_advisory_lock(0, 1)", sqlerr.DeadlockDetected)
	a.Must("DISCARD ALL")
	for _, done := range append(waiting, last) {
		if got := <-done; got.Err != nil {
			t.Error(got)
		}
	}
	want(t, a, "SELECT classid, objid, objsubid, mode FROM pg_locks WHERE locktype = 'advisory'", "classid|objid|objsubid|mode: 0|1|1|ExclusiveLock 0|1|2|ExclusiveLock")
}

func TestAlterForeignTable(t *testing.T) {
	lake := t.TempDir()
	write(t, lake, "_raw/one.csv", "a,b\n1,x\n")
	write(t, lake, "_raw/two.csv", "a,b\n2,y\n")
	c := open(t, "", lake)
	c.Must("CREATE FOREIGN TABLE f (a int) SERVER files OPTIONS (location '" + lake + "/_raw/one.csv', mode 'permissive'); CREATE VIEW v AS TABLE f")
	c.Must("ALTER FOREIGN TABLE f ADD COLUMN b text, OPTIONS (SET location '" + lake + "/_raw/two.csv')")
	want(t, c, "TABLE f", "a|b: 2|y")
	wantError(t, c, "ALTER FOREIGN TABLE f OPTIONS (SET location '"+t.TempDir()+"')", sqlerr.InsufficientPrivilege)
	wantError(t, c, "ALTER FOREIGN TABLE f OPTIONS (nonsense '1')", sqlerr.InvalidOptionName)
	wantError(t, c, "ALTER FOREIGN TABLE f DROP COLUMN a", sqlerr.DependentObjectsStillExist)
	wantError(t, c, "ALTER FOREIGN TABLE f ADD UNIQUE (a)", sqlerr.FeatureNotSupported)
	c.Must("CREATE SCHEMA s; ALTER FOREIGN TABLE f SET SCHEMA s; ALTER FOREIGN TABLE s.f ALTER b TYPE varchar(3)")
	want(t, c, "TABLE v", "a: 2")
}

func TestKeysOutlastARestart(t *testing.T) {
	fresh := t.TempDir()
	open(t, fresh, "").Must(sqltest.ReadFile(t, "testdata/keys.sql"))
	for _, dataDir := range []string{"testdata/data-directory-7", fresh} {
		c := open(t, copyOf(t, dataDir), "")
		wantError(t, c, "INSERT INTO accounts (email) VALUES ('a@example.com')", sqlerr.UniqueViolation)
		wantError(t, c, "INSERT INTO visits (n, account) VALUES (0, 9)", sqlerr.ForeignKeyViolation)
		wantError(t, c, "UPDATE visits SET pages = 0", sqlerr.CheckViolation)
		want(t, c, "INSERT INTO accounts (email) VALUES ('c@example.net') RETURNING id > 2 AS later, host", "later|host: t|example.net")
		want(t, c, "INSERT INTO visits (account, pages) VALUES (1, nextval('tickets')) RETURNING n, doubled(pages)", "n|doubled: 3|220")
		want(t, c, "SELECT indexname FROM pg_indexes WHERE tablename = 'visits'", "indexname: visits_by_account")
		want(t, c, "TABLE totals", "who|pages: 1|100 2|5")
		want(t, c, "SELECT account, sum(pages) FROM visits GROUP BY 1", "account|sum: 1|210 2|5")
		want(t, c, "DELETE FROM accounts WHERE id = 2; REFRESH MATERIALIZED VIEW totals; TABLE totals", "who|pages: 1|210")
		want(t, c, "SELECT refresh_every FROM pail.materialized_views", "refresh_every: 01:00:00")
	}
}
