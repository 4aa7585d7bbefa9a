package render

import (
	"strconv"

	"github.com/pail/pail/engine"
	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// jsonLayout prints an array with an object for each row.
type jsonLayout struct {
	columns []engine.Column
	rows    int
}

func (*jsonLayout) begin(dst []byte) []byte { return append(dst, '[') }

func (j *jsonLayout) row(dst []byte, values [][]byte) []byte {
	if j.rows++; j.rows > 1 {
		dst = append(dst, ",\n "...)
	}
	dst = append(dst, '{')
	for i, value := range values {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = append(jsontext.AppendQuoted(dst, j.columns[i].Name), ':')
		dst = appendJSON(dst, j.columns[i].Type, value)
	}
	return append(dst, '}')
}

func (*jsonLayout) end(dst []byte) []byte { return append(dst, "]\n"...) }

// appendJSON keeps a value's text form as a string, unless JSON has such values of its own.
func appendJSON(dst []byte, t types.Type, value []byte) []byte {
	text := vector.Borrow(value)
	switch {
	case value == nil:
		return append(dst, "null"...)
	case t.ID == types.BoolID:
		return strconv.AppendBool(dst, text == "t")
	case t.ID == types.JSONID, t.ID == types.JSONBID, t.Category() == types.NumberCategory && jsontext.IsNumber(text):
		return append(dst, value...)
	default:
		return jsontext.AppendQuoted(dst, text)
	}
}
