package parquet

import (
	"slices"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format"
)

// FieldIDs returns the ID of each column of a file that this package described: -1 where it records none.
func FieldIDs(described format.File) []int {
	f, _ := described.(*file)
	ids := make([]int, len(f.fields))
	for i := range ids {
		ids[i] = f.fields[i].id
	}
	return ids
}

// FirstRow returns the place, within its block, of the current batch of a reader that this package opened.
func FirstRow(opened table.Reader) int64 {
	r, _ := opened.(*reader)
	return r.first
}

// Member is a field of a record, as its table now names it.
type Member struct {
	ID   int
	Name string
}

// WithMembers returns a file whose records, by their field IDs, have the given members and no others.
func WithMembers(described format.File, members map[int][]Member) format.File {
	f, _ := described.(*file)
	if len(members) == 0 {
		return f
	}
	evolved := *f
	evolved.fields = evolve(f.fields, members, &evolved.evolved)
	return &evolved
}

func evolve(fields []field, members map[int][]Member, changed *bool) []field {
	fields = slices.Clone(fields)
	for i := range fields {
		f := &fields[i]
		f.children = evolve(f.children, members, changed)
		wanted := slices.Clone(members[f.id])
		if f.kind != recordField || wanted == nil {
			continue
		}
		for c := range f.children {
			child := &f.children[c]
			at := slices.IndexFunc(wanted, func(m Member) bool { return m.ID == child.id })
			if child.dropped = at < 0; child.dropped {
				*changed = true
				continue
			}
			*changed = *changed || child.name != wanted[at].Name
			child.name = wanted[at].Name
			wanted = slices.Delete(wanted, at, at+1)
		}
		f.added, *changed = wanted, *changed || len(wanted) > 0
	}
	return fields
}
