package sources

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/parquettest"
)

// folderOf writes files, given as names and contents, and returns their folder.
func folderOf(t *testing.T, pairs ...string) string {
	folder := t.TempDir()
	for _, file := range options(pairs...) {
		path := filepath.Join(folder, file.Name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(file.Value), 0o644))
	}
	return folder
}

// warned returns a snapshot, and the messages that it has sent so far.
func warned(t *testing.T) (*Snapshot, *strings.Builder) {
	var messages strings.Builder
	a := access()
	a.Trusted, a.Warn = true, func(e *sqlerr.Error) { messages.WriteString(e.Message) }
	a.Notify = a.Warn
	return open(t, Config{}).Connect().Begin().Snapshot(a), &messages
}

func TestTextFilesShareTheirTypes(t *testing.T) {
	s, _ := warned(t)
	tab := filesAt(t, s, folderOf(t, "a.csv", "n,code,day\n1,7,03/04/2024\n", "b.csv", "day,n,code\n25/04/2024,1.5,007\n"))
	wantEqual(t, rowsOf(t, tab), "1,7,2024-04-03 1.5,007,2024-04-25")
}

func TestFormatsAreFoundByContent(t *testing.T) {
	s, _ := warned(t)
	for _, content := range []string{"a\tb\n1\tx\n", ` [{"a": 1, "b": "x"}]`, `<r><i a="1" b="x"/></r>`} {
		wantEqual(t, rowsOf(t, filesAt(t, s, folderOf(t, "part-00000", content))), "1,x")
	}
}

func TestAStrayFileAddsNoRows(t *testing.T) {
	s, _ := warned(t)
	folder := folderOf(t, "a.csv", "n\n1\n", "README.md", "Some notes\non the data\n")
	_, err := s.TableFunction("", "", options("location", folder))
	wantCode(t, err, sqlerr.DataCorrupted, "README.md")
	wantEqual(t, rowsOf(t, filesAt(t, s, folder, "ignore_corrupt_files", "true")), "1")
}

func TestDroppedRecordsAreCountedOnce(t *testing.T) {
	s, messages := warned(t)
	long := strings.Repeat("1,"+strings.Repeat("x", 1<<20)+"\n", 9)
	folder := folderOf(t, "a.csv", "a,b\n1,x\n2\n"+long+"3\n")
	scan, err := filesAt(t, s, folder, "mode", "dropmalformed").Scan(t.Context(), table.Request{})
	must(t, err)
	wantEqual(t, len(scan.Splits), 2)
	rowsOf(t, filesAt(t, s, folder, "mode", "dropmalformed"))
	wantEqual(t, messages.String(), fmt.Sprintf("dropped 2 malformed records of file %q", folder+"/a.csv"))
}

func TestTextHasEstimatesOfDistinctValues(t *testing.T) {
	var content strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&content, "%d,%d\n", i/4, i%25)
	}
	s, _ := warned(t)
	scan, err := filesAt(t, s, folderOf(t, "a.csv", content.String(), "b.csv", content.String())).Scan(t.Context(), table.Request{Columns: []int{0, 1}})
	must(t, err)
	for column, want := range []float64{5000, 25} {
		if got := scan.Statistics[column].Distinct; math.Abs(got/want-1) > 0.2 {
			t.Errorf("column %d: got %v, want about %v", column, got, want)
		}
	}
}

func TestInspectFindsBucketsAndOrder(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "Bob's")
	columns := []table.Column{{Name: "noise", Type: types.Int4}, {Name: `the "key"`, Type: types.Text}, {Name: "order", Type: types.Int8}}
	var rows []string
	for i := range 300 {
		rows = append(rows, fmt.Sprintf("%d,k%02d,%d", i*7919%101, i/10, -i%10))
	}
	paths := writeFolder(t, folder, columns, parquettest.Layout{BucketedBy: `"the ""key"""`, BucketCount: 6}, rows...)
	in, err := Inspect(t.Context(), folder, nil)
	must(t, err)
	wantEqual(t, in.Declaration, `CREATE FOREIGN TABLE "bob's" (
  noise integer,
  "the ""key""" text,
  "order" bigint
) SERVER files OPTIONS (
  location '`+filepath.Dir(folder)+`/Bob''s',
  format 'parquet',
  bucketed_by '"the ""key"""',
  bucket_count '6',
  sorted_by '"the ""key""", order DESC'
);`)

	// One row in the wrong file refutes the buckets.
	s, _ := warned(t)
	writeFile(t, strings.Replace(paths[len(paths)-1], "part-", "stray-", 1), columns, strings.Split(rowsOf(t, filesAt(t, s, paths[0])), " ")[0])
	in, err = Inspect(t.Context(), folder, nil)
	must(t, err)
	wantEqual(t, in.Numbered && in.BucketCount == 0, true)
}
