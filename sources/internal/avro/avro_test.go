package avro

import (
	"bytes"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/format/formattest"
)

func encode(t testing.TB, schema string, values []any, options ...ocf.WriterOpt) []byte {
	var out bytes.Buffer
	w, err := ocf.NewWriter(&out, avro.MustParse(schema), options...)
	for i := 0; i < len(values) && err == nil; i++ {
		err = w.Encode(values[i])
	}
	if err == nil {
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func read(t *testing.T, data []byte, limit int) (header string, rows []string, err error) {
	f, err := formattest.Describe(t.Context(), Format{}, data)
	if err != nil {
		return "", nil, err
	}
	rows, err = formattest.Rows(t.Context(), f, nil, limit)
	return formattest.Header(f), rows, err
}

type example struct {
	schema     string
	value      any
	typ, shown string
}

func examples() []example {
	moment := time.Date(1969, 12, 31, 23, 59, 59, 250_000_000, time.UTC)
	logical := func(base, name string) string { return `{"type": "` + base + `", "logicalType": "` + name + `"}` }
	return []example{
		{`["null", "int"]`, nil, "integer", "NULL"},
		{`["int", "long"]`, int32(7), "bigint", "7"},
		{`"float"`, float32(0.1), "real", "0.1"},
		{`"bytes"`, []byte{0, 255}, "bytea", `\x00ff`},
		{`{"type": "enum", "name": "e", "symbols": ["a", "b"]}`, "b", "text", "b"},
		{`{"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2}`, big.NewRat(-3, 2), "numeric(30,2)", "-1.50"},
		{logical("int", "date"), time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC), "date", "1969-12-31"},
		{logical("int", "time-millis"), 90 * time.Second, "time without time zone", "00:01:30"},
		{logical("long", "timestamp-millis"), moment, "timestamp with time zone", "1969-12-31 23:59:59.25+00"},
		{logical("long", "local-timestamp-micros"), moment, "timestamp without time zone", "1969-12-31 23:59:59.25"},
		{logical("string", "uuid"), "00112233-4455-6677-8899-aabbccddeeff", "uuid", "00112233-4455-6677-8899-aabbccddeeff"},
		{`{"type": "array", "items": ["null", "long"]}`, []any{int64(1), nil}, "bigint[]", "{1,NULL}"},
		{`{"type": "map", "values": ` + logical("int", "date") + `}`, map[string]any{"k": time.Unix(0, 0).UTC()}, "jsonb", `{"k": "1970-01-01"}`},
		{`["string", "double"]`, 1.5, "jsonb", "1.5"},
		{
			`{"type": "record", "name": "node", "namespace": "x", "fields": [{"name": "next", "type": ["null", "node"]}]}`,
			map[string]any{"next": map[string]any{"next": nil}}, "jsonb", `{"next": {"next": null}}`,
		},
	}
}

func (e example) file(t testing.TB) []byte {
	return encode(t, `{"type": "record", "name": "row", "fields": [{"name": "v", "type": `+e.schema+`}]}`, []any{map[string]any{"v": e.value}})
}

func TestTypes(t *testing.T) {
	for _, e := range examples() {
		if header, rows, err := read(t, e.file(t), 2); err != nil || header != "v:"+e.typ || !slices.Equal(rows, []string{e.shown}) {
			t.Errorf("%s: got %s %q %v, want %s %s", e.schema, header, rows, err, e.typ, e.shown)
		}
	}
}

func TestBlocksAreReadApart(t *testing.T) {
	var values []any
	for _, letter := range "abcde" {
		values = append(values, strings.Repeat(string(letter), stretchSize/2))
	}
	data := encode(t, `"string"`, values, ocf.WithBlockCount(1))
	if f, err := formattest.Describe(t.Context(), Format{}, data); err != nil || len(f.Blocks()) != 3 {
		t.Fatalf("want 3 blocks: %v", err)
	}
	header, rows, err := read(t, data, 9)
	if err != nil || header != "value:text" || !slices.EqualFunc(rows, values, func(row string, value any) bool { return row == value }) {
		t.Fatalf("got %s, %d rows, %v", header, len(rows), err)
	}
	if _, _, err := read(t, data[:len(data)-1], 9); !sqlerr.Is(err, sqlerr.DataCorrupted) {
		t.Fatalf("a file cut short gave %v", err)
	}
}

func TestABatchOfWideRowsEndsEarly(t *testing.T) {
	wide := strings.Repeat("x", batchBytes/2)
	f, err := formattest.Describe(t.Context(), Format{}, encode(t, `"string"`, []any{wide, wide, "a", wide, "b"}, ocf.WithCodec(ocf.SnappyCodec())))
	if err != nil {
		t.Fatal(err)
	}
	options := table.ReadOptions{BatchRows: 100, Account: format.Unmetered{}}
	r, err := f.Open(t.Context(), format.Span{To: 5}, format.ReadOptions{ReadOptions: options, Columns: []int{0}})
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for _, want := range []int{2, 3, 0} {
		if n, err := r.Next(); n != want || err != nil {
			t.Fatalf("got %d rows and %v, want %d", n, err, want)
		}
	}
}

func FuzzAvro(f *testing.F) {
	for _, e := range examples() {
		f.Add(e.file(f))
	}
	f.Add(encode(f, `"long"`, []any{int64(1)}, ocf.WithCodec(ocf.SnappyCodec())))
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, _, err := read(t, data, 100); err != nil && (sqlerr.Is(err, sqlerr.InternalError) || !strings.Contains(err.Error(), formattest.Path)) {
			t.Fatal(err)
		}
	})
}
