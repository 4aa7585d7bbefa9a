package files

import (
	"cmp"
	"context"
	"slices"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/coerce"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/sharing"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/warnings"
)

// split is some columns of some spans of one file.
type split struct {
	table *fileTable
	part
	// place is the split's among its scan's.
	place   int
	wanted  []int
	filter  table.Predicate
	dropped *warnings.Dropped
}

// Path implements table.FileSplit.
func (s *split) Path() string { return s.file.stored.Path }

// Rows implements table.Split.
func (s *split) Rows() (rows int64) {
	for _, span := range s.spans {
		rows += span.To - span.From
	}
	return rows
}

// MayMatch implements table.Split.
func (s *split) MayMatch(p table.Predicate) bool {
	return s.file.err != nil ||
		slices.ContainsFunc(s.spans, func(span format.Span) bool { return s.file.blockMayMatch(span.Block, p, s.table.columns) })
}

// Range implements table.RangedSplit.
func (s *split) Range(column int) (least, greatest types.Value) {
	stats, _ := s.table.summarize([]part{s.part}, column)
	return stats.Min, stats.Max
}

// Open implements table.Split.
func (s *split) Open(ctx context.Context, options table.ReadOptions) (table.Reader, error) {
	_, outer := s.open(ctx, options)
	return outer, nil
}

// Prefetch implements table.RemoteSplit.
func (s *split) Prefetch(ctx context.Context, options table.ReadOptions, allowance int64) (table.Reader, int64) {
	r, outer := s.open(ctx, options)
	spans := int64(min(max(len(s.spans), 1), 2)) // one is fetched while another is read
	r.allowance = allowance / spans
	return outer, spans * r.fetchNext()
}

func (s *split) open(ctx context.Context, options table.ReadOptions) (*reader, table.Reader) {
	r := s.table.newReader(ctx, s.part, s.wanted, options)
	r.options.Filter, r.options.Dropped, r.dropped = s.filter, s.dropped.Add, s.dropped
	if s.table.corrupt || s.table.missing {
		return r, &lenientReader{reader: r, leniency: s.table.leniency, vectors: make([]*vector.Vector, len(s.wanted))}
	}
	// A lenient read must meet a file's damage itself, so only strict ones use the cache.
	r.options.Cache, r.split = s.table.cache, s.place
	r.shared, _ = options.Shared.(*sharing.Scan)
	return r, r
}

// defaultAllowance is the memory that a span of an object is fetched into, outside a scan.
const defaultAllowance = 16 << 20

// reader gives a file's columns as its table's.
type reader struct {
	ctx     context.Context
	options format.ReadOptions
	// dropped is nil for a read that is no scan.
	dropped *warnings.Dropped
	columns []table.Column
	part
	wanted []int

	// An object has a handle for each span: options has the current one's, and next is that of spans[0], or nil.
	store     storage.Store
	next      storage.Handle
	allowance int64

	// shared is nil unless the reader's split, whose place it has, is of a scan that shares with others.
	shared *sharing.Scan
	split  int

	current table.Reader
	rows    int
	// made holds the vectors that do not come straight from the file.
	made []*coerce.Converter
}

func (t *fileTable) newReader(ctx context.Context, p part, wanted []int, options table.ReadOptions) *reader {
	if options.Account == nil {
		options.Account = format.Unmetered{}
	}
	if options.BatchRows <= 0 || options.BatchRows > vector.MaxRows {
		options.BatchRows = vector.MaxRows
	}
	own := format.ReadOptions{ReadOptions: options, Columns: p.file.ownWanted(wanted), Dropped: func(int64) {}}
	return &reader{
		ctx: ctx, options: own, columns: t.columns, part: p, wanted: wanted,
		store: t.store, allowance: defaultAllowance, made: make([]*coerce.Converter, len(wanted)),
	}
}

// fetchNext requests the next span of an object, and returns the memory that it may take.
func (r *reader) fetchNext() int64 {
	if r.next != nil || len(r.spans) == 0 || !storage.HasLatency(r.file.stored.Path) {
		return 0
	}
	r.next, _ = r.store.Open(r.ctx, r.file.stored) // without it, the format opens the file and meets the failure
	if object, ok := r.next.(*storage.Object); ok {
		if r.shared != nil {
			object.Share(r.shared.Fetches())
		}
		return object.Expect(r.file.content.Ranges(r.spans[0], r.options), r.options.ReadOptions, r.allowance)
	}
	return 0
}

// blame prefers the error of a failed request to that of the decoder, which may have mistaken it for corrupt data.
func (r *reader) blame(err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(storage.Cause(r.options.Handle), err)
}

// Next implements table.Reader.
func (r *reader) Next() (_ int, err error) {
	for {
		if r.current != nil {
			if r.rows, err = r.current.Next(); r.rows > 0 || err != nil {
				return r.rows, r.blame(err)
			}
			r.closeSpan()
		} else if err := r.file.checkReadable(r.wanted, r.columns); err != nil {
			return 0, err
		}
		if len(r.spans) == 0 {
			return 0, nil
		}
		r.fetchNext()
		r.options.Handle, r.next = r.next, nil
		if r.shared != nil {
			r.options.Sharing = r.shared.Read(r.ctx, sharing.Block{File: r.file.stored, Place: r.spans[0].Block}, r.split, r.options.Idle)
		}
		if r.current, err = r.file.content.Open(r.ctx, r.spans[0], r.options); err != nil {
			return 0, r.blame(err)
		}
		r.spans = r.spans[1:]
		r.fetchNext()
	}
}

// Column implements table.Reader.
func (r *reader) Column(column int, rows vector.Selection) (*vector.Vector, error) {
	return r.column(column, rows, table.Reader.Column)
}

// Lists implements table.ListReader.
func (r *reader) Lists(column int, rows vector.Selection) (*vector.Vector, error) {
	return r.column(column, rows, table.Lists)
}

// column uses asStored for a column that needs no conversion.
func (r *reader) column(column int, rows vector.Selection, asStored table.ColumnFunc) (*vector.Vector, error) {
	source, wanted := r.file.sources[r.wanted[column]], &r.columns[r.wanted[column]]
	if r.options.Sharing != nil {
		r.options.Sharing.Asked = wanted.Name
	}
	if source.origin == fromFile {
		return asStored(r.current, source.column, rows)
	}
	if r.made[column] == nil {
		r.made[column] = &coerce.Converter{}
	}
	made := r.made[column]
	if source.origin == fromConstant {
		return made.Constant(wanted.Type, source.known.Min, r.rows), nil
	}
	v, err := r.current.Column(source.column, rows)
	if err != nil {
		return nil, err
	}
	if v, err = made.Vector(v, rows, r.file.ownColumns()[source.column].Type, wanted.Type); err != nil {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "column %q of file %q does not fit its table: %v", wanted.Name, r.file.stored.Path, err)
	}
	return v, nil
}

// Close implements table.Reader.
func (r *reader) Close() {
	if r.dropped != nil {
		r.dropped.CloseSplit(r.current != nil || len(r.spans) > 0)
		r.dropped = nil
	}
	r.closeSpan()
	if r.next != nil {
		_ = r.next.Close()
		r.next = nil
	}
}

func (r *reader) closeSpan() {
	if r.current != nil {
		r.current.Close()
		r.current = nil
	}
	if r.options.Sharing != nil {
		r.options.Sharing.Close()
		r.options.Sharing = nil
	}
	if r.options.Handle != nil {
		_ = r.options.Handle.Close()
		r.options.Handle = nil
	}
}

// nextBatch moves to the next batch, and decodes all of it into vectors.
func (r *reader) nextBatch(vectors []*vector.Vector) (int, error) {
	n, err := r.Next()
	for i := 0; n > 0 && err == nil && i < len(vectors); i++ {
		vectors[i], err = r.Column(i, vector.All(n))
	}
	return n, err
}
