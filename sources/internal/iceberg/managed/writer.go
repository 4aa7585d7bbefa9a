package managed

import (
	"math"
	"slices"

	"github.com/google/uuid"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/iceberg/metadata"
	"github.com/pail/pail/sources/internal/parquet/write"
)

// fileWriter writes rows of one partition to one file after another.
type fileWriter struct {
	// fileSettings is nil until a writer of data is given rows, which may decide the types of columns.
	*fileSettings
	target *Target
	// template describes each of them, but for its content.
	template metadata.File
	tuple    []types.Value
	// rowBytes is about what a row takes in a file. It is 0 until some are written.
	rowBytes float64

	// writer is nil between files. known is the file's path in the metadata, and path is where it is written.
	writer      *write.Writer
	known, path string
	made        *made
	rows        int64
	misfits     misfits
	// closed is the last file that it has finished.
	closed *metadata.File
}

func (t *Target) newDeletesWriter(template metadata.File, tuple []types.Value) (*fileWriter, error) {
	w := &fileWriter{target: t, tuple: tuple}
	return w, w.begin(template, t.deletes)
}

func (w *fileWriter) begin(template metadata.File, settings func() (*fileSettings, error)) (err error) {
	w.template, w.misfits = template, misfits{}
	if w.fileSettings, err = settings(); err != nil {
		return err
	}
	return w.target.folders()
}

// storedAs returns a field as Parquet is to hold it.
func storedAs(f metadata.Field) write.Column {
	c := write.Column{Name: f.Name, Type: f.Type.SQL(), Required: f.Required, ID: f.ID, Length: f.Type.FixedLength()}
	for _, part := range f.Type.Parts() {
		c.Children = append(c.Children, storedAs(part))
	}
	switch n := f.Type.Nested; {
	case n == nil:
	case n.Element != nil:
		c.Kind = format.ListField
	case n.Key != nil:
		c.Kind = format.MapField
	default:
		c.Kind = format.RecordField
	}
	return c
}

func (w *fileWriter) open() (err error) {
	t, id := w.target, uuid.NewString()
	name := id + ".parquet"
	if w.template.Content != metadata.Data {
		name = id + "-deletes.parquet"
	}
	w.known = w.placement.pathOf(name, t.change.definition.Keys(w.template.SpecID), w.tuple)
	w.path = t.state.folder.Rebase(w.known)
	if t.upload != nil {
		// With such a name, one that a crash leaves is removed as a stray.
		if w.path, err = t.txn.path(entryName("upload", id)); err != nil {
			return err
		}
	}
	w.made = t.txn.claim(w.path)
	output, err := t.txn.disk.Create(w.path)
	if err != nil {
		return err
	}
	w.made.output, w.writer, w.rows = output, w.schema.NewWriter(output.Writer, w.path, &w.encoding), 0
	return nil
}

// Write implements table.FileWriter. It makes several row groups of rows that are too large for one.
func (w *fileWriter) Write(columns []*vector.Vector, rows []uint32) error {
	if t := w.target; w.fileSettings == nil {
		t.decide(columns, rows)
		if err := w.begin(metadata.File{SpecID: t.change.definition.SpecID, OrderID: t.orderID()}, t.data); err != nil {
			return err
		}
	}
	for len(rows) > 0 {
		if w.writer == nil {
			if err := w.open(); err != nil {
				return err
			}
		}
		n := w.fitting(columns, rows)
		if err := w.writeGroup(columns, rows[:n]); err != nil {
			return err
		}
		// A file that is nearly full ends too, since its last row group would be a small one.
		rows = rows[n:]
		if w.made.output.Size() >= w.fileBytes-w.fileBytes/8 {
			if err := w.Close(); err != nil {
				return err
			}
		}
	}
	return nil
}

// fitting returns how many of some rows the next row group should take.
func (w *fileWriter) fitting(columns []*vector.Vector, rows []uint32) int {
	const leastRows = 100 // as in other writers: with fewer, a group would be mostly headers
	if w.rowBytes == 0 {
		w.rowBytes = plainWidth(columns, rows)
	}
	room := min(w.groupBytes, w.fileBytes-w.made.output.Size())
	return min(max(int(min(float64(room)/w.rowBytes, math.MaxInt32)), leastRows), len(rows))
}

// plainWidth is about the bytes of a row before it is encoded.
func plainWidth(columns []*vector.Vector, rows []uint32) float64 {
	const samples, wordBytes = 16, 8
	var bytes int
	for k := range samples {
		for _, v := range columns {
			bytes += max(len(v.Value(rows[k*len(rows)/samples]).String), wordBytes)
		}
	}
	return float64(bytes) / samples
}

func (w *fileWriter) writeGroup(columns []*vector.Vector, rows []uint32) error {
	// The exact text of an adapted column follows it in the file, so only one column at a time is held in both forms.
	var last *adapted
	lastColumn := -1
	err := w.writer.WriteRowGroup(func(place int) (*vector.Vector, []uint32) {
		column := w.sources[place]
		switch c := &w.columns[column]; {
		case c.Spelled():
			return write.Spell(c.Type, columns[column], rows)
		case !c.Adapted():
			return columns[column], rows
		case column != lastColumn:
			last, lastColumn = w.adapt(c, columns[column], rows), column
		}
		if place > 0 && w.sources[place-1] == column {
			return &last.exact, last.places
		}
		return last.stored, last.rows
	})
	if c := w.target.compaction; c != nil && err == nil {
		err = c.record(w.known, columns[len(w.columns)], rows)
	}
	w.rows += int64(len(rows))
	w.rowBytes = float64(w.made.output.Size()) / float64(w.rows)
	return err
}

// Close implements table.FileWriter.
func (w *fileWriter) Close() error {
	if w.writer == nil {
		return nil
	}
	if err := w.writer.Close(); err != nil {
		return err
	}
	leaves, err := w.writer.Summaries()
	if err != nil {
		return err
	}
	if err := w.finish(); err != nil {
		return err
	}
	f := w.template
	f.Path, f.Bytes, f.Rows = w.known, w.made.output.Size(), w.rows
	w.writer, w.made.output = nil, nil
	w.measure(&f, slices.DeleteFunc(leaves, func(leaf write.LeafSummary) bool {
		_, misfit := w.misfits[leaf.ID]
		return misfit
	}))
	t := w.target
	described, err := t.change.definition.NewFile(f, w.tuple)
	if err == nil && t.upload != nil {
		err = t.upload(w.path, t.state.folder.Rebase(w.known))
	}
	if err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.change.misfits = t.change.misfits.with(w.misfits)
	t.change.added, w.closed = append(t.change.added, newEntry(described)), described
	return t.chargeFile(described)
}

// finish leaves the sync of a small file to the commit, and so spares it those that are merged first.
func (w *fileWriter) finish() error {
	output := w.made.output
	if output.Size() >= ownFileBytes {
		return output.Finish()
	}
	defer output.Abandon()
	w.made.unsynced = true
	return output.Flush()
}
