//go:build integration

package integration

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

func upstreamTypes(u *upstream) {
	u.exec(`CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE TYPE pair AS (a int, b text);
		CREATE DOMAIN price AS numeric(9, 2); CREATE DOMAIN dear AS price; CREATE DOMAIN list AS int[]; CREATE TABLE named ()`)
	for i, column := range []struct{ declared, local, values string }{
		{"bool", "boolean", "t;f"},
		{"int2", "smallint", "-32768;32767"},
		{"int4", "integer", "-2147483648;7"},
		{"int8", "bigint", "-9223372036854775808;9223372036854775807"},
		{"float4", "real", "0.1;-0;NaN;Infinity"},
		{"float8", "double precision", "0.1;1e300;NaN;-Infinity"},
		{"numeric", "numeric", "0;1.50;-0.001;1e15;9999999999999999;1e16;12345678901234567890.123;1e-20;0.00000000000000000000;NaN;Infinity;-Infinity;10000"},
		{"numeric(15,2)", "numeric(15,2)", "0;-0.01;1234567890123.45;10000;NaN"},
		{"text", "text", ";é😀;a|b"},
		{"varchar(5)", "character varying(5)", "a ;a"},
		{"char(4)", "character(4)", "a;a b;"},
		{"name", "name", "a;B"},
		{`"char"`, `"char"`, "a;"},
		{"bytea", "bytea", `\x00ff;\x`},
		{"uuid", "uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		{"date", "date", "2024-02-29;0044-03-15 BC;infinity;-infinity"},
		{"time(3)", "time(3) without time zone", "00:00;24:00;12:34:56.789"},
		{"timetz", "time with time zone", "12:00+05:30;12:00-08"},
		{"timestamp", "timestamp without time zone", "1969-12-31 23:59:59.999999;20000-01-01;infinity;-infinity"},
		{"timestamptz", "timestamp with time zone", "2024-03-31 01:30+02;infinity"},
		{"interval", "interval", "1 year 2 days 00:00:03.5;-1 mon"},
		{"json", "json", `{"b": 1,  "a": 2}`},
		{"jsonb", "jsonb", `{"b": 1.50, "a": [null]};"x"`},
		{"jsonpath", "jsonpath", "$.a[*] ? (@ > 1)"},
		{"oid", "oid", "4294967295"},
		{"bit(3)", "bit(3)", "101"},
		{"varbit", "bit varying", ";100000001"},
		{"int4[]", "integer[]", "{};{1,NULL};[0:1][1:1]={{1},{2}}"},
		{"varchar(3)[]", "character varying(3)[]", `{a,"b c"}`},
		{"dear", "numeric(9,2)", "1.5"},
		{"dear[]", "numeric(9,2)[]", "{1.5}"},
		{"list", "integer[]", "{1}"},
		{"list[]", "text[]", `{"{1,2}"}`},
		{"mood", "mood", "sad;glad"},
		{"mood[]", "mood[]", "{sad,NULL}"},
		{"inet", "inet", "10.0.0.1;10.0.0.0/8;9.0.0.1;::1"},
		{"inet[]", "inet[]", "{10.0.0.1}"},
		{"cidr", "cidr", "10/8;9/8"},
		{"pair", "text", "(1,a);(,)"},
		{"int4range", "int4range", "[1,3);empty;[10,);(,2]"},
		{"nummultirange", "nummultirange", "{};{[1.0,2),(3,)}"},
		{"box[]", "text", "{(1,1),(0,0)}"},
		{"regclass", "text", "pg_class"},
		{"int2vector", "text", "1 2"},
	} {
		name := fmt.Sprint("t", i)
		u.exec(fmt.Sprintf("CREATE TABLE %s (v %s); INSERT INTO %[1]s VALUES (NULL), ($x$%[3]s$x$)", name, column.declared, strings.ReplaceAll(column.values, ";", "$x$), ($x$")))
		defer func() {
			c := sqltest.Open(u, "", u.server()+"IMPORT FOREIGN SCHEMA public LIMIT TO ("+name+") FROM SERVER up INTO public").Connect(u)
			u.wantRows(c, "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '"+name+"'::regclass", column.local)
			u.same(c, "TABLE "+name)
			u.same(c, "SELECT count(v) FROM "+name)
			if strings.HasPrefix(column.local, "json") || strings.HasPrefix(column.local, "text") && column.declared != "text" {
				return
			}
			// The same rows, copied here, say what each test means to pail.
			c.Must("CREATE TEMP TABLE copied AS TABLE " + name)
			for value := range strings.SplitSeq(column.values, ";") {
				for _, test := range []string{"=", "<", ">="} {
					where := fmt.Sprintf(" WHERE v %s $x$%s$x$", test, value)
					u.wantRows(c, "SELECT count(*) FROM "+name+where, c.Must("SELECT count(*) FROM copied"+where).Lines()...)
					u.wantRows(c, "SELECT v FROM "+name+where, c.Must("SELECT v FROM copied"+where).SortedLines()...)
				}
			}
		}()
	}
}

// upstreamOwnOrders has the types whose order is not that of their text.
func upstreamOwnOrders(u *upstream) {
	u.exec(`CREATE TYPE size AS ENUM ('small', 'medium', 'large'); CREATE TABLE t (s size, ip inet, r numrange) PARTITION BY LIST (s);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN ('small'); CREATE TABLE t2 PARTITION OF t DEFAULT;
INSERT INTO t VALUES ('small', '9.0.0.1', '[9,10)'), ('large', '10.0.0.1', '[10,11)'), ('medium', '10.0.0.1/8', '[10.0,11.0)'), (NULL, NULL, NULL)`)
	imported := u.pail()
	mounted := sqltest.Open(u, "", u.server()+"CALL pail.mount('up')").Connect(u)
	check := func() {
		for _, sql := range []string{
			"SELECT min(s), max(s), min(ip), max(ip), count(DISTINCT r) FROM t", "SELECT ip FROM t WHERE s > 'small'",
			"SELECT s FROM t WHERE s IN ('small', 'large') AND ip << '10/7'", "SELECT s FROM t ORDER BY s LIMIT 2",
			"SELECT s FROM t ORDER BY r, ip LIMIT 2", "SELECT a.s, b.s FROM t a JOIN t b ON a.s < b.s OR a.r = b.r", "SELECT s, count(*) FROM t GROUP BY s",
		} {
			u.same(imported, sql)
			u.same(mounted, sql)
		}
	}
	check()
	u.exec("ALTER TYPE size ADD VALUE 'tiny' BEFORE 'small'")
	u.exec("INSERT INTO t VALUES ('tiny')")
	check()
	u.same(imported, "SELECT enum_range(NULL::size), count(*) FROM t WHERE s < 'small'::size")
	u.wantError(imported.Run("SELECT * FROM t WHERE s = 'huge'"), sqlerr.InvalidTextRepresentation)
}

func upstreamImport(u *upstream) {
	u.exec(`CREATE SCHEMA shop; CREATE TABLE shop.a (id int NOT NULL, gone int, "Name" varchar(9)); ALTER TABLE shop.a DROP gone;
		INSERT INTO shop.a VALUES (1, 'x'); CREATE VIEW shop.v AS TABLE shop.a; CREATE MATERIALIZED VIEW shop.m AS TABLE shop.a;
		CREATE TABLE shop.p (id int) PARTITION BY LIST (id); CREATE TABLE shop.p1 PARTITION OF shop.p DEFAULT; CREATE SEQUENCE shop.s;
		CREATE TABLE shop.bare (); INSERT INTO shop.bare DEFAULT VALUES`)
	c := sqltest.Open(u, "../cases/sql/lake", u.server()).Connect(u)
	c.Must(`CREATE SCHEMA whole; CREATE SCHEMA chosen; CREATE SCHEMA rest; CREATE SCHEMA shop;
		IMPORT FOREIGN SCHEMA shop FROM SERVER up INTO whole;
		IMPORT FOREIGN SCHEMA shop LIMIT TO (a, p1, absent) FROM SERVER up INTO chosen;
		IMPORT FOREIGN SCHEMA shop EXCEPT (a, bare, p) FROM SERVER up INTO rest;
		CREATE FOREIGN TABLE shop.a () SERVER up;
		CREATE FOREIGN TABLE wider (n bigint OPTIONS (column_name 'id'), "Name" text) SERVER up OPTIONS (schema_name 'shop', table_name 'v')`)
	u.wantRows(c, "SELECT string_agg(ftrelid::regclass::text, ' ' ORDER BY ftrelid::regclass::text) FROM pg_foreign_table",
		"chosen.a chosen.p1 rest.m rest.v shop.a whole.a whole.bare whole.m whole.p whole.v wider")
	u.wantRows(c, "SELECT column_name, is_nullable FROM information_schema.columns WHERE table_schema = 'chosen' AND table_name = 'a'", "Name|YES", "id|NO")
	u.wantRows(c, "SELECT attname FROM pg_attribute WHERE attrelid = 'shop.a'::regclass", "Name", "id")
	u.wantRows(c, "SELECT *, pg_typeof(n) FROM shop.a, rest.m, wider, whole.bare", "1|x|1|x|1|x|bigint")
	u.wantRows(c, "SELECT count(*) FROM wider JOIN generate_series(1, 3) g ON g = n, customers", c.Must("SELECT count(*) FROM customers").Lines()...)
	u.wantError(c.Run("IMPORT FOREIGN SCHEMA nowhere FROM SERVER up INTO whole"), "HV00Q", "nowhere")
	u.wantError(c.Run("IMPORT FOREIGN SCHEMA shop FROM SERVER up INTO rest"), "42P07")
	u.wantError(c.Run("TABLE rest.a"), "42P01")
	for _, write := range []string{"INSERT INTO whole.a VALUES (2)", "UPDATE whole.a SET id = 2", "DELETE FROM whole.a", "TRUNCATE whole.a"} {
		u.wantError(c.Run(write), "0A000", "up")
	}
}

func upstreamDrift(u *upstream) {
	u.exec("CREATE TABLE t (a int, b int, c varchar(3), d int); INSERT INTO t VALUES (1, 2, 'c', 4); CREATE TABLE gone (a int)")
	c := u.pail()
	u.same(c, "TABLE t")
	u.same(c, "TABLE gone")
	u.exec("ALTER TABLE t ALTER b TYPE float4, ALTER c TYPE varchar(4), DROP d, ADD e int; DROP TABLE gone")
	u.wantRows(c, "SELECT a FROM t", "1")
	u.wantError(c.Run("SELECT b FROM t"), "42804", `"b"`, "integer", "real")
	u.wantError(c.Run("SELECT max(c) FROM t"), "42804", `"c"`)
	u.wantError(c.Run("SELECT a FROM t WHERE d = 4"), "42703", `"d"`)
	u.wantError(c.Run("TABLE gone"), "42P01", `server "up"`, "gone")
	u.await(pailBackends+"state <> 'idle'", "0")
}

func upstreamHostileText(u *upstream) {
	const schema, name, column = `"s""; DROP TABLE kept; --"`, `"t'%s\ $1 ""x"`, `"c"" , %s $2 --"`
	const value = `$v$'); DROP TABLE kept; -- \' %s $1$v$`
	table := schema + "." + name
	u.exec(fmt.Sprintf(`CREATE TABLE kept (); CREATE SCHEMA %s; CREATE TABLE %s (%s text) PARTITION BY LIST (%[3]s);
		CREATE TABLE %[1]s."p""1" PARTITION OF %[2]s FOR VALUES IN (%[4]s, 'a'', ''b', 'NULL'); CREATE TABLE %[1]s.rest PARTITION OF %[2]s DEFAULT;
		INSERT INTO %[2]s VALUES (%[4]s), ('a'', ''b'), ('a'), ('NULL'), (NULL)`, schema, table, column, value))
	c := u.pail()
	c.Must(fmt.Sprintf("CREATE SCHEMA %s; IMPORT FOREIGN SCHEMA %[1]s FROM SERVER up INTO %[1]s", schema))
	for _, sql := range []string{
		"TABLE %[1]s", "SELECT * FROM %s WHERE %s = %s", "SELECT %[2]s || %[3]s, count(*) FROM %[1]s WHERE %[2]s IN (%[3]s, 'a') GROUP BY 1",
		"SELECT * FROM %s WHERE %s IS NULL", "SELECT count(*) OVER (PARTITION BY %[2]s) FROM %[1]s",
	} {
		sql, _, _ = strings.Cut(fmt.Sprintf(sql, table, column, value), "%!(EXTRA")
		u.same(c, sql)
	}
	u.exec("TABLE kept")
}

func upstreamLogins(u *upstream) {
	const password = `hu'sh \ x`
	u.exec(`CREATE ROLE guarded LOGIN PASSWORD $$` + password + `$$; CREATE VIEW who AS SELECT current_user::text AS name; GRANT SELECT ON who TO guarded`)
	rules := u.exec("SHOW hba_file")[0]
	if err := os.WriteFile(rules, []byte("host all guarded 127.0.0.1/32 scram-sha-256\nhost all all 127.0.0.1/32 trust\n"), 0o600); err != nil {
		u.Fatal(err)
	}
	u.exec("SELECT pg_reload_conf()")
	u.await("SELECT pg_conf_load_time() > backend_start FROM pg_stat_activity WHERE pid = pg_backend_pid()", "t")

	passwords := filepath.Join(u.TempDir(), "pgpass")
	if err := os.WriteFile(passwords, []byte("*:*:*:*:"+strings.ReplaceAll(password, `\`, `\\`)+"\n"), 0o600); err != nil {
		u.Fatal(err)
	}
	u.Setenv("PGPASSWORD", password)
	u.Setenv("PGPASSFILE", passwords)
	u.Setenv("PGUSER", "guarded")
	u.Setenv("PGOPTIONS", "-c role=guarded")
	secret := filepath.Join(u.TempDir(), "password")
	mapping := ";CREATE USER MAPPING FOR pail SERVER up OPTIONS (user 'guarded', password_file '" + secret + "')"
	rotated := sqltest.Open(u, "", u.server()+importPublic+mapping).Connect(u)
	rotate := func(content string) {
		if err := os.WriteFile(secret, []byte(content+"\n"), 0o600); err != nil {
			u.Fatal(err)
		}
	}
	rotate("stale")
	u.wantError(rotated.Run("TABLE who"), "08001", "password authentication failed")
	rotate(password)
	u.wantRows(rotated, "TABLE who", "guarded")

	var log strings.Builder
	logged := engine.Config{Logger: slog.New(slog.NewTextHandler(&log, nil)), SlowQuery: time.Nanosecond}
	c := sqltest.OpenWith(u, logged, u.server()+importPublic).Connect(u)
	u.wantRows(c, "TABLE who", "pail")
	c.Must("CREATE USER MAPPING FOR CURRENT_USER SERVER up OPTIONS (user 'guarded')")
	u.wantError(c.Run("TABLE who"), "08001", "password authentication failed")

	shown := []sqltest.Result{c.Must("ALTER USER MAPPING FOR CURRENT_USER SERVER up OPTIONS (password 'hu''sh wrong')"), c.Run("TABLE who")}
	u.wantError(shown[1], "08001")
	c.Must("ALTER USER MAPPING FOR CURRENT_USER SERVER up OPTIONS (SET password $$" + password + "$$)")
	shown = append(shown, c.Server.Connect(u).Must("TABLE pg_stat_activity"))
	u.wantRows(c, "TABLE who", "guarded")
	for _, sql := range []string{"EXPLAIN (ANALYZE, VERBOSE) TABLE who", "TABLE pg_user_mappings", "TABLE pg_user_mapping", "TABLE pg_foreign_server"} {
		shown = append(shown, c.Must(sql))
	}
	c.Must("ALTER SERVER up OPTIONS (sslmode 'require', sslrootcert '" + passwords + ".absent')")
	shown = append(shown, c.Run("TABLE who"))
	u.wantError(shown[len(shown)-1], "08001")
	for _, result := range shown {
		if text := result.String(); strings.Contains(text, "'sh") {
			u.Errorf("the password is shown: %s", text)
		}
	}
	if text := log.String(); strings.Contains(text, "'sh") || !strings.Contains(text, "ALTER USER MAPPING") {
		u.Errorf("want the statements logged, without the password:\n%s", text)
	}
	c.Must("DROP USER MAPPING FOR PUBLIC SERVER up; DROP USER MAPPING FOR CURRENT_USER SERVER up")
	u.wantError(c.Run("TABLE who"), "42704", "user mapping")
}
