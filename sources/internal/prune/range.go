// Package prune decides, from what is known of some rows, whether any of them can pass a predicate.
package prune

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Range is what is certain of a column's values. The zero Range knows nothing.
type Range struct {
	// If Bounded, every value lies from Min to Max, which need not be values themselves.
	Min, Max types.Value
	Bounded  bool
	// MayBeNaN exempts NaN from the bounds.
	MayBeNaN bool
	NoNulls  bool
	AllNulls bool
}

// Exactly returns the range of a column that holds only v.
func Exactly(v types.Value) Range {
	return Range{Min: v, Max: v, Bounded: !v.Null, NoNulls: !v.Null, AllNulls: v.Null}
}

// MayMatch is false if no row can pass p, given each column's range.
func MayMatch(p table.Predicate, columns []table.Column, rangeOf func(column int) *Range) bool {
	switch p := p.(type) {
	case table.And:
		return !slices.ContainsFunc(p, func(part table.Predicate) bool { return !MayMatch(part, columns, rangeOf) })
	case table.Or:
		return slices.ContainsFunc(p, func(part table.Predicate) bool { return MayMatch(part, columns, rangeOf) })
	case table.Compare:
		return rangeOf(p.Column).admits(columns[p.Column].Type, p.Op, p.Value)
	case table.In:
		r, t := rangeOf(p.Column), columns[p.Column].Type
		return slices.ContainsFunc(p.Values, func(v types.Value) bool { return r.admits(t, types.Equal, v) })
	case table.IsNull:
		if p.Negated {
			return !rangeOf(p.Column).AllNulls
		}
		return !rangeOf(p.Column).NoNulls
	}
	return true
}

// admits reports whether "x op v" may hold for some x of the range.
func (r *Range) admits(t types.Type, op types.Comparison, v types.Value) bool {
	switch {
	case r.AllNulls:
		return false
	case !r.Bounded, r.MayBeNaN && op.Holds(codec.Compare(t, types.Value{Float: math.NaN()}, v)):
		return true
	}
	low, high := codec.Compare(t, r.Min, v), codec.Compare(t, r.Max, v)
	return op&types.Less != 0 && low < 0 || op&types.Greater != 0 && high > 0 || op&types.Equal != 0 && low <= 0 && high >= 0
}
