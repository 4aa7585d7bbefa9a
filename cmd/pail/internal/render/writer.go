// Package render prints results and errors for a terminal or a pipe.
package render

import (
	"bufio"
	"errors"
	"io"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/vector"
)

// Format is a way to print rows. It serves as the value of a flag.
type Format string

// The formats.
const (
	Table Format = "table"
	CSV   Format = "csv"
	JSON  Format = "json"
)

// Set takes a format's name.
func (f *Format) Set(name string) error {
	switch Format(name) {
	case Table, CSV, JSON:
		*f = Format(name)
		return nil
	default:
		return errors.New("want table, csv or json")
	}
}

func (f *Format) String() string { return string(*f) }

// Type names the value in a flag's help.
func (*Format) Type() string { return "FORMAT" }

// layout arranges one result. Each method appends to dst.
type layout interface {
	begin(dst []byte) []byte
	// row borrows the text of each value, which is nil for a null.
	row(dst []byte, values [][]byte) []byte
	end(dst []byte) []byte
}

// Writer prints the results of statements. It implements engine.ResultWriter.
type Writer struct {
	out    *bufio.Writer
	format Format
	style  func() *codec.Style

	// layout is nil outside a result set.
	layout   layout
	encoders []codec.Encoder
	values   [][]byte
	text     []byte
	// copied is set from the end of a COPY TO STDOUT until it completes.
	copied bool
}

// NewWriter returns a writer that asks for the style at the start of each result.
func NewWriter(out io.Writer, format Format, style func() *codec.Style) *Writer {
	return &Writer{out: bufio.NewWriterSize(out, 64<<10), format: format, style: style, text: make([]byte, 0, 1024)}
}

// Columns begins a result set.
func (w *Writer) Columns(columns []engine.Column) error {
	w.encoders, w.values = make([]codec.Encoder, len(columns)), make([][]byte, len(columns))
	for i, column := range columns {
		w.encoders[i] = codec.TextEncoder(column.Type, w.style())
	}
	switch w.format {
	case Table:
		w.layout = &tableLayout{columns: columns}
	case CSV:
		w.layout = csvLayout{columns: columns}
	case JSON:
		w.layout = &jsonLayout{columns: columns}
	}
	return w.write(w.layout.begin(w.out.AvailableBuffer()))
}

// Rows prints a batch, or keeps it if the format needs to see every row first.
func (w *Writer) Rows(batch *vector.Batch) error {
	for _, row := range batch.Rows {
		w.text = w.text[:0]
		for i, encode := range w.encoders {
			w.values[i] = nil
			if start := len(w.text); !batch.Columns[i].IsNull(row) {
				w.text = encode(w.text, batch.Columns[i], row)
				w.values[i] = w.text[start:]
			}
		}
		if err := w.write(w.layout.row(w.out.AvailableBuffer(), w.values)); err != nil {
			return err
		}
	}
	return nil
}

// Complete ends a statement. Only Table shows the tag of one that has no result set.
func (w *Writer) Complete(tag string) error {
	var last []byte
	if w.layout != nil {
		last, w.layout = w.layout.end(nil), nil
	} else if w.format == Table && !w.copied {
		last = []byte(tag + "\n")
	}
	w.copied = false
	if err := w.write(last); err != nil {
		return err
	}
	return w.Flush()
}

// BeginCopy begins the output of COPY TO STDOUT, which is printed as it is, with no tag.
func (*Writer) BeginCopy(bool, int) error { return nil }

// CopyData prints a row.
func (w *Writer) CopyData(row []byte) error { return w.write(row) }

// EndCopy ends the rows.
func (w *Writer) EndCopy() error {
	w.copied = true
	return nil
}

// Empty prints nothing.
func (*Writer) Empty() error { return nil }

// Flush prints the rows of a result that did not complete.
func (w *Writer) Flush() error { return w.out.Flush() }

func (w *Writer) write(data []byte) error {
	_, err := w.out.Write(data)
	return err
}
