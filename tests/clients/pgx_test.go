//go:build clients

package clients

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/pail/pail/tests/internal/pgserver"
)

func connect(t *testing.T, address string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })
	return conn
}

func execute(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
}

func values(t *testing.T, conn *pgx.Conn, sql string, args ...any) [][]any {
	t.Helper()
	rows, _ := conn.Query(t.Context(), sql, args...)
	all, err := pgx.CollectRows(rows, pgx.CollectableRow.Values)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return all
}

// agree runs a query that must have rows on two connections.
func agree(t *testing.T, got, want *pgx.Conn, sql string, args ...any) {
	t.Helper()
	printed := func(conn *pgx.Conn) (lines []string) {
		for _, row := range values(t, conn, sql, args...) {
			lines = append(lines, fmt.Sprintf("%v", row))
		}
		return lines
	}
	expected := printed(want)
	if difference := cmp.Diff(expected, printed(got)); difference != "" || len(expected) == 0 {
		t.Errorf("%s: %d rows wanted (-want +got):\n%s", sql, len(expected), difference)
	}
}

func TestBesidePostgreSQL(t *testing.T) {
	address, port := pgserver.Start(t), serve(t)
	postgres, ours := connect(t, address), connect(t, "host=127.0.0.1 user=pail port="+port)
	rows, err := os.ReadFile("../cases/clients/postgres.sql")
	if err != nil {
		t.Fatal(err)
	}
	execute(t, postgres, string(rows))

	t.Run("pgx", func(t *testing.T) { checkPgx(t, ours, postgres) })
	t.Run("catalog", func(t *testing.T) { checkCatalog(t, ours, postgres) })
	t.Run("defined types", func(t *testing.T) { checkDefinedTypes(t, ours, postgres) })
	t.Run("postgres_fdw", func(t *testing.T) {
		execute(t, postgres, "CREATE DATABASE importer")
		checkForeignTables(t, connect(t, address+" dbname=importer"), postgres, port)
	})
}

func checkPgx(t *testing.T, ours, postgres *pgx.Conn) {
	for _, mode := range []pgx.QueryExecMode{
		pgx.QueryExecModeCacheStatement, pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol,
	} {
		agree(t, ours, postgres, "SELECT * FROM kinds ORDER BY id", mode)
		agree(t, ours, postgres, "SELECT id, total FROM sales.orders WHERE status = $1 AND id = ANY ($2) ORDER BY 1", mode, "new", []int64{3, 4, 6})
		agree(t, ours, postgres, `SELECT 'r'::"char", 'pg_class'::regclass, pg_typeof(1), '1 2'::int2vector, '7'::xid, '{=r/pail}'::aclitem[], $1::oid`, mode, 16)
	}
	var tests []string
	for i, name := range strings.Fields("id flag small big single wide amount label raw born clock stamp instant uid nums words doc") {
		tests = append(tests, fmt.Sprintf("%s = $%d", name, i+1))
	}
	for _, row := range values(t, postgres, "SELECT * FROM kinds WHERE id < 3") {
		agree(t, ours, postgres, "SELECT id FROM kinds WHERE "+strings.Join(tests, " AND "), row...)
	}

	batch, total := &pgx.Batch{}, int64(0)
	for id := range 100 {
		batch.Queue("SELECT count(*) FROM sales.orders WHERE id <= $1", id).QueryRow(func(row pgx.Row) error {
			var n int64
			err := row.Scan(&n)
			total += n
			return err
		})
	}
	if err := ours.SendBatch(t.Context(), batch).Close(); err != nil || total != 4950 {
		t.Errorf("a batch summed to %d: %v", total, err)
	}
}

// checkDefinedTypes has pgx learn them from the catalog, and then send and read them in binary.
func checkDefinedTypes(t *testing.T, ours, postgres *pgx.Conn) {
	for _, conn := range []*pgx.Conn{ours, postgres} {
		execute(t, conn, `CREATE TYPE size AS ENUM ('small', 'large'); CREATE DOMAIN amount AS int CHECK (VALUE > 0);
CREATE TYPE item AS (s size, n amount, tags text[]);
CREATE TABLE stock (s size, sizes size[], n amount, i item, items item[], ip inet, net cidr, days daterange, free int8multirange);
INSERT INTO stock VALUES ('large', '{small,NULL}', 2, '(small,1,{a})', '{"(large,,)"}', '::1/64', '10/8', '[2024-01-01,)', '{[1,2],[5,9)}')`)
		for name := range strings.FieldsSeq("size _size amount item _item") {
			loaded, err := conn.LoadType(t.Context(), name)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			conn.TypeMap().RegisterType(loaded)
		}
		// Each value goes back in as the bytes that it came as.
		binary := []int16{pgx.BinaryFormatCode}
		read := conn.PgConn().ExecParams(t.Context(), "TABLE stock", nil, nil, nil, binary).Read()
		insert := "INSERT INTO stock VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)"
		if err := conn.PgConn().ExecParams(t.Context(), insert, read.Rows[0], nil, binary, nil).Read().Err; err != nil {
			t.Fatal(err)
		}
	}
	agree(t, ours, postgres, "TABLE stock")
	agree(t, ours, postgres, "SELECT count(*) FROM stock WHERE s > $1 AND $1 = ANY (sizes) AND i = $2::item", "small",
		pgtype.CompositeFields{"small", 1, []string{"a"}})
	if _, err := ours.Exec(t.Context(), "INSERT INTO stock (n) VALUES ($1)", 0); err == nil {
		t.Error("a parameter escaped its domain's constraint")
	}
	for _, conn := range []*pgx.Conn{ours, postgres} {
		execute(t, conn, "DROP TABLE stock")
	}
}

// checkCatalog holds each system relation, and each type, to PostgreSQL's.
func checkCatalog(t *testing.T, ours, postgres *pgx.Conn) {
	for _, row := range values(t, ours, "SELECT oid::regclass::text FROM pg_class WHERE oid < 16384") {
		// pail has no domains, and shows text for the three types that it lacks.
		agree(t, ours, postgres, `SELECT attname, attnotnull,
			CASE WHEN b.typname IN ('inet', 'pg_lsn') THEN 'text' WHEN b.typname = 'anyarray' THEN '_text' ELSE b.typname END
			FROM pg_attribute JOIN pg_type t ON t.oid = atttypid JOIN pg_type b ON b.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
			WHERE attrelid = $1::text::regclass AND attnum > 0 ORDER BY attnum`, row[0])
	}
	agree(t, ours, postgres, `SELECT oid, typname, typlen, typbyval, typtype, typcategory, typispreferred, typelem, typinput::text, typsend::text,
		typalign, typstorage, typcollation FROM pg_type WHERE oid = ANY ($1) ORDER BY 1`, values(t, ours, "SELECT array_agg(oid) FROM pg_type WHERE oid < 10000")[0]...)
	agree(t, ours, postgres, "SELECT * FROM pg_get_keywords() ORDER BY 1")
}

func checkForeignTables(t *testing.T, importer, postgres *pgx.Conn, port string) {
	execute(t, importer, `CREATE EXTENSION postgres_fdw;
		CREATE SERVER lake FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host '127.0.0.1', port '`+port+`', dbname 'pail');
		CREATE USER MAPPING FOR PUBLIC SERVER lake OPTIONS (user 'pail');
		CREATE SCHEMA sales;
		IMPORT FOREIGN SCHEMA public FROM SERVER lake INTO public;
		IMPORT FOREIGN SCHEMA sales LIMIT TO (orders) FROM SERVER lake INTO sales`)
	for _, change := range []string{"ANALYZE sales.orders", "ALTER SERVER lake OPTIONS (use_remote_estimate 'true')"} {
		execute(t, importer, change)
		for _, sql := range []string{
			"SELECT * FROM kinds ORDER BY id",
			"SELECT * FROM sales.orders WHERE id <> ALL ('{1,2}') AND placed_at > '2024-01-02' ORDER BY id DESC LIMIT 150",
			`SELECT "group", count(*), sum(total) FROM sales.orders o JOIN customers c ON c.id = customer_id GROUP BY 1 ORDER BY 1`,
		} {
			agree(t, importer, postgres, sql)
		}
	}
}
