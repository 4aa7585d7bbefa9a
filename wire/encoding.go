package wire

import (
	"encoding/binary"

	"golang.org/x/text/encoding"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/charset"
	"github.com/pail/pail/internal/vector"
)

// toClientEncoding converts a name or a message. A character that the encoding lacks is replaced, so that the client
// still gets its error.
func (o *output) toClientEncoding(s string) string {
	if s = printable(s); o.session == nil || !o.session.ClientEncoding().Converts() {
		return s
	}
	raw, _ := encoding.ReplaceUnsupported(o.session.ClientEncoding().NewEncoder()).String(s)
	return raw
}

// sendConvertedRows is sendRows for a client whose encoding is not UTF-8.
func (r *results) sendConvertedRows(batch *vector.Batch, to charset.Charset) error {
	var message, value []byte
	for _, row := range batch.Rows {
		message = binary.BigEndian.AppendUint16(append(message[:0], 'D', 0, 0, 0, 0), uint16(len(r.encoders)))
		for i, encode := range r.encoders {
			if batch.Columns[i].IsNull(row) {
				message = append(message, 0xff, 0xff, 0xff, 0xff)
				continue
			}
			value = encode(value[:0], batch.Columns[i], row)
			raw, err := convertValue(r.columns[i], vector.Borrow(value), to)
			if err != nil {
				return err
			}
			message = append(binary.BigEndian.AppendUint32(message, uint32(len(raw))), raw...)
		}
		if len(message) > maxRowBytes {
			return rowTooLong()
		}
		binary.BigEndian.PutUint32(message[1:], uint32(len(message)-1))
		r.out.sendBytes(message...)
	}
	r.out.mu.Lock()
	defer r.out.mu.Unlock()
	return r.out.failure()
}

func convertValue(column engine.Column, value string, to charset.Charset) (string, error) {
	if column.Binary {
		return charset.InBinary(column.Type, value, to.Encode)
	}
	return to.Encode(value)
}
