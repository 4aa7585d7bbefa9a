package parquet

import (
	"context"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/storage"
)

// decoder decodes the columns of one row group. A column costs nothing until it is asked for.
type decoder struct {
	file    *file
	handle  storage.Handle
	block   int
	account table.Account
	// cursors are by leaf, and nested by column.
	cursors []*cursor
	nested  []nestedReader
}

// nestedReader reads a column that has levels.
type nestedReader interface {
	read(first int64, n int, rows vector.Selection) (*vector.Vector, error)
	close()
}

// Open implements format.File.
func (f *file) Open(ctx context.Context, span format.Span, options format.ReadOptions) (table.Reader, error) {
	handle, err := options.OpenFile(ctx, f.system, f.stored)
	if err != nil {
		return nil, err
	}
	if !f.cacheable(options.Columns) {
		options.Cache = nil
	}
	runs := prune.Runs{}.Append(prune.Run{From: span.From, To: span.To})
	// In an object store the chunks are already on their way, and each index would cost a round trip.
	if options.Filter != nil && !storage.HasLatency(f.stored.Path) {
		n := narrower{file: f, handle: handle, account: options.Account, block: span.Block, pages: map[int][]pageRange{}}
		runs = prune.Narrow(runs, options.Filter, n.rows)
	}
	return &format.BlockReader{
		File: f, Stored: f.stored, Handle: handle, Block: span.Block, Runs: runs, Options: options, CacheIDs: f.cacheIDs,
		NewDecoder: func() format.Decoder {
			return &decoder{file: f, handle: handle, block: span.Block, account: options.Account, cursors: make([]*cursor, len(f.leaves))}
		},
	}, nil
}

// Ranges implements format.File. It leaves out the columns that are cached.
func (f *file) Ranges(span format.Span, options format.ReadOptions) (ranges []storage.Range) {
	cacheable := f.cacheable(options.Columns)
	for _, column := range options.Columns {
		if cacheable && options.Cached(f.stored, span.Block, f.cacheIDs.Of(column)) {
			continue
		}
		field := &f.fields[column]
		for _, c := range f.chunks[span.Block][field.firstLeaf:field.endLeaf] {
			ranges = append(ranges, storage.Range{From: c.Start, To: c.End})
		}
	}
	return ranges
}

// Decode implements format.Decoder.
func (d *decoder) Decode(column int, first int64, n int, rows vector.Selection) (*vector.Vector, error) {
	if f := &d.file.fields[column]; f.kind == scalarField {
		return d.cursor(f.firstLeaf).read(first, n, rows)
	}
	return d.nestedReader(column).read(first, n, rows)
}

// SkipCodes implements format.Decoder.
func (d *decoder) SkipCodes(column int) (int64, error) {
	return d.cursor(d.file.fields[column].firstLeaf).skipCodedPages(d.file.blocks[d.block].Rows)
}

func (d *decoder) cursor(leaf int) *cursor {
	if d.cursors[leaf] == nil {
		chunk := d.file.chunks[d.block][leaf].Chunk
		d.cursors[leaf] = d.file.format.openCursor(&d.file.leaves[leaf], d.handle, chunk, d.account)
	}
	return d.cursors[leaf]
}

func (d *decoder) entries(leaf int) entries {
	return entries{cursor: d.cursor(leaf), total: d.file.chunks[d.block][leaf].Count}
}

func (d *decoder) nestedReader(column int) nestedReader {
	if d.nested == nil {
		d.nested = make([]nestedReader, len(d.file.fields))
	}
	switch {
	case d.nested[column] != nil:
	case d.file.columns[column].Type.ID == types.ArrayID:
		d.nested[column] = d.newListReader(column)
	default:
		d.nested[column] = d.newAssembler(column)
	}
	return d.nested[column]
}

// Close implements format.Decoder.
func (d *decoder) Close() {
	for _, c := range d.cursors {
		if c != nil {
			d.file.format.closeCursor(c)
		}
	}
	for _, r := range d.nested {
		if r != nil {
			r.close()
		}
	}
	d.cursors, d.nested = nil, nil
}
