package jsonb

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/pail/pail/internal/codec/jsontext"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/vector"
)

// Builder makes documents from their parts in order. In an object, String or
// Key gives each key, and the last of equal keys wins. The zero value is ready.
type Builder struct {
	encoded  []byte
	children []span // of all open containers
	open     []container
	scratch  []byte
	members  [][2]span
}

type span struct{ start, end int }

type container struct {
	kind              Kind
	start, firstChild int
}

// Parse converts JSON text.
func Parse(text string) (Value, error) {
	var b Builder
	b.Expect(len(text))
	err := jsontext.Parse(text, &b)
	return b.Finish(), err
}

// Expect makes room for the document of a text of so many bytes.
func (b *Builder) Expect(bytes int) { b.encoded = vector.RoomFor(b.encoded, bytes) }

// Finish returns the document, which is valid until the builder is used again, and begins a new one.
func (b *Builder) Finish() Value {
	v := Value(vector.Borrow(b.encoded))
	b.encoded, b.children, b.open = b.encoded[:0], b.children[:0], b.open[:0]
	return v
}

// extend takes the encoding with one more value at its end.
func (b *Builder) extend(encoded []byte) {
	b.children = append(b.children, span{len(b.encoded), len(encoded)})
	b.encoded = encoded
}

// Add copies a finished value.
func (b *Builder) Add(v Value) { b.extend(append(b.encoded, v...)) }

// Null adds null.
func (b *Builder) Null() { b.Add(Null) }

// Bool adds a boolean.
func (b *Builder) Bool(v bool) { b.Add(NewBool(v)) }

// Number adds a number. One that is not finite becomes a string.
func (b *Builder) Number(n numeric.Numeric) { b.extend(AppendNumber(b.encoded, n)) }

// String adds a string.
func (b *Builder) String(s string) { b.extend(AppendString(b.encoded, s)) }

// Key begins a member of an object.
func (b *Builder) Key(key string) { b.String(key) }

// Begin opens an array or an object.
func (b *Builder) Begin(kind Kind) {
	b.open = append(b.open, container{kind, len(b.encoded), len(b.children)})
}

// BeginArray opens an array.
func (b *Builder) BeginArray() { b.Begin(ArrayKind) }

// BeginObject opens an object.
func (b *Builder) BeginObject() { b.Begin(ObjectKind) }

// End closes the innermost open container.
func (b *Builder) End() {
	c := b.open[len(b.open)-1]
	children := b.children[c.firstChild:]
	if c.kind == ObjectKind {
		children = b.sortMembers(children)
	}
	b.scratch = slices.Grow(b.scratch[:0], headerSize+len(children)*offsetSize+len(b.encoded)-c.start)
	out, end := binary.LittleEndian.AppendUint32(append(b.scratch, byte(c.kind)), uint32(len(children))), 0
	for _, child := range children {
		end += child.end - child.start
		out = binary.LittleEndian.AppendUint32(out, uint32(end))
	}
	for _, child := range children {
		out = append(out, b.encoded[child.start:child.end]...)
	}
	b.scratch, b.open = out, b.open[:len(b.open)-1]
	b.encoded, b.children = b.encoded[:c.start], b.children[:c.firstChild]
	b.extend(append(b.encoded, out...))
}

func (b *Builder) sortMembers(children []span) []span {
	b.members = b.members[:0]
	for i := len(children) - 2; i >= 0; i -= 2 { // backwards, so that the last of equal keys comes first
		b.members = append(b.members, [2]span(children[i:]))
	}
	order := func(x, y [2]span) int {
		if longer := x[0].end - x[0].start - (y[0].end - y[0].start); longer != 0 {
			return longer
		}
		return bytes.Compare(b.encoded[x[0].start:x[0].end], b.encoded[y[0].start:y[0].end])
	}
	slices.SortStableFunc(b.members, order)
	children = children[:0]
	for _, member := range slices.CompactFunc(b.members, func(x, y [2]span) bool { return order(x, y) == 0 }) {
		children = append(children, member[:]...)
	}
	return children
}
