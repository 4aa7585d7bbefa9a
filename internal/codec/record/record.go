// Package record encodes rows as strings. Each field carries its type, since that of an anonymous record does not say.
package record

import (
	"encoding/binary"
	"iter"

	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// hasDefinition marks a field's type as one of a catalog's. Its serial number follows.
const hasDefinition = 0x80

// AppendField adds a field to an encoding, which starts empty.
func AppendField(dst []byte, t types.Type, v types.Value) []byte {
	return item.Append(AppendType(dst, t), t.Storage(), v)
}

// AppendType begins a field, which an item completes.
func AppendType(dst []byte, t types.Type) []byte {
	if serial := t.Serial(); serial != 0 {
		return binary.AppendVarint(append(dst, byte(t.ID)|hasDefinition, byte(t.Elem)), int64(serial))
	}
	return append(dst, byte(t.ID), byte(t.Elem))
}

// ReadType reads what AppendType wrote.
func ReadType(r *item.Reader) types.Type {
	id := r.Byte()
	t := types.Type{ID: types.ID(id &^ hasDefinition), Elem: types.ID(r.Byte())}
	if id&hasDefinition != 0 {
		t = t.WithSerial(uint32(r.Int()))
	}
	return t
}

// Load reads each field into a vector of one row, which has the field's storage.
func Load(encoded string, fields []vector.Vector) {
	r := item.Reader(encoded)
	for k := range fields {
		if r != "" {
			ReadType(&r)
		}
		fields[k].Nulls = nil
		r.Spread(&fields[k], 0, 1)
	}
}

// Fields yields each field's type and value. The type has no modifier, and if it is an anonymous record, no fields.
func Fields(encoded string) iter.Seq2[types.Type, types.Value] {
	return func(yield func(types.Type, types.Value) bool) {
		for r := item.Reader(encoded); r != ""; {
			if !yield(ReadType(&r), r.Value()) {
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
