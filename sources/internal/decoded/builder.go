package decoded

import (
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Builder collects a block's batches into a Column.
type Builder struct {
	// values are the elements, in a column of lists. lists is nil in any other.
	values *vector.Builder
	lists  *vector.Vector
}

// NewBuilder returns the builder for a type. Arrays must come as lists.
func NewBuilder(t types.Type) *Builder {
	b := &Builder{}
	if t.ID == types.ArrayID {
		b.values, b.lists = vector.NewBuilder(t.Element()), &vector.Vector{}
		b.lists.ResetLists(&b.values.Vector, 0)
	} else {
		b.values = vector.NewBuilder(t)
	}
	b.values.KeepsCodes = true
	return b
}

// Append copies the first n rows of a batch.
func (b *Builder) Append(v *vector.Vector, n int) {
	if b.lists == nil {
		b.values.Append(v, vector.All(n))
		return
	}
	start, offset := b.lists.Len(), uint32(b.values.Len())
	b.lists.Lengthen(start + n)
	for i, span := range v.Spans[:n] {
		span.From, span.To = span.From+offset, span.To+offset
		if b.lists.Spans[start+i] = span; v.IsNull(uint32(i)) {
			b.lists.SetNull(uint32(start + i))
		}
	}
	for from := 0; from < v.Elements.Len(); from += vector.MaxRows {
		part := v.Elements.Slice(from, min(from+vector.MaxRows, v.Elements.Len()))
		b.values.Append(&part, vector.All(part.Len()))
	}
}

// Bytes is the memory that the builder holds.
func (b *Builder) Bytes() int64 {
	if b.lists == nil {
		return b.values.Bytes()
	}
	return b.values.Bytes() + vector.SizeOf(b.lists.Spans) + vector.SizeOf(b.lists.Nulls)
}

// Column takes over the rows. Lists stay as they are, so that their batches can point into them.
func (b *Builder) Column() *Column {
	if b.lists == nil {
		return NewColumn(b.values)
	}
	return &Column{whole: b.lists, bytes: b.Bytes() + dictionaryBytes(b.values.Dictionary)}
}

func dictionaryBytes(d *vector.Dictionary) (bytes int64) {
	if d == nil {
		return 0
	}
	for _, entry := range d.Values {
		bytes += int64(len(entry))
	}
	return bytes + vector.SizeOf(d.Values)
}
