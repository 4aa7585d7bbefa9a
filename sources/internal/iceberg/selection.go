package iceberg

import (
	"context"
	"encoding/binary"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/held"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat"
)

// version implements tableformat.Version and tableformat.Historic.
type version struct{ snapshot *Snapshot }

// VersionOf returns a snapshot as package files scans it.
func (*Format) VersionOf(s *Snapshot) tableformat.Version { return version{s} }

func (v version) ID() string              { return v.snapshot.ID }
func (v version) Columns() []table.Column { return v.snapshot.TableColumns() }
func (v version) ColumnID(column int) int { return v.snapshot.Columns[column].Field.ID }
func (v version) Store() storage.Store    { return v.snapshot.System }
func (v version) Trusted() bool           { return v.snapshot.Managed }
func (v version) Managed() bool           { return v.snapshot.Managed }
func (v version) Size() *held.Size        { return v.snapshot.size }
func (v version) Bytes() int64            { return v.snapshot.given + v.snapshot.size.Bytes() }

func (v version) History(ctx context.Context, reserve func(int64) error) (table.Table, error) {
	return v.snapshot.history(ctx, reserve)
}

func (v version) Shape(column int) table.Shape { return shapeOf(v.snapshot.Columns[column].Field) }

func shapeOf(f metadata.Field) table.Shape {
	shape := table.Shape{Name: f.Name, Type: f.Type.SQL()}
	if nested := f.Type.Nested; nested != nil && nested.Element != nil {
		shape.Element = new(shapeOf(f.Type.Parts()[0]))
	} else if nested != nil && nested.Key != nil {
		shape.Key, shape.Value = new(shapeOf(f.Type.Parts()[0])), new(shapeOf(f.Type.Parts()[1]))
	} else if nested != nil {
		for _, member := range nested.Fields {
			shape.Members = append(shape.Members, shapeOf(member))
		}
	}
	return shape
}

func (v version) Location() tableformat.Location {
	return tableformat.Location{Path: v.snapshot.Path, Allowed: v.snapshot.AllowList}
}

func (v version) Files(ctx context.Context, filter table.Predicate, all bool) (tableformat.Files, error) {
	if all {
		if _, err := v.snapshot.Files(ctx); err != nil {
			return nil, err
		}
	}
	files, err := v.snapshot.Find(ctx, filter)
	return selection{v, files}, err
}

// selection implements tableformat.Files.
type selection struct {
	version
	files []*File
}

func (s selection) Len() int               { return len(s.files) }
func (s selection) Format(i int) string    { return strings.ToLower(s.files[i].Format) }
func (s selection) Order() []table.SortKey { return s.snapshot.Order(s.files) }

func (s selection) Key() string {
	var members []byte
	for _, f := range s.files {
		members = binary.AppendVarint(binary.AppendVarint(members, int64(f.manifest)), int64(f.place))
	}
	return string(members)
}

func (s selection) Mark(i int) string {
	f := s.files[i]
	deletes := make([]string, len(f.deletes))
	for k, d := range f.deletes {
		deletes[k] = strconv.FormatInt(d.Offset, 10) + " " + strconv.Quote(d.Path)
	}
	slices.Sort(deletes)
	return strconv.Quote(f.Partition()) + strings.Join(deletes, " ") + s.snapshot.Table.Properties[metadata.NameMappingProperty]
}

func (s selection) Stat(ctx context.Context, i int) (storage.File, error) {
	return s.snapshot.StatEntry(ctx, s.files[i].Entry)
}

func (s selection) View(i int, stored storage.File, content format.File) (format.File, error) {
	if _, err := s.files[i].Reader(stored); err != nil {
		return nil, err
	}
	return s.snapshot.View(s.files[i], stored, content)
}

func (s selection) Measure(ctx context.Context, i int) (bytes, rows int64, _ error) {
	f := s.files[i]
	deleted, err := s.snapshot.Deleted(ctx, f)
	if err != nil {
		return 0, 0, err
	}
	return f.Bytes, f.Rows - int64(deleted.GetCardinality()), nil
}

func (s selection) Layout(usable func(column int) bool) *table.Layout {
	return s.snapshot.Layout(s.files, usable)
}
