package write

import (
	"slices"

	"github.com/pail/pail/internal/codec"
	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
)

// NestedColumn returns the column that holds documents of a shape as records, lists and maps.
// It is false if the shape is none of those, or has a part that Parquet and Iceberg have no type for.
func NestedColumn(name string, shape table.Shape) (Column, bool) {
	c, ok := partOf(name, shape)
	return c, ok && c.Kind != format.ScalarField
}

func partOf(name string, shape table.Shape) (c Column, ok bool) {
	c = Column{Name: name, Type: types.JSONB}
	parts := shape.Members
	named := func(name string, part *table.Shape) table.Shape {
		renamed := *part
		renamed.Name = name
		return renamed
	}
	switch {
	case shape.Members != nil && !shape.Mixed:
		c.Kind = format.RecordField
	case shape.Element != nil:
		c.Kind, parts = format.ListField, []table.Shape{named("element", shape.Element)}
	case shape.Key != nil:
		c.Kind, parts = format.MapField, []table.Shape{named("key", shape.Key), named("value", shape.Value)}
	default: // a scalar, or else files that disagree on what it is, whose type is jsonb
		c.Type, ok = scalarFor(shape.Type)
		return c, ok
	}
	for _, part := range parts {
		child, ok := partOf(part.Name, part)
		if !ok || part.Name == "" || slices.ContainsFunc(c.Children, func(other Column) bool { return other.Name == part.Name }) {
			return c, false
		}
		c.Children = append(c.Children, child)
	}
	if c.Kind == format.MapField {
		c.Children[0].Required = true
		return c, c.Children[0].Kind == format.ScalarField
	}
	return c, len(parts) > 0
}

func scalarFor(t types.Type) (_ types.Type, ok bool) {
	switch t.ID {
	case types.Int2ID:
		return types.Int4, true
	case types.JSONID, types.JSONBID:
		return t, false
	case types.NumericID:
		precision, scale, ok := t.PrecisionScale()
		return t, ok && precision <= MaxDigits && 0 <= scale && scale <= precision
	}
	if t == types.Unknown || t.Category() == types.StringCategory {
		return types.Text, true
	}
	_, _, _, ok = storedAs(t)
	return t.Base(), ok
}

// Fit says how well a column holds a value.
type Fit uint8

// The degrees of fit.
const (
	// Misfit is a value that cannot be stored.
	Misfit Fit = iota
	// Loose is one that would be read back as an equivalent one: with another scale, say, or with nulls for the members that it lacks.
	Loose
	Exact
)

func exactIf(exact bool) Fit {
	if exact {
		return Exact
	}
	return Loose
}

// Fitter judges the values for one column, which is a decimal or a result of NestedColumn. It serves one goroutine.
type Fitter struct {
	Column  *Column
	style   *codec.Style
	builder jsonb.Builder
}

// Fit judges a value that is not null.
func (f *Fitter) Fit(v types.Value) Fit {
	if precision, scale, isDecimal := f.Column.Type.PrecisionScale(); isDecimal {
		n := v.Numeric
		if !n.IsFinite() || wholeDigits(n) > precision-scale || n.Scale() > scale && n.Trim().Scale() > scale {
			return Misfit
		}
		return exactIf(n.Scale() == scale)
	}
	if f.style == nil {
		f.style = codec.DefaultStyle()
	}
	document := jsonb.Value(v.String)
	if document.Kind() == jsonb.NullKind { // which would become SQL's null, and may then break NOT NULL
		return Misfit
	}
	return f.document(f.Column, document)
}

func (f *Fitter) document(c *Column, v jsonb.Value) Fit {
	fit := Exact
	switch {
	case v.Kind() == jsonb.NullKind:
	case c.Kind == format.ScalarField:
		return f.scalar(c, v)
	case c.Kind == format.ListField && v.Kind() == jsonb.ArrayKind:
		for i := range v.Len() {
			fit = min(fit, f.document(&c.Children[0], v.At(i)))
		}
	case c.Kind == format.MapField && v.Kind() == jsonb.ObjectKind:
		for i := range v.Len() {
			// Keys that are spelled otherwise than they are read might be one key.
			if key, m := c.Children[0].parse(v.Key(i), f.style); m != nil || codec.ScalarText(c.Children[0].Type, key, f.style) != v.Key(i) {
				return Misfit
			}
			fit = min(fit, f.document(&c.Children[1], v.At(i)))
		}
	case c.Kind == format.RecordField && v.Kind() == jsonb.ObjectKind && c.checkMembers(v) == nil:
		fit = exactIf(v.Len() == len(c.Children))
		for i := range c.Children {
			if member, given := v.Get(c.Children[i].Name); given {
				fit = min(fit, f.document(&c.Children[i], member))
			}
		}
	default:
		return Misfit
	}
	return fit
}

func (f *Fitter) scalar(c *Column, v jsonb.Value) Fit {
	stored, m := c.scalarOf(v, f.style)
	switch {
	case m != nil:
		return Misfit
	case c.Type == types.Text || c.Type == types.Bool:
		return Exact
	}
	err := codec.AddScalar(&f.builder, c.Type, stored, f.style)
	return exactIf(f.builder.Finish() == v && err == nil)
}
