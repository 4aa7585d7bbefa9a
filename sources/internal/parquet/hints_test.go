package parquet

import (
	"bytes"
	"encoding/base64"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/variant"

	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
)

// describeWith describes a file of one column whose footer has a key.
func describeWith(t *testing.T, typ arrow.DataType, values, key, value string) format.File {
	t.Helper()
	var out bytes.Buffer
	record := columnOf(t, typ, values)
	w, err := pqarrow.NewFileWriter(record.Schema(), &out, parquet.NewWriterProperties(), pqarrow.DefaultWriterProps())
	if err == nil {
		err = errors.Join(w.Write(record), w.AppendKeyValueMetadata(key, value), w.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	return mustDescribe(t, out.Bytes())
}

func wantText(t *testing.T, f format.File, want string) {
	t.Helper()
	if got, err := readText(t.Context(), f, 0, 1); err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func arrowSchema(typ arrow.DataType) string {
	schema := arrow.NewSchema([]arrow.Field{{Name: "c", Type: typ}}, nil)
	return base64.StdEncoding.EncodeToString(flight.SerializeSchema(schema, memory.DefaultAllocator))
}

func TestDurations(t *testing.T) {
	long, fixed := arrow.PrimitiveTypes.Int64, arrow.FixedWidthTypes
	for unit, want := range map[arrow.DataType]string{
		fixed.Duration_s: "25:00:00", fixed.Duration_ms: "00:01:30", fixed.Duration_us: "00:00:00.09", fixed.Duration_ns: "00:00:00.00009", long: "90000",
	} {
		wantText(t, describeWith(t, long, `[90000, null]`, "ARROW:schema", arrowSchema(unit)), want+" | NULL")
	}
	wantText(t, describeWith(t, arrow.ListOf(long), `[[-1]]`, "ARROW:schema", arrowSchema(arrow.ListOf(fixed.Duration_s))), "{-00:00:01}")
	wantText(t, describeWith(t, long, `[1]`, "ARROW:schema", arrowSchema(fixed.Duration_s)[:40]), "1")
	wantText(t, describeWith(t, fixed.Time64us, `[-1000000]`, "pandas", `{"columns": [{"field_name": "c", "numpy_type": "timedelta64[ns]"}]}`), "-00:00:01")
	wantText(t, describeWith(t, long, `[1000000]`, sparkSchemaKey, `{"fields":[{"type":"interval day to second"}]}`), "00:00:01")
	wantText(t, describeWith(t, arrow.PrimitiveTypes.Int32, `[14]`, sparkSchemaKey, `{"fields":[{"type":"interval year to month"}]}`), "1 year 2 mons")
}

func FuzzArrowSchema(f *testing.F) {
	seed, _ := base64.StdEncoding.DecodeString(arrowSchema(arrow.MapOf(arrow.BinaryTypes.String, arrow.FixedWidthTypes.Duration_s)))
	f.Add(seed)
	f.Fuzz(func(t *testing.T, message []byte) {
		for leaf, unit := range arrowDurations(base64.StdEncoding.EncodeToString(message), 2) {
			if leaf >= 2 || unit > inNanos {
				t.Errorf("leaf %d has unit %d", leaf, unit)
			}
		}
	})
}

func TestVariants(t *testing.T) {
	// Keys are numbered as they are met, so each encoding has the same metadata.
	encode := func(value any) (keys, encoded string) {
		var b variant.Builder
		b.AddKey("rest")
		err := b.Append(value)
		v, buildErr := b.Build()
		if err := errors.Join(err, buildErr); err != nil {
			t.Fatal(err)
		}
		quote := func(data []byte) string { return `"` + base64.StdEncoding.EncodeToString(data) + `"` }
		return quote(v.Metadata().Bytes()), quote(v.Bytes())
	}
	keys, object := encode(map[string]any{"rest": []any{1.5, nil, true, arrow.Date32(1)}})
	_, word := encode("word")
	_, null := encode(nil)
	optional := func(name string, typ arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: typ, Nullable: true}
	}
	value := optional("value", arrow.BinaryTypes.Binary)
	shredded := func(typed arrow.DataType) arrow.DataType {
		return arrow.StructOf(value, optional("typed_value", typed))
	}
	typ := arrow.StructOf(arrow.Field{Name: "metadata", Type: arrow.BinaryTypes.Binary}, value, optional("typed_value", arrow.StructOf(
		arrow.Field{Name: "n", Type: shredded(arrow.PrimitiveTypes.Int32)},
		arrow.Field{Name: "tags", Type: shredded(arrow.ListOfNonNullable(shredded(arrow.BinaryTypes.String)))},
	)))
	rows := strings.NewReplacer("KEYS", `"metadata": `+keys, "OBJECT", object, "WORD", word, "NULL", null).Replace(`[
		{KEYS, "value": OBJECT, "typed_value": {"n": {"typed_value": 1}, "tags": {}}},
		{KEYS, "typed_value": {"n": {"value": NULL}, "tags": {"typed_value": [{"typed_value": "a"}, {"value": NULL}]}}},
		null,
		{KEYS, "value": WORD},
		{KEYS, "typed_value": {"n": {}, "tags": {"value": WORD}}}]`)
	const spark = `{"fields":[{"type":"variant"}]}`
	wantText(t, describeWith(t, typ, rows, sparkSchemaKey, spark),
		`{"n": 1, "rest": [1.5, null, true, "1970-01-02"]} | {"n": null, "tags": ["a", null]} | NULL | "word" | {"tags": "word"}`)

	if describeWith(t, typ, rows, "other", "").(*file).fields[0].kind == variantField {
		t.Error("a struct was taken for a variant by its shape alone")
	}
	damaged := describeWith(t, typ, `[{"metadata": `+keys+`, "value": "Av8="}]`, sparkSchemaKey, spark)
	if _, err := readText(t.Context(), damaged, 0, 1); !sqlerr.Is(err, sqlerr.DataCorrupted) {
		t.Errorf("got %v", err)
	}
}

func TestGreatestDatesAndTimestampsAreInfinite(t *testing.T) {
	for _, statistics := range []bool{true, false} {
		days := array.NewDate32Builder(memory.DefaultAllocator)
		days.AppendValues([]arrow.Date32{math.MaxInt32, -math.MaxInt32, 1}, nil)
		f := mustDescribe(t, encodeFile(t, recordOf(days.NewArray()), parquet.WithStats(statistics)))
		if wantText(t, f, "infinity | -infinity | 1970-01-02"); !mayHold(f, 0, types.Value{Int: datetime.Infinity}) {
			t.Error("infinity was pruned")
		}
		nanos := array.NewTimestampBuilder(memory.DefaultAllocator, &arrow.TimestampType{Unit: arrow.Nanosecond})
		nanos.AppendValues([]arrow.Timestamp{math.MaxInt64, -math.MaxInt64, 1e9}, nil)
		wantText(t, mustDescribe(t, encodeFile(t, recordOf(nanos.NewArray()), parquet.WithStats(statistics))), "infinity | -infinity | 1970-01-01 00:00:01")
	}
}

func TestUnknownLogicalTypeIsReadAsStored(t *testing.T) {
	// Field 10 is a union whose choice, 1 for a string, becomes one that no version has. The older annotation still counts.
	data := encodeFile(t, columnOf(t, arrow.BinaryTypes.String, `["ab"]`))
	at := bytes.LastIndex(data, []byte("c\x25\x00\x4c\x1c"))
	data[at+4] = reservedLogicalType<<4 | 0xc
	f := mustDescribe(t, data)
	if wantText(t, f, "ab"); f.Blocks()[0].Columns[0].Bounded {
		t.Error("bounds in an unknown order are used")
	}
}

func TestZeroByteInTextIsAnError(t *testing.T) {
	fine := `"", "a", "` + strings.Repeat("b", 255) + `", "` + strings.Repeat("c", 256) + `", "` + strings.Repeat("d", 70_000) + `"`
	for values, fails := range map[string]bool{
		`["a", "` + strings.Repeat("c", 256) + `"]`: false, `["\u0000"]`: true,
		`[` + fine + `]`: false, `[` + fine + `, "x\u0000"]`: true,
	} {
		_, err := readText(t.Context(), mustDescribe(t, encodeFile(t, columnOf(t, arrow.BinaryTypes.String, values))), 0, 1)
		if (err != nil) != fails || fails && !sqlerr.Is(err, sqlerr.CharacterNotInRepertoire) {
			t.Errorf("got %v", err)
		}
	}
}
