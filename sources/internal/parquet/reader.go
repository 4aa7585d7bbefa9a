package parquet

import (
	"context"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/storage"
)

// reader reads rows of one row group. A column costs nothing until it is asked for.
type reader struct {
	file    *file
	handle  storage.Handle
	span    format.Span
	options table.ReadOptions

	// The current batch has rows rows, from first on.
	first int64
	rows  int
	// cursors are by leaf, and nested by column.
	cursors []*cursor
	nested  []*assembler
}

// Open implements format.File.
func (f *file) Open(_ context.Context, span format.Span, options format.ReadOptions) (table.Reader, error) {
	handle, err := f.system.Open(f.stored)
	if err != nil {
		return nil, err
	}
	return &reader{file: f, handle: handle, span: span, options: options.ReadOptions, first: span.From, cursors: make([]*cursor, len(f.leaves))}, nil
}

// Next implements table.Reader.
func (r *reader) Next() (int, error) {
	r.first += int64(r.rows)
	r.rows = int(min(int64(r.options.BatchRows), r.span.To-r.first))
	return r.rows, nil
}

// Column implements table.Reader.
func (r *reader) Column(column int, rows vector.Selection) (v *vector.Vector, err error) {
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
	for _, c := range r.cursors {
		if c != nil {
			r.file.format.closeCursor(c)
		}
	}
	r.cursors, r.nested = nil, nil
	_ = r.handle.Close()
}
