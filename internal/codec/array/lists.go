package array

import (
	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// ListEncoder turns vectors of lists into vectors of encoded arrays. The zero value is ready.
type ListEncoder struct {
	out     vector.Vector
	encoded []byte
	ends    []int
}

// Encode returns the selected rows, which are valid until its next call.
func (e *ListEncoder) Encode(v *vector.Vector, rows vector.Selection) *vector.Vector {
	encoded, ends := e.encoded[:0], vector.Resize(e.ends, len(rows))
	for k, i := range rows {
		if !v.IsNull(i) {
			encoded = appendList(encoded, v.Elements, v.Spans[i])
		}
		ends[k] = len(encoded)
	}
	e.encoded, e.ends = encoded, ends
	e.out.Reset(types.AsString, v.Len())
	if e.out.Nulls = v.Nulls; len(rows) < v.Len() {
		clear(e.out.Strings)
	}
	from := 0
	for k, i := range rows {
		e.out.Strings[i], from = vector.Borrow(encoded[from:ends[k]]), ends[k]
	}
	return &e.out
}

func appendList(dst []byte, elements *vector.Vector, span vector.Span) []byte {
	if span.Len() == 0 {
		return append(dst, Empty...)
	}
	start := len(dst)
	if dst = appendListHeader(dst, span.Len()); span.NullRecord {
		markNullRecord(dst[start:])
	}
	return item.AppendRows(dst, elements, span.From, span.Len())
}
