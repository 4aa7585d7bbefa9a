package delta

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	arrowparquet "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/evictable"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/format/formattest"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/parquet"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
)

const root = "/lake/t"

// fixture is a table in memory, and the store that holds it. Each file is written a second after the last.
type fixture struct {
	storage.Store
	t      testing.TB
	format tableformat.Format
	reader format.Format
	files  map[string]stored
	clock  int64
	// deletes is the memory that only deletion vectors count against.
	deletes *memory.Pool

	mu sync.Mutex
	// touched has the paths that were opened or listed.
	touched []string
}

type stored struct {
	storage.File
	data []byte
}

func newFixture(t testing.TB) *fixture {
	x := &fixture{t: t, files: map[string]stored{}, reader: &parquet.Format{}}
	x.restart()
	return x
}

// restart forgets all that has been read.
func (x *fixture) restart() {
	x.deletes = memory.NewPool(1 << 20)
	x.format = Definition.New(tableformat.Env{
		Deletes: evictable.NewCache(x.deletes),
		Store:   x, Cache: metacache.New(memory.NewPool(1 << 30)), Reader: func(string) format.Format { return x.reader },
	})
}

func (x *fixture) touch(path string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.touched = append(x.touched, strings.TrimPrefix(path, root+"/"))
}

func (x *fixture) Stat(_ context.Context, path string) (storage.Entry, error) {
	if f, ok := x.files[path]; ok || path == root+"/_delta_log" {
		return storage.Entry{File: f.File, Folder: !ok}, nil
	}
	return storage.Entry{}, storage.Failure("open", path, fs.ErrNotExist)
}

func (x *fixture) List(_ context.Context, folder string) (entries []storage.Entry, _ error) {
	x.touch(folder)
	for _, path := range slices.Sorted(maps.Keys(x.files)) {
		if storage.Parent(path) == folder {
			entries = append(entries, storage.Entry{File: x.files[path].File})
		}
	}
	return entries, nil
}

type handle struct{ *bytes.Reader }

func (handle) Close() error { return nil }

func (x *fixture) Open(_ context.Context, f storage.File) (storage.Handle, error) {
	x.touch(f.Path)
	return handle{bytes.NewReader(x.files[f.Path].data)}, nil
}

func (x *fixture) put(name, data string) {
	x.clock += int64(time.Second)
	path := root + "/" + name
	x.files[path] = stored{storage.File{Path: path, Size: int64(len(data)), Modified: x.clock}, []byte(data)}
}

func logName(version int, suffix string) string {
	return fmt.Sprintf("_delta_log/%020d.%s", version, suffix)
}

func (x *fixture) commit(version int, actions ...string) {
	x.put(logName(version, "json"), strings.Join(actions, "\n")+"\n")
}

func (x *fixture) delete(name string) { delete(x.files, root+"/"+name) }

func protocol(features ...string) string {
	return `{"protocol":{"minReaderVersion":3,"readerFeatures":` + strings.ReplaceAll(fmt.Sprintf("%q", features), " ", ",") + `}}`
}

// metadata takes the JSON of the fields, and of any other members.
func metadata(fields string, others ...string) string {
	schema := fmt.Sprintf(`"schemaString":%q`, `{"type":"struct","fields":[`+fields+`]}`)
	return `{"metaData":{` + strings.Join(append(others, schema), ",") + `}}`
}

func add(path string, others ...string) string {
	return `{"add":{` + strings.Join(append(others, fmt.Sprintf(`"path":%q`, path)), ",") + `}}`
}

func remove(path string, others ...string) string {
	return strings.Replace(add(path, others...), "add", "remove", 1)
}

var (
	create = protocol("deletionVectors") + "\n" + metadata(`{"name":"n","type":"long"}`)
	long   = arrow.PrimitiveTypes.Int64
	text   = arrow.BinaryTypes.String
)

func column(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

// parquetOf writes rows of JSON, four to a row group.
func parquetOf(t testing.TB, rows string, fields ...arrow.Field) string {
	record, _, err := array.RecordFromJSON(arrowmemory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader("["+rows+"]"))
	must(t, err)
	var out bytes.Buffer
	properties := arrowparquet.NewWriterProperties(arrowparquet.WithMaxRowGroupLength(4))
	w, err := pqarrow.NewFileWriter(record.Schema(), &out, properties, pqarrow.DefaultWriterProps())
	must(t, err)
	must(t, errors.Join(w.Write(record), w.Close()))
	return out.String()
}

// numbers writes a file with the column n, from first to last.
func (x *fixture) numbers(name string, first, last int) {
	var rows []string
	for n := first; n <= last; n++ {
		rows = append(rows, fmt.Sprintf(`{"n":%d}`, n))
	}
	x.put(name, parquetOf(x.t, strings.Join(rows, ","), column("n", long)))
}

// choose takes options such as "version=3".
func (x *fixture) choose(filter table.Predicate, options ...string) (tableformat.Files, error) {
	found, err := x.format.Find(x.t.Context(), tableformat.Location{Path: root}, false)
	if found == nil {
		return nil, cmp.Or(err, error(sqlerr.New(sqlerr.UndefinedTable, "no table")))
	}
	var parsed []statement.Option
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		parsed = append(parsed, statement.Option{Name: name, Value: value})
	}
	v, err := found.Version(x.t.Context(), parsed)
	if err != nil {
		return nil, err
	}
	return v.Files(x.t.Context(), filter, false)
}

func (x *fixture) rows(options ...string) (rows []string, _ error) {
	files, err := x.choose(nil, options...)
	if err != nil {
		return nil, err
	}
	for i := range files.Len() {
		f, err := files.Stat(x.t.Context(), i)
		if err != nil {
			return nil, err
		}
		content, err := x.reader.Describe(x.t.Context(), x, f)
		if err == nil {
			content, err = files.View(i, f, content)
		}
		if err != nil {
			return nil, err
		}
		own, err := formattest.Rows(x.t.Context(), content, nil, 100)
		if rows = append(rows, own...); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// wantRows takes them between spaces.
func (x *fixture) wantRows(want string, options ...string) {
	x.t.Helper()
	if rows, err := x.rows(options...); err != nil || strings.Join(rows, " ") != want {
		x.t.Errorf("%v: got %q, %v, want %q", options, rows, err, want)
	}
}

// wantFiles takes their paths in the log's order, between spaces.
func (x *fixture) wantFiles(want string, options ...string) {
	x.t.Helper()
	files, err := x.choose(nil, options...)
	must(x.t, err)
	var paths []string
	for _, f := range files.(*selection).files {
		paths = append(paths, f.Path)
	}
	if strings.Join(paths, " ") != want {
		x.t.Errorf("%v: got %q, want %q", options, paths, want)
	}
}

func (x *fixture) wantError(code sqlerr.Code, words string, options ...string) {
	x.t.Helper()
	if rows, err := x.rows(options...); !sqlerr.Is(err, code) || !strings.Contains(err.Error(), words) {
		x.t.Errorf("%v: got %q, %v, want %s with %q", options, rows, err, code, words)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
