package text

import (
	"context"
	"slices"
	"strings"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/storage"
)

// batchCells bounds a batch of a wide file.
const batchCells = 1 << 17

// reader reads a block. It converts all the wanted columns of a batch at once,
// since it is by them that a record is judged.
type reader struct {
	ctx     context.Context
	file    *file
	options format.ReadOptions
	window  *window
	batch   *Batch
	left    int64

	// converters are by column, and nil for those not wanted.
	converters []Converter
	vectors    []*vector.Vector
	// malformed marks the batch's records, and first is the earliest of their failures.
	malformed []bool
	first     *failure
}

type failure struct {
	record int
	column string
	cause  *sqlerr.Error
}

// Open implements format.File. The span is a whole block.
func (f *file) Open(ctx context.Context, span format.Span, options format.ReadOptions) (table.Reader, error) {
	b := f.blocks[span.Block]
	if len(options.Columns) == 0 && f.flawed == 0 {
		return &format.Counter{Left: b.rows, BatchRows: options.BatchRows}, nil
	}
	src := f.source
	src.opener = func() (storage.Handle, error) { return options.OpenFile(ctx, f.system, f.stored) }
	w, err := openWindow(&src, &f.dialect, b.offset, options.Account)
	if err != nil {
		return nil, err
	}
	limit := int(min(int64(options.BatchRows), int64(batchCells/(len(options.Columns)+1)+1), b.rows))
	r := &reader{
		ctx: ctx, file: f, options: options, window: w, left: b.rows,
		converters: make([]Converter, len(f.columns)), vectors: make([]*vector.Vector, len(f.columns)),
		batch: &Batch{Columns: make([][]Cell, len(f.evidence)), Whole: true, limit: limit, fields: map[string]int{}},
	}
	var checkText func(string) error
	if f.damaged {
		checkText = src.checkText
	}
	for _, column := range options.Columns {
		if f.newConverter != nil {
			r.converters[column] = f.newConverter(column, checkText)
		} else {
			r.converters[column] = newConverter(f.readings[column], f.dialect.Markup, checkText)
		}
	}
	for column, field := range f.fields {
		switch {
		case field == rawRecord:
		case r.converters[column] == nil:
			// The survey has counted all cells, so a strict read counts them again only to find a known flaw.
			r.batch.Whole = f.mode == Strict && f.flawed > 0
		default:
			if r.batch.Columns[field] = make([]Cell, limit); f.names != nil {
				r.batch.fields[f.names[field]] = field
			}
		}
	}
	for alias, field := range f.aliases {
		if r.batch.Columns[field] != nil {
			r.batch.fields[alias] = field
		}
	}
	return r, nil
}

// Ranges implements format.File.
func (f *file) Ranges(span format.Span, options format.ReadOptions) []storage.Range {
	whole := storage.Range{To: f.stored.Size}
	switch {
	case len(options.Columns) == 0 && f.flawed == 0:
		return nil
	case !f.seekable():
		return []storage.Range{whole}
	case span.Block+1 < len(f.blocks):
		whole.To = f.blocks[span.Block+1].offset + f.windowSize
	}
	return []storage.Range{{From: f.blocks[span.Block].offset, To: whole.To}}
}

// Next implements table.Reader.
func (r *reader) Next() (int, error) {
	for r.left > 0 {
		r.batch.limit = int(min(int64(r.batch.limit), r.left))
		if err := r.window.next(r.batch); err != nil {
			return 0, err
		}
		rows := len(r.batch.Records)
		if r.left -= int64(rows); rows == 0 {
			return 0, sqlerr.New(sqlerr.UndefinedFile, "file %q was changed while the statement ran", r.file.stored.Path)
		}
		if rows, err := r.convertBatch(rows); rows > 0 || err != nil {
			return rows, err
		}
		if err := r.ctx.Err(); err != nil {
			return 0, err
		}
	}
	return 0, nil
}

// convertBatch converts the batch, and applies the mode. It returns the number of rows that are left.
func (r *reader) convertBatch(rows int) (int, error) {
	r.malformed, r.first = vector.Resize(r.malformed, rows), nil
	for i := range r.malformed {
		record := &r.batch.Records[i]
		if r.malformed[i] = record.Flaw != Sound; r.malformed[i] && r.first == nil {
			r.first = &failure{record: i, cause: r.window.source.flawOf(record, r.window.text)}
		}
	}
	r.convert(rows)
	switch {
	case r.file.mode == Permissive:
		r.showMalformed(rows)
	case r.first == nil:
	case r.file.mode <= FailFast:
		record := r.batch.Records[r.first.record]
		cause := r.first.cause.WithDetail("The record is: %s", excerpt(r.window.text[record.From:record.To]))
		if miscounted := record.Flaw == TooFew || record.Flaw == TooMany; miscounted && r.file.mode == Strict {
			cause = cause.WithHint("Set the option mode to 'permissive' or 'dropmalformed' to read past such records, " +
				"or to 'failfast' to count cells only when every column is read. " +
				"The options skip and footer leave out lines around the table.")
		}
		return 0, r.window.source.malformed(r.window.offset+int64(max(record.From, record.At)), r.first.column, cause)
	default:
		rows = r.dropMalformed()
		r.convert(rows)
	}
	return rows, nil
}

// convert makes vectors of the cells. A cell that does not fit its type becomes null, and its record malformed.
func (r *reader) convert(rows int) {
	for column, c := range r.converters {
		if field := r.file.fields[column]; c != nil && field != rawRecord {
			r.vectors[column] = c.Convert(r.batch.Columns[field][:rows], func(record int, err error) {
				if r.malformed[record] = true; r.first == nil || record < r.first.record {
					r.first = &failure{record, r.file.columns[column].Name, sqlerr.From(err)}
				}
			})
		}
	}
}

func (r *reader) dropMalformed() (kept int) {
	for i, malformed := range r.malformed {
		if malformed {
			continue
		}
		for _, cells := range r.batch.Columns {
			if cells != nil {
				cells[kept] = cells[i]
			}
		}
		kept++
	}
	r.options.Dropped(int64(len(r.malformed) - kept))
	return kept
}

// showMalformed fills the corrupt-record column, if it is wanted.
func (r *reader) showMalformed(rows int) {
	column := slices.Index(r.file.fields, rawRecord)
	if column < 0 || r.converters[column] == nil {
		return
	}
	cells := make([]Cell, rows)
	for i, record := range r.batch.Records {
		if r.malformed[i] {
			cells[i] = Cell{printable(strings.TrimRight(r.window.text[record.From:record.To], "\r\n")), Bare}
		}
	}
	r.vectors[column] = r.converters[column].Convert(cells, func(int, error) {})
}

// Column implements table.Reader.
func (r *reader) Column(column int, _ vector.Selection) (*vector.Vector, error) {
	return r.vectors[column], nil
}

// Close implements table.Reader.
func (r *reader) Close() { r.window.close() }
