package sources

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/parquettest"
)

func TestWrittenValuesComeBack(t *testing.T) {
	lake := t.TempDir()
	var columns []table.Column
	for i, typ := range []types.Type{
		types.Bool, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.NumericOf(5, 2), types.NumericOf(18, 0),
		types.NumericOf(30, 3), types.Text, types.Bytea, types.UUID, types.Date, types.Time, types.Timestamp, types.Timestamptz,
	} {
		columns = append(columns, table.Column{Name: fmt.Sprint("c", i), Type: typ, FromFile: true})
	}
	rows := []string{
		`t,-2,3,-9223372036854775808,0.1,NaN,-1.50,123456789012345678,-123456789012345678901234567.890,é,\x00ff,` +
			`a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11,0001-01-01,23:59:59.5,1969-12-31 23:59:59.999999,2024-02-29 08:30:00+00`,
		strings.Repeat("NULL,", len(columns)-1) + "NULL",
	}
	writeFolder(t, lake+"/all", columns, parquettest.Layout{}, rows...)
	writeFolder(t, lake+"/none", columns, parquettest.Layout{BucketedBy: "c2", BucketCount: 4})
	s := snapshot(open(t, Config{Lake: lake}))
	wantEqual(t, slices.Equal(find(t, s, named("none")).Columns(), columns), true)
	wantEqual(t, rowsOf(t, find(t, s, named("all"))), strings.Join(rows, " "))
	wantCode(t, parquettest.Write(t.Context(), lake+"/all", columns, parquettest.Layout{}), "58P02")
}

func TestLakeDiscovery(t *testing.T) {
	lake, id := t.TempDir(), column("id", types.Int4)
	for i, path := range []string{"Sales.snappy.PARQUET", "shop.db/visits/000000_0", "shop.db/visits/deep/a.parquet", "shop.db/visits/_tmp/b", ".c"} {
		writeFile(t, filepath.Join(lake, path), id, fmt.Sprint(i))
	}
	must(t, os.WriteFile(lake+"/shop.db/visits/empty.parquet", nil, 0o644))
	must(t, os.WriteFile(lake+"/broken.parquet", []byte("this is not Parquet"), 0o644))
	must(t, os.WriteFile(lake+"/text.csv.gz", []byte("x"), 0o644))
	c := open(t, Config{Lake: lake, DataDir: lake + "/state"})
	s := snapshot(c)
	wantEqual(t, listed(s), "public.broken public.sales public.text shop.visits")
	wantEqual(t, rowsOf(t, find(t, s, named("shop.visits"))), "1 2")
	wantEqual(t, rowsOf(t, filesAt(t, s, lake+"/*.db/**/a.par*")), "2")
	_, err := s.Relation(named("broken"))
	wantCode(t, err, sqlerr.DataCorrupted, "broken.parquet")
	wantEqual(t, find(t, s, named("text")).Columns()[0].Name, "x")

	writeFile(t, lake+"/shop.db/visits/new", id, "9")
	wantEqual(t, rowsOf(t, find(t, s, named("shop.visits"))), "1 2")
	wantEqual(t, rowsOf(t, find(t, snapshot(c), named("shop.visits"))), "1 2 9")
}

func TestColumnsMatchByNameAndWiden(t *testing.T) {
	lake := t.TempDir()
	writeFile(t, lake+"/t/a", slices.Concat(column("n", types.Int4), column("d", types.NumericOf(4, 1))), "1,100.5")
	writeFile(t, lake+"/t/b", slices.Concat(column("d", types.NumericOf(3, 2)), column("s", types.Text), column("n", types.Int8)), "2.25,x,5000000000")
	s := snapshot(open(t, Config{Lake: lake}))
	tab := find(t, s, named("t"))
	wantEqual(t, rowsOf(t, tab), "1,100.50,NULL 5000000000,2.25,x")
	wantEqual(t, tab.Columns()[1].Type, types.NumericOf(5, 2))

	must(t, s.Define(&statement.CreateForeignTable{
		Name: named("t"), Server: "files", Options: options("location", lake+"/t"),
		Columns: []statement.ColumnDefinition{{Name: "N", Type: types.Numeric}, {Name: "s", Type: types.Int8}},
	}))
	rows, err := read(t, find(t, s, named("t")), 0)
	must(t, err)
	wantEqual(t, rows, "1 5000000000")
	_, err = read(t, find(t, s, named("t")), 1)
	wantCode(t, err, sqlerr.DataCorrupted, "/t/b", `"s"`)
}

func TestFoldersAreColumns(t *testing.T) {
	lake := t.TempDir()
	for i, folder := range []string{"month=10/tag=a%2Fb/zip=01", "month=9/tag=50%2525/zip=2", "month=__HIVE_DEFAULT_PARTITION__/tag=c+/zip=3"} {
		writeFile(t, filepath.Join(lake, "t", folder, "f"), column("id", types.Int4), fmt.Sprint(i))
	}
	tab := find(t, snapshot(open(t, Config{Lake: lake})), named("t"))
	wantEqual(t, rowsOf(t, tab), "0,10,a/b,01 1,9,50%25,2 2,NULL,c+,3")
	scan, err := tab.Scan(t.Context(), table.Request{Filter: table.Compare{Column: 1, Op: types.Greater, Value: types.Value{Int: 9}}})
	must(t, err)
	wantEqual(t, scan.Files, 1)
}

func TestLenientReadsSkipFiles(t *testing.T) {
	lake := t.TempDir()
	for i, name := range []string{"a", "gone", "z"} {
		writeFile(t, lake+"/t/"+name, column("id", types.Int4), fmt.Sprint(i))
	}
	c := open(t, Config{Lake: lake})
	strict := find(t, snapshot(c), named("t"))
	must(t, os.WriteFile(lake+"/t/bad", []byte("PAR1 and no more"), 0o644))
	lenient, warnings := access(), ""
	lenient.Settings.IgnoreCorruptFiles = true
	lenient.Warn = func(w *sqlerr.Error) { warnings += filepath.Base(w.Message) }
	s := c.Connect().Begin().Snapshot(lenient)
	tab := filesAt(t, s, lake+"/t", "ignore_missing_files", "true")
	must(t, os.Remove(lake+"/t/gone"))
	wantEqual(t, rowsOf(t, tab), "0 2")
	wantEqual(t, warnings, `bad"gone"`)
	_, err := read(t, strict, 0)
	wantCode(t, err, sqlerr.UndefinedFile, "gone")
	_, err = s.TableFunction("", "", options("location", lake+"/t", "ignore_corrupt_files", "false"))
	wantCode(t, err, sqlerr.DataCorrupted, "bad")
}

func TestBadOptions(t *testing.T) {
	lake := t.TempDir()
	writeFile(t, lake+"/t", column("id", types.Int4), "1")
	s := snapshot(open(t, Config{Lake: lake}))
	for _, c := range []struct {
		code  sqlerr.Code
		pairs []string
	}{
		{sqlerr.InvalidOptionName, []string{"colour", "red"}},
		{sqlerr.InvalidOptionName, []string{"delimiter", ";"}},
		{sqlerr.InvalidParameterValue, []string{"bucketed_by", "id"}},
		{sqlerr.InvalidParameterValue, []string{"bucketed_by", "id", "bucket_count", "0"}},
		{sqlerr.InvalidParameterValue, []string{"sorted_by", "id sideways"}},
		{sqlerr.InvalidParameterValue, []string{"verify_layout", "perhaps"}},
		{sqlerr.UndefinedColumn, []string{"sorted_by", `"no such" DESC`}},
		{sqlerr.UndefinedFile, []string{"format", "iceberg"}},
	} {
		_, err := s.TableFunction("", "", options(append(c.pairs, "location", lake+"/t")...))
		wantCode(t, err, c.code)
	}
}

func TestLocationsAreFenced(t *testing.T) {
	root := t.TempDir()
	for _, path := range []string{"lake/t/a", "lake-2/secret", "allowed/a"} {
		writeFile(t, filepath.Join(root, path), column("id", types.Int4), "1")
	}
	must(t, os.Symlink(root+"/lake-2/secret", root+"/lake/t/link"))
	c := open(t, Config{Lake: root + "/lake", DataDir: root + "/allowed/state", Allow: []string{root + "/allowed"}})
	for _, path := range []string{"lake-2/secret", "lake/../lake-2/absent", "lake/t", "lake/t/link", "*/secret", "allowed/state/catalog.json", "allowed"} {
		_, err := snapshot(c).TableFunction("", "read_parquet", options("location", root+"/"+path))
		wantCode(t, err, sqlerr.InsufficientPrivilege)
	}
	wantEqual(t, rowsOf(t, filesAt(t, snapshot(c), root+"/allowed/a")), "1")

	create := &statement.CreateForeignTable{Name: named("secret"), Server: "files", Options: options("location", root+"/lake-2")}
	wantCode(t, snapshot(c).Define(create), sqlerr.InsufficientPrivilege)
	tx := c.Connect().Begin()
	must(t, tx.Snapshot(Access{SearchPath: []string{"public"}, Trusted: true, Transient: true}).Define(create))
	must(t, tx.Commit(t.Context()))
	wantEqual(t, rowsOf(t, find(t, snapshot(c), named("secret"))), "1")
}

func TestADeltaTableIsNotTakenForAManagedOne(t *testing.T) {
	const log = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"s\",\"type\":\"string\"}]}"}}
{"add":{"path":%q}}`
	columns, data := column("s", types.Text), t.TempDir()
	batch := batchOf(t, columns, "a")
	batch.Columns[0].Set(0, types.Value{String: "a\x00b"})
	must(t, parquettest.Write(t.Context(), data, columns, parquettest.Layout{}, batch))
	paths, err := filepath.Glob(data + "/*.parquet")
	must(t, err)
	s, _ := warned(t)
	tab := filesAt(t, s, folderOf(t, "_delta_log/00000000000000000000.json", fmt.Sprintf(log, paths[0])))

	_, err = read(t, tab, 0)
	wantCode(t, err, "22021")
	export, err := tab.(table.Exporter).Export(t.Context(), table.Request{})
	must(t, err)
	wantEqual(t, export.Private, false) // or no Spark on another machine would be sent it
}
