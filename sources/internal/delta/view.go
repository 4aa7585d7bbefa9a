package delta

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/pail/pail/internal/codec/jsonb"
	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/storage"
	"github.com/pail/pail/sources/internal/tableformat/bitmap"
	"github.com/pail/pail/sources/internal/tableformat/view"
)

// View leaves a column of a narrower type as it is stored, for the scan to widen as it does that of any file.
func (s *selection) View(i int, stored storage.File, described format.File) (format.File, error) {
	f := s.files[i]
	content, ok := described.(format.Evolvable)
	if !ok {
		return nil, sqlerr.Internal("file %q has no field IDs", stored.Path)
	}
	own := content.Fields()
	if s.mapping == byID && !slices.ContainsFunc(own, func(f format.Field) bool { return f.ID != format.NoFieldID }) {
		return nil, format.Blame(stored.Path, errors.New("it has no field IDs, by which its table finds its columns"))
	}
	columns, sources, changed := slices.Clone(s.columns), make([]view.Source, len(s.fields)), false
	for c := range s.fields {
		sources[c] = view.Source{Own: view.Constant, Value: types.Null}
		if k := slices.Index(s.partitionColumns, c); k >= 0 {
			sources[c].Value = f.tuple[k]
		} else if place := s.mapping.find(own, &s.fields[c]); place >= 0 {
			sources[c] = view.Source{Own: place}
			if columns[c].Type == types.JSONB {
				changed = s.mapping.conform(&own[place], &s.fields[c]) || changed
			}
		}
	}
	content = content.WithFields(own, changed)
	own = content.Fields()
	for c := range sources {
		source := &sources[c]
		if source.Own == view.Constant {
			continue
		}
		switch from, to := content.Columns()[source.Own].Type, columns[c].Type; {
		case from == types.Unknown:
			*source = view.Source{Own: view.Constant, Value: types.Null}
		case hasOnlyUntypedElements(content, source.Own, to):
		case s.fields[c].kind == format.VariantField && own[source.Own].Kind != format.VariantField:
			source.Err = sqlerr.New(sqlerr.DataCorrupted, "column %q is no variant in file %q, but is one in its table", columns[c].Name, stored.Path)
		default:
			if source.Convert = castNumbers(from, to); source.Convert == nil {
				columns[c].Type = from
			}
			source.Casts = from.IsInteger() && (to.IsInteger() || to.ID == types.NumericID) || from.IsFloat() && to.IsFloat()
			source.Comparable = source.Convert == nil || from.IsInteger() && to.IsInteger()
		}
	}
	if f.Vector.Storage == "" {
		return view.New(stored.Path, content, columns, sources, nil), nil
	}
	positions := view.Deleted(func(ctx context.Context) (*roaring64.Bitmap, error) {
		return f.Deleted.Get(ctx, s.env.Deletes, func() (*roaring64.Bitmap, int64, error) {
			deleted, err := s.readVector(ctx, f.File, countRows(content))
			return deleted, bitmap.Bytes(deleted), err
		})
	})
	export := func(context.Context) (*table.Deletes, error) {
		return &table.Deletes{Vector: positions.Vector, VectorRows: f.Vector.Rows}, nil
	}
	return view.New(stored.Path, content, columns, sources, &view.Deletes{Positions: positions, Export: export}), nil
}

// hasOnlyUntypedElements reports whether a file's column is of arrays of void, which fit a table's array of any type.
func hasOnlyUntypedElements(content format.File, own int, to types.Type) bool {
	lists, ok := content.(interface{ HasUntypedElements(column int) bool })
	return ok && to.ID == types.ArrayID && lists.HasUntypedElements(own)
}

func countRows(content format.File) (rows int64) {
	for _, block := range content.Blocks() {
		rows += block.Rows
	}
	return rows
}

// find returns which of the members of a file's struct is a table's field, or -1.
func (m mapping) find(own []format.Field, wanted *field) int {
	if m == byID {
		return slices.IndexFunc(own, func(f format.Field) bool { return f.ID == wanted.id })
	}
	return findName(len(own), func(i int) string { return own[i].Name }, wanted.physicalName)
}

// conform makes a nested field of a file read as the table has it now. It reports whether that changes anything.
func (m mapping) conform(own *format.Field, wanted *field) (changed bool) {
	switch {
	case own.Kind == format.ScalarField && wanted.kind == format.ScalarField:
		if format.Widens(own.Type, wanted.scalar) {
			own.Type, changed = wanted.scalar, true
		}
	case own.Kind == format.RecordField && wanted.kind == format.VariantField:
		own.Kind, changed = format.VariantField, true
	case own.Kind == format.RecordField && wanted.kind == format.RecordField:
		return m.conformMembers(own, wanted)
	case own.Kind == format.ListField && wanted.kind == format.MapField: // a map whose keys are nested is a list of its entries
		return m.conformParts(own.Children[0].Children, wanted.children)
	case own.Kind == wanted.kind && own.Kind != format.VariantField:
		return m.conformParts(own.Children, wanted.children)
	}
	return changed
}

func (m mapping) conformParts(own []format.Field, wanted []field) (changed bool) {
	for i := range min(len(own), len(wanted)) {
		changed = m.conform(&own[i], &wanted[i]) || changed
	}
	return changed
}

func (m mapping) conformMembers(own *format.Field, wanted *field) (changed bool) {
	stored := slices.Clone(own.Children)
	for i := range own.Children {
		own.Children[i].Dropped = true
	}
	for i := range wanted.children {
		member := &wanted.children[i]
		place := m.find(stored, member)
		if place < 0 || !own.Children[place].Dropped {
			own.Added, changed = append(own.Added, format.Member{Name: member.name, Initial: jsonb.Null}), true
			continue
		}
		child := &own.Children[place]
		changed = m.conform(child, member) || child.Name != member.name || changed
		child.Name, child.Dropped = member.name, false
	}
	return changed || slices.ContainsFunc(own.Children, func(f format.Field) bool { return f.Dropped })
}
