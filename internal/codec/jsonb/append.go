package jsonb

import (
	"encoding/binary"
	"slices"

	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/numeric"
)

// AppendString appends the encoding of a string.
func AppendString(dst []byte, s string) []byte { return append(append(dst, byte(StringKind)), s...) }

// AppendNumber appends the encoding of a number. One that is not finite becomes a string.
func AppendNumber(dst []byte, n numeric.Numeric) []byte {
	if !n.IsFinite() {
		return AppendString(dst, n.String())
	}
	return item.AppendNumeric(append(dst, byte(NumberKind)), n)
}

// Header is the place of a container's offsets, while its children are being appended.
type Header struct{ next, children int }

// AppendHeader begins a container of so many children. Unlike a Builder it moves nothing, so the caller must append
// an object's keys in their order, and none twice.
func AppendHeader(dst []byte, kind Kind, children int) ([]byte, Header) {
	dst = binary.LittleEndian.AppendUint32(append(dst, byte(kind)), uint32(children))
	first, end := len(dst), len(dst)+children*offsetSize
	return slices.Grow(dst, end-first)[:end], Header{first, end}
}

// EndChild notes that the next child ends where encoded does.
func (h *Header) EndChild(encoded []byte) {
	binary.LittleEndian.PutUint32(encoded[h.next:], uint32(len(encoded)-h.children))
	h.next += offsetSize
}
