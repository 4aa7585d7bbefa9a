package render

import (
	"bytes"

	"github.com/pail/pail/engine"
)

// csvLayout follows PostgreSQL's COPY. Unlike encoding/csv, it tells a null from an empty string.
type csvLayout struct{ columns []engine.Column }

func (c csvLayout) begin(dst []byte) []byte { return c.row(dst, names(c.columns)) }

func (csvLayout) row(dst []byte, values [][]byte) []byte {
	for i, value := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		if value != nil && (len(value) == 0 || bytes.ContainsAny(value, ",\"\r\n")) {
			dst = appendQuoted(dst, value)
		} else {
			dst = append(dst, value...)
		}
	}
	return append(dst, '\n')
}

func (csvLayout) end(dst []byte) []byte { return dst }

func appendQuoted(dst, value []byte) []byte {
	dst = append(dst, '"')
	for _, c := range value {
		if c == '"' {
			dst = append(dst, c)
		}
		dst = append(dst, c)
	}
	return append(dst, '"')
}
