package files

import (
	"context"
	"fmt"
	"slices"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/coerce"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/metacache"
	"github.com/pail/pail/sources/internal/parallel"
	"github.com/pail/pail/sources/internal/prune"
)

// A part of a nested column becomes a column like any other, in each file and in the table. So it is pruned by its statistics,
// keeps its dictionary, is decoded only for the rows that need it, and is cached.

// dividedKey is the cache key of a state that has parts.
type dividedKey struct {
	whole *state
	parts string
}

// WithParts implements table.Nested. A lenient read has none, since the damage that it meets depends on what it reads.
func (t *fileTable) WithParts(_ context.Context, _ table.Predicate, parts []table.Part) (table.Table, error) {
	with, key := *t, dividedKey{t.state, fmt.Sprintf("%#v", parts)}
	with.identity += key.parts
	if t.corrupt || t.missing {
		with.state = t.state.withParts(parts, false)
	} else if with.state, _ = metacache.Get[*state](t.metadata, key); with.state == nil {
		with.state = t.state.withParts(parts, true)
		metacache.Put(t.metadata, key, with.state, with.state.bytes())
	}
	return &with, nil
}

func (s *state) withParts(parts []table.Part, allowed bool) *state {
	with := *s
	with.columns, with.files = slices.Clip(s.columns), make([]*dataFile, len(s.files))
	for _, p := range parts {
		column := table.Column{Name: p.Name(s.columns[p.Column].Name), Type: types.Unknown}
		if allowed {
			column.Type = s.typeOf(p)
		}
		with.columns = append(with.columns, column)
	}
	for i, f := range s.files {
		with.files[i] = f.withParts(parts, with.columns[len(s.columns):])
	}
	with.statistics = make([]parallel.Lazy[table.Statistics], len(with.columns))
	for i := range s.statistics {
		if known, ok := s.statistics[i].Peek(); ok {
			with.statistics[i].Set(known)
		}
	}
	return &with
}

// field returns the one that a table's column is read from. It is nil if all the column's values in the file are null.
func (f *dataFile) field(column int) (_ *format.Field, ok bool) {
	s := f.sources[column]
	if s.origin == fromConstant || s.origin == fromFile && f.allNull(s.column) {
		return nil, s.origin == fromFile || s.known.AllNulls
	}
	content, ok := f.content.(format.Divisible)
	if !ok || s.origin != fromFile {
		return nil, false
	}
	field, ok := content.Field(s.column)
	return &field, ok && field.Kind != format.ScalarField
}

// typeOf is unknown unless all the files that have a part agree on its type, but for the width of an integer.
func (s *state) typeOf(p table.Part) types.Type {
	found := types.Unknown
	for _, f := range s.files {
		field, ok := f.field(p.Column)
		t := types.JSONB
		if ok && field != nil && p.Path != nil {
			_, t, ok = field.Find(p)
		} else if ok && field != nil && !field.Spares(p.Members) {
			t = types.Unknown // the whole column serves as well, and can be cached
		}
		switch {
		case !ok:
			return types.Unknown
		case field == nil || t == types.Unknown || t == found:
		case found == types.Unknown:
			found = t
		case found.IsInteger() && t.IsInteger(), p.Each && found.Element().IsInteger() && t.Element().IsInteger():
			found = coerce.Widen(found, t)
		default:
			return types.Unknown
		}
	}
	return found
}

// withParts returns the file with a source for each part, given the parts' columns.
func (f *dataFile) withParts(parts []table.Part, columns []table.Column) *dataFile {
	with := *f
	with.sources = slices.Clip(f.sources)
	var own []format.Part
	for i, p := range parts {
		s := source{column: -1, known: new(prune.Exactly(types.Null))}
		if field, _ := f.field(p.Column); field != nil && columns[i].Type != types.Unknown {
			part := format.Part{Column: columns[i], Of: f.sources[p.Column].column, Members: p.Members}
			if p.Path != nil {
				part.Route, part.Type, _ = field.Find(p)
			}
			if part.Type != types.Unknown {
				s, own = source{origin: fromFile, column: len(f.ownColumns()) + len(own), known: &prune.Range{}}, append(own, part)
			}
		}
		with.sources = append(with.sources, s)
	}
	if own != nil {
		with.content = f.content.(format.Divisible).WithParts(own) // field has found it to be
	}
	return &with
}

// Shape implements table.Nested.
func (t *fileTable) Shape(column int) (shape table.Shape, _ error) {
	shape.Type = types.Unknown
	for _, f := range t.files {
		if field, ok := f.field(column); !ok {
			return table.Shape{Type: t.columns[column].Type}, f.err
		} else if field != nil {
			shape = widerShape(shape, field.Shape())
		}
	}
	return shape, nil
}

// widerShape returns the shape that holds the values of two.
func widerShape(a, b table.Shape) table.Shape {
	switch {
	case a.Type == types.Unknown:
		return b
	case b.Type == types.Unknown:
		return a
	}
	wider := table.Shape{Name: a.Name, Type: coerce.Widen(a.Type, b.Type), Members: slices.Clone(a.Members)}
	if !coerce.Readable(a.Type, wider.Type) || !coerce.Readable(b.Type, wider.Type) {
		wider.Type = types.JSONB
	}
	if a.Element != nil && b.Element != nil {
		wider.Element = new(widerShape(*a.Element, *b.Element))
	}
	if a.Key != nil && b.Key != nil {
		wider.Key, wider.Value = new(widerShape(*a.Key, *b.Key)), new(widerShape(*a.Value, *b.Value))
	}
	wider.Mixed = a.Mixed || b.Mixed || (a.Members == nil) != (b.Members == nil)
	for _, member := range b.Members {
		if i := slices.IndexFunc(wider.Members, func(m table.Shape) bool { return m.Name == member.Name }); i >= 0 {
			wider.Members[i] = widerShape(wider.Members[i], member)
		} else {
			wider.Members = append(wider.Members, member)
		}
	}
	return wider
}

// withFilteredParts is WithParts for a table that finds its files only once it is given a filter.
func withFilteredParts(
	ctx context.Context, filtered func(context.Context, table.Predicate) (*fileTable, error), filter table.Predicate, parts []table.Part,
) (table.Table, error) {
	pruned, err := filtered(ctx, filter)
	if err != nil {
		return nil, err
	}
	return pruned.WithParts(ctx, filter, parts)
}

func (t *sampledTable) WithParts(ctx context.Context, filter table.Predicate, parts []table.Part) (table.Table, error) {
	return withFilteredParts(ctx, t.filtered, filter, parts)
}

func (t *catalogedTable) WithParts(ctx context.Context, filter table.Predicate, parts []table.Part) (table.Table, error) {
	return withFilteredParts(ctx, t.filtered, filter, parts)
}

func (t *versionedTable) WithParts(ctx context.Context, filter table.Predicate, parts []table.Part) (table.Table, error) {
	return withFilteredParts(ctx, t.filtered, filter, parts)
}

// Shape asks all the files, as a member that is wider in one outside the sample would be rounded.
func (t *sampledTable) Shape(column int) (table.Shape, error) {
	all, err := t.filtered(t.statement.ctx, nil)
	if err != nil {
		return table.Shape{}, err
	}
	return all.Shape(column)
}

func (t *catalogedTable) Shape(column int) (table.Shape, error) {
	member, _ := t.options.HiveTypes.Member(t.Columns()[column].Name)
	return member.Shape(t.options.Format), nil
}

func (t *versionedTable) Shape(column int) (table.Shape, error) {
	if t.fields[column] < 0 {
		return table.Shape{Type: t.columns[column].Type}, nil
	}
	return t.version.Shape(t.fields[column]), nil
}
