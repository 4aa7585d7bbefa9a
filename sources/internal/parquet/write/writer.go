// Package write writes Parquet files. It takes vectors apart into leaves, and arrow-go encodes the pages.
package write

import (
	"bufio"
	"errors"

	reader "github.com/pail/pail/sources/internal/parquet"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	arrowfile "github.com/apache/arrow-go/v18/parquet/file"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/storage"
)

// runRows are taken apart at a time, so that they stay in a core's cache until they are encoded.
const runRows, runBytes = 4096, 1 << 20

// Writer writes one file.
type Writer struct {
	schema  *Schema
	options *Options
	out     *bufio.Writer
	path    string
	// writer is nil until the first row group, which decides the encodings.
	writer *arrowfile.Writer
	run    run
	coder  coder
}

// Source gives a column of a row group: a flat vector, and the rows of it to write, in their order.
type Source func(column int) (*vector.Vector, []uint32)

// NewWriter begins a file. The caller flushes out after Close. The path is for errors.
func (s *Schema) NewWriter(out *bufio.Writer, path string, options *Options) *Writer {
	return &Writer{schema: s, options: options, out: out, path: path}
}

// begin spares a column whose values seldom repeat the work of a dictionary that it would outgrow. first may be nil.
func (w *Writer) begin(first Source) (err error) {
	if w.writer != nil {
		return nil
	}
	properties, stored := w.options.ofFile(), w.schema.stored
	for i := 0; first != nil && i < len(w.schema.leaves); i++ {
		path, name := &w.schema.leaves[i], stored.Column(i).Path()
		v, rows := first(path.column)
		properties = append(properties, w.options.ofLeaf(path.leaf(), name, len(rows))...)
		if len(path.steps) > 1 || !seldomRepeats(v, rows) {
			continue
		}
		properties = append(properties, parquet.WithDictionaryFor(name, false))
		// Snappy finds only short matches among such numbers, which cost a scan more than their bytes would.
		if w.options.Compression == nil && path.leaf().Type.Storage() != types.AsString {
			properties = append(properties, parquet.WithCompressionFor(name, compress.Codecs.Uncompressed))
		}
	}
	chosen := arrowfile.WithWriterProps(parquet.NewWriterProperties(properties...))
	w.writer, err = arrowfile.NewParquetWriterWithError(w.out, stored.Root(), chosen)
	if err == nil && w.options.Layout != "" {
		err = w.writer.AppendKeyValueMetadata(reader.LayoutKey, w.options.Layout)
	}
	return w.failure(err)
}

// seldomRepeats judges by the first run of rows.
func seldomRepeats(v *vector.Vector, rows []uint32) bool {
	type key struct {
		integer int64
		float   float64
		text    string
	}
	if len(rows) < runRows {
		return false
	}
	seen := make(map[key]bool, runRows)
	for _, i := range rows[:runRows] {
		value := v.Value(i)
		if digits, _, ok := value.Numeric.Scaled(); ok && v.Storage >= types.AsNumeric {
			value.Int = digits
		}
		seen[key{value.Int, value.Float, value.String}] = true
	}
	return len(seen) > runRows*15/16
}

// WriteRowGroup adds one.
func (w *Writer) WriteRowGroup(column Source) error {
	if err := w.begin(column); err != nil {
		return err
	}
	group, err := w.writer.AppendRowGroupChecked()
	if err != nil {
		return w.failure(err)
	}
	for i := range w.schema.leaves {
		chunk, err := group.NextColumn()
		if err != nil {
			return w.failure(err)
		}
		path := &w.schema.leaves[i]
		v, rows := column(path.column)
		if len(path.steps) == 1 && path.leaf().Type == types.JSONB {
			v, rows = Spell(types.JSONB, v, rows)
		}
		if err := w.writeChunk(chunk, path, v, rows); err != nil {
			return w.failure(err)
		}
	}
	return w.failure(group.Close())
}

func (w *Writer) writeChunk(chunk arrowfile.ColumnChunkWriter, path *leafPath, v *vector.Vector, rows []uint32) error {
	if len(path.steps) == 1 {
		if written, err := w.coder.write(chunk, path.leaf(), v, rows); written {
			return err
		}
	}
	for len(rows) > 0 {
		some := nextRun(v, rows)
		rows = rows[len(some):]
		if err := w.run.load(path, v, some); err != nil {
			return err
		}
		if err := w.run.writeTo(chunk); err != nil {
			return err
		}
	}
	return nil
}

// nextRun ends a run of wide strings early, since a page ends only between runs, and a reader holds it whole.
func nextRun(v *vector.Vector, rows []uint32) []uint32 {
	rows = rows[:min(len(rows), runRows)]
	if v.Storage != types.AsString {
		return rows
	}
	bytes := 0
	for k, i := range rows {
		if bytes > runBytes {
			return rows[:k]
		}
		if !v.IsNull(i) {
			bytes += len(v.StringAt(i))
		}
	}
	return rows
}

// Spell returns the text of some rows, in a form that no setting changes, and their new places.
func Spell(t types.Type, v *vector.Vector, rows []uint32) (*vector.Vector, []uint32) {
	var (
		out   vector.Vector
		arena vector.Arena
		text  []byte
	)
	out.Reset(types.AsString, len(rows))
	encode, places := codec.TextEncoder(t, codec.DefaultStyle()), make([]uint32, len(rows))
	for k, i := range rows {
		if places[k] = uint32(k); v.IsNull(i) {
			out.SetNull(uint32(k))
			continue
		}
		text = encode(text[:0], v, i)
		out.Strings[k] = arena.CopyBytes(text)
	}
	return &out, places
}

// Close writes the footer.
func (w *Writer) Close() error {
	if err := w.begin(nil); err != nil {
		return err
	}
	return w.failure(w.writer.Close())
}

// LeafSummary is what a file's footer says of one of its scalars.
type LeafSummary struct {
	*Column
	// Repeated is set within a list or a map.
	Repeated bool
	// Groups has a summary for each row group.
	Groups []format.Summary
}

// Summaries follows Close.
func (w *Writer) Summaries() ([]LeafSummary, error) {
	meta, err := w.writer.FileMetadata()
	if err != nil {
		return nil, w.failure(err)
	}
	summaries := make([]LeafSummary, len(w.schema.leaves))
	for i, groups := range reader.SummarizeLeaves(meta) {
		summaries[i] = LeafSummary{w.schema.leaves[i].leaf(), meta.Schema.Column(i).MaxRepetitionLevel() > 0, groups}
	}
	return summaries, nil
}

func (w *Writer) failure(err error) error {
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		return e
	}
	return storage.Failure("write", w.path, err)
}
