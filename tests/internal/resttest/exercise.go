package resttest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/tests/internal/sqltest"
)

// Exercise has pail and iceberg-go take turns at a table, and checks that both read the same rows.
// The server "house" must be the catalog.
func Exercise(t *testing.T, server *sqltest.Server, c *Catalog) {
	spec := iceberg.NewPartitionSpec(iceberg.PartitionField{SourceIDs: []int{2}, FieldID: 1000, Name: "kind", Transform: iceberg.IdentityTransform{}})
	c.Create("orders", []string{`id "long"`, `kind "string"`, `price "decimal(9, 2)"`, `day "date"`}, catalog.WithPartitionSpec(&spec))
	c.Append("orders", `[{"id": 1, "kind": "a", "price": "1.25", "day": "2024-02-29"}, {"id": 2, "kind": "a"}, {"id": 3, "kind": "b"}]`)
	conn, other := server.Connect(t), server.Connect(t)
	conn.Must("CREATE SCHEMA shop; IMPORT FOREIGN SCHEMA shop LIMIT TO (orders) FROM SERVER house INTO shop")
	reads := func(conn *sqltest.Conn, sql, rows string) {
		t.Helper()
		if got := strings.Join(conn.Must(sql).SortedLines(), " "); got != rows {
			t.Fatalf("%s\ngot  %s\nwant %s", sql, got, rows)
		}
	}
	holds := func(rows string) {
		t.Helper()
		reads(other, "TABLE shop.orders", rows)
		if got := c.Rows("orders", iceberg.AlwaysTrue{}); got != rows {
			t.Fatalf("iceberg-go reads %s\nwant %s", got, rows)
		}
	}
	fails := func(sql string, code sqlerr.Code) {
		t.Helper()
		if result := conn.Run(sql); result.Err == nil || result.Err.Code != code {
			t.Fatalf("%s\ngot %s\nwant %s", sql, result, code)
		}
	}
	holds(`1|a|1.25|2024-02-29 2|a|\N|\N 3|b|\N|\N`)

	conn.Must("INSERT INTO shop.orders VALUES (4, 'b', -4.75, '1969-12-31'), (5, NULL, NULL, NULL)")
	holds(`1|a|1.25|2024-02-29 2|a|\N|\N 3|b|\N|\N 4|b|-4.75|1969-12-31 5|\N|\N|\N`)
	if got := c.Rows("orders", iceberg.NewAnd(iceberg.EqualTo(iceberg.Reference("kind"), "b"), iceberg.GreaterThan(iceberg.Reference("id"), int64(3)))); got != "4|b|-4.75|1969-12-31" {
		t.Errorf("with pail's partition values and bounds, iceberg-go reads %q", got)
	}
	fails("INSERT INTO shop.orders (kind) VALUES ('a')", "23502")

	conn.Must("DELETE FROM shop.orders WHERE id IN (1, 4, 5)")
	conn.Must("UPDATE shop.orders SET kind = 'c' WHERE id = 3")
	conn.Must(`MERGE INTO shop.orders o USING (VALUES (3), (6)) v (id) ON o.id = v.id
		WHEN MATCHED THEN UPDATE SET price = 3.33 WHEN NOT MATCHED THEN INSERT VALUES (v.id, 'a')`)
	const settled = `2|a|\N|\N 3|c|3.33|\N 6|a|\N|\N`
	holds(settled)

	objects := len(c.bucket.Keys(""))
	conn.Must("BEGIN; INSERT INTO shop.orders VALUES (7, 'a'); SAVEPOINT s; DELETE FROM shop.orders WHERE id <> 2")
	reads(conn, "SELECT id FROM shop.orders", "2")
	conn.Must("ROLLBACK TO s")
	reads(conn, "SELECT id FROM shop.orders", "2 3 6 7")
	holds(settled)
	if conn.Must("ROLLBACK"); len(c.bucket.Keys("")) != objects {
		t.Errorf("a rollback left objects: %q", c.bucket.Keys(""))
	}

	// An append survives another writer's commit, and a delete does not.
	conn.Must("BEGIN; INSERT INTO shop.orders VALUES (7, 'a')")
	c.Append("orders", `[{"id": 8, "kind": "a"}]`)
	conn.Must("COMMIT")
	conn.Must("BEGIN; DELETE FROM shop.orders WHERE id = 2")
	c.Append("orders", `[{"id": 9, "kind": "b"}]`)
	fails("COMMIT", sqlerr.SerializationFailure)
	holds(settled + ` 7|a|\N|\N 8|a|\N|\N 9|b|\N|\N`)

	conn.Must("SET pail.insert_mode = overwrite_partitions; INSERT INTO shop.orders VALUES (1, 'a'); RESET pail.insert_mode")
	holds(`1|a|\N|\N 3|c|3.33|\N 9|b|\N|\N`)

	conn.Must("BEGIN; INSERT INTO shop.orders VALUES (2, 'a')")
	c.AddColumn("orders", "note")
	fails("COMMIT", sqlerr.SerializationFailure)
	conn.Must("BEGIN; TRUNCATE shop.orders; INSERT INTO shop.orders (id, note) VALUES (1, 'gone'), (2, 'new'); DELETE FROM shop.orders WHERE id = 1; COMMIT")
	holds(`2|\N|\N|\N|new`)

	first := c.Load("orders").Metadata().Snapshots()[0]
	reads(conn, "SELECT count(*) FROM iceberg_snapshots('shop.orders')", "10")
	reads(conn, fmt.Sprintf("SELECT id FROM read_iceberg('shop.orders', snapshot_id => %d)", first.SnapshotID), "1 2 3")

	fails("IMPORT FOREIGN SCHEMA absent FROM SERVER house INTO shop", sqlerr.InvalidSchemaName)
	c.Drop("orders")
	fails("TABLE shop.orders", sqlerr.UndefinedTable)
}
