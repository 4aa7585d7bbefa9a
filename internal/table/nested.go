package table

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pail/pail/internal/types"
)

// Nested is a Table whose jsonb columns may be stored as records and lists, so that a part of one costs less than the whole.
type Nested interface {
	// Shape is what is known of all a column's values.
	Shape(column int) (Shape, error)
	// WithParts returns the table with a further column for each part. It has only the rows that may pass a filter.
	// A part that cannot be read apart in all of those has the type unknown.
	WithParts(_ context.Context, filter Predicate, parts []Part) (Table, error)
}

// Shape is a nested column, or a member of one.
type Shape struct {
	Name string
	// Type is the one that it would have as a column.
	Type types.Type
	// Members are a record's. Element is set for a list, and Key and Value for a map.
	Members             []Shape
	Element, Key, Value *Shape
	// Mixed is set if it is a record in only some files.
	Mixed bool
}

// Part is some of a nested column.
type Part struct {
	Column int
	// Path, if set, leads through records to a scalar. The part has that scalar's own type, and is null if anything on the way is.
	Path []string
	// Each says that the column is a list, and that Path begins at each element. The part is then an array,
	// of which array.HasNullRecord holds if an element of the list is itself null.
	// With an empty Path, which is not nil, any scalar of the elements will do: only their number is wanted.
	Each bool
	// Members serves if there is no Path. The part is the column's jsonb, which may lack any other member.
	Members Members
}

// Members are those that are wanted of a record, or of each record in a list, with what is wanted of each in turn.
// Nil wants the value whole. An empty set wants no member, but still the value's kind and length.
type Members map[string]Members

// Union returns what either wants. It changes neither.
func (m Members) Union(other Members) Members {
	if m == nil || other == nil {
		return nil
	}
	all := maps.Clone(m)
	for name, wanted := range other {
		if before, ok := all[name]; ok {
			wanted = wanted.Union(before)
		}
		all[name] = wanted
	}
	return all
}

func (m Members) String() string {
	if m == nil {
		return ""
	}
	names := slices.Sorted(maps.Keys(m))
	for i, name := range names {
		names[i] += m[name].String()
	}
	return "{" + strings.Join(names, " ") + "}"
}

// Name is what EXPLAIN calls a part of a column: context.geo.city, items[].price or context{geo os}.
func (p Part) Name(column string) string {
	switch {
	case p.Path == nil:
		return column + p.Members.String()
	case len(p.Path) == 0:
		return column + "[]"
	case p.Each:
		column += "[]"
	}
	return column + "." + strings.Join(p.Path, ".")
}
