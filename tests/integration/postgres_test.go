//go:build integration

package integration

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/cases"
	"github.com/pail/pail/tests/internal/pgserver"
	"github.com/pail/pail/tests/internal/sqltest"
)

// TestPostgres starts one server, on which each subtest has a database of its own.
func TestPostgres(t *testing.T) {
	english := "LOCALE '" + pgserver.English(t) + "'"
	config, err := pgconn.ParseConfig(pgserver.Start(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		name, database string
		run            func(*upstream)
	}{
		{name: "cases", run: upstreamCases},
		{name: "types", run: upstreamTypes},
		{name: "enums", run: upstreamOwnOrders},
		{name: "import", run: upstreamImport},
		{name: "mount", run: upstreamMount},
		{name: "drift", run: upstreamDrift},
		{name: "hostile", run: upstreamHostileText},
		{name: "logins", run: upstreamLogins},
		{name: "pushdown", run: upstreamPushdown},
		{name: "merging", run: upstreamMerging},
		{name: "lake", run: upstreamBesideLake},
		{name: "collations", run: upstreamCollations},
		{name: "encoding", database: "ENCODING 'WIN1252' LOCALE 'C'", run: upstreamEncoding},
		{name: "hashes", run: upstreamHashes},
		{name: "partitions", run: upstreamPartitions},
		{name: "rights", run: upstreamPartitionRights},
		{name: "snapshot", run: upstreamSnapshot},
		{name: "isolation", run: upstreamIsolation},
		{name: "reload", run: upstreamReload},
		{name: "pool", run: upstreamPool},
		{name: "cancel", run: upstreamCancel},
		{name: "outage", run: upstreamOutage},
	} {
		t.Run(test.name, func(t *testing.T) {
			create := fmt.Sprintf("CREATE DATABASE %q TEMPLATE template0 %s", test.name, cmp.Or(test.database, english))
			connectUpstream(t, config, "postgres").exec(create)
			test.run(connectUpstream(t, config, test.name))
		})
	}
}

// upstream is a connection to one database of the real server.
type upstream struct {
	*testing.T
	config *pgconn.Config
	conn   *pgconn.PgConn
}

func connectUpstream(t *testing.T, config *pgconn.Config, database string) *upstream {
	t.Helper()
	u := &upstream{T: t, config: config.Copy()}
	u.config.Database, u.config.RuntimeParams = database, map[string]string{"client_encoding": "UTF8", "TimeZone": "UTC"}
	var err error
	if u.conn, err = pgconn.ConnectConfig(t.Context(), u.config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = u.conn.Conn().Close() })
	return u
}

// exec returns the last result's rows as sqltest spells them, sorted.
func (u *upstream) exec(sql string) []string {
	u.Helper()
	results, err := u.conn.Exec(u.Context(), sql).ReadAll()
	if err != nil {
		u.Fatalf("%s\n%v", sql, err)
	}
	var result sqltest.Result
	for _, row := range results[len(results)-1].Rows {
		values := make([]*string, len(row))
		for i, value := range row {
			if value != nil {
				values[i] = new(string(value))
			}
		}
		result.Rows = append(result.Rows, values)
	}
	return result.SortedLines()
}

// await polls until a query gives one value.
func (u *upstream) await(sql, want string) {
	u.Helper()
	for deadline := time.Now().Add(10 * time.Second); strings.Join(u.exec(sql), " ") != want; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("%s gives %q, want %s", sql, u.exec(sql), want)
		}
	}
}

// pailBackends counts pail's connections to the database. It lacks its last condition.
const pailBackends = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pail' AND "

// server defines the database as server "up", with any further options.
func (u *upstream) server(options ...string) string {
	return fmt.Sprintf(`CREATE SERVER up FOREIGN DATA WRAPPER postgres_fdw OPTIONS (%s);
		CREATE USER MAPPING FOR PUBLIC SERVER up OPTIONS (user 'pail');`,
		strings.Join(append(options, fmt.Sprintf("host '127.0.0.1', port '%d', dbname '%s'", u.config.Port, u.config.Database)), ", "))
}

const importPublic = "IMPORT FOREIGN SCHEMA public FROM SERVER up INTO public"

// pail starts an engine that has imported the tables, and checks every layout that a plan claims.
func (u *upstream) pail(options ...string) *sqltest.Conn {
	u.Helper()
	return sqltest.OpenWith(u, engine.Config{Threads: 4}, u.server(options...)+importPublic).Connect(u, "pail.verify_properties=on", "pail.broadcast_threshold=0")
}

func (u *upstream) wantRows(c *sqltest.Conn, sql string, want ...string) {
	u.Helper()
	if result := c.Run(sql); result.Err != nil || !slices.Equal(result.SortedLines(), want) {
		u.Errorf("%s\ngot %.500s\nwant %.500s", sql, result, strings.Join(want, "\n"))
	}
}

// same compares pail's answer with the server's own.
func (u *upstream) same(c *sqltest.Conn, sql string) {
	u.Helper()
	u.wantRows(c, sql, u.exec(sql)...)
}

func (u *upstream) wantError(result sqltest.Result, code sqlerr.Code, words ...string) {
	u.Helper()
	if result.Err == nil || result.Err.Code != code || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(result.String(), w) }) {
		u.Errorf("got %.500s, want %s with %q", result, code, words)
	}
}

func (u *upstream) facts(c *sqltest.Conn, sql string) sqltest.Facts {
	u.Helper()
	facts, err := c.Facts(sql)
	if err != nil {
		u.Fatalf("%s\n%v", sql, err)
	}
	return facts
}

// upstreamCases copies a folder's lake to the server, and runs the folder's cases on those tables. PAIL_CASES names another folder.
func upstreamCases(u *upstream) {
	folder := cmp.Or(os.Getenv("PAIL_CASES"), "../cases/sql")
	lake := sqltest.Open(u, folder+"/lake")
	c := lake.Connect(u)
	for _, name := range lake.Engine.Tables() {
		columns := c.Must(`SELECT string_agg(format('%I %s', attname, format_type(atttypid, atttypmod)), ', ' ORDER BY attnum)
			FROM pg_attribute WHERE attrelid = '` + name + `'::regclass`)
		u.exec("CREATE TABLE " + name + " (" + *columns.Rows[0][0] + ")")
		var rows strings.Builder
		for _, line := range c.Must("TABLE " + name).Lines() {
			rows.WriteString(strings.NewReplacer(`\\`, `\\`, `\e`, "").Replace(line) + "\n")
		}
		if _, err := u.conn.CopyFrom(u.Context(), strings.NewReader(rows.String()), "COPY "+name+" FROM STDIN (DELIMITER '|')"); err != nil {
			u.Fatal(err)
		}
	}
	u.exec("ANALYZE")
	cases.RunAfter(u.T, folder, u.server()+importPublic)
	u.await(pailBackends+"true", "0")
}
