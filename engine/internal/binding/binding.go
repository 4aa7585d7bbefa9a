// Package binding validates and decodes the parameters and the format codes of a Bind message.
package binding

import (
	"slices"

	"github.com/pail/pail/internal/charset"
	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// Message is the content of a Bind message. Its slices are only borrowed.
type Message struct {
	// Parameters has nil for a null.
	Parameters [][]byte
	// The formats are the protocol's: none for all text, one for all, or one for each. Check validates them.
	ParameterFormats, ResultFormats []int16
}

// Check fails unless the message suits the prepared statement of a name, which takes so many parameters.
func (m Message) Check(name string, parameters int) error {
	if n := len(m.ParameterFormats); n > 1 && n != len(m.Parameters) {
		return sqlerr.New(sqlerr.ProtocolViolation, "bind message has %d parameter formats but %d parameters", n, len(m.Parameters))
	}
	if len(m.Parameters) != parameters {
		return sqlerr.New(sqlerr.ProtocolViolation, `bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			len(m.Parameters), name, parameters)
	}
	for _, format := range slices.Concat(m.ParameterFormats, m.ResultFormats) {
		if format != 0 && format != 1 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", format)
		}
	}
	return nil
}

func isBinary(formats []int16, i int) bool {
	return len(formats) > 0 && formats[min(i, len(formats)-1)] == 1
}

// Values parses the parameters, which must be in UTF-8, as values of their types.
func (m Message) Values(parameters []types.Type, style *codec.Style) (_ []types.Value, err error) {
	values := make([]types.Value, len(parameters))
	for i, data := range m.Parameters {
		switch {
		case data == nil:
			values[i] = types.Null
		case isBinary(m.ParameterFormats, i):
			values[i], err = codec.ParseBinary(parameters[i].Underlying(), data)
		default:
			text := string(data)
			if err = codec.CheckUTF8(text); err == nil {
				values[i], err = codec.ParseText(parameters[i].Underlying(), text, style)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Decoded returns the message with its parameters in UTF-8.
func (m Message) Decoded(parameters []types.Type, from charset.Charset) (Message, error) {
	if !from.Converts() {
		return m, nil
	}
	m.Parameters = slices.Clone(m.Parameters)
	for i, data := range m.Parameters {
		if data == nil {
			continue
		}
		t := types.Text
		if isBinary(m.ParameterFormats, i) {
			t = parameters[i]
		}
		text, err := charset.InBinary(t, string(data), from.Decode)
		if err != nil {
			return m, err
		}
		m.Parameters[i] = []byte(text)
	}
	return m, nil
}

// CheckResults fails unless the result formats suit a result of so many columns.
func (m Message) CheckResults(columns int) error {
	if n := len(m.ResultFormats); n > 1 && n != columns {
		return sqlerr.New(sqlerr.ProtocolViolation, "bind message has %d result formats but query has %d columns", n, columns)
	}
	return nil
}

// WantsBinary reports whether the client has asked for a result column in binary.
func (m Message) WantsBinary(column int) bool { return isBinary(m.ResultFormats, column) }
