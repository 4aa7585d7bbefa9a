package vector

import "github.com/pail/pail/internal/types"

// Span says which rows of a child vector are the elements of one list.
type Span struct {
	From, To uint32
	// NullRecord says that the elements are members of records, and that one of the nulls stands for a null record.
	NullRecord bool
}

// Len is the number of elements.
func (s Span) Len() int { return int(s.To - s.From) }

// ResetLists is Reset for arrays of one dimension whose elements are the rows of another vector.
//
// Most code knows arrays only as encoded strings. Lists go just to the operators that the planner has chosen for them,
// which may gather them, and pass them to a function's list kernel.
func (v *Vector) ResetLists(elements *Vector, n int) {
	v.Storage, v.length = types.AsString, n
	v.Constant, v.Nulls, v.Dictionary, v.Elements = false, nil, nil, elements
	v.Spans = Resize(v.Spans, n)
}

// ElementBytes is about the memory that copies of the selected lists' elements would take. It errs on the high side.
func (v *Vector) ElementBytes(rows Selection) (bytes int64) {
	const wordBytes, shortEntry = 8, 64
	elements, each := v.Elements, int64(wordBytes)
	measured := elements.Storage == types.AsString
	if d := elements.Dictionary; d != nil && !d.Partial && d.longestEntry() <= shortEntry {
		each, measured = each+d.longestEntry(), false
	}
	for _, i := range rows {
		if v.IsNull(i) {
			continue
		}
		span := v.Spans[i]
		bytes += each * int64(span.Len())
		for at := span.From; measured && at < span.To; at++ {
			if !elements.IsNull(at) {
				bytes += int64(len(elements.StringAt(at)))
			}
		}
	}
	return bytes
}
