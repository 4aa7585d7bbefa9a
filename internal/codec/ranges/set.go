package ranges

import (
	"cmp"
	"slices"

	"github.com/pail/pail/internal/types"
)

// Normalize sorts any ranges and joins those that meet, in their own memory.
func Normalize(s Set) Set {
	slices.SortStableFunc(s, func(a, b Range) int { return cmp.Or(Compare(a.Lower, b.Lower), Compare(a.Upper, b.Upper)) })
	joined := s[:0]
	for _, r := range s {
		if last := len(joined) - 1; last < 0 || Compare(joined[last].Upper, r.Lower) < 0 {
			joined = append(joined, r)
		} else {
			joined[last] = Merge(joined[last], r)
		}
	}
	return joined
}

// Merge returns the least range that holds two. Of equal bounds, such as 1.0 and 1.00, it takes b's, as PostgreSQL does.
func Merge(a, b Range) Range {
	if Compare(a.Lower, b.Lower) < 0 {
		b.Lower = a.Lower
	}
	if Compare(a.Upper, b.Upper) > 0 {
		b.Upper = a.Upper
	}
	return b
}

// Union returns the values of either set.
func Union(a, b Set) Set { return Normalize(slices.Concat(a, b)) }

// Intersect returns the values of both sets.
func Intersect(a, b Set) (both Set) {
	for len(a) > 0 && len(b) > 0 {
		lower := a[0].Lower
		if Compare(b[0].Lower, lower) > 0 {
			lower = b[0].Lower
		}
		if Compare(a[0].Upper, b[0].Upper) <= 0 {
			both, a = both.with(lower, a[0].Upper), a[1:]
		} else {
			both, b = both.with(lower, b[0].Upper), b[1:]
		}
	}
	return both
}

// Minus returns the values of a that b lacks.
func Minus(a, b Set) Set {
	var outside Set
	from := Bound{Value: types.Null, Lower: true}
	for _, r := range b {
		if !r.Lower.Value.Null {
			outside = outside.with(from, r.Lower.opposite())
		}
		if r.Upper.Value.Null {
			return Intersect(a, outside)
		}
		from = r.Upper.opposite()
	}
	return Intersect(a, outside.with(from, Bound{Value: types.Null}))
}

// Span returns the least range that holds a set that is not empty.
func (s Set) Span() Range { return Range{s[0].Lower, s[len(s)-1].Upper} }

// Contains reports whether s has every value of other.
func (s Set) Contains(other Set) bool {
	for _, r := range other {
		for len(s) > 0 && Compare(s[0].Upper, r.Upper) < 0 {
			s = s[1:]
		}
		if len(s) == 0 || Compare(s[0].Lower, r.Lower) > 0 {
			return false
		}
	}
	return true
}

// Has reports whether s has a value.
func (s Set) Has(v types.Value) bool {
	return s.Contains(Set{{Bound{Value: v, Inclusive: true, Lower: true}, Bound{Value: v, Inclusive: true}}})
}

// Overlaps reports whether two sets share a value.
func (s Set) Overlaps(other Set) bool {
	for len(s) > 0 && len(other) > 0 {
		switch {
		case Compare(s[0].Upper, other[0].Lower) <= 0:
			s = s[1:]
		case Compare(other[0].Upper, s[0].Lower) <= 0:
			other = other[1:]
		default:
			return true
		}
	}
	return false
}
