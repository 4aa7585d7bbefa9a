package vector

import (
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/types"
)

// NoRow stands for no row. GatherOrNull yields a null for it.
const NoRow = ^uint32(0)

// ResetLike resets v for some rows, in the form of src.
func (v *Vector) ResetLike(src *Vector, rows Selection) {
	if src.Dictionary != nil {
		v.ResetDictionary(src.Dictionary, rows.Span())
		return
	}
	if src.Elements != nil {
		v.ResetLists(src.Elements, rows.Span())
		return
	}
	v.ResetFor(src.Storage, rows)
	v.Scale = src.Scale
}

// Gather resets v, and sets each selected row i to src's row index[i]. Strings stay borrowed from src.
func (v *Vector) Gather(src *Vector, index []uint32, sel Selection) {
	v.ResetLike(src, sel)
	v.gather(src, index, sel)
}

// GatherAsCodes is Gather from a flat vector of strings that are also those of d. It copies no string.
func (v *Vector) GatherAsCodes(src *Vector, d *Dictionary, index []uint32, sel Selection) {
	v.ResetDictionary(d, sel.Span())
	if copy(v.Codes, index); src.Nulls != nil {
		gather(v.NullFlags(), src.Nulls, index, sel)
	}
}

// GatherOrNull is Gather for an index that may hold NoRow. It returns the
// selected rows that do not, in scratch's memory.
func (v *Vector) GatherOrNull(src *Vector, index []uint32, sel, scratch Selection) Selection {
	if v.ResetLike(src, sel); v.Dictionary != nil {
		clear(v.Codes) // a null row's code must be valid too, and these may be another dictionary's
	}
	nulls, present, n := v.NullFlags(), Resize(scratch, len(sel)), 0
	for _, i := range sel {
		nulls[i] = index[i] == NoRow
		present[n] = i
		n += Bit(index[i] != NoRow)
	}
	v.gather(src, index, present[:n])
	return present[:n]
}

func (v *Vector) gather(src *Vector, index []uint32, sel Selection) {
	if src.Nulls != nil {
		gather(v.NullFlags(), src.Nulls, index, sel)
	}
	if src.Dictionary != nil {
		gather(v.Codes, src.Codes, index, sel)
		return
	}
	if src.Elements != nil {
		gather(v.Spans, src.Spans, index, sel)
		return
	}
	switch src.Storage {
	case types.AsBool:
		gather(v.Bools, src.Bools, index, sel)
	case types.AsInt, types.AsDecimal:
		gather(v.Ints, src.Ints, index, sel)
	case types.AsFloat:
		gather(v.Floats, src.Floats, index, sel)
	case types.AsString:
		gather(v.Strings, src.Strings, index, sel)
	case types.AsInterval:
		gather(v.Intervals, src.Intervals, index, sel)
	case types.AsNumeric:
		gather(v.Numerics, src.Numerics, index, sel)
	}
}

func gather[T any](dst, src []T, index []uint32, sel Selection) {
	if sel.Dense() {
		dst = dst[:len(sel)]
		for i, from := range index[:len(sel)] {
			dst[i] = src[from]
		}
		return
	}
	for _, i := range sel {
		dst[i] = src[index[i]]
	}
}

// Flat returns v without a dictionary: v itself, or its selected rows in scratch.
func (v *Vector) Flat(sel Selection, scratch *Vector) *Vector {
	if v.Dictionary == nil {
		return v
	}
	scratch.ResetFor(types.AsString, sel)
	scratch.Nulls = v.Nulls
	for _, i := range sel {
		if !v.IsNull(i) {
			scratch.Strings[i] = v.Dictionary.Values[v.Codes[i]]
		}
	}
	return scratch
}

// Wide returns v as AsNumeric if it is AsDecimal: its selected rows, in scratch. Otherwise it returns v.
func (v *Vector) Wide(sel Selection, scratch *Vector) *Vector {
	if v.Storage != types.AsDecimal {
		return v
	}
	scratch.Reset(types.AsNumeric, sel.Span())
	scratch.Nulls, scratch.Constant = v.Nulls, v.Constant
	for _, i := range sel {
		scratch.Numerics[i] = v.NumericAt(i)
	}
	return scratch
}

// Widen turns an AsDecimal vector into AsNumeric.
func (v *Vector) Widen() {
	if v.Storage == types.AsDecimal {
		v.Numerics = Resize(v.Numerics, v.length)
		for i, coef := range v.Ints {
			v.Numerics[i] = numeric.FromScaled(coef, v.Scale)
		}
		v.Storage = types.AsNumeric
	}
}

// Narrow turns an AsNumeric vector into AsDecimal, if its selected rows share a scale and fit.
func (v *Vector) Narrow(sel Selection) {
	if v.Storage != types.AsNumeric {
		return
	}
	v.Ints = Resize(v.Ints, v.length)
	shared := -1
	for _, i := range sel {
		if v.IsNull(i) {
			continue
		}
		coef, scale, ok := v.Numerics[i].Scaled()
		if !ok || shared >= 0 && scale != shared {
			return
		}
		v.Ints[i], shared = coef, scale
	}
	v.Storage, v.Scale = types.AsDecimal, max(shared, 0)
}

// Slice returns a read-only view of rows from to to.
func (v *Vector) Slice(from, to int) Vector {
	view := Vector{Storage: v.Storage, Scale: v.Scale, Constant: v.Constant, Dictionary: v.Dictionary, length: to - from}
	if v.Nulls != nil {
		view.Nulls = v.Nulls[from:to]
	}
	if v.Dictionary != nil {
		view.Codes = v.Codes[from:to]
		return view
	}
	if v.Elements != nil {
		view.Elements, view.Spans = v.Elements, v.Spans[from:to]
		return view
	}
	switch v.Storage {
	case types.AsBool:
		view.Bools = v.Bools[from:to]
	case types.AsInt, types.AsDecimal:
		view.Ints = v.Ints[from:to]
	case types.AsFloat:
		view.Floats = v.Floats[from:to]
	case types.AsString:
		view.Strings = v.Strings[from:to]
	case types.AsInterval:
		view.Intervals = v.Intervals[from:to]
	case types.AsNumeric:
		view.Numerics = v.Numerics[from:to]
	}
	return view
}
