package orc

import (
	"context"
	"math"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/orc/meta"
	"github.com/pail/pail/sources/internal/orc/stream"
	"github.com/pail/pail/sources/internal/prune"
	"github.com/pail/pail/sources/internal/storage"
)

// Open implements format.File.
func (f *file) Open(ctx context.Context, span format.Span, options format.ReadOptions) (table.Reader, error) {
	handle, err := options.OpenFile(ctx, f.system, f.stored)
	if err != nil {
		return nil, err
	}
	if f.evolved {
		options.Cache = nil
	}
	x := &indexes{file: f, streams: f.streams(handle, options.Account), block: span.Block}
	mayPass := func(column int, test table.Predicate) prune.Runs {
		// A cached column of an object is not fetched, and its index alone would cost a round trip.
		if storage.HasLatency(f.stored.Path) && options.Cached(f.stored, span.Block, f.cacheIDs.Of(column)) {
			return prune.Runs{{To: span.To}}
		}
		return x.mayPass(column, test)
	}
	runs := prune.Runs{}.Append(prune.Run{From: span.From, To: span.To})
	return &format.BlockReader{
		File: f, Stored: f.stored, Handle: handle, Block: span.Block, Options: options, CacheIDs: f.cacheIDs,
		Runs: prune.Narrow(runs, options.Filter, mayPass),
		NewDecoder: func() format.Decoder {
			return &decoder{file: f, stripe: &f.stripes[span.Block], streams: x.streams, indexes: x, cursors: make([]cursor, len(f.nodes))}
		},
	}, nil
}

// Ranges implements format.File. It leaves out the values of the columns that are cached.
func (f *file) Ranges(span format.Span, options format.ReadOptions) (ranges []storage.Range) {
	add := func(id int, kinds ...meta.StreamKind) {
		for _, kind := range kinds {
			if chunk := &f.stripes[span.Block].Chunks[id]; chunk.Has(kind) {
				ranges = append(ranges, chunk.Streams[kind])
			}
		}
	}
	for _, column := range options.Columns {
		if !f.evolved && options.Cached(f.stored, span.Block, f.cacheIDs.Of(column)) {
			continue
		}
		for id := range f.nodes[column].columns {
			add(id, valueStreams...)
			if f.blocks[span.Block].Rows > f.stride {
				add(id, meta.RowIndex)
			}
		}
	}
	return ranges
}

// decoder decodes the columns of one stripe. A column costs nothing until it is asked for.
type decoder struct {
	file    *file
	stripe  *meta.StripeFooter
	streams *stream.File
	indexes *indexes
	// cursors are by the table's column.
	cursors  []cursor
	reserved int64
}

// cursor is a position in one of a table's columns.
type cursor struct {
	// columns has ORC's column, and then its descendants, or else the structs that it is a member of.
	columns []*column
	// root and nested are nil for a scalar.
	root   *entries
	nested nestedReader
	// row is the next one.
	row int64
}

// nestedReader reads a column that has children.
type nestedReader interface {
	read(n int, rows vector.Selection) (*vector.Vector, error)
	close()
}

// Decode implements format.Decoder.
func (d *decoder) Decode(column int, first int64, n int, rows vector.Selection) (*vector.Vector, error) {
	c := &d.cursors[column]
	if c.columns == nil {
		if err := d.open(c, &d.file.nodes[column]); err != nil {
			return nil, err
		}
	}
	if len(rows) > 0 {
		if err := d.moveTo(c, first+int64(rows[0])); err != nil {
			return nil, err
		}
		c.row = first + int64(rows.Span())
	}
	if c.nested != nil {
		return c.nested.read(n, rows)
	}
	return &c.columns[0].out, c.columns[0].read(n, rows)
}

func (d *decoder) open(c *cursor, n *node) error {
	// columnBytes is about what a column holds beside its streams' buffers. A nested one may have thousands of parts.
	const columnBytes = 32 << 10
	var size int64
	for range n.columns {
		size += columnBytes
	}
	if err := d.streams.Account.Reserve(size); err != nil {
		return err
	}
	d.reserved += size
	columns, err := d.openColumns(nil, n)
	for i := len(n.records) - 1; i >= 0 && err == nil; i-- {
		columns, err = d.openColumns(columns, &n.records[i])
		columns[0].present.streams = slices.Concat(columns[len(columns)-1].present.streams, columns[0].present.streams)
	}
	if err != nil {
		return err
	}
	if c.columns = columns; !n.isNested() {
		return nil
	}
	c.root, _ = newEntries(columns)
	if c.root.known = d.indexes.rows(); n.sqlType().ID == types.ArrayID {
		c.nested = &listReader{root: c.root, lists: format.NewLists(n.sqlType(), d.streams.Account)}
	} else {
		c.nested = &assembler{root: c.root, style: codec.DefaultStyle(), account: d.streams.Account}
	}
	return nil
}

func (d *decoder) openColumns(columns []*column, n *node) ([]*column, error) {
	c, err := d.openColumn(n)
	columns = append(columns, c)
	for i := 0; i < len(n.children) && err == nil; i++ {
		columns, err = d.openColumns(columns, &n.children[i])
	}
	return columns, err
}

func (d *decoder) moveTo(c *cursor, row int64) error {
	if row == c.row {
		return nil
	}
	at, err := d.indexes.seek(c.columns, c.row, row)
	switch {
	case err != nil:
		return err
	case c.nested == nil:
		return c.columns[0].skip(row - at)
	case at != c.row:
		c.root.restart(d.indexes.rows() - at)
	}
	return c.root.skip(row - at)
}

// SkipCodes implements format.Decoder. A dictionary serves all the rest of the stripe.
func (d *decoder) SkipCodes(int) (int64, error) { return math.MaxInt64, nil }

// Close implements format.Decoder.
func (d *decoder) Close() {
	for _, c := range d.cursors {
		for _, part := range c.columns {
			part.close()
		}
		if c.nested != nil {
			c.nested.close()
		}
	}
	d.streams.Account.Release(d.reserved)
	d.cursors, d.reserved = nil, 0
}
