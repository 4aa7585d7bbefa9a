package avro

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/twmb/avro/ocf"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/storage"
)

// batchBytes ends a batch of wide rows early. A container does not say how large its rows are once decompressed.
const batchBytes = 4 << 20

// reader reads one stretch of a container, as if it were all that followed the header.
type reader struct {
	file      *file
	handle    storage.Handle
	container *ocf.Reader
	options   format.ReadOptions
	// The current batch has the rows from first up to next, and the block those up to end.
	first, next, end int64

	converter converter
	record    map[string]any
	// vectors are by column.
	vectors []vector.Vector
}

// Open implements format.File. The span is a whole block.
func (f *file) Open(ctx context.Context, span format.Span, options format.ReadOptions) (table.Reader, error) {
	if len(options.Columns) == 0 {
		return &format.Counter{Left: span.To, BatchRows: options.BatchRows}, nil
	}
	handle, err := options.OpenFile(ctx, f.system, f.stored)
	if err != nil {
		return nil, err
	}
	stretch := format.NewSection(handle, f.stored, f.bounds[span.Block], f.bounds[span.Block+1], options.Account)
	container, err := f.openContainer(io.MultiReader(bytes.NewReader(f.header), stretch))
	if err != nil {
		_ = handle.Close()
		return nil, f.blame(err)
	}
	return &reader{
		file: f, handle: handle, container: container, options: options, end: span.To,
		converter: converter{calendars: f.calendars, style: codec.DefaultStyle()},
		record:    map[string]any{}, vectors: make([]vector.Vector, len(f.columns)),
	}, nil
}

// Next implements table.Reader.
func (r *reader) Next() (int, error) {
	most := int(min(r.end-r.next, int64(r.options.BatchRows)))
	for _, column := range r.options.Columns {
		r.vectors[column].Reset(r.file.columns[column].Type.Storage(), most)
	}
	rows := 0
	for held := 0; rows < most && held < batchBytes; rows++ {
		bytes, err := r.readRow(uint32(rows))
		if err != nil {
			return 0, err
		}
		held += bytes
	}
	for _, column := range r.options.Columns {
		r.vectors[column].Shorten(rows)
	}
	r.first, r.next = r.next, r.next+int64(rows)
	return rows, nil
}

// readRow puts the next record at a position of the batch, and returns the length of its strings.
func (r *reader) readRow(position uint32) (bytes int, err error) {
	if err := r.decode(); err != nil {
		return 0, r.file.blame(err)
	}
	for _, column := range r.options.Columns {
		c, root := r.file.columns[column], r.file.root
		v, err := r.converter.value(root.parts[column], c.Type, r.record[root.names[column]])
		if e, ok := errors.AsType[*sqlerr.Error](err); ok {
			return 0, sqlerr.New(e.Code, "could not read column %q of file %q: %s", c.Name, r.file.stored.Path, e.Message)
		} else if err != nil {
			return 0, r.file.blame(err)
		}
		r.vectors[column].Set(position, v)
		bytes += len(v.String)
	}
	return bytes, nil
}

// FirstRow is the place of the current batch within its block.
func (r *reader) FirstRow() int64 { return r.first }

func (r *reader) decode() error {
	if clear(r.record); r.file.isRecord {
		return r.container.Decode(&r.record)
	}
	var value any
	err := r.container.Decode(&value)
	r.record[r.file.root.names[0]] = value
	return err
}

// Column implements table.Reader.
func (r *reader) Column(column int, rows vector.Selection) (*vector.Vector, error) {
	r.vectors[column].Narrow(rows)
	return &r.vectors[column], nil
}

// Close implements table.Reader.
func (r *reader) Close() {
	_ = r.container.Close()
	_ = r.handle.Close()
}
