package vector

import (
	"iter"

	"github.com/pail/pail/internal/types"
)

// Cut yields the rows in pieces whose strings come to at most limit bytes, or which are of one row.
// Strings are borrowed, so a batch may show one wide value many times. Whoever copies a batch cuts it first.
func Cut(columns []*Vector, rows Selection, limit int64) iter.Seq[Selection] {
	return func(yield func(Selection) bool) {
		if len(rows) < 2 || surelyWithin(columns, rows, limit) {
			yield(rows)
			return
		}
		from, bytes := 0, int64(0)
		for k := range rows {
			var width int64
			for _, v := range columns {
				width += v.StringBytes(rows[k : k+1])
			}
			if bytes += width; bytes > limit && k > from {
				if !yield(rows[from:k]) {
					return
				}
				from, bytes = k, width
			}
		}
		yield(rows[from:])
	}
}

func surelyWithin(columns []*Vector, rows Selection, limit int64) bool {
	for _, v := range columns {
		if d := v.Dictionary; d != nil && !d.Partial {
			limit -= d.longestEntry() * int64(len(rows))
		} else {
			limit -= v.StringBytes(rows)
		}
	}
	return limit >= 0
}

// StringBytes is the length of the selected rows' strings. It is 0 for lists, and for a vector of another storage.
func (v *Vector) StringBytes(rows Selection) int64 {
	bytes := 0
	switch {
	case v.Storage != types.AsString || v.Elements != nil || len(rows) == 0:
	case v.Constant && !v.IsNull(rows[0]):
		bytes = len(rows) * len(v.StringAt(rows[0]))
	case v.Nulls == nil && v.Dictionary == nil && rows.Dense():
		for _, s := range v.Strings[:len(rows)] {
			bytes += len(s)
		}
	default:
		for _, i := range rows {
			if !v.IsNull(i) {
				bytes += len(v.StringAt(i))
			}
		}
	}
	return int64(bytes)
}

func (d *Dictionary) longestEntry() int64 {
	if d.beyondLongest.Load() == 0 {
		longest := 0
		for _, s := range d.Values {
			longest = max(longest, len(s))
		}
		d.beyondLongest.Store(int64(longest) + 1)
	}
	return d.beyondLongest.Load() - 1
}
