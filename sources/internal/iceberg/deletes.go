package iceberg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/evictable"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat/bitmap"
)

// deleteFile is a file of deletes, or one deletion vector. The data files that it applies to share what is loaded of it.
type deleteFile struct {
	metadata.Entry
	// positions are by data file. keys are those of the rows that equality deletes remove.
	positions evictable.Value[map[string]*roaring64.Bitmap]
	keys      evictable.Value[map[string]bool]
	// keyBytes is the most memory that a load of keys has asked for.
	keyBytes atomic.Int64
	exported parallel.Lazy[*table.DeleteFile]
}

func (d *deleteFile) isVector() bool { return strings.EqualFold(d.Format, metadata.VectorFormat) }

type deleteIndex struct {
	byPath, byPartition map[string][]*deleteFile
	global              []*deleteFile
}

func (s *Snapshot) indexDeletes(read []contents) *deleteIndex {
	x := &deleteIndex{byPath: map[string][]*deleteFile{}, byPartition: map[string][]*deleteFile{}}
	var all []*deleteFile
	for _, c := range read {
		all = append(all, c.deletes...)
	}
	for _, d := range all {
		switch e := d.Entry; {
		case e.Referenced != "":
			x.byPath[e.Referenced] = append(x.byPath[e.Referenced], d)
		case !s.isPartitioned(e):
			x.global = append(x.global, d)
		default:
			x.byPartition[e.Partition()] = append(x.byPartition[e.Partition()], d)
		}
	}
	return x
}

func (s *Snapshot) isPartitioned(e metadata.Entry) bool {
	return slices.ContainsFunc(s.Table.Spec(e.SpecID).Fields, func(p metadata.PartitionField) bool { return p.Transform != "void" })
}

// of returns the deletes that apply to a data file. An equality delete spares the rows of its own commit.
func (x *deleteIndex) of(data metadata.Entry) []*deleteFile {
	all := slices.Concat(x.byPath[data.Path], x.global)
	if len(x.byPartition) > 0 {
		all = append(all, x.byPartition[data.Partition()]...)
	}
	return slices.DeleteFunc(all, func(d *deleteFile) bool {
		return d.Sequence < data.Sequence || d.Sequence == data.Sequence && d.Content == metadata.EqualityDeletes
	})
}

// HasDeletes reports whether some of the file's rows may be deleted.
func (f *File) HasDeletes() bool { return len(f.deletes) > 0 }

// Deleted returns the positions of a file's deleted rows, which must not be changed.
func (s *Snapshot) Deleted(ctx context.Context, f *File) (*roaring64.Bitmap, error) {
	return f.deleted.Get(ctx, s.Deletes, func() (*roaring64.Bitmap, int64, error) {
		all, err := loader{ctx, s}.deleted(f)
		return all, bitmap.Bytes(all), err
	})
}

func (l loader) deleted(f *File) (*roaring64.Bitmap, error) {
	byFields := map[string][]*deleteFile{}
	var byPosition []*deleteFile
	for _, d := range f.deletes {
		if d.Content == metadata.EqualityDeletes {
			byFields[fmt.Sprint(d.EqualityIDs)] = append(byFields[fmt.Sprint(d.EqualityIDs)], d)
		} else {
			byPosition = append(byPosition, d)
		}
	}
	all, err := l.positionsIn(f, byPosition)
	if err != nil {
		return nil, err
	}
	for _, deletes := range byFields {
		if err := l.addEqual(f, deletes, all); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Cached returns the Positions for a file of deletes that is being written, so that it is read back only after an eviction.
func (f *Folder) Cached(ctx context.Context, dataPath string, rows *roaring64.Bitmap) *evictable.Value[map[string]*roaring64.Bitmap] {
	positions := &evictable.Value[map[string]*roaring64.Bitmap]{}
	_, _ = positions.Get(ctx, f.Deletes, func() (map[string]*roaring64.Bitmap, int64, error) {
		return map[string]*roaring64.Bitmap{dataPath: rows}, bitmap.Bytes(rows), nil
	})
	return positions
}

// ReadPositions returns those that a file of position deletes removes from the one data file which it is for.
func ReadPositions(ctx context.Context, folder Folder, t *metadata.Table, deletes metadata.Entry) (*roaring64.Bitmap, error) {
	data := &File{Entry: metadata.Entry{File: &metadata.File{Path: deletes.Referenced}}}
	return loader{ctx, &Snapshot{Folder: folder, Table: t}}.positionsIn(data, []*deleteFile{{Entry: deletes}})
}

// Remnant is a data file, less the rows at some positions.
type Remnant struct {
	File    *File
	Deleted *roaring64.Bitmap
}

// Remainder returns a snapshot that has only what is left of some of s's files.
func (s *Snapshot) Remainder(ctx context.Context, remnants []Remnant) (*Snapshot, error) {
	entries := make([]metadata.Entry, len(remnants))
	for i, r := range remnants {
		entries[i] = r.File.Entry
	}
	remainder := NewSnapshot(s.Folder, s.Table, entries)
	files, err := remainder.Files(ctx)
	for i, f := range files {
		f.deletes = []*deleteFile{{Entry: metadata.Entry{File: f.Deletes(remnants[i].Deleted)}}}
	}
	return remainder, err
}

// loader reads files whole, to find the deleted rows.
type loader struct {
	ctx context.Context
	*Snapshot
}

func (l loader) describe(f *File) (storage.File, format.File, error) {
	stored, err := l.locate(l.ctx, f.Path)
	if err != nil {
		return stored, nil, err
	}
	reader, err := f.Reader(stored)
	if err != nil {
		return stored, nil, err
	}
	content, err := reader.Describe(l.ctx, l.System, stored)
	return stored, content, err
}

// each calls visit for every batch of some columns of a file, whose rows are all taken as alive. Nanoseconds are kept.
func (l loader) each(f *File, columns []metadata.Column, visit func([]*vector.Vector, int) error) error {
	stored, content, err := l.describe(f)
	if err != nil {
		return err
	}
	b, err := l.bind(f, stored, content, columns)
	if err != nil {
		return err
	}
	for c := range columns {
		if columns[c].Field.Type.InNanoseconds() {
			b.keepNanoseconds(c)
		}
	}
	v, vectors := b.view(nil), make([]*vector.Vector, len(columns))
	options := format.ReadOptions{ReadOptions: table.ReadOptions{BatchRows: vector.MaxRows, Account: format.Unmetered{}}}
	for c := range columns {
		options.Columns = append(options.Columns, c)
	}
	for i, block := range v.Blocks() {
		r, err := v.Open(l.ctx, format.Span{Block: i, To: block.Rows}, options)
		if err != nil {
			return err
		}
		for n := 1; n > 0 && err == nil; err = cmp.Or(err, context.Cause(l.ctx)) {
			n, err = r.Next()
			for c := 0; n > 0 && err == nil && c < len(columns); c++ {
				vectors[c], err = r.Column(c, vector.All(n))
			}
			if n > 0 && err == nil {
				err = visit(vectors, n)
			}
		}
		r.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// PositionColumns are those of a file of position deletes.
func PositionColumns() []metadata.Column {
	var none metadata.Definition
	return []metadata.Column{
		none.Column(metadata.Field{ID: metadata.DeletedPathID, Name: "file_path", Required: true, Type: metadata.TypeOf(types.Text, nil)}),
		none.Column(metadata.Field{ID: metadata.DeletedPositionID, Name: "pos", Required: true, Type: metadata.TypeOf(types.Int8, nil)}),
	}
}

// positionsIn returns those that some position deletes remove from a data file.
func (l loader) positionsIn(f *File, deletes []*deleteFile) (*roaring64.Bitmap, error) {
	all := roaring64.New()
	for _, d := range deletes {
		positions, err := cmp.Or(d.Positions, &d.positions).Get(l.ctx, l.Deletes, func() (_ map[string]*roaring64.Bitmap, bytes int64, _ error) {
			byPath, err := l.positions(d)
			for path, rows := range byPath {
				bytes += int64(len(path)) + bitmap.Bytes(rows)
			}
			return byPath, bytes, err
		})
		if err != nil {
			return nil, err
		}
		if own := positions[f.Path]; own != nil {
			all.Or(own)
		}
	}
	return all, nil
}

func (l loader) positions(d *deleteFile) (map[string]*roaring64.Bitmap, error) {
	if d.isVector() {
		positions, err := l.vector(d)
		return map[string]*roaring64.Bitmap{d.Referenced: positions}, err
	}
	byPath := map[string]*roaring64.Bitmap{}
	err := l.each(&File{Entry: d.Entry}, PositionColumns(), func(v []*vector.Vector, n int) error {
		for i := range uint32(n) {
			if v[0].IsNull(i) || v[1].IsNull(i) {
				return corrupt(l.Rebase(d.Path), errors.New("a delete lacks its file or its position"))
			}
			path := v[0].StringAt(i)
			if byPath[path] == nil {
				byPath[strings.Clone(path)] = roaring64.New()
			}
			byPath[path].Add(uint64(v[1].Ints[i]))
		}
		return nil
	})
	return byPath, err
}

// vector reads a deletion vector: a length, a magic number, a Roaring bitmap and a checksum.
func (l loader) vector(d *deleteFile) (*roaring64.Bitmap, error) {
	stored, err := l.locate(l.ctx, d.Path)
	if err != nil {
		return nil, err
	}
	blob, err := l.readRange(l.ctx, stored, d.Offset, d.Length)
	if err != nil {
		return nil, err
	}
	positions, err := bitmap.DecodeFramed(blob, d.Rows)
	if err != nil {
		return nil, corrupt(stored.Path, err)
	}
	return positions, nil
}
