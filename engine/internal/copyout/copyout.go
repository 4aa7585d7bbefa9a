// Package copyout writes rows in the text, CSV and binary formats of COPY.
package copyout

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/statement"
	"github.com/pail/pail/internal/vector"
)

const (
	// binaryHeader is the signature, no flags and no extension.
	binaryHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	binaryTrailer = "\xff\xff"
)

// Writer sends a row at a time, as PostgreSQL does and drivers expect.
type Writer struct {
	*statement.CopyOut
	// send borrows its argument.
	send     func([]byte) error
	encoders []codec.Encoder
	// line holds what is not sent yet.
	line, value []byte
}

// New begins the output of a statement.
func New(c *statement.CopyOut, style *codec.Style, send func([]byte) error) (*Writer, error) {
	w := &Writer{CopyOut: c, send: send}
	for _, column := range c.Query.Output {
		if c.Format == statement.BinaryCopy {
			w.encoders = append(w.encoders, codec.BinaryEncoder(column.Type))
		} else {
			w.encoders = append(w.encoders, codec.TextEncoder(column.Type, style))
		}
	}
	if c.Format == statement.BinaryCopy {
		w.line = []byte(binaryHeader)
	}
	if !c.Header {
		return w, nil
	}
	for i, name := range c.Query.Names {
		w.delimit(i)
		w.appendText([]byte(name), false)
	}
	w.line = append(w.line, '\n')
	return w, w.flush()
}

// Rows sends a batch.
func (w *Writer) Rows(batch *vector.Batch) error {
	for _, row := range batch.Rows {
		if w.Format == statement.BinaryCopy {
			w.appendBinaryRow(batch.Columns, row)
		} else {
			w.appendTextRow(batch.Columns, row)
		}
		if err := w.flush(); err != nil {
			return err
		}
	}
	return nil
}

// Finish ends the output.
func (w *Writer) Finish() error {
	if w.Format != statement.BinaryCopy {
		return nil
	}
	w.line = append(w.line, binaryTrailer...)
	return w.flush()
}

func (w *Writer) flush() error {
	line := w.line
	w.line = line[:0]
	return w.send(line)
}

func (w *Writer) appendBinaryRow(columns []*vector.Vector, row uint32) {
	const lengthBytes = 4
	w.line = binary.BigEndian.AppendUint16(w.line, uint16(len(w.encoders)))
	for i, encode := range w.encoders {
		w.line = append(w.line, 0xff, 0xff, 0xff, 0xff) // the length of a null
		if start := len(w.line); !columns[i].IsNull(row) {
			w.line = encode(w.line, columns[i], row)
			binary.BigEndian.PutUint32(w.line[start-lengthBytes:], uint32(len(w.line)-start))
		}
	}
}

func (w *Writer) appendTextRow(columns []*vector.Vector, row uint32) {
	for i, encode := range w.encoders {
		if w.delimit(i); columns[i].IsNull(row) {
			w.line = append(w.line, w.Null...)
			continue
		}
		w.value = encode(w.value[:0], columns[i], row)
		w.appendText(w.value, w.ForceQuote[i])
	}
	w.line = append(w.line, '\n')
}

func (w *Writer) delimit(column int) {
	if column > 0 {
		w.line = append(w.line, w.Delimiter)
	}
}

func (w *Writer) appendText(value []byte, forceQuote bool) {
	switch {
	case w.Format == statement.TextCopy:
		w.appendEscaped(value)
	case forceQuote || w.needsQuotes(value):
		w.appendQuoted(value)
	default:
		w.line = append(w.line, value...)
	}
}

func (w *Writer) appendEscaped(value []byte) {
	const controls, letters = "\b\t\n\v\f\r", "btnvfr"
	for _, c := range value {
		switch {
		case c < ' ' && strings.IndexByte(controls, c) >= 0:
			w.line = append(w.line, '\\', letters[c-controls[0]])
		case c == '\\' || c == w.Delimiter:
			w.line = append(w.line, '\\', c)
		default:
			w.line = append(w.line, c)
		}
	}
}

// needsQuotes reports whether a bare value would read as something else: a null, the end of the data, or several values.
func (w *Writer) needsQuotes(value []byte) bool {
	if string(value) == w.Null || len(w.encoders) == 1 && bytes.Equal(value, []byte(`\.`)) {
		return true
	}
	for _, c := range value {
		if c == w.Delimiter || c == w.Quote || c == '\n' || c == '\r' {
			return true
		}
	}
	return false
}

func (w *Writer) appendQuoted(value []byte) {
	w.line = append(w.line, w.Quote)
	for _, c := range value {
		if c == w.Quote || c == w.Escape {
			w.line = append(w.line, w.Escape)
		}
		w.line = append(w.line, c)
	}
	w.line = append(w.line, w.Quote)
}
