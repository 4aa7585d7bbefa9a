package engine

import (
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
)

// Binding is the content of a Bind message. Its slices are only borrowed.
type Binding struct {
	// Parameters has nil for a null.
	Parameters [][]byte
	// The formats are the protocol's: none for all text, one for all, or one for each. Bind checks them.
	ParameterFormats, ResultFormats []int16
}

// check compares the numbers of values and of formats with what a statement takes.
func (b Binding) check(name string, p *prepared) error {
	if n := len(b.ParameterFormats); n > 1 && n != len(b.Parameters) {
		return sqlerr.New(sqlerr.ProtocolViolation, "bind message has %d parameter formats but %d parameters", n, len(b.Parameters))
	}
	if len(b.Parameters) != len(p.parameters) {
		return sqlerr.New(sqlerr.ProtocolViolation, `bind message supplies %d parameters, but prepared statement "%s" requires %d`,
			len(b.Parameters), name, len(p.parameters))
	}
	for _, format := range slices.Concat(b.ParameterFormats, b.ResultFormats) {
		if format != 0 && format != 1 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "unsupported format code: %d", format)
		}
	}
	return nil
}

func isBinary(formats []int16, i int) bool {
	return len(formats) > 0 && formats[min(i, len(formats)-1)] == 1
}

func (b Binding) values(parameters []types.Type, style *codec.Style) (_ []types.Value, err error) {
	values := make([]types.Value, len(parameters))
	for i, data := range b.Parameters {
		switch {
		case data == nil:
			values[i] = types.Null
		case isBinary(b.ParameterFormats, i):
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

// formatted returns a copy of columns, in the forms that were asked for.
func (b Binding) formatted(columns []Column) ([]Column, error) {
	if n := len(b.ResultFormats); n > 1 && n != len(columns) && columns != nil {
		return nil, sqlerr.New(sqlerr.ProtocolViolation, "bind message has %d result formats but query has %d columns", n, len(columns))
	}
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Binary = isBinary(b.ResultFormats, i)
	}
	return columns, nil
}
