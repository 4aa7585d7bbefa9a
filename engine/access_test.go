package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/users"
)

func logIn(t *testing.T, e *engine.Engine, login engine.Login) *client {
	t.Helper()
	session, err := e.Connect(login)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(session.Close)
	return &client{Session: session, t: t}
}

// withUsers gives a configuration a file of users: an admin ann, and the readers bo and eve. Each one's password is "hush".
func withUsers(t *testing.T, config engine.Config) engine.Config {
	t.Helper()
	config.Users = users.File(filepath.Join(t.TempDir(), "users"))
	for _, name := range []string{"ann", "bo", "eve"} {
		if _, err := config.Users.Add(name, "hush", name == "ann"); err != nil {
			t.Fatal(err)
		}
	}
	return config
}

// proven returns the login of a client that has given the right password.
func proven(t *testing.T, e *engine.Engine, name string) engine.Login {
	t.Helper()
	account, err := e.Account(name)
	if err != nil {
		t.Fatal(err)
	}
	return engine.Login{User: name, Account: account}
}

// lakeOf writes files, each given as a name and its content.
func lakeOf(t *testing.T, pairs ...string) string {
	t.Helper()
	lake := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		if err := os.WriteFile(filepath.Join(lake, pairs[i]), []byte(pairs[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return lake
}

func TestAReaderMayOnlyReadAndMakeTemporaryObjects(t *testing.T) {
	lake := lakeOf(t, "a.csv", "n\n1\n")
	e := open(t, withUsers(t, engine.Config{Lake: lake}))
	admin, reader := connect(t, e), logIn(t, e, proven(t, e, "bo"))
	admin.sql("CREATE SCHEMA s; CREATE VIEW s.v AS TABLE a", "CREATE SCHEMA; CREATE VIEW")
	for _, sql := range []string{
		"CREATE SCHEMA x", "DROP SCHEMA s CASCADE", "CREATE VIEW w AS SELECT 1", "CREATE OR REPLACE VIEW s.v AS TABLE a", "DROP VIEW s.v",
		"ALTER VIEW s.v RENAME TO w", "COMMENT ON TABLE a IS 'x'", "COMMENT ON SCHEMA s IS NULL", "CREATE TABLE t (a int)", "SELECT 1 INTO t",
		"INSERT INTO a VALUES (2)", "TRUNCATE a", "DROP TABLE a",
		"CREATE FOREIGN TABLE f () SERVER files OPTIONS (location '" + lake + "/a.csv')", "COPY a TO '" + lake + "/out' (FORMAT parquet)",
	} {
		reader.sql(sql, "42501")
	}
	reader.sql("CREATE TEMP TABLE t AS TABLE s.v; CREATE TEMP VIEW w AS TABLE t; COMMENT ON VIEW w IS 'x'; DELETE FROM t; DROP TABLE t CASCADE",
		"SELECT 1; CREATE VIEW; COMMENT; DELETE 1; DROP TABLE")
	reader.sql(`SELECT current_setting('is_superuser'), has_table_privilege('a', 'select'), has_table_privilege('a', 'insert'),
		has_schema_privilege('s', 'create'), has_schema_privilege('ann', 's', 'create'), pg_has_role('ann', 'usage')`, "off|t|f|f|t|f; SELECT 1")
	reader.sql("SELECT rolname, rolsuper, rolcanlogin FROM pg_roles WHERE rolname !~ '^pg_' ORDER BY 1", "ann|t|t; bo|f|t; eve|f|t; pail|t|f; SELECT 4")
}

func TestOnlyAdminsSeeAndStopOtherUsers(t *testing.T) {
	e := open(t, withUsers(t, engine.Config{}))
	terminated, login := 0, proven(t, e, "bo")
	login.Terminate = func() { terminated++ }
	admin, reader := connect(t, e), logIn(t, e, login)
	const others = "SELECT usename, state, query FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
	reader.sql("BEGIN; "+others, "BEGIN; ann||<insufficient privilege>; SELECT 1")
	admin.sql(others, "bo|idle in transaction|"+others+"; SELECT 1")
	reader.sql(fmt.Sprintf("SELECT pg_cancel_backend(%d)", admin.ProcessID()), "42501")
	admin.sql(fmt.Sprintf("SELECT pg_terminate_backend(%d)", reader.ProcessID()), "t; SELECT 1")
	if terminated != 1 {
		t.Errorf("terminated %d times", terminated)
	}
	reader.sql("ROLLBACK; ALTER ROLE bo PASSWORD 'hush'", "ROLLBACK; ALTER ROLE")
	admin.sql("SELECT state, query LIKE 'ALTER ROLE%', query LIKE '%hush%' FROM pg_stat_activity WHERE usename = 'bo'", "idle|t|f; SELECT 1")
	reader.Close()
	admin.sql(others, "SELECT 0")
}

func TestSecretsInTheLakeCannotBeRead(t *testing.T) {
	lake := lakeOf(t, "a.csv", "n\n1\n", "users.csv", "n\n2\n")
	c := start(t, engine.Config{Lake: lake, Secrets: []string{lake + "/users.csv"}})
	c.sql("TABLE a", "1; SELECT 1")
	c.sql("TABLE users", "42501")
	if err := os.Link(lake+"/users.csv", lake+"/link.csv"); err != nil {
		t.Fatal(err)
	}
	for _, location := range []string{"/users.csv", "/link.csv", "/*.csv", ""} {
		c.sql("SELECT * FROM read_csv('"+lake+location+"')", "42501")
	}
}

// An unreadable table warns whenever it is opened, which shows the queries that do not open it.
func TestListingOpensNoTableAndSurvivesABadOne(t *testing.T) {
	c := start(t, engine.Config{Lake: lakeOf(t, "bad.parquet", "PAR1 is all there is", "good.csv", "x,y\n1,a\n")})
	c.sql("SELECT table_name, pg_table_size(table_name::regclass) FROM information_schema.tables WHERE table_schema = 'public' ORDER BY 1",
		"bad|20; good|8; SELECT 2")
	c.sql("SELECT attname FROM pg_attribute WHERE attrelid = 'good'::regclass ORDER BY 1", "x; y; SELECT 2")
	c.sql("SELECT attname FROM pg_attribute JOIN pg_class c ON c.oid = attrelid WHERE relname = 'good' ORDER BY 1", "x; y; SELECT 2")
	c.sql("SELECT relnatts FROM pg_class WHERE relname = 'good'", "2; SELECT 1")
	c.sql("SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 1, 2",
		"good|x; good|y; WARNING 01000; SELECT 2")
}

func TestEverySystemRelationCanBeRead(t *testing.T) {
	c := start(t, engine.Config{Lake: lakeOf(t, "a.csv", "n\n1\n")})
	c.sql("CREATE VIEW v AS TABLE a; CREATE TEMP TABLE t (a int DEFAULT 1); PREPARE p AS TABLE t; DECLARE c CURSOR WITH HOLD FOR SELECT 1",
		"CREATE VIEW; CREATE TABLE; PREPARE; DECLARE CURSOR")
	if err := c.Run(t.Context(), "SELECT oid::regclass FROM pg_class WHERE oid < 16384", c); err != nil || len(c.log) < 100 {
		t.Fatalf("%d system relations: %v", len(c.log), err)
	}
	for _, name := range c.log[:len(c.log)-1] {
		c.log = nil
		if err := c.Run(t.Context(), "TABLE "+name, c); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	c.log = nil
	for _, relation := range strings.Fields("pg_class pg_proc pg_operator pg_type pg_cast") {
		c.sql("SELECT count(*) - count(DISTINCT oid) FROM "+relation, "0; SELECT 1")
	}
}

func TestOIDsAndCommentsOutlastARestart(t *testing.T) {
	config := engine.Config{Lake: lakeOf(t, "b.csv", "n\n1\n"), DataDir: t.TempDir()}
	const facts = "SELECT oid, relnamespace, obj_description(oid), reloptions FROM pg_class WHERE relname IN ('b', 'w') ORDER BY relname"
	e := open(t, config)
	c := connect(t, e)
	c.sql("CREATE SCHEMA s; CREATE VIEW s.v AS TABLE b; COMMENT ON TABLE b IS 'kept'; ALTER VIEW s.v RENAME TO w", "CREATE SCHEMA; CREATE VIEW; COMMENT; ALTER VIEW")
	err := c.Run(t.Context(), facts, c)
	before := strings.Join(c.log, "; ")
	if err != nil || !strings.Contains(before, "|2200|kept|{location=") {
		t.Fatal(before, err)
	}
	if err := e.Close(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(config.Lake, "a.csv"), []byte("n\n1\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	start(t, config).sql(facts, before)
}

func TestAPreparedQueryFollowsSettingsAndTheCatalog(t *testing.T) {
	c := start(t, engine.Config{})
	again := func(name, want string) {
		t.Helper()
		for range 2 {
			c.expect(c.Bind("", name, engine.Binding{}), "")
			c.execute("", 0, want+"; SELECT 1")
			c.expect(c.Sync(), "")
		}
	}
	c.sql("CREATE VIEW v AS SELECT 1 AS a", "CREATE VIEW")
	for name, sql := range map[string]string{"literal": "SELECT date '01/02/2024'", "stable": "SELECT to_regclass('w')", "view": "TABLE v"} {
		c.expect(c.Prepare(name, sql, nil), "")
	}
	again("literal", "2024-01-02")
	again("stable", "")
	again("view", "1")
	c.sql("CREATE VIEW w AS SELECT 1; CREATE OR REPLACE VIEW v AS SELECT 2 AS a", "CREATE VIEW; CREATE VIEW")
	again("stable", "w")
	again("view", "2")
	c.sql("SET datestyle = dmy", "SET")
	again("literal", "2024-02-01")
}

func TestAnUnknownUserLooksLikeAKnownOne(t *testing.T) {
	e := open(t, withUsers(t, engine.Config{}))
	known, unknown := proven(t, e, "bo").Account.Verifier, proven(t, e, "nobody").Account.Verifier
	if unknown.Iters != known.Iters || len(unknown.Salt) != len(known.Salt) || unknown.Salt != proven(t, e, "nobody").Account.Verifier.Salt ||
		unknown.Salt == proven(t, e, "other").Account.Verifier.Salt {
		t.Errorf("%+v beside %+v", unknown, known)
	}
}

func TestHistoryHasAnEntryForEachExecution(t *testing.T) {
	e := open(t, withUsers(t, engine.Config{HistorySize: 1 << 20}))
	admin, reader := connect(t, e), logIn(t, e, proven(t, e, "bo"))
	reader.bind("", "VALUES (1), (2), (3)")
	reader.execute("", 2, "1; 2; suspended")
	reader.execute("", 0, "3; SELECT 1")
	reader.expect(reader.Sync(), "")
	reader.sql("ALTER ROLE bo PASSWORD 'secret'; TABLE absent", "ALTER ROLE; 42P01")
	reader.sql("ALTER ROLE bo PASWORD 'secret'", "42601")
	admin.sql("ALTER SERVER absent OPTIONS (uri 'https://ann:hush@host')", "42704")
	reader.sql("SELECT left(query, 10), sqlstate, rows FROM pail.query_history ORDER BY started",
		"VALUES (1)|00000|3; ALTER ROLE|00000|0; TABLE abse|42P01|0; ALTER ROLE|42601|0; SELECT 4")
	admin.sql("SELECT count(*), count(*) FILTER (WHERE query ~ 'secre[t]|hus[h]') FROM pail.query_history", "6|0; SELECT 1")
}
