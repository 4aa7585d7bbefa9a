package document

import (
	"encoding/binary"
	"unsafe"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// objectID is the id that the method keyvalue gives an object: its offset in the document, as PostgreSQL lays that out.
// It is 0 for an object that is no part of the document.
func objectID(document, object jsonb.Value) int {
	offset, found := seek(document, object, 0)
	return offset * vector.Bit(found)
}

// seek lays out v from an offset on. It returns where the object begins if that lies within v, and otherwise where v ends.
func seek(v, object jsonb.Value, offset int) (_ int, found bool) {
	const word = 4 // a header, an entry, and the alignment of numbers and containers
	aligned := (offset + word - 1) / word * word
	switch v.Kind() {
	case jsonb.StringKind:
		return offset + len(v.Text()), false
	case jsonb.NumberKind:
		return aligned + word + numericBytes(v.Number()), false
	case jsonb.NullKind, jsonb.BoolKind:
		return offset, false
	default:
	}
	if unsafe.StringData(string(v)) == unsafe.StringData(string(object)) { // an equal object elsewhere has another id
		return aligned, true
	}
	offset = aligned + word + word*v.Len()
	for i := 0; i < v.Len() && v.Kind() == jsonb.ObjectKind; i++ {
		offset += word + len(v.Key(i))
	}
	for i := 0; i < v.Len() && !found; i++ {
		offset, found = seek(v.At(i), object, offset)
	}
	return offset, found
}

// numericBytes is what a number takes in PostgreSQL: the digits of its binary form, after a short header or a long one.
func numericBytes(n numeric.Numeric) int {
	const binaryHeader, mostInShortHeader = 8, 63
	form := codec.AppendBinary(nil, types.Numeric, types.Value{Numeric: n})
	weight := int(int16(binary.BigEndian.Uint16(form[2:])))
	long := n.Scale() > mostInShortHeader || max(weight, ^weight) > mostInShortHeader
	return 2 + 2*vector.Bit(long) + len(form) - binaryHeader
}
