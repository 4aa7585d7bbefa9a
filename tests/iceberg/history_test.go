package iceberg

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/pail/pail/internal/sqlerr"
)

const day = 24 * time.Hour

func TestVacuumKeepsWhatWasCurrentWithinSevenDays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dataDir := t.TempDir()
		c := open(t, dataDir).Connect(t)
		c.Must(`CREATE TABLE t AS SELECT 0 AS n`)
		for range 3 {
			time.Sleep(5 * day)
			c.Must(`UPDATE t SET n = n + 1`)
		}
		c.Must(`VACUUM t`)
		wantRows(t, c, `SELECT n FROM read_iceberg('t', as_of => now() - interval '7 days')`, "1")
		wantCode(t, c, `SELECT n FROM read_iceberg('t', as_of => now() - interval '11 days')`, sqlerr.UndefinedObject)
		wantFiles(t, dataDir, ".parquet", 3)

		c.Must(`ALTER TABLE t SET (keep_for = '36 hours')`)
		wantRows(t, c, `SELECT reloptions[2] FROM pg_class WHERE relname = 't'`, "keep_for=1 day 12:00:00")
		c.Must(`VACUUM t`)
		wantFiles(t, dataDir, ".parquet", 2)
		c.Must(`ALTER TABLE t RESET (keep_for), SET (keep_snapshots = 1)`)
		c.Must(`VACUUM t`)
		wantFiles(t, dataDir, ".parquet", 1)
		for _, bad := range []string{`7`, `'-1 day'`, `'soon'`, `'999 years'`} {
			wantCode(t, c, `ALTER TABLE t SET (keep_for = `+bad+`)`, sqlerr.InvalidParameterValue)
		}
	})
}

func TestHistoryOutgrowsTheMetadataDocument(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dataDir := t.TempDir()
		c := open(t, dataDir).Connect(t)
		c.Must(`CREATE TABLE t AS SELECT 0 AS n`)
		for range 210 {
			time.Sleep(time.Hour)
			c.Must(`UPDATE t SET n = n + 1`)
		}
		wantFiles(t, dataDir, "history-100.json", 1)
		wantRows(t, c, `SELECT n FROM read_iceberg('t', as_of => now() - interval '200 hours')`, "10")
		time.Sleep(day) // which leaves the first archive wholly out of date, and the second partly
		c.Must(`VACUUM t`)
		wantFiles(t, dataDir, ".parquet", 161)
		c = open(t, copyOf(t, dataDir)).Connect(t)
		wantRows(t, c, `SELECT count(*), min(sequence_number) FROM iceberg_snapshots('t')`, "161|51")
		c.Must(`CALL pail.rollback('t', as_of => now() - interval '7 days')`)
		wantRows(t, c, `TABLE t`, "66")
	})
}

func TestRollback(t *testing.T) {
	dataDir := t.TempDir()
	server := open(t, dataDir)
	c, other := server.Connect(t), server.Connect(t)
	current := func() string { return rows(c, `SELECT snapshot_id FROM iceberg_snapshots('t') WHERE is_current`) }
	c.Must(`CREATE TABLE t AS SELECT generate_series(1, 4) AS id`)
	c.Must(`DELETE FROM t WHERE id = 1`)
	good := current()
	c.Must(`DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (5); ALTER TABLE t ADD note text`)
	c.Must(`VACUUM t`)
	bad := current()

	c.Must(`BEGIN; CALL pail.rollback('t', ` + good + `); ROLLBACK`)
	other.Must(`BEGIN; DELETE FROM t WHERE id = 3`)
	c.Must(`CALL pail.rollback('public.t', snapshot_id => ` + good + `)`)
	wantCode(t, other, `COMMIT`, sqlerr.SerializationFailure)
	wantRows(t, c, `SELECT id FROM t WHERE note IS NULL`, "2 3 4")
	wantRows(t, c, `SELECT operation FROM iceberg_snapshots('t') WHERE is_current`, "overwrite")
	c.Must(`CALL pail.rollback('t', ` + bad + `)`)
	wantRows(t, c, `SELECT id FROM t`, "3 4 5")

	// A VACUUM must not take the files that a rollback is about to bring back.
	c.Must(`ALTER TABLE t SET (keep_snapshots = 1)`)
	other.Must(`BEGIN; CALL pail.rollback('t', ` + good + `)`)
	c.Must(`VACUUM t`)
	wantCode(t, other, `COMMIT`, sqlerr.SerializationFailure)
	wantCode(t, c, `CALL pail.rollback('t', `+good+`)`, sqlerr.UndefinedObject)
	wantRows(t, open(t, copyOf(t, dataDir)).Connect(t), `SELECT id FROM t`, "3 4 5")

	for _, change := range []string{`ALTER id SET NOT NULL`, `ALTER id TYPE text`} {
		wantCode(t, c, `ALTER TABLE t `+change+`; CALL pail.rollback('t', `+current()+`)`, sqlerr.ObjectNotInPrerequisiteState)
	}
	wantCode(t, c, `CALL pail.rollback('t')`, sqlerr.InvalidParameterValue)
	wantCode(t, c, `CREATE TEMP TABLE x (); CALL pail.rollback('x', 1)`, sqlerr.FeatureNotSupported)
	wantCode(t, c, `CREATE MATERIALIZED VIEW m AS TABLE t; CALL pail.rollback('m', 1)`, sqlerr.WrongObjectType)
	c.Must(`CREATE ROLE clerk; GRANT ALL ON t TO clerk`)
	wantCode(t, c, `SET LOCAL ROLE clerk; CALL pail.rollback('t', `+current()+`)`, sqlerr.InsufficientPrivilege)
	c.Must(`ALTER TABLE t OWNER TO clerk; SET LOCAL ROLE clerk; CALL pail.rollback('t', ` + current() + `)`)
}

func TestTimeTravelTakesExpressions(t *testing.T) {
	c := open(t, t.TempDir()).Connect(t)
	c.Must(`CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE secret AS SELECT 'hidden' AS word; CREATE ROLE clerk; GRANT SELECT ON t TO clerk`)
	c.Must(`UPDATE t SET n = 2`)
	const previous = `read_iceberg('t', snapshot_id => (SELECT parent_id FROM iceberg_snapshots('t') WHERE is_current))`
	c.Must(`CREATE VIEW previous AS SELECT * FROM ` + previous)
	wantRows(t, c, `SELECT * FROM `+previous, "1")
	c.Must(`UPDATE t SET n = 3`)
	wantRows(t, c, `TABLE previous`, "2")

	c.Must(`PREPARE by_id AS SELECT n FROM read_iceberg('t', snapshot_id => $1)`)
	c.Must(`PREPARE by_time AS SELECT n FROM read_iceberg('t', as_of => $1)`)
	wantRows(t, c, `SELECT parameter_types::text FROM pg_prepared_statements`, `{"timestamp with time zone"} {bigint}`)
	wantRows(t, c, `EXECUTE by_id(`+rows(c, `SELECT snapshot_id FROM iceberg_snapshots('t') WHERE sequence_number = 1`)+`)`, "1")
	wantRows(t, c, `EXECUTE by_time(now() + interval '1 min')`, "3")
	wantCode(t, c, `EXECUTE by_id(NULL)`, sqlerr.InvalidParameterValue)
	wantCode(t, c, `SELECT * FROM read_iceberg('t', as_of => 1 + 1)`, sqlerr.DatatypeMismatch)
	wantCode(t, c, `SELECT * FROM t, read_iceberg('t', snapshot_id => n)`, sqlerr.UndefinedColumn)

	const prying = `SELECT * FROM read_iceberg('t', snapshot_id => (SELECT word::int8 FROM secret))`
	c.Must(`SET ROLE clerk`)
	wantCode(t, c, prying, sqlerr.InsufficientPrivilege)
	wantCode(t, c, `PREPARE p AS `+prying, sqlerr.InsufficientPrivilege)
}
