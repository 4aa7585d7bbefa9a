package keys

import (
	"slices"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Decodable reports whether a table can give back keys of these types exactly as they came. It cannot for a float
// or a numeric, since 0 and -0, or 1.0 and 1.00, have the same word. A string beside other keys would lose its
// dictionary, which later operators are much faster with.
func Decodable(keyTypes []types.Type) bool {
	if len(keyTypes) == 1 && keyTypes[0].ComparesBytewise() {
		return true
	}
	return !slices.ContainsFunc(keyTypes, func(t types.Type) bool { return t.Storage() != types.AsInt && t.Storage() != types.AsBool })
}

// Decode returns the keys of a table of Decodable types, with a row for each in the order of their numbers.
func (t *Table) Decode() []*vector.Vector {
	columns := vector.NewVectors(len(t.columns))
	for c, out := range columns {
		column := t.columns[c]
		switch {
		case t.wordsAreIDs:
			*out = (&vector.Vector{Storage: types.AsString, Strings: column.strings.all()}).Slice(0, t.count)
		case column.strings != nil:
			out.Reset(types.AsString, t.count)
			for id := 0; column.strings.len() > 0 && id < t.count; id++ { // with no strings, every key is null
				out.Strings[id] = column.strings.at(uint32(t.rows[id*t.width+c]))
			}
		case column.typ.Storage() == types.AsBool:
			out.Reset(types.AsBool, t.count)
			for id := range out.Bools {
				out.Bools[id] = t.rows[id*t.width+c] != 0
			}
		case t.width == 1:
			*out = (&vector.Vector{Storage: types.AsInt, Ints: t.rows}).Slice(0, t.count)
		default:
			out.Reset(types.AsInt, t.count)
			for id := range out.Ints {
				out.Ints[id] = t.rows[id*t.width+c]
			}
		}
		if column.flag != 0 {
			nulls := out.NullFlags()
			for id := range nulls {
				nulls[id] = t.rows[id*t.width+column.flag] != 0
			}
		}
	}
	return columns
}
