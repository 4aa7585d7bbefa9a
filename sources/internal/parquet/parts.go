package parquet

import (
	"slices"

	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/sources/internal/format"
)

// Field implements format.Divisible.
func (f *file) Field(column int) (format.Field, bool) {
	return f.describeFields(f.fields[column : column+1])[0], !f.fields[column].hasEmptyGroup()
}

func (f *field) hasEmptyGroup() bool {
	return f.firstLeaf == f.endLeaf || slices.ContainsFunc(f.children, func(child field) bool { return child.hasEmptyGroup() })
}

// WithParts implements format.Divisible. A part gets copies of its leaves, after the file's own, and so is read as any column is.
func (f *file) WithParts(parts []format.Part) format.File {
	with := *f
	with.leaves, with.fields, with.columns = slices.Clip(f.leaves), slices.Clip(f.fields), slices.Clip(f.columns)
	with.chunks, with.blocks = slices.Clone(f.chunks), slices.Clone(f.blocks)
	for _, p := range parts {
		c := leafCopier{first: len(with.leaves)}
		part := c.part(&f.fields[p.Of], p)
		with.cacheIDs = with.cacheIDs.With(len(with.columns), p, c.originals[0])
		with.fields, with.columns = append(with.fields, part), append(with.columns, p.Column)
		for _, leaf := range c.originals {
			with.leaves = append(with.leaves, f.leaves[leaf])
		}
		for b := range with.blocks {
			chunks, block := slices.Clip(with.chunks[b]), &with.blocks[b]
			var summary format.Summary
			for _, leaf := range c.originals {
				own := chunks[leaf]
				chunks, summary.Bytes = append(chunks, own), summary.Bytes+own.End-own.Start
				summary.Width += float64(own.Size) / float64(block.Rows)
			}
			if part.kind == scalarField {
				summary = *chunks[part.firstLeaf].member
			}
			with.chunks[b], block.Columns = chunks, append(slices.Clip(block.Columns), summary)
		}
	}
	return &with
}

// leafCopier makes a field of some of another's leaves, and numbers them anew from first.
type leafCopier struct {
	first     int
	originals []int
}

func (c *leafCopier) part(whole *field, p format.Part) field {
	if p.Route == nil {
		return c.project(whole, p.Members)
	}
	scalar := whole
	for _, child := range p.Route {
		scalar = &scalar.children[child]
	}
	part := c.project(scalar, nil)
	if whole.kind != listField {
		return part
	}
	// An entry that is not defined down to the scalar is null, whichever record on the way is.
	return field{
		kind: listField, children: []field{part}, firstLeaf: part.firstLeaf, endLeaf: part.endLeaf,
		levels: whole.levels, recordLevel: whole.children[0].definition,
	}
}

// project copies a field with the wanted members of its records.
func (c *leafCopier) project(whole *field, wanted table.Members) field {
	part := *whole
	part.firstLeaf, part.children = c.first+len(c.originals), nil
	if whole.kind == scalarField {
		c.originals = append(c.originals, whole.firstLeaf)
	}
	if whole.kind == mapField || whole.kind == variantField {
		wanted = nil
	}
	for i := range whole.children {
		child := &whole.children[i]
		if whole.kind != recordField || wanted == nil {
			part.children = append(part.children, c.project(child, wanted))
		} else if within, ok := wanted[child.name]; ok && !child.dropped {
			part.children = append(part.children, c.project(child, within))
		}
	}
	// Only a leaf's levels say whether a record is null, so one is always read.
	if len(part.children) == 0 && len(whole.children) > 0 {
		part.children, part.hollow = []field{c.project(&whole.children[0], table.Members{})}, true
	}
	part.endLeaf = c.first + len(c.originals)
	return part
}

// summarizeMembers keeps what the footer says of each scalar that lies under records alone.
func (f *file) summarizeMembers(meta *metadata.FileMetaData, group int, record *field, chunks []chunk) {
	for i := 0; record.kind == recordField && i < len(record.children); i++ {
		member := &record.children[i]
		if f.summarizeMembers(meta, group, member, chunks); member.kind == scalarField {
			s := f.summarize(meta, group, member)
			// Some writers have left out of the count the rows in which a record above is null.
			s.NoNulls = member.definition == 0
			chunks[member.firstLeaf].member = &s
		}
	}
}
