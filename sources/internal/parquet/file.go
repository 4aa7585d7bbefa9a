// Package parquet reads Parquet files. It takes footers from
// arrow-go and decodes pages itself, straight into vectors.
package parquet

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/buffer"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/parquet/page"
	"github.com/pail/pail/sources/internal/storage"
)

// LayoutKey names the entry of a footer in which pail records the layout that it wrote.
const LayoutKey = "pail.layout"

// Format implements format.Format. All of its reads share their buffers. The zero Format is ready.
type Format struct {
	pages   buffer.Pool
	cursors sync.Pool
}

// file is what is kept of a footer.
type file struct {
	format *Format
	system storage.Store
	stored storage.File

	leaves  []leaf
	fields  []field
	columns []table.Column
	blocks  []format.Block
	// chunks has those of each row group, by leaf.
	chunks [][]chunk
	// evolved is set if nested values are read otherwise than they were stored, and inNanoseconds if some timestamps are.
	evolved, inNanoseconds bool
	// legacyByHive is set if dates are in the legacy calendar, by a mark that Spark does not read.
	legacyByHive bool
	cacheIDs     format.CacheIDs
	layout       string
}

type chunk struct {
	page.Chunk
	// distinct is 0 unless the footer gives it.
	distinct int64
	// allCoded says that the dictionary holds every value.
	allCoded bool
	// bloom is the offset of a Bloom filter, or 0.
	bloom                    int64
	columnIndex, offsetIndex extent
	// member describes a scalar that lies under records alone, and is nil for any other.
	member *format.Summary
}

// Describe implements format.Format.
func (f *Format) Describe(ctx context.Context, system storage.Store, stored storage.File) (described format.File, err error) {
	handle, err := system.Open(ctx, stored)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	result := &file{format: f, system: system, stored: stored}
	defer func() { // arrow-go panics on some malformed schemas
		if r := recover(); r != nil {
			described, err = nil, format.Blame(stored.Path, fmt.Errorf("%w: %v", errFooter, r))
		}
	}()
	meta, err := readFooter(handle, stored.Size)
	if err == nil {
		err = result.describe(meta)
	}
	if err != nil {
		return nil, format.Blame(stored.Path, err)
	}
	return result, nil
}

func (f *file) describe(meta *metadata.FileMetaData) error {
	keys := keyValues{meta.KeyValueMetadata()}
	calendars := keys.calendars()
	f.layout = keys.value(LayoutKey)
	f.legacyByHive = calendars.Date != nil && calendars.Instant == nil
	for _, column := range meta.Schema.Columns() {
		l := newLeaf(column, calendars)
		if l.stored == storedFixed && l.Width <= 0 {
			return errFooter
		}
		if d, ok := column.LogicalType().(schema.DecimalLogicalType); ok && (d.Precision() < 1 || d.Precision() > maxPrecision || d.Scale() < 0 || d.Scale() > d.Precision()) {
			return errFooter
		}
		f.leaves = append(f.leaves, l)
	}
	f.fields = (&fieldBuilder{}).members(meta.Schema.Root(), levels{})
	unannotated := keys.hasSparkVariants()
	markVariants(f.fields, f.leaves, func(own *field) bool { return own.annotatedVariant || unannotated })
	f.adoptDurations(keys)
	f.findInfinities(meta)
	for i := range f.fields {
		name := strings.TrimSpace(f.fields[i].name)
		f.columns = append(f.columns, table.Column{Name: name, Type: f.fields[i].sqlType(f.leaves), FromFile: true})
	}
	format.NumberRepeats(f.columns)
	for group := range meta.RowGroups {
		if err := f.describeGroup(meta, group); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) describeGroup(meta *metadata.FileMetaData, index int) error {
	group := meta.RowGroups[index]
	if group.NumRows == 0 {
		return nil
	}
	if group.NumRows < 0 || len(group.Columns) != len(f.leaves) {
		return errFooter
	}
	chunks := make([]chunk, len(f.leaves))
	for i, column := range group.Columns {
		if column.IsSetCryptoMetadata() || column.GetFilePath() != "" {
			return sqlerr.Unsupported("a Parquet column that is encrypted or in another file")
		}
		chunks[i] = f.describeChunk(meta, index, i)
		if c := &chunks[i]; c.Start < 0 || c.End < c.Start || c.Count < group.NumRows {
			return errFooter
		}
	}
	block := format.Block{Rows: group.NumRows, Columns: make([]format.Summary, len(f.fields))}
	for i := range f.fields {
		block.Columns[i] = f.summarize(meta, index, &f.fields[i])
		f.summarizeMembers(meta, index, &f.fields[i], chunks)
	}
	f.chunks, f.blocks = append(f.chunks, chunks), append(f.blocks, block)
	return nil
}

func (f *file) describeChunk(meta *metadata.FileMetaData, group, leaf int) chunk {
	column := meta.RowGroups[group].Columns[leaf]
	m := column.MetaData
	start := m.DataPageOffset
	if dictionary := m.GetDictionaryPageOffset(); dictionary > 0 && (dictionary < start || start == 0) {
		start = dictionary
	}
	end := start + m.TotalCompressedSize
	if meta.WriterVersion().LessThan(metadata.Parquet816FixedVersion) {
		end += 100 // these writers did not count the dictionary's header
	}
	c := chunk{Chunk: page.Chunk{
		Start: start, End: min(end, f.stored.Size),
		Size: m.TotalUncompressedSize, Count: m.NumValues, Codec: compress.Compression(m.Codec),
	}}
	c.bloom = m.GetBloomFilterOffset()
	c.columnIndex = extent{column.GetColumnIndexOffset(), int64(column.GetColumnIndexLength())}
	c.offsetIndex = extent{column.GetOffsetIndexOffset(), int64(column.GetOffsetIndexLength())}
	if m.Statistics != nil {
		c.distinct = m.Statistics.GetDistinctCount()
	}
	c.allCoded = true
	for _, pages := range m.EncodingStats {
		if page.Kind(pages.PageType) != page.Dictionary && !page.Coded(parquet.Encoding(pages.Encoding)) {
			c.allCoded = false
		}
	}
	return c
}

// Columns implements format.File.
func (f *file) Columns() []table.Column { return f.columns }

// HasUntypedElements reports whether a column is of lists of the null type, as Arrow makes of lists that are all empty.
func (f *file) HasUntypedElements(column int) bool {
	return f.columns[column].Type.ID == types.ArrayID && f.leaves[f.fields[column].firstLeaf].typ == types.Unknown
}

// RecordedLayout is the Layout that the file was written with.
func (f *file) RecordedLayout() string { return f.layout }

// Blocks implements format.File.
func (f *file) Blocks() []format.Block { return f.blocks }
