package shortcuts

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/pail/pail/tests/internal/nestedtest"
	"github.com/pail/pail/tests/internal/sqltest"
)

func optional(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

// randomJSON returns a value of a type, with nulls at every depth.
func randomJSON(r *rand.Rand, t arrow.DataType) string {
	if r.IntN(6) == 0 {
		return "null"
	}
	var parts []string
	switch t := t.(type) {
	case *arrow.StructType:
		for _, f := range t.Fields() {
			parts = append(parts, fmt.Sprintf("%q: %s", f.Name, randomJSON(r, f.Type)))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case *arrow.ListType:
		for range r.IntN(4) {
			parts = append(parts, randomJSON(r, t.Elem()))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case *arrow.StringType:
		parts = []string{`"7"`, `""`, `"é"`, `"` + strings.Repeat("long", 40) + `"`}
	case *arrow.Float64Type:
		parts = []string{"-0.0", "1e20", "0.1", "3"}
	case *arrow.Date32Type:
		parts = []string{`"2024-02-29"`, `"1969-12-31"`}
	default:
		parts = []string{"-1", "70000", fmt.Sprint(r.IntN(100))}
	}
	return parts[r.IntN(len(parts))]
}

// writeNested writes a file whose member a has some type. Its pages and row groups are small, so that rows straddle them.
func writeNested(t *testing.T, path string, a arrow.DataType, rows int, more ...arrow.Field) {
	t.Helper()
	text, r := arrow.BinaryTypes.String, rand.New(rand.NewPCG(uint64(rows), 0))
	item := arrow.StructOf(optional("a", a), optional("in", arrow.StructOf(optional("Name", text), optional("0", text))))
	record := arrow.StructOf(append(more, optional("a", a), optional("item", item), optional("items", arrow.ListOf(item)), optional("tags", arrow.ListOf(text)))...)
	row := arrow.StructOf(optional("record", record), optional("items", arrow.ListOf(item)), optional("tags", arrow.ListOf(text)))
	var values []json.RawMessage
	for len(values) < rows {
		if value := randomJSON(r, row); value != "null" {
			values = append(values, json.RawMessage(value))
		}
	}
	list, _ := json.Marshal(values)
	table, err := array.TableFromJSON(memory.DefaultAllocator, arrow.NewSchema(row.Fields(), nil), []string{string(list)})
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	var file *os.File
	if err == nil {
		file, err = os.Create(path)
	}
	if err == nil {
		small := parquet.NewWriterProperties(parquet.WithDataPageSize(200), parquet.WithBatchSize(16), parquet.WithPageIndexEnabled(true))
		err = pqarrow.WriteTable(table, file, 150, small, pqarrow.DefaultWriterProps())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func nestedLake(t *testing.T) string {
	lake, number := t.TempDir(), arrow.PrimitiveTypes
	writeNested(t, lake+"/widened/1.parquet", number.Int32, 200, optional("ratio", number.Float64), optional("day", number.Date32))
	writeNested(t, lake+"/widened/2.parquet", number.Int64, 30)
	writeNested(t, lake+"/drifted/1.parquet", number.Int32, 20)
	writeNested(t, lake+"/drifted/2.parquet", arrow.BinaryTypes.String, 21)
	return lake
}

func TestPartsOfNestedColumnsGiveWhatTheWholeDoes(t *testing.T) {
	t.Parallel()
	c := sqltest.OpenWithCache(t, 0, nestedLake(t)).Connect(t, "TimeZone=Asia/Tokyo", "DateStyle=German")
	for _, table := range []string{"widened", "drifted"} {
		if divided := nestedtest.Compare(t, c, table); divided < 100 {
			t.Errorf("only %d queries of %s read parts", divided, table)
		}
	}
	for _, lake := range []string{"../../sources/internal/orc/testdata", "../cases/iceberg/lake"} {
		c, divided := sqltest.Open(t, lake).Connect(t), 0
		for _, table := range c.Must("SELECT quote_ident(tablename) FROM pg_tables WHERE schemaname = 'public'").Lines() {
			divided += nestedtest.Compare(t, c, table)
		}
		if divided == 0 {
			t.Errorf("no query of %s read parts", lake)
		}
	}
}

func TestScansReadOnlyTheMembersThatAreUsed(t *testing.T) {
	t.Parallel()
	c := sqltest.Open(t, nestedLake(t)).Connect(t)
	for sql, want := range map[string]string{
		"SELECT record -> 'item' ->> 'a' FROM widened":                                    "record.item.a",
		"SELECT (record).item.in.name FROM widened WHERE (record).a > 0":                  "record.a,record.item.in.Name",
		"SELECT record['item']['a'], record ? 'tags' FROM widened":                        "record{item{a} tags{}}",
		"SELECT sum((e).a) FROM widened, jsonb_array_elements(items) e":                   "items[].a",
		"SELECT e -> 'a' FROM widened, jsonb_array_elements(record -> 'items') e":         "record{items{a}}",
		"SELECT r.* FROM widened, jsonb_to_recordset(items) r (a int)":                    "items{a}",
		"SELECT r.* FROM widened, jsonb_to_recordset(items) r (a int8)":                   "items[].a",
		"SELECT jsonb_array_length(items), items -> -1 ->> 'a' FROM widened":              "items[],items[].a",
		`SELECT count(*) FROM widened WHERE record @> '{"a": 7, "item": {"a": 3}}'`:       "record.a,record.item.a",
		`SELECT count(*) FROM widened WHERE items @> '[{"a": 7}]' OR record -> 'a' = '7'`: "items[].a,record.a",
		`SELECT record @> '{"a": 7}' FROM widened`:                                        "record{a}",
		"SELECT (SELECT sum((e).a) FROM jsonb_array_elements(items) e) FROM widened":      "items[].a",
		"SELECT record ->> 'a', record FROM widened":                                      "record,record.a",
		"SELECT record ->> 'a' FROM drifted":                                              "record{a}",
		"SELECT (SELECT max((record).a) FROM widened), min((record).day) FROM widened":    "record.a,record.day",
		"SELECT record ->> 'a' FROM widened WHERE (record ->> 'a')::int8 > 10_000_000_0":  "record.a",
	} {
		if facts, err := c.Facts(sql); err != nil || strings.Join(facts.Reads, ";") != want {
			t.Errorf("%s\nreads %q, %v; want %s", sql, facts.Reads, err, want)
		}
	}
	if facts, _ := c.Facts("SELECT count(*) FROM widened WHERE (record).a > 70000"); facts.Files != 0 {
		t.Errorf("a member's bounds left %d files", facts.Files)
	}
}

func TestMemberHasItsOwnType(t *testing.T) {
	t.Parallel()
	c := sqltest.Open(t, nestedLake(t)).Connect(t)
	got := c.Must("SELECT (record).a, (record).ratio, (record).day, (record).tags, (record).item, (items[1]).in.name FROM widened")
	want := c.Must(`SELECT r.*, items #>> '{1,in,Name}' AS name
		FROM widened, jsonb_to_record(record) AS r (a int8, ratio float8, day date, tags text[], item jsonb)`)
	if got.Header() != want.Header() || !slices.Equal(got.SortedLines(), want.SortedLines()) {
		t.Errorf("got %.300s\nwant %.300s", got, want)
	}
	for sql, code := range map[string]string{"SELECT (record).absent FROM widened": "42703", "SELECT ('{}'::jsonb).a": "42809"} {
		if got := c.Run(sql); got.Err == nil || string(got.Err.Code) != code {
			t.Errorf("%s: %s", sql, got)
		}
	}
}

func TestUnnestGivesAListsElements(t *testing.T) {
	t.Parallel()
	c := sqltest.Open(t, nestedLake(t)).Connect(t)
	got := c.Must("SELECT n, tag, other FROM widened, unnest(tags, (record).tags) WITH ORDINALITY AS u (tag, other, n) WHERE (record).a <> -1")
	want := c.Must(`SELECT n, tags[n], record -> 'tags' ->> (n - 1)::int FROM widened, generate_series(1, 3) n
		WHERE (record).a <> -1 AND n <= greatest(cardinality(tags), cardinality((record).tags))`)
	if len(want.Rows) < 100 || !slices.Equal(got.SortedLines(), want.SortedLines()) {
		t.Errorf("got %.300s\nwant %.300s", got, want)
	}
}
