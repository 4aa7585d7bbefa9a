package catalog

import (
	"testing"

	"github.com/pail/pail/internal/sqlerr"
)

func TestTypesOutlastARestart(t *testing.T) {
	dataDir := t.TempDir()
	c := open(t, dataDir, "")
	c.Must(`CREATE TYPE size AS ENUM ('small', 'large'); CREATE DOMAIN name3 AS varchar(3) COLLATE "en-x-icu" DEFAULT 'B' CHECK (VALUE <> 'x');
CREATE TYPE item AS (s size, n name3); CREATE TABLE t (s size, n name3, items item[], sv text COLLATE "sv-x-icu", ip inet, r int4range);
INSERT INTO t VALUES ('large', 'a', '{"(small,c)"}', 'ä', '::1', '[1,2]'), ('small', DEFAULT, NULL, 'Z', NULL, NULL);
CREATE VIEW v AS SELECT min(s) AS s, min(n) AS n, min(sv) AS sv, max((items[1]).s) < 'large'::size AS less FROM t;
CREATE VIEW whole AS SELECT t FROM t WHERE s = 'large';
ALTER TYPE size ADD VALUE 'tiny' BEFORE 'small'; ALTER TYPE size RENAME TO fit`)
	const ids = "SELECT oid, typname, typarray FROM pg_type WHERE typnamespace = 'public'::regnamespace"

	restarted := open(t, copyOf(t, dataDir), "")
	want(t, restarted, ids, shown(c.Must(ids)))
	want(t, restarted, "INSERT INTO t (s) VALUES ('tiny') RETURNING n", "n: B")
	want(t, restarted, "TABLE v", "s|n|sv|less: tiny|a|Z|t")
	want(t, restarted, "SELECT (t).ip, (t).r, (t).items FROM whole", `ip|r|items: ::1|[1,3)|{"(small,c)"}`)
	wantError(t, restarted, `UPDATE t SET items = '{"(small,x)"}'`, sqlerr.CheckViolation)
	wantError(t, restarted, "DROP TYPE fit", sqlerr.DependentObjectsStillExist)
}

func TestTypeAndItsUsersChangeAtOnce(t *testing.T) {
	for _, test := range []struct {
		pending, meanwhile string
		code               sqlerr.Code
	}{
		{"CREATE TABLE u (e e)", "DROP TYPE e", sqlerr.SerializationFailure},
		{"CREATE VIEW v AS SELECT 'a'::e::text", "DROP TYPE e", sqlerr.SerializationFailure},
		{"DROP TYPE e", "CREATE TABLE u (e e)", sqlerr.DependentObjectsStillExist},
		{"ALTER TYPE e RENAME VALUE 'a' TO 'b'", "CREATE TABLE u (e e)", sqlerr.FeatureNotSupported},
		{"INSERT INTO t VALUES (0)", "ALTER DOMAIN d ADD CHECK (VALUE > 0)", sqlerr.SerializationFailure},
		{"ALTER DOMAIN d SET NOT NULL", "INSERT INTO t VALUES (NULL)", sqlerr.SerializationFailure},
	} {
		c := open(t, "", "")
		c.Must("CREATE TYPE e AS ENUM ('a'); CREATE DOMAIN d AS int; CREATE TABLE t (d d)")
		c.Must("BEGIN; " + test.pending)
		c.Server.Connect(t).Must(test.meanwhile)
		wantError(t, c, "/* "+test.pending+" */ COMMIT", test.code)
	}
}

func TestOnlyItsOwnerChangesAType(t *testing.T) {
	c := open(t, "", "")
	c.Must("CREATE ROLE ann; CREATE SCHEMA own AUTHORIZATION ann; CREATE TYPE e AS ENUM ('a'); CREATE DOMAIN d AS int")
	c.Must("CREATE SCHEMA closed; CREATE TYPE closed.e AS ENUM (); SET ROLE ann")
	for _, sql := range []string{
		"CREATE TYPE public.f AS ENUM ()", "ALTER TYPE e ADD VALUE 'b'", "ALTER TYPE e RENAME TO f", "DROP TYPE e", "ALTER DOMAIN d SET NOT NULL",
		"SELECT NULL::closed.e",
	} {
		wantError(t, c, sql, sqlerr.InsufficientPrivilege)
	}
	c.Must("CREATE TYPE own.f AS (e e); ALTER TYPE own.f ADD ATTRIBUTE d d; ALTER TYPE own.f RENAME TO g")
	want(t, c, "SELECT typowner::regrole FROM pg_type WHERE typname = 'g'", "typowner: ann")
	c.Must("RESET ROLE; DROP OWNED BY ann; DROP TYPE e")
}

func TestRowsNameTheirFile(t *testing.T) {
	lake := t.TempDir()
	write(t, lake, "t/day=1/a.csv", "n\n1\n2\n")
	write(t, lake, "t/day=2/b.csv", "n\n3\n")
	write(t, lake, "own.csv", "_file\nmine\n")
	c := open(t, "", lake)
	want(t, c, "SELECT substring(_file FROM '/t/.*') AS path, sum(n) FROM t GROUP BY _file", "path|sum: /t/day=1/a.csv|3 /t/day=2/b.csv|3")
	want(t, c, "SELECT * FROM t x WHERE x._file LIKE '%b.csv'", "n|day: 3|2")
	want(t, c, "SELECT _file FROM own", "_file: mine")
	wantError(t, c, "SELECT _file FROM pg_class", sqlerr.UndefinedColumn)

	// A path tells the values of the partition's columns.
	c.Must(`CREATE ROLE ann; GRANT SELECT (n) ON t TO ann; CREATE VIEW v AS SELECT right(_file, 5) AS name FROM t; GRANT SELECT ON v TO ann;
SET ROLE ann`)
	wantError(t, c, "SELECT n, _file FROM t", sqlerr.InsufficientPrivilege)
	want(t, c, "SELECT DISTINCT name FROM v", "name: a.csv b.csv")
	c.Must("RESET ROLE; GRANT SELECT ON t TO ann; ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON t USING (n = 3); SET ROLE ann")
	want(t, c, "SELECT right(_file, 5) AS name FROM t", "name: b.csv")
}
