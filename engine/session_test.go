package engine_test

import (
	"slices"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
)

const endless = `SELECT generate_series(1, 1000000000000)`

func TestPortalsAreReadInParts(t *testing.T) {
	c := start(t, engine.Config{})
	c.sql(`BEGIN; CREATE TEMP TABLE t (n int)`, "BEGIN; CREATE TABLE")
	c.bind("query", endless)
	c.bind("write", `INSERT INTO t VALUES (7), (8), (9) RETURNING n`)
	c.execute("query", 2, "1; 2; suspended")
	c.execute("write", 2, "7; 8; suspended")
	c.sql(`FETCH query; SELECT count(*) FROM t`, "3; FETCH 1; 3; SELECT 1")
	c.execute("write", 2, "9; INSERT 0 1")
	c.execute("query", 1, "4; suspended")
	c.sql(`COMMIT`, "COMMIT")
	c.execute("query", 1, "34000")
}

func TestAPortalThatWritesRunsOnceAndSeesEarlierWrites(t *testing.T) {
	c := start(t, engine.Config{})
	c.sql(`CREATE TEMP TABLE t AS SELECT 1 n`, "SELECT 1")
	c.bind("a", `UPDATE t SET n = n + 1`)
	c.bind("b", `UPDATE t SET n = n * 10`)
	c.execute("a", 0, "UPDATE 1")
	c.execute("b", 0, "UPDATE 1")
	c.sql(`TABLE t`, "20; SELECT 1")
	c.bind("a", `DELETE FROM t`)
	c.execute("a", 0, "DELETE 1")
	c.execute("a", 0, "55000")
	c.sql(`TABLE t`, "20; SELECT 1")
}

func TestPreparedStatementsFollowTheCatalog(t *testing.T) {
	c := start(t, engine.Config{})
	c.sql(`CREATE VIEW v AS SELECT 1 a; PREPARE p AS TABLE v; EXECUTE p`, "CREATE VIEW; PREPARE; 1; SELECT 1")
	c.sql(`CREATE SCHEMA ann; CREATE VIEW v AS SELECT 2 a; EXECUTE p`, "CREATE SCHEMA; CREATE VIEW; 2; SELECT 1")
	c.bind("", `EXECUTE p`)
	c.execute("", 0, "2; SELECT 1")
	c.sql(`CREATE TEMP VIEW v AS SELECT 'x' a; EXECUTE p`, "CREATE VIEW; 0A000")
}

func TestDefinitionsAreSharedAtCommitAndSavedUnlessFromInit(t *testing.T) {
	config := engine.Config{DataDir: t.TempDir()}
	e := open(t, config)
	if err := e.RunInit(t.Context(), `CREATE VIEW passing AS SELECT 1`); err != nil {
		t.Fatal(err)
	}
	writer, reader := connect(t, e), connect(t, e)
	writer.sql(`BEGIN; CREATE VIEW lasting AS SELECT 2`, "BEGIN; CREATE VIEW")
	reader.sql(`TABLE lasting`, "42P01")
	writer.sql(`COMMIT`, "COMMIT")
	reader.sql(`TABLE lasting; TABLE passing`, "2; SELECT 1; 1; SELECT 1")
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	if got := open(t, config).Tables(); !slices.Equal(got, []string{"lasting"}) {
		t.Errorf("after a restart there are %v", got)
	}
}

func TestNoticesComeBeforeTheTag(t *testing.T) {
	c := start(t, engine.Config{})
	c.sql(`COMMIT`, "WARNING 25P01; COMMIT")
	c.sql(`DROP VIEW IF EXISTS v`, "NOTICE 00000; DROP VIEW")
	c.sql(`SET client_min_messages = warning; DROP VIEW IF EXISTS v`, "SET; DROP VIEW")
}

func TestAStatementCanBeStoppedAndTheSessionGoesOn(t *testing.T) {
	c := start(t, engine.Config{})
	c.onRows = c.Cancel
	c.sql(endless, "57014")
	c.onRows = func() { panic("a broken writer") }
	c.sql(endless, "XX000")
	c.bind("", endless)
	c.execute("", 0, "XX000")
	c.onRows = nil
	err := c.Run(t.Context(), `SET statement_timeout = 20; SELECT pg_sleep(1000)`, c)
	if c.expect(err, "SET; 57014"); err.Error() != "canceling statement due to statement timeout" {
		t.Error(err)
	}
	c.Cancel()
	c.sql(`SELECT 1`, "1; SELECT 1")
	c.measures("pail_memory_bytes 0", `pail_queries_total{engine="local",status="canceled"} 2`, `pail_queries_total{engine="local",status="error"} 2`)
}

func TestPositionsCountCharacters(t *testing.T) {
	c := start(t, engine.Config{})
	if got := sqlerr.From(c.Run(t.Context(), `SELECT 'é'; SELECT nope`, c)).Position; got != 20 {
		t.Errorf("got position %d", got)
	}
}

func TestEachExecutionCountsOnce(t *testing.T) {
	c := start(t, engine.Config{})
	c.sql(`CREATE TEMP TABLE t (n int); PREPARE p AS SELECT (SELECT min(n) FROM t), (SELECT max(n) FROM t), $1::int`, "CREATE TABLE; PREPARE")
	c.onRows = func() {}
	c.sql(`EXPLAIN EXECUTE p(0)`, "EXPLAIN")
	c.measures(`pail_subplan_merges_total{kind="fused"} 0`, "pail_query_duration_seconds_count 0", "pail_connections 1")
	c.sql(`EXECUTE p(1); EXECUTE p(2); EXPLAIN ANALYZE EXECUTE p(3)`, "SELECT 1; SELECT 1; EXPLAIN")
	c.sql(`SET pail.subplan_merging = off; EXECUTE p(4)`, "SET; SELECT 1")
	c.Close()
	c.measures(`pail_subplan_merges_total{kind="fused"} 3`, `pail_queries_total{engine="local",status="ok"} 4`, "pail_connections 0")
}

func TestKeptRowsCountAgainstTheMemoryLimit(t *testing.T) {
	c := start(t, engine.Config{MemoryLimit: 16 << 20})
	c.sql(`DECLARE c SCROLL CURSOR FOR `+endless+`; MOVE 3000000 c; FETCH PRIOR c`, "DECLARE CURSOR; MOVE 3000000; 2999999; FETCH 1") // from a file
	c.sql(`DECLARE c CURSOR FOR `+endless+`; MOVE 5000000 c; FETCH c; FETCH PRIOR c`, "DECLARE CURSOR; MOVE 5000000; 5000001; FETCH 1; 55000")
	const large = ` AS SELECT generate_series(1, 1200000::int8)`
	c.sql(`CREATE TEMP TABLE a`+large, "SELECT 1200000")
	c.sql(`CREATE TEMP TABLE b`+large, "SELECT 1200000")
	c.sql(`SELECT count(*), length(repeat('x', 12000000)) FROM (TABLE a UNION ALL TABLE b) t`, "2400000|12000000; SELECT 1") // they left it room
	c.Close()
	c.measures("pail_memory_bytes 0")
}
