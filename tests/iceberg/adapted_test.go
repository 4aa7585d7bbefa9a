package iceberg

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/tests/internal/sqltest"
)

// storedTypes returns the types that the current schema of a data directory's one table has, as other engines see them.
func storedTypes(t *testing.T, dataDir string) string {
	t.Helper()
	hint := filesIn(t, dataDir, "version-hint.text")[0]
	var document struct {
		Schemas []struct {
			Fields []struct{ Type json.RawMessage }
		}
	}
	must(t, json.Unmarshal([]byte(sqltest.ReadFile(t, filepath.Dir(hint)+"/v"+sqltest.ReadFile(t, hint)+".metadata.json")), &document))
	var names []string
	for _, f := range document.Schemas[len(document.Schemas)-1].Fields {
		var nested struct{ Type string }
		if json.Unmarshal(f.Type, &nested) != nil {
			must(t, json.Unmarshal(f.Type, &nested.Type))
		}
		names = append(names, nested.Type)
	}
	return strings.Join(names, "|")
}

func TestComputedNumericsAreDecimalsAndStillTakeAnyValue(t *testing.T) {
	dataDir := t.TempDir()
	c := open(t, dataDir).Connect(t)
	c.Must(`CREATE TABLE t WITH (sorted_by = 'total') AS
		SELECT k, coalesce(sum(price), 0) AS total, 'NaN'::numeric AS odd FROM (VALUES (1, 1.25), (1, 2.25), (2, NULL)) v(k, price) GROUP BY k`)
	for _, step := range []struct{ sql, stored, rows string }{
		{`SELECT`, "decimal(38, 2)", "0 3.50"},
		{`INSERT INTO t VALUES (3, 7.1), (4, 8.12000), (5, NULL)`, "decimal(38, 2)", `0 3.50 7.1 8.12000 \N`},
		{`UPDATE t SET total = 0.0001 WHERE k >= 4`, "decimal(38, 4)", "0 0.0001 0.0001 3.50 7.1"},
		{`DELETE FROM t WHERE k > 1; INSERT INTO t VALUES (6, 1e30)`, "decimal(38, 4)", "1000000000000000000000000000000 3.50"},
		{`INSERT INTO t VALUES (7, 1e-20)`, "string", "0.00000000000000000001 1000000000000000000000000000000 3.50"},
	} {
		c.Must(step.sql)
		if got := storedTypes(t, dataDir); got != "int|"+step.stored+"|string" {
			t.Errorf("after %s, the table stores %s", step.sql, got)
		}
		for _, c := range []*sqltest.Conn{c, open(t, copyOf(t, dataDir)).Connect(t)} {
			wantRows(t, c, `SELECT total FROM t`, step.rows)
			wantRows(t, c, `SELECT k, pg_typeof(total) FROM t WHERE total = 3.5`, "1|numeric")
		}
	}
}

func TestALaterRowGroupMayNeedAWiderDecimal(t *testing.T) {
	dataDir := t.TempDir()
	c := open(t, dataDir).Connect(t)
	c.Must(`CREATE TABLE t AS SELECT g, CASE WHEN g < 300000 THEN g * 0.5 ELSE 0.125 END AS x FROM generate_series(1, 300000) g`)
	if got := storedTypes(t, dataDir); got != "int|decimal(38, 3)" {
		t.Errorf("the table stores %s", got)
	}
	wantRows(t, c, `SELECT x FROM t WHERE x < 1`, "0.125 0.5")
	wantFiles(t, dataDir, ".parquet", 1)

	c.Must(`DELETE FROM t WHERE g > 2; ALTER TABLE t SET (partitioned_by = 'x'); INSERT INTO t VALUES (0, 'NaN')`)
	wantRows(t, c, `SELECT x FROM t`, "0.5 1.0 NaN")
}

func TestNestedColumnsStayNested(t *testing.T) {
	lake, dataDir := t.TempDir(), t.TempDir()
	writeNested(t, filepath.Join(lake, "source.parquet"))
	c := sqltest.OpenWith(t, engine.Config{Lake: lake, DataDir: dataDir}).Connect(t)
	const query = `WITH s AS (TABLE source) SELECT id, who, items, tags, items -> 0 AS first, who || '{}' AS changed FROM s`
	want := rows(c, query)
	c.Must(`CREATE TABLE t AS ` + query)
	c.Must(`COPY (` + strings.TrimSuffix(query, `, who || '{}' AS changed FROM s`) + ` FROM s) TO '` + lake + `/copied' (FORMAT parquet)`)
	if got := storedTypes(t, dataDir); got != "long|struct|list|map|struct|string" {
		t.Errorf("the table stores %s", got)
	}
	wantRows(t, c, `TABLE t`, want)
	wantRows(t, c, `SELECT *, who FROM copied`, want)
	for _, table := range []string{"t", "copied"} {
		wantRows(t, c, `SELECT (who).age + 1, (first).price FROM `+table+` WHERE id = 1`, "31|1.5")
	}

	c.Must(`INSERT INTO t (id, who, tags) VALUES (3, '{"age": 4.0}', '{"z": 1}')`)
	wantRows(t, c, `SELECT who, who -> 'age', tags FROM t WHERE id = 3`, `{"age": 4.0}|4.0|{"z": 1}`)
	c.Must(`UPDATE t SET who = who || '{"pet": "cat"}', items = 'null' WHERE id = 1`)
	wantRows(t, c, `SELECT who, items FROM t WHERE id = 1`, `{"age": 30, "pet": "cat", "name": "Ann"}|null`)
	if got := storedTypes(t, dataDir); got != "long|string|string|map|struct|string" {
		t.Errorf("after values that do not fit, the table stores %s", got)
	}
}

func writeNested(t *testing.T, path string) {
	t.Helper()
	field := func(name string, of arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: of, Nullable: true}
	}
	schema := arrow.NewSchema([]arrow.Field{
		field("id", arrow.PrimitiveTypes.Int64),
		field("who", arrow.StructOf(field("name", arrow.BinaryTypes.String), field("age", arrow.PrimitiveTypes.Int16))),
		field("items", arrow.ListOf(arrow.StructOf(field("price", arrow.PrimitiveTypes.Float64), field("day", arrow.FixedWidthTypes.Date32)))),
		field("tags", arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32)),
	}, nil)
	records, err := array.TableFromJSON(memory.DefaultAllocator, schema, []string{`[
		{"id": 1, "who": {"name": "Ann", "age": 30}, "items": [{"price": 1.5, "day": "2024-02-29"}, null], "tags": [{"key": "a", "value": 1}]},
		{"id": 2, "who": null, "items": [], "tags": []}]`})
	must(t, err)
	var file bytes.Buffer
	must(t, pqarrow.WriteTable(records, &file, 100, nil, pqarrow.DefaultWriterProps()))
	must(t, os.WriteFile(path, file.Bytes(), 0o644))
}
