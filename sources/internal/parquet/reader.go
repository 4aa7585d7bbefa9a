package parquet

import (
	"context"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/decoded"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/storage"
)

// reader reads rows of one row group. A column costs nothing until it is asked for.
type reader struct {
	file    *file
	handle  storage.Handle
	span    format.Span
	options table.ReadOptions

	// runs are the rows still to come.
	runs prune.Runs
	// The current batch has rows rows, from first on.
	first int64
	rows  int
	// cursors are by leaf, and nested by column.
	cursors []*cursor
	nested  []*assembler
	// cache may be nil. cached is by column.
	cache  *decoded.Cache
	cached []*cachedColumn
}

// Open implements format.File.
func (f *file) Open(ctx context.Context, span format.Span, options format.ReadOptions) (table.Reader, error) {
	handle, err := options.OpenFile(ctx, f.system, f.stored)
	if err != nil {
		return nil, err
	}
	if f.evolved {
		options.Cache = nil
	}
	runs := prune.Runs{}.Append(prune.Run{From: span.From, To: span.To})
	// In an object store the chunks are already on their way, and each index would cost a round trip.
	if options.Filter != nil && !storage.IsRemote(f.stored.Path) {
		n := narrower{file: f, handle: handle, account: options.Account, block: span.Block, pages: map[int][]pageRange{}}
		runs = runs.Intersect(n.rows(options.Filter))
	}
	return &reader{file: f, handle: handle, span: span, options: options.ReadOptions, runs: runs, cache: options.Cache, cursors: make([]*cursor, len(f.leaves))}, nil
}

// Ranges implements format.File. It leaves out the columns that are cached.
func (f *file) Ranges(span format.Span, options format.ReadOptions) (ranges []storage.Range) {
	for _, column := range options.Columns {
		if options.Cache != nil && !f.evolved && options.Cache.Has(decoded.Key{File: f.stored, Block: span.Block, Column: column}) {
			continue
		}
		field := &f.fields[column]
		for _, c := range f.chunks[span.Block][field.firstLeaf:field.endLeaf] {
			ranges = append(ranges, storage.Range{From: c.Start, To: c.End})
		}
	}
	return ranges
}

// Next implements table.Reader.
func (r *reader) Next() (int, error) {
	if len(r.runs) == 0 {
		return 0, nil
	}
	run := &r.runs[0]
	r.first, r.rows = run.From, int(min(int64(r.options.BatchRows), run.To-run.From))
	if run.From += int64(r.rows); run.From == run.To {
		r.runs = r.runs[1:]
	}
	return r.rows, nil
}

// Column implements table.Reader.
func (r *reader) Column(column int, rows vector.Selection) (v *vector.Vector, err error) {
	if v = r.fromCache(column, rows); v != nil {
		return v, nil
	}
	if f := &r.file.fields[column]; f.kind == scalarField {
		v, err = r.cursor(f.firstLeaf).read(r.first, r.rows, rows)
	} else {
		v, err = r.assembler(column).read(r.first, r.rows, rows)
	}
	if err != nil {
		return nil, r.file.blame(err, r.file.columns[column].Name)
	}
	return v, nil
}

func (r *reader) cursor(leaf int) *cursor {
	if r.cursors[leaf] == nil {
		chunk := r.file.chunks[r.span.Block][leaf].Chunk
		r.cursors[leaf] = r.file.format.openCursor(&r.file.leaves[leaf], r.handle, chunk, r.options.Account)
	}
	return r.cursors[leaf]
}

func (r *reader) assembler(column int) *assembler {
	if r.nested == nil {
		r.nested = make([]*assembler, len(r.file.fields))
	}
	if r.nested[column] == nil {
		r.nested[column] = r.newAssembler(column)
	}
	return r.nested[column]
}

// Close implements table.Reader.
func (r *reader) Close() {
	r.closeCursors()
	_ = r.handle.Close()
}

func (r *reader) closeCursors() {
	for _, c := range r.cursors {
		if c != nil {
			r.file.format.closeCursor(c)
		}
	}
	r.cursors, r.nested = nil, nil
}
