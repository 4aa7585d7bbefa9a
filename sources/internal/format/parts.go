package format

import (
	"math"
	"slices"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// Divisible is a File that can read a part of a nested column without the rest.
type Divisible interface {
	// Field returns that of a column. It is false if the column's values are not simply those of a field.
	Field(column int) (Field, bool)
	// WithParts returns the file with a further column for each part.
	WithParts([]Part) File
}

// Part is a table.Part as one file has it.
type Part struct {
	table.Column
	// Of is the nested column. Route has the place of each child on the way down to a scalar, and is nil if Members serves.
	Of      int
	Route   []int
	Members table.Members
}

// Find returns the route to the scalar that a part names, and the part's type. A record that lacks a member on the way gives
// the type unknown, since all its values are null. Find is false if the value that a document shows is not just that scalar.
func (f *Field) Find(p table.Part) (route []int, t types.Type, ok bool) {
	if p.Each {
		if f.Kind != ListField {
			return nil, t, false
		}
		route, f = []int{0}, &f.Children[0]
	}
	for len(p.Path) == 0 && f.Kind == RecordField {
		at := slices.IndexFunc(f.Children, func(child Field) bool {
			return !child.Dropped && (child.Kind == ScalarField || child.Kind == RecordField)
		})
		if at < 0 {
			return nil, t, false
		}
		route, f = append(route, at), &f.Children[at]
	}
	for _, name := range p.Path {
		if f.Kind != RecordField || slices.ContainsFunc(f.Added, func(m Member) bool { return m.Name == name && !isNull(m) }) {
			return nil, t, false
		}
		at := -1
		for i, child := range f.Children {
			if child.Name == name && !child.Dropped { // of two with one name, a document keeps the last
				at = i
			}
		}
		if at < 0 {
			return nil, types.Unknown, !p.Each
		}
		route, f = append(route, at), &f.Children[at]
	}
	if t = f.Type; f.Kind != ScalarField || f.Retyped || t == types.Unknown || t == (types.Type{}) {
		return nil, t, false
	}
	if p.Each {
		t = types.ArrayOf(t)
	}
	return route, t, true
}

// Spares reports whether reading only some members leaves out any of the field's.
func (f *Field) Spares(wanted table.Members) bool {
	return wanted != nil && slices.ContainsFunc(f.Children, func(child Field) bool {
		if f.Kind == ListField {
			return child.Spares(wanted)
		}
		within, ok := wanted[child.Name]
		return f.Kind == RecordField && (!ok || child.Spares(within))
	})
}

func isNull(m Member) bool { return m.Initial.Kind() == jsonb.NullKind }

// Shape describes the field's values.
func (f *Field) Shape() table.Shape {
	shape := table.Shape{Name: f.Name, Type: types.JSONB}
	switch f.Kind {
	case ScalarField:
		if f.Type != (types.Type{}) {
			shape.Type = f.Type
		}
	case RecordField:
		for i := range f.Children {
			if !f.Children[i].Dropped {
				shape.Members = append(shape.Members, f.Children[i].Shape())
			}
		}
	case ListField:
		if shape.Element = new(f.Children[0].Shape()); f.Children[0].Kind == ScalarField && shape.Element.Type != types.Unknown {
			shape.Type = types.ArrayOf(shape.Element.Type)
		}
	case MapField:
		shape.Key, shape.Value = new(f.Children[0].Shape()), new(f.Children[1].Shape())
	case VariantField:
	}
	return shape
}

// Uncached is the cache's number for a column that is not to be kept there.
const Uncached = math.MinInt

// CacheIDs number a file's columns in the column cache. A part's place among the columns differs from one query to
// the next, so it goes by its leaf. The zero value gives each column its place.
type CacheIDs []int

// Of returns a column's number, or Uncached.
func (ids CacheIDs) Of(column int) int {
	if column < len(ids) {
		return ids[column]
	}
	return column
}

// With returns the numbers once a part, which is stored in some leaf, has become a further column at a place.
func (ids CacheIDs) With(column int, p Part, leaf int) CacheIDs {
	ids = slices.Clip(ids)
	for len(ids) < column {
		ids = append(ids, len(ids))
	}
	if p.Route == nil {
		return append(ids, Uncached)
	}
	return append(ids, -1-leaf)
}
