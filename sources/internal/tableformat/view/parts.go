package view

import (
	"slices"

	"github.com/pail/pail/sources/internal/format"
)

// Field implements format.Divisible.
func (v *view) Field(column int) (format.Field, bool) {
	content, ok := v.content.(format.Divisible)
	if s := &v.sources[column]; ok && s.Own >= 0 && s.Convert == nil && s.Override == nil && s.Err == nil {
		return content.Field(s.Own)
	}
	return format.Field{}, false
}

// WithParts implements format.Divisible.
func (v *view) WithParts(parts []format.Part) format.File {
	own, columns, sources := slices.Clone(parts), slices.Clip(v.columns), slices.Clip(v.sources)
	for i, p := range parts {
		own[i].Of = v.sources[p.Of].Own
		columns, sources = append(columns, p.Column), append(sources, Source{Own: len(v.content.Columns()) + i, Comparable: true})
	}
	return New(v.path, v.content.(format.Divisible).WithParts(own), columns, sources, v.deletes) // Field has found it to be
}
