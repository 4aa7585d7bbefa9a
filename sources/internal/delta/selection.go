package delta

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/delta/txlog"
	"github.com/pail/pail/sources/internal/storage"
)

// selection implements tableformat.Files.
type selection struct {
	version
	files []dataFile
	// members has a bit for each of the version's files.
	members []byte
}

type dataFile struct {
	*txlog.File
	// tuple has its value for each partition column.
	tuple []types.Value
}

func (s *selection) Len() int               { return len(s.files) }
func (s *selection) Key() string            { return string(s.members) }
func (s *selection) Format(int) string      { return "parquet" }
func (s *selection) Order() []table.SortKey { return nil }

// locate returns where a decoded path of the log leads. With an error, it is the path.
func (v version) locate(path string) (string, error) {
	if !txlog.IsAbsolute(path) {
		path = v.at.Path + "/" + path
	}
	location, err := storage.Locate(path)
	return cmp.Or(location, path), err
}

// Stat makes no request of an object store. A data file is never rewritten, so the size and time in the log serve as its version,
// and each read checks its size.
func (s *selection) Stat(ctx context.Context, i int) (storage.File, error) {
	f := s.files[i]
	location, err := s.locate(f.Path)
	if err != nil || storage.HasLatency(location) {
		return storage.File{Path: location, Size: f.Size, Modified: f.Modified}, err
	}
	entry, err := s.env.Store.Stat(ctx, location)
	entry.Path = location
	return entry.File, err
}

// Measure reads the footer of a file only if the log does not count its rows.
func (s *selection) Measure(ctx context.Context, i int) (bytes, rows int64, _ error) {
	f := s.files[i]
	if rows, counted := rowsOf(f.Statistics); counted {
		return f.Size, rows - f.Vector.Rows, nil
	}
	stored, err := s.Stat(ctx, i)
	if err := cmp.Or(s.at.Allowed.Check(s.env.Store, stored.Path), err); err != nil {
		return 0, 0, err
	}
	content, err := s.env.Reader(s.Format(i)).Describe(ctx, s.env.Store, stored)
	if err != nil {
		return 0, 0, err
	}
	return f.Size, countRows(content) - f.Vector.Rows, nil
}

func (s *selection) Mark(i int) string {
	f := s.files[i]
	return fmt.Sprintf("%q %#v %d", f.Partition, f.Vector, s.mapping)
}
