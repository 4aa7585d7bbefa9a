// Package record encodes rows as strings. Each field carries its type, since that of an anonymous record does not say.
package record

import (
	"iter"

	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/types"
)

// AppendField adds a field to an encoding, which starts empty.
func AppendField(dst []byte, t types.Type, v types.Value) []byte {
	return item.Append(append(dst, byte(t.ID), byte(t.Elem)), t.Storage(), v)
}

// Fields yields each field's type, without modifier or fields of its own, and value.
func Fields(encoded string) iter.Seq2[types.Type, types.Value] {
	return func(yield func(types.Type, types.Value) bool) {
		for r := item.Reader(encoded); r != ""; {
			if t := (types.Type{ID: types.ID(r.Byte()), Elem: types.ID(r.Byte())}); !yield(t, r.Value()) {
				return
			}
		}
	}
}

// Field returns one field, counted from 0, or null if there is none.
func Field(encoded string, n int) types.Value {
	for _, v := range Fields(encoded) {
		if n--; n < 0 {
			return v
		}
	}
	return types.Null
}
