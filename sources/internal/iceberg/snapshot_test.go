package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/pail/pail/internal/datetime"
	limits "github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/evictable"
	"github.com/pail/pail/sources/internal/format/formattest"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/storage/local"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture is a table that a test fills with files which record no field IDs.
type fixture struct {
	t       *testing.T
	table   *metadata.Table
	entries []metadata.Entry
}

// newFixture takes the JSON of a table's fields and name mapping, and a transform of field 1 or "".
func newFixture(t *testing.T, fields, mapping, transform string) *fixture {
	if transform != "" {
		transform = fmt.Sprintf(`{"source-id": 1, "name": "k", "transform": %q}`, transform)
	}
	document, err := metadata.Parse(fmt.Appendf(nil, `{"format-version": 3, "schema": {"type": "struct", "fields": [%s]},
		"partition-spec": [%s], "properties": {"schema.name-mapping.default": %q}}`, fields, transform, mapping))
	must(t, err)
	return &fixture{t: t, table: document}
}

func (x *fixture) add(f metadata.File, tuple ...types.Value) {
	f.Rows, f.Bytes = 1, 1
	described, err := x.table.NewFile(f, tuple)
	must(x.t, err)
	x.entries = append(x.entries, metadata.Entry{File: described, Sequence: int64(len(x.entries))})
}

// write returns the path of a new Parquet file.
func (x *fixture) write(rows string, fields ...arrow.Field) string {
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	must(x.t, err)
	var out bytes.Buffer
	w, err := pqarrow.NewFileWriter(record.Schema(), &out, nil, pqarrow.DefaultWriterProps())
	must(x.t, err)
	path := filepath.Join(x.t.TempDir(), "f.parquet")
	must(x.t, errors.Join(w.Write(record), w.Close(), os.WriteFile(path, out.Bytes(), 0o600)))
	return path
}

func (x *fixture) snapshot() (*Snapshot, []*File) {
	s := NewSnapshot(Folder{System: local.Store{}, Origin: "s3://elsewhere"}, x.table, x.entries)
	files, err := s.Files(x.t.Context())
	must(x.t, err)
	return s, files
}

// wantRows reads the first file, whose last column is the row's ID.
func (x *fixture) wantRows(want ...string) {
	x.t.Helper()
	s, files := x.snapshot()
	stored, err := s.Stat(x.t.Context(), files[0].Path)
	must(x.t, err)
	reader, err := files[0].Reader(stored)
	must(x.t, err)
	content, err := reader.Describe(x.t.Context(), s.System, stored)
	must(x.t, err)
	content, err = s.View(files[0], stored, content)
	must(x.t, err)
	rows, err := formattest.Rows(x.t.Context(), content, nil, 9)
	if must(x.t, err); strings.Join(rows, "\n") != strings.Join(want, "\n") {
		x.t.Errorf("got %q, want %q", rows, want)
	}
}

func field(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

func TestNameMappingReachesIntoStructs(t *testing.T) {
	x := newFixture(t, `{"id": 1, "name": "items", "type": {"type": "list", "element-id": 2, "element": {"type": "struct", "fields": [
			{"id": 3, "name": "renamed", "type": "long"}, {"id": 5, "name": "added", "type": "date", "initial-default": "2024-02-29"}]}}}`,
		`[{"field-id": 1, "names": [" l"], "fields": [{"field-id": 2, "names": ["element"], "fields": [
			{"field-id": 3, "names": ["a"]}, {"field-id": 4, "names": ["dropped"]}]}]}]`, "")
	long := arrow.PrimitiveTypes.Int64
	x.add(metadata.File{Path: x.write(`[{" l": [{"a": 1, "dropped": 2}, null]}]`, field(" l", arrow.ListOf(arrow.StructOf(field("a", long), field("dropped", long)))))})
	x.wantRows(`[{"added": "2024-02-29", "renamed": 1}, null]|0`)
}

func TestNestedDefaultsAndVariants(t *testing.T) {
	x := newFixture(t, `{"id": 1, "name": "v", "type": "variant"},
		{"id": 2, "name": "s", "initial-default": {"4": "given"}, "type": {"type": "struct", "fields": [
			{"id": 3, "name": "n", "type": "long", "initial-default": 9007199254740993}, {"id": 4, "name": "w", "type": "string"}]}},
		{"id": 5, "name": "l", "initial-default": [1, null], "type": {"type": "list", "element-id": 6, "element": "int"}},
		{"id": 7, "name": "m", "initial-default": {"keys": [1], "values": [true]},
			"type": {"type": "map", "key-id": 8, "key": "int", "value-id": 9, "value": "boolean"}}`, "", "")
	binary := arrow.BinaryTypes.Binary
	x.add(metadata.File{Path: x.write(`[{"v": {"metadata": "AQAA", "value": "DCo="}}]`, field("v", arrow.StructOf(field("metadata", binary), field("value", binary))))})
	x.wantRows(`42|{"n": 9007199254740993, "w": "given"}|{1,NULL}|{"1": true}|0`)
}

func TestPartitionValueComesBeforeNameMapping(t *testing.T) {
	x := newFixture(t, `{"id": 1, "name": "k", "type": "long"}`, `[{"field-id": 1, "names": ["k"]}]`, "identity")
	x.add(metadata.File{Path: x.write(`[{"k": 1}]`, field("k", arrow.PrimitiveTypes.Int64))}, types.Value{Int: 2})
	x.wantRows("2|0")
}

func TestEqualityDeletesTellNanosecondsApart(t *testing.T) {
	x := newFixture(t, `{"id": 1, "name": "at", "type": "timestamp_ns"}`, "", "")
	x.add(metadata.File{Path: x.write(`[{"at": 1000}, {"at": 1001}, {"at": 2000}]`, field("at", &arrow.TimestampType{Unit: arrow.Nanosecond}))})
	for rows, unit := range map[string]arrow.TimeUnit{`[{"at": 1000}]`: arrow.Nanosecond, `[{"at": 2}]`: arrow.Microsecond} {
		x.add(metadata.File{Path: x.write(rows, field("at", &arrow.TimestampType{Unit: unit})), Content: metadata.EqualityDeletes, EqualityIDs: []int{1}})
	}
	x.wantRows("1970-01-01 00:00:00.000001|1")
}

func TestPruningAllowsForPartitionValuesThatAreOff(t *testing.T) {
	for _, c := range []struct {
		typ, transform string
		key, value     int64
		kept, laidOut  bool
	}{
		{"date", "month", 0, datetime.Date(1969, 12, 31), true, false},
		{"date", "year", -1, datetime.Date(1968, 6, 1), true, false},
		{"timestamp", "day", -1, datetime.Midnight(-1) - 1, true, false},
		{"date", "month", 0, datetime.Date(1969, 11, 30), false, false},
		{"date", "month", 2, datetime.Date(1970, 2, 1), false, true},
		{"int", "truncate[10]", math.MaxInt32 - 1, math.MinInt32, true, true},
		{"int", "truncate[10]", math.MaxInt32 - 7, math.MinInt32, false, true},
		{"long", "truncate[10]", math.MaxInt64 - 1, math.MinInt64 + 1, true, true},
	} {
		x := newFixture(t, fmt.Sprintf(`{"id": 1, "name": "c", "type": %q}`, c.typ), "", c.transform)
		x.add(metadata.File{Path: "f"}, types.Value{Int: c.key})
		s, files := x.snapshot()
		for _, p := range []table.Compare{{Op: types.Equal, Value: types.Value{Int: c.value}}, {Op: types.Less, Value: types.Value{Int: c.value + 1}}} {
			if kept := s.newPruner(p).keepsFile(files[0]); kept != c.kept {
				t.Errorf("%+v with %v: kept is %t", c, p.Op, kept)
			}
		}
		if laidOut := s.Layout(files, func(int) bool { return true }) != nil; laidOut != c.laidOut {
			t.Errorf("%+v: laidOut is %t", c, laidOut)
		}
	}
}

func TestEqualityDeletesCountAgainstTheMemoryLimit(t *testing.T) {
	const keys = 5000
	x, id := newFixture(t, `{"id": 1, "name": "id", "type": "long"}`, "", ""), field("id", arrow.PrimitiveTypes.Int64)
	x.add(metadata.File{Path: x.write(`[{"id": -1}, {"id": 7}]`, id)})
	var rows []string
	for n := range keys {
		rows = append(rows, fmt.Sprintf(`{"id": %d}`, n))
	}
	x.add(metadata.File{Path: x.write("["+strings.Join(rows, ",")+"]", id), Content: metadata.EqualityDeletes, EqualityIDs: []int{1}})

	s, files := x.snapshot()
	pool := limits.NewPool(1 << 20)
	s.Deletes = evictable.NewCache(pool)
	wantDeleted := func() {
		t.Helper()
		deleted, err := s.Deleted(t.Context(), files[0])
		if must(t, err); deleted.String() != "{1}" || pool.Used() < 8*keys {
			t.Errorf("rows %s are deleted, and %d bytes are counted", deleted, pool.Used())
		}
	}
	wantDeleted()
	query := pool.NewAccount()
	must(t, query.Reserve(pool.Limit()))
	if _, err := s.Deleted(t.Context(), files[0]); !sqlerr.Is(err, sqlerr.OutOfMemory) {
		t.Errorf("with no memory left: %v", err)
	}
	query.Close()
	wantDeleted()
}

func TestEqualityDeletesLargerThanTheMemoryLimitAreAppliedInPasses(t *testing.T) {
	const rows, keys, limit = 6000, 5000, 256 << 10
	x, id := newFixture(t, `{"id": 1, "name": "id", "type": "long"}`, "", ""), field("id", arrow.PrimitiveTypes.Int64)
	fileOf := func(n int, key func(i int) int) string {
		lines := []string{`{"id": null}`}
		for i := 1; i < n; i++ {
			lines = append(lines, fmt.Sprintf(`{"id": %d}`, key(i)))
		}
		return x.write("["+strings.Join(lines, ",")+"]", id)
	}
	// Each key is in two neighbouring rows, and comes again in a later pass.
	keyAt := func(position int) int { return position / 2 % 2000 }
	x.add(metadata.File{Path: fileOf(rows, keyAt)})
	for _, step := range []int{3, 5} {
		x.add(metadata.File{Path: fileOf(keys, func(i int) int { return i * step }), Content: metadata.EqualityDeletes, EqualityIDs: []int{1}})
	}
	want := roaring64.BitmapOf(0)
	for position := 1; position < rows; position++ {
		if key := keyAt(position); key > 0 && (key%3 == 0 || key%5 == 0) {
			want.Add(uint64(position))
		}
	}
	// With too low a count in the manifest, it is the attempt to load the deletes that finds them too large.
	for _, stated := range []int64{keys, 1} {
		x.entries[0].Rows, x.entries[1].Rows, x.entries[2].Rows = rows, stated, stated
		s, files := x.snapshot()
		pool := limits.NewPool(limit)
		s.Deletes = evictable.NewCache(pool)
		deleted, err := s.Deleted(t.Context(), files[0])
		if must(t, err); !deleted.Equals(want) {
			t.Errorf("%d rows are deleted, want %d", deleted.GetCardinality(), want.GetCardinality())
		}
		must(t, pool.NewAccount().Reserve(limit)) // nothing is still pinned or borrowed
	}
}

func TestHistoryCountsAgainstTheMemoryLimit(t *testing.T) {
	s, _ := newFixture(t, `{"id": 1, "name": "id", "type": "long"}`, "", "").snapshot()
	s.Archived = func(context.Context) iter.Seq2[[]metadata.Snapshot, error] {
		return func(yield func([]metadata.Snapshot, error) bool) {
			for range 1000 {
				if !yield(make([]metadata.Snapshot, 50), nil) {
					return
				}
			}
		}
	}
	if _, err := s.history(t.Context(), limits.NewPool(1<<20).NewAccount().Reserve); !sqlerr.Is(err, sqlerr.OutOfMemory) {
		t.Errorf("50,000 snapshots in 1 MiB: %v", err)
	}
}
