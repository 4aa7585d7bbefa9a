package parquet

import (
	"cmp"
	"slices"

	"github.com/pail/pail/sources/internal/format"
)

var fieldKinds = [...]format.FieldKind{
	scalarField: format.ScalarField, recordField: format.RecordField, listField: format.ListField,
	mapField: format.MapField, variantField: format.VariantField,
}

// Fields implements format.Evolvable.
func (f *file) Fields() []format.Field { return f.describeFields(f.fields) }

func (f *file) describeFields(own []field) []format.Field {
	fields := make([]format.Field, len(own))
	for i, o := range own {
		fields[i] = format.Field{
			Kind: fieldKinds[o.kind], Name: o.name, ID: o.id, Children: f.describeFields(o.children), Dropped: o.dropped, Added: o.added,
		}
		if o.kind == scalarField {
			fields[i].Type = cmp.Or(o.shownAs, f.leaves[o.firstLeaf].typ)
			fields[i].Retyped = fields[i].Type != f.leaves[o.firstLeaf].typ
		}
	}
	return fields
}

// WithFields implements format.Evolvable. A variant then needs no annotation.
func (f *file) WithFields(fields []format.Field, changed bool) format.Evolvable {
	evolved := *f
	evolved.fields, evolved.evolved = withFields(f.fields, fields), f.evolved || changed
	markVariants(evolved.fields, f.leaves, func(own *field) bool { return own.annotatedVariant })
	return &evolved
}

func withFields(own []field, fields []format.Field) []field {
	own = slices.Clone(own)
	for i, stated := range fields {
		f := &own[i]
		f.name, f.id, f.dropped, f.added, f.shownAs = stated.Name, stated.ID, stated.Dropped, stated.Added, stated.Type
		f.children, f.annotatedVariant = withFields(f.children, stated.Children), stated.Kind == format.VariantField
	}
	return own
}

// KeepNanoseconds implements format.Evolvable.
func (f *file) KeepNanoseconds(column int) (format.Evolvable, bool) {
	own := &f.fields[column]
	if own.kind != scalarField || f.leaves[own.firstLeaf].convert != convertNanos {
		return f, false
	}
	exact := *f
	exact.leaves, exact.inNanoseconds = slices.Clone(f.leaves), true
	exact.leaves[own.firstLeaf].convert, exact.leaves[own.firstLeaf].inUnixTime = convertNothing, false
	return &exact, true
}

// KeepZeroBytes implements format.Verbatim.
func (f *file) KeepZeroBytes() format.File {
	kept := *f
	kept.leaves = slices.Clone(f.leaves)
	for i := range kept.leaves {
		kept.leaves[i].keepsZeroBytes = true
	}
	return &kept
}

// cacheable reports whether the values of some columns are read as they are for any other table.
func (f *file) cacheable(columns []int) bool {
	isNested := func(column int) bool { return f.fields[column].kind != scalarField }
	return !f.inNanoseconds && !(f.evolved && slices.ContainsFunc(columns, isNested))
}
