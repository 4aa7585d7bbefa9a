package files_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/pail/pail/internal/memory"
	"github.com/pail/pail/internal/settings"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/files"
	"github.com/pail/pail/sources/internal/sharing"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/storage/local"
	_ "github.com/pail/pail/sources/internal/storage/stores" // registers the scheme s3
	"github.com/pail/pail/sources/parquettest"
)

const objectPath = "s3://data/t.parquet"

// endpoint is an object store with one object. All endpoints give it the same path and version, as the log of a table
// that was copied from one to another does.
type endpoint struct {
	local.Store
	file storage.File
}

func (e endpoint) Scope() string { return e.file.Path }

func (e endpoint) Stat(context.Context, string) (storage.Entry, error) {
	return storage.Entry{File: storage.File{Path: objectPath, Size: e.file.Size}}, nil
}

func (e endpoint) Open(ctx context.Context, _ storage.File) (storage.Handle, error) {
	return e.Store.Open(ctx, e.file)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// endpointWith returns one whose object has one value.
func endpointWith(t *testing.T, value int64) endpoint {
	folder, batch := t.TempDir(), &vector.Batch{Columns: vector.NewVectors(1), Rows: vector.All(1)}
	batch.Columns[0].Fill(types.Int8, types.Value{Int: value}, 1)
	must(t, parquettest.Write(t.Context(), folder, []table.Column{{Name: "n", Type: types.Int8}}, parquettest.Layout{}, batch))
	paths, err := filepath.Glob(folder + "/*.parquet")
	must(t, err)
	entry, err := local.Store{}.Stat(t.Context(), paths[0])
	must(t, err)
	return endpoint{file: entry.File}
}

func TestScansWithOtherCredentialsShareNothing(t *testing.T) {
	pool, values := memory.NewPool(1<<30), []int64{1, 2}
	opener := files.NewOpener(files.Config{Store: local.Store{}, Memory: pool, Scans: sharing.NewScans(pool)})
	var readers []table.Reader
	for _, value := range values {
		s := opener.Pin(false).Statement(t.Context(), settings.DefaultQuery(), nil).Through(endpointWith(t, value))
		options := []statement.Option{{Name: "location", Value: objectPath}, {Name: "format", Value: "parquet"}}
		opened, err := s.Open(files.Declaration{Options: options})
		must(t, err)
		scan, err := opened.Scan(t.Context(), table.Request{Columns: []int{0}})
		must(t, err)
		shared := scan.Share(&table.Sharer{}, []int{0})
		defer shared.Close()
		r, err := scan.Splits[0].Open(t.Context(), table.ReadOptions{Shared: shared})
		must(t, err)
		defer r.Close()
		readers = append(readers, r)
	}
	for i, r := range readers {
		_, err := r.Next()
		must(t, err)
		v, err := r.Column(0, vector.All(1))
		if must(t, err); v.Value(0).Int != values[i] {
			t.Errorf("the scan of endpoint %d read %d", values[i], v.Value(0).Int)
		}
	}
}
