// Package ranges encodes ranges and multiranges as strings, and holds their algebra.
//
// A multirange is its ranges one after another: in order, apart from each other, and none of them empty. A range is
// encoded as the multirange of itself, so an empty one is the empty string.
package ranges

import (
	"cmp"

	"github.com/pail/pail/internal/codec/item"
	"github.com/pail/pail/internal/datetime"
	"github.com/pail/pail/internal/numeric"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// Bound is one end of a range.
type Bound struct {
	// Value is null if the range has no such end.
	Value            types.Value
	Inclusive, Lower bool
}

// Range is one that is not empty.
type Range struct{ Lower, Upper Bound }

// Set is a multirange, or a range: then it has one member, or none if it is empty.
type Set []Range

// Flags of a range, which are those of PostgreSQL's binary form.
const (
	LowerInclusive = 0x02
	UpperInclusive = 0x04
)

// Decode returns the ranges of an encoding, in scratch's memory.
func Decode(encoded string, scratch Set) Set {
	set := scratch[:0]
	for r := item.Reader(encoded); r != ""; {
		flags := r.Byte()
		set = append(set, Range{
			Bound{Value: r.Value(), Inclusive: flags&LowerInclusive != 0, Lower: true},
			Bound{Value: r.Value(), Inclusive: flags&UpperInclusive != 0},
		})
	}
	return set
}

// Flags says which bounds are inclusive.
func (r Range) Flags() byte {
	return byte(LowerInclusive*vector.Bit(r.Lower.Inclusive) | UpperInclusive*vector.Bit(r.Upper.Inclusive))
}

// Append appends the encoding of a set whose bounds have a type.
func (s Set) Append(dst []byte, subtype types.Type) []byte {
	for _, r := range s {
		dst = item.Append(append(dst, r.Flags()), subtype.Storage(), r.Lower.Value)
		dst = item.Append(dst, subtype.Storage(), r.Upper.Value)
	}
	return dst
}

// Side is -1 if a bound lies just below its value, and 1 if it lies just above. For no value, that is below or above all.
func (b Bound) Side() int {
	if b.Lower == (b.Inclusive || b.Value.Null) {
		return -1
	}
	return 1
}

// Compare orders bounds as cuts between values. So [1 and 1) are equal: they are the same cut.
func Compare(a, b Bound) int {
	if a.Value.Null || b.Value.Null {
		return cmp.Compare(a.Side()*vector.Bit(a.Value.Null), b.Side()*vector.Bit(b.Value.Null))
	}
	// A subtype is held in one of the two, and the other is zero.
	return cmp.Or(cmp.Compare(a.Value.Int, b.Value.Int), numeric.Cmp(a.Value.Numeric, b.Value.Numeric), cmp.Compare(a.Side(), b.Side()))
}

// opposite returns the same cut, as a bound of the values on its other side.
func (b Bound) opposite() Bound {
	return Bound{Value: b.Value, Inclusive: !b.Inclusive, Lower: !b.Lower}
}

// New returns the range between two values, either of which may be null. One of integers or dates is given the form [a,b).
func New(subtype types.Type, lower, upper types.Value, flags byte) (Set, error) {
	r := Range{
		Bound{Value: lower, Inclusive: flags&LowerInclusive != 0 && !lower.Null, Lower: true},
		Bound{Value: upper, Inclusive: flags&UpperInclusive != 0 && !upper.Null},
	}
	if !lower.Null && !upper.Null && Compare(Bound{Value: lower}, Bound{Value: upper}) > 0 {
		return nil, sqlerr.New(sqlerr.DataException, "range lower bound must be less than or equal to range upper bound")
	}
	if Compare(r.Lower, r.Upper) < 0 && (subtype.IsInteger() || subtype == types.Date) {
		if err := cmp.Or(r.Lower.canonicalize(subtype), r.Upper.canonicalize(subtype)); err != nil {
			return nil, err
		}
	}
	return Set(nil).with(r.Lower, r.Upper), nil
}

// canonicalize moves a cut from above one value to below the next.
func (b *Bound) canonicalize(subtype types.Type) error {
	isDate := subtype == types.Date
	if b.Value.Null || b.Side() < 0 || isDate && !datetime.IsFinite(b.Value.Int) {
		return nil
	}
	if _, greatest := subtype.IntegerRange(); b.Value.Int == greatest {
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", subtype)
	}
	if b.Value.Int, b.Inclusive = b.Value.Int+1, b.Lower; isDate && !datetime.ValidDate(b.Value.Int) {
		return datetime.OutOfRange("date")
	}
	return nil
}

// with appends the range between two bounds, unless that is empty.
func (s Set) with(lower, upper Bound) Set {
	if Compare(lower, upper) >= 0 {
		return s
	}
	return append(s, Range{lower, upper})
}
