// Package copyout writes rows in the text, CSV and binary formats of COPY.
package copyout

import (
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
	// The text format writes each of these controls as a backslash and a letter.
	controls, letters = "\b\t\n\v\f\r", "btnvfr"
)

// Writer sends a row at a time, as PostgreSQL does and drivers expect.
type Writer struct {
	*statement.CopyOut
	// send borrows its argument.
	send     func([]byte) error
	encoders []codec.Encoder
	// line holds what is not sent yet.
	line, value []byte
	// special has the bytes that a value cannot hold as they are.
	special [256]bool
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
	switch c.Format {
	case statement.BinaryCopy:
		w.line = []byte(binaryHeader)
	case statement.TextCopy:
		w.markSpecial(append([]byte(controls), '\\', c.Delimiter)...)
	default:
		w.markSpecial('\n', '\r', c.Quote, c.Delimiter)
	}
	if !c.Header {
		return w, nil
	}
	for i, name := range c.Query.Names {
		w.delimit(i)
		start := len(w.line)
		w.line = append(w.line, name...)
		w.protect(start, false)
	}
	w.line = append(w.line, '\n')
	return w, w.flush()
}

func (w *Writer) markSpecial(special ...byte) {
	for _, c := range special {
		w.special[c] = true
	}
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
		start := len(w.line)
		w.line = encode(w.line, columns[i], row)
		w.protect(start, w.ForceQuote[i])
	}
	w.line = append(w.line, '\n')
}

func (w *Writer) delimit(column int) {
	if column > 0 {
		w.line = append(w.line, w.Delimiter)
	}
}

// protect escapes or quotes the value that ends the line. Most need neither, and stay where they were encoded.
func (w *Writer) protect(start int, forceQuote bool) {
	value, isText := w.line[start:], w.Format == statement.TextCopy
	if !w.hasSpecial(value) && (isText || !forceQuote && !w.isReserved(value)) {
		return
	}
	if w.value, w.line = append(w.value[:0], value...), w.line[:start]; isText {
		w.appendEscaped(w.value)
	} else {
		w.appendQuoted(w.value)
	}
}

func (w *Writer) hasSpecial(value []byte) bool {
	for _, c := range value {
		if w.special[c] {
			return true
		}
	}
	return false
}

// isReserved reports whether a bare value of CSV would read as a null, or as the end of the data.
func (w *Writer) isReserved(value []byte) bool {
	return string(value) == w.Null || len(w.encoders) == 1 && string(value) == `\.`
}

func (w *Writer) appendEscaped(value []byte) {
	for _, c := range value {
		switch {
		case !w.special[c]:
			w.line = append(w.line, c)
		case strings.IndexByte(controls, c) >= 0:
			w.line = append(w.line, '\\', letters[c-controls[0]])
		default:
			w.line = append(w.line, '\\', c)
		}
	}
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
