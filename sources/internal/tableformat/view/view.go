// Package view shows a data file as its table has it: with the table's columns, and without its deleted rows.
package view

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/storage"
)

// These take the place of a file's column in a Source.
const (
	// Constant is the source's Value in every row.
	Constant = -1
	// Position is the row's place in its file, added to the source's Value.
	Position = -2
)

// Source says where the values of one of a table's columns come from.
type Source struct {
	// Own is the file's column, or Constant, or Position.
	Own   int
	Value types.Value
	// Convert is nil for values that are stored as they are.
	Convert Conversion
	// Casts is set if Convert does what a cast in SQL would.
	Casts bool
	// Override may be set in place of Convert.
	Override *Override
	// Comparable is set if the file's statistics describe the column's values.
	Comparable bool
	// Err, if set, is why the column cannot be read.
	Err error
}

// Override is a second column of the file. Where that is not null, it gives the row's value.
type Override struct {
	Own     int
	Convert Conversion
}

// Conversion makes a column's value of a stored one, which is not null.
type Conversion func(types.Value) (types.Value, error)

// Deleted returns the positions of a file's deleted rows, which are not changed afterwards.
type Deleted func(context.Context) (*roaring64.Bitmap, error)

// Deletes are those of one file.
type Deletes struct {
	Positions Deleted
	// Export describes them to another engine. The view counts the file's rows.
	Export func(context.Context) (*table.Deletes, error)
}

// view implements format.File, Masked, Divisible, Exportable and DeleteExporter.
type view struct {
	content format.File
	path    string
	columns []table.Column
	sources []Source
	blocks  []format.Block
	// starts has the position of each block's first row.
	starts  []int64
	deletes *Deletes
}

// New returns the view of the file at a path, whose readers have a FirstRow, given a source for each column.
// deletes is nil if all rows are alive.
func New(path string, content format.File, columns []table.Column, sources []Source, deletes *Deletes) format.File {
	v := &view{content: content, path: path, columns: columns, sources: sources, deletes: deletes}
	var rows int64
	for _, own := range content.Blocks() {
		block := format.Block{Rows: own.Rows, Sequential: own.Sequential, Columns: make([]format.Summary, len(columns))}
		for i := range sources {
			block.Columns[i] = sources[i].summarize(&own)
		}
		v.blocks, v.starts, rows = append(v.blocks, block), append(v.starts, rows), rows+own.Rows
	}
	return v
}

func (s *Source) summarize(block *format.Block) (summary format.Summary) {
	switch {
	case s.Err != nil, s.Own == Position:
	case s.Own == Constant:
		summary.Range, summary.Width = prune.Exactly(s.Value), float64(max(8, len(s.Value.String)))
		if s.Value.Null {
			summary.NullCount = block.Rows
		}
	default:
		summary = block.Columns[s.Own]
		summary.Bounded = summary.Bounded && s.Comparable
	}
	return summary
}

// Unmasked implements format.Masked.
func (v *view) Unmasked() format.File {
	whole := *v
	whole.deletes = nil
	return &whole
}

// Columns implements format.File.
func (v *view) Columns() []table.Column { return v.columns }

// Blocks implements format.File. Their rows include the deleted ones.
func (v *view) Blocks() []format.Block { return v.blocks }

// Distinct implements format.File.
func (v *view) Distinct(ctx context.Context, block, column int) int64 {
	switch v.sources[column].Own {
	case Position:
		return v.blocks[block].Rows
	case Constant:
		return 1
	}
	return v.content.Distinct(ctx, block, v.sources[column].Own)
}

// ownColumns returns the file's columns that some of the view's come from.
func (v *view) ownColumns(columns []int) (own []int) {
	for _, column := range columns {
		if v.sources[column].Own >= 0 {
			own = append(own, v.sources[column].Own)
		}
		if o := v.sources[column].Override; o != nil {
			own = append(own, o.Own)
		}
	}
	return own
}

// Ranges implements format.File.
func (v *view) Ranges(span format.Span, options format.ReadOptions) []storage.Range {
	options.Columns = v.ownColumns(options.Columns)
	return v.content.Ranges(span, options)
}

// Open implements format.File.
func (v *view) Open(ctx context.Context, span format.Span, options format.ReadOptions) (_ table.Reader, err error) {
	r := &reader{view: v, start: v.starts[span.Block], made: make([]*scratch, len(v.columns))}
	if v.deletes != nil {
		deleted, err := v.deletes.Positions(ctx)
		if err != nil {
			return nil, err
		}
		r.deleted = deleted.Iterator()
	}
	options.Columns = v.ownColumns(options.Columns)
	options.Filter = prune.Renumber(options.Filter, func(column int) int {
		if v.sources[column].Comparable {
			return v.sources[column].Own
		}
		return -1
	})
	if r.Reader, err = v.content.Open(ctx, span, options); err != nil {
		return nil, err
	}
	return r, nil
}
