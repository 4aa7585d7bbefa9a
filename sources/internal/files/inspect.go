package files

import (
	"context"
	"slices"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/storage"
)

// Report is what the files at a location show of their table. Its layout holds of every row.
type Report struct {
	// Name is the one that the table would have in a lake, and Location is absolute.
	Name, Location, Format string
	Columns                []table.Column
	Files                  int
	Rows, Bytes            int64
	// Inference is what was guessed of files of text.
	format.Inference

	// Numbered is set if every file's name has a bucket's number.
	Numbered    bool
	BucketedBy  []string
	BucketCount int
	BucketHash  fileoptions.BucketHash
	// HiveTypes is the option of that name, if the buckets need it.
	HiveTypes string
	SortedBy  []fileoptions.SortColumn
	// PartitionedBy are the keys that all of a table format's files share.
	PartitionedBy []string
}

// Inspect works out the columns and the layout of a table, which Spark and Hive keep outside its files.
func (s *Statement) Inspect(d Declaration) (*Report, error) {
	s.ReadAllFooters()
	opened, err := s.Open(d)
	if err != nil {
		return nil, err
	}
	if versioned, ok := opened.(*versionedTable); ok {
		return versioned.inspect(s.ctx)
	}
	t, _ := opened.(*fileTable)
	r := &Report{Name: t.nameInLake(), Location: t.options.Location, Format: t.options.Format, Columns: t.columns, Files: len(t.files), Rows: t.rows}
	r.Inference = t.inference
	for _, f := range t.files {
		r.Bytes += f.stored.Size
	}
	hashes := t.possibleHashes()
	hash, found, err := t.findBuckets(s.ctx, hashes)
	if err != nil {
		return nil, err
	}
	r.Numbered, r.BucketHash, r.BucketCount, r.HiveTypes = hashes != nil, hash, int(found.divisor), found.hiveTypes()
	keys, _ := found.columnsAndTypes()
	for _, key := range keys {
		r.BucketedBy = append(r.BucketedBy, t.columns[key].Name)
	}
	order, err := t.findOrder(s.ctx, keys)
	for _, key := range order {
		r.SortedBy = append(r.SortedBy, fileoptions.SortColumn{Name: t.columns[key.Column].Name, Direction: key.Direction})
	}
	return r, err
}

func (s *state) nameInLake() string {
	if only := s.files[0].stored; only.Path == s.options.Location {
		return TableName(storage.Entry{File: only})
	}
	return TableName(storage.Entry{File: storage.File{Path: s.listing.Base}, Folder: true})
}

// storedColumns returns the columns that the files hold, of the types that suit.
func (s *state) storedColumns(suits func(types.Type) bool) (columns []int) {
	for i, c := range s.columns {
		unreadable := func(f *dataFile) bool { return f.sources[i].origin == fromMisfit }
		if suits(c.Type) && !c.FromFolder && !slices.ContainsFunc(s.files, unreadable) {
			columns = append(columns, i)
		}
	}
	return columns
}

// batch gives the columns of some rows, and decodes each when it is first needed.
type batch struct {
	reader  *reader
	rows    int
	decoded []*vector.Vector
}

func (b *batch) vectors(columns []int) ([]*vector.Vector, error) {
	vectors := make([]*vector.Vector, len(columns))
	for i, column := range columns {
		if b.decoded[column] == nil {
			v, err := b.reader.Column(slices.Index(b.reader.wanted, column), vector.All(b.rows))
			if err != nil {
				return nil, err
			}
			b.decoded[column] = v
		}
		vectors[i] = b.decoded[column]
	}
	return vectors, nil
}

// eachBatch reads some columns of a file for as long as visit wants more.
func (t *fileTable) eachBatch(ctx context.Context, f *dataFile, wanted []int, visit func(*batch) (more bool, err error)) error {
	b := &batch{reader: t.newReader(ctx, part{f, f.spans(nil, nil)}, wanted, table.ReadOptions{}), decoded: make([]*vector.Vector, len(t.columns))}
	defer b.reader.Close()
	for ctx.Err() == nil {
		var err error
		if b.rows, err = b.reader.Next(); b.rows == 0 || err != nil {
			return err
		}
		clear(b.decoded)
		if more, err := visit(b); !more || err != nil {
			return err
		}
	}
	return ctx.Err()
}
