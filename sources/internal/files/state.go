package files

import (
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat/folder"
)

// state is all that follows from a declaration and one listing of its files. Statements share it.
type state struct {
	options tableOptions
	listing folder.Listing
	columns []table.Column
	// files are in the order of their partitions.
	files []*dataFile
	rows  int64
	// inferred is nil if the columns are declared. mixed, if set, says that the files seem to be of several tables.
	inferred *inferredColumns
	mixed    error
	// sampled are the further files that the columns were inferred from.
	sampled []storage.File
	// inference is what was guessed of files of text.
	inference format.Inference

	// bucketKeys is nil unless the table claims scheme.
	bucketKeys []int
	scheme     layout.Scheme
	order      []table.SortKey
	// partitionKeys is nil unless key=value folders, or a table format, give it partitions.
	partitionKeys []int
	partitions    layout.Scheme
	// fieldIDs identify the columns of a table format's table, and are nil for any other.
	fieldIDs []int

	// statistics gives each column's, over all files.
	statistics []parallel.Lazy[table.Statistics]
	// remote is set if some file is in an object store.
	remote bool
	// mixedFormats is set if some partition's rows depend on the columns read, whatever the table's own format.
	mixedFormats bool
}

// newState returns that of a listing's files. If no columns are declared, they are those of the sample and the files together.
func newState(listing folder.Listing, files, sample []*dataFile, declared []table.Column, options tableOptions) (*state, error) {
	s := &state{options: options, listing: listing, columns: declared, files: files}
	for _, f := range files {
		if conformed, ok := f.content.(format.Conformed); ok {
			s.inference = *conformed.Inference()
		}
	}
	var match matcher = declaredColumns(declared)
	if len(declared) == 0 {
		s.inferred = inferColumns(slices.Concat(sample, files))
		s.columns, match = s.inferred.columns, s.inferred
	}
	if len(s.columns) == 0 {
		return s, nil
	}
	if err := s.bind(match); err != nil {
		return nil, err
	}
	s.adoptFolders()
	s.adoptRecorded()
	s.mixed = mixedTables(listing.Base, slices.Concat(sample, files))
	return s, s.adoptLayout()
}

// bind finds the columns in each file, and readies their statistics.
func (s *state) bind(match matcher) error {
	for _, f := range s.files {
		if err := f.bind(s.columns, match); err != nil {
			return err
		}
		s.remote = s.remote || storage.HasLatency(f.stored.Path)
		for _, block := range f.blocks() {
			s.rows += block.Rows
		}
	}
	s.statistics = make([]parallel.Lazy[table.Statistics], len(s.columns))
	return nil
}

func (s *state) adoptLayout() (err error) {
	if s.bucketKeys, s.order, err = s.options.Keys(s.columns); err != nil {
		return err
	}
	var known bool
	if s.scheme, known = s.options.BucketScheme(s.columns, s.bucketKeys); !known || s.bucketKeys == nil {
		s.bucketKeys = nil
		return nil
	}
	for _, f := range s.files {
		if n := s.options.BucketHash.NumberOf(f.stored); n != fileoptions.NoBucket && n < s.scheme.Count {
			f.bucket, f.numbered = n, true
		}
	}
	slices.SortStableFunc(s.files, func(a, b *dataFile) int { return a.bucket - b.bucket })
	return nil
}

// bytes is about the memory that the state holds.
func (s *state) bytes() (bytes int64) {
	const fileBytes, sourceBytes = 400, 24
	for _, f := range s.files {
		bytes += fileBytes + sourceBytes*int64(len(s.columns))
		if f.content != nil {
			bytes += bytesOf(f.content)
		}
	}
	return bytes
}

// cacheable reports whether no file has a transient error. Corruption is not transient: it lasts until the file changes.
func (s *state) cacheable() bool {
	return !slices.ContainsFunc(s.files, func(f *dataFile) bool { return f.err != nil && !sqlerr.Is(f.err, sqlerr.DataCorrupted) })
}
