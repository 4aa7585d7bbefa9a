package sources

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/parquettest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code sqlerr.Code, words ...string) {
	t.Helper()
	if !sqlerr.Is(err, code) || slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(err.Error(), w) }) {
		t.Fatalf("got %#v, want %s with %q", err, code, words)
	}
}

func wantEqual[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func open(t testing.TB, config Config) *Catalog {
	t.Helper()
	c, err := Open(config)
	must(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

func access() Access {
	return Access{Settings: settings.DefaultQuery(), SearchPath: []string{"public"}}
}

func snapshot(c *Catalog) *Snapshot { return c.Connect().Begin().Snapshot(access()) }

func options(pairs ...string) (list []statement.Option) {
	for pair := range slices.Chunk(pairs, 2) {
		list = append(list, statement.Option{Name: pair[0], Value: pair[1]})
	}
	return list
}

// batchOf parses rows such as "1,a" and "2,NULL".
func batchOf(t testing.TB, columns []table.Column, rows ...string) *vector.Batch {
	t.Helper()
	batch := &vector.Batch{Rows: vector.All(len(rows))}
	for c, column := range columns {
		v := &vector.Vector{}
		v.Reset(column.Type.Storage(), len(rows))
		for i, row := range rows {
			if text := strings.Split(row, ",")[c]; text == "NULL" {
				v.SetNull(uint32(i))
			} else {
				value, err := codec.ParseText(column.Type, text, codec.DefaultStyle())
				must(t, err)
				v.Set(uint32(i), value)
			}
		}
		batch.Columns = append(batch.Columns, v)
	}
	return batch
}

// writeFolder returns the paths of the files that it wrote.
func writeFolder(t testing.TB, folder string, columns []table.Column, layout parquettest.Layout, rows ...string) []string {
	t.Helper()
	var batches []*vector.Batch
	for some := range slices.Chunk(rows, vector.MaxRows) {
		batches = append(batches, batchOf(t, columns, some...))
	}
	must(t, parquettest.Write(t.Context(), folder, columns, layout, batches...))
	paths, err := filepath.Glob(filepath.Join(folder, "*.parquet"))
	must(t, err)
	return paths
}

func writeFile(t *testing.T, path string, columns []table.Column, rows ...string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.Rename(writeFolder(t, t.TempDir(), columns, parquettest.Layout{}, rows...)[0], path))
}

func column(name string, t types.Type) []table.Column { return []table.Column{{Name: name, Type: t}} }

func allColumns(tab table.Table) (all []int) {
	for i := range tab.Columns() {
		all = append(all, i)
	}
	return all
}

// read returns some columns of a table as batchOf takes them, joined by spaces.
func read(t *testing.T, tab table.Table, columns ...int) (string, error) {
	t.Helper()
	scan, err := tab.Scan(t.Context(), table.Request{Columns: columns})
	must(t, err)
	var rows []string
	for _, split := range scan.Splits {
		r, err := split.Open(t.Context(), table.ReadOptions{BatchRows: 3})
		must(t, err)
		defer r.Close()
		for n, err := r.Next(); n > 0 || err != nil; n, err = r.Next() {
			texts := make([]string, n)
			for c := 0; c < len(columns) && err == nil; c++ {
				var v *vector.Vector
				if v, err = r.Column(c, vector.All(n)); err == nil {
					appendTexts(texts, tab.Columns()[columns[c]].Type, v)
				}
			}
			if err != nil {
				return "", err
			}
			rows = append(rows, texts...)
		}
	}
	return strings.TrimSpace(strings.ReplaceAll(strings.Join(rows, " ")+" ", ", ", " ")), nil
}

func appendTexts(texts []string, t types.Type, v *vector.Vector) {
	for i := range texts {
		if value := v.Value(uint32(i)); value.Null {
			texts[i] += "NULL,"
		} else {
			texts[i] += codec.Format(t, value, codec.DefaultStyle()) + ","
		}
	}
}

func rowsOf(t *testing.T, tab table.Table) string {
	t.Helper()
	rows, err := read(t, tab, allColumns(tab)...)
	must(t, err)
	return rows
}

func find(t *testing.T, s *Snapshot, name statement.Name) table.Table {
	t.Helper()
	r, err := s.Relation(name)
	must(t, err)
	if r == nil {
		t.Fatalf("there is no relation %s", name)
	}
	return r.Table
}

func named(text string) statement.Name {
	if schema, name, ok := strings.Cut(text, "."); ok {
		return statement.Name{Schema: schema, Name: name}
	}
	return statement.Name{Name: text}
}

func filesAt(t testing.TB, s *Snapshot, location string, pairs ...string) table.Table {
	t.Helper()
	r, err := s.TableFunction("", "", options(append(pairs, "location", location)...))
	must(t, err)
	return r.Table
}

func runChecks(t *testing.T, scan *table.Scan, reliance table.Reliance) (err error) {
	for _, check := range scan.Checks(reliance) {
		err = cmp.Or(err, check(t.Context()))
	}
	return err
}
