package iceberg

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat/view"
)

// exportDeletes leaves the files of deletes to another engine. Only positions in a format that it lacks are read here.
func (s *Snapshot) exportDeletes(ctx context.Context, f *File, stored storage.File, content format.File) (*table.Deletes, error) {
	out := &table.Deletes{Name: f.Path, Partition: f.Partition(), Sequence: f.Sequence, Keys: map[table.DeleteKey]table.Origin{}}
	l := loader{ctx, s}
	var vectors []*deleteFile
	for _, d := range f.deletes {
		if d.Content != metadata.EqualityDeletes && (d.isVector() || strings.EqualFold(d.Format, "avro")) {
			vectors, out.VectorRows = append(vectors, d), out.VectorRows+d.Rows
			continue
		}
		exported, err := d.exported.Get(ctx, func() (*table.DeleteFile, error) { return l.exportDeleteFile(d) })
		if err != nil {
			return nil, err
		}
		out.Files = append(out.Files, exported)
		if err := l.addKeys(out.Keys, d, exported.Keys, f, stored, content); err != nil {
			return nil, err
		}
	}
	if vectors != nil {
		out.Vector = view.Deleted(func(ctx context.Context) (*roaring64.Bitmap, error) {
			return loader{ctx, s}.positionsIn(f, vectors)
		}).Vector
	}
	return out, nil
}

// addKeys finds the keys of some deletes in a data file, unless they are known.
func (l loader) addKeys(
	known map[table.DeleteKey]table.Origin, d *deleteFile, keys []table.DeleteKey, f *File, stored storage.File, content format.File,
) error {
	for i, key := range keys {
		if _, ok := known[key]; ok {
			continue
		}
		columns, err := l.equalityColumns(d)
		if err != nil {
			return err
		}
		own, err := l.export(f, stored, content, columns[i:i+1])
		if err != nil {
			return err
		}
		known[key] = own.Origins[0]
	}
	return nil
}

func (l loader) exportDeleteFile(d *deleteFile) (_ *table.DeleteFile, err error) {
	out, columns := &table.DeleteFile{Rows: d.Rows, Before: d.Sequence + 1, Name: d.Referenced}, PositionColumns()
	if d.Referenced == "" && l.isPartitioned(d.Entry) {
		out.Partition = d.Partition()
	}
	if d.Content == metadata.EqualityDeletes {
		if d.Referenced != "" || len(d.EqualityIDs) == 0 {
			return nil, errors.New("some of its equality deletes name a data file, or no column")
		}
		if columns, err = l.equalityColumns(d); err != nil {
			return nil, err
		}
		out.Before = d.Sequence
		for _, c := range columns {
			out.Keys = append(out.Keys, table.DeleteKey{ID: c.Field.ID, Type: c.Type})
		}
	}
	f := &File{Entry: d.Entry}
	stored, content, err := l.describe(f)
	if err != nil {
		return nil, err
	}
	out.StoredFile, err = l.export(f, stored, content, columns)
	return out, err
}

// export says where a file has some columns.
func (s *Snapshot) export(f *File, stored storage.File, content format.File, columns []metadata.Column) (table.StoredFile, error) {
	out := table.StoredFile{Path: stored.Path, Origins: make([]table.Origin, len(columns))}
	b, err := s.bind(f, stored, content, columns)
	if err != nil {
		return out, err
	}
	v := b.view(nil).(format.Exportable) // every view is
	if out.Format, err = v.ExportFormat(); err != nil {
		return out, err
	}
	for i, c := range columns {
		if out.Origins[i], _, err = v.Origin(i); err != nil {
			return out, fmt.Errorf("column %q, which its deletes go by, %w", c.Name, err)
		} else if c.Field.Type.InNanoseconds() {
			return out, fmt.Errorf("column %q, which its deletes go by, is in nanoseconds", c.Name)
		}
	}
	return out, nil
}
