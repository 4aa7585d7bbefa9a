package parquet

import (
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
)

type fieldKind uint8

const (
	scalarField fieldKind = iota
	recordField
	listField
	mapField
	variantField
)

// field is a node of a schema, with Parquet's several spellings of lists and maps reduced to one.
type field struct {
	kind fieldKind
	name string
	// id is -1 if the file records none.
	id               int
	annotatedVariant bool
	// dropped hides a member of a record. added are the members that a record's file lacks.
	dropped bool
	added   []format.Member
	// hollow is set for a record of which no member is wanted.
	hollow bool
	// shownAs, if set, is the type that a document gives a scalar, which may be wider than its leaf's.
	shownAs types.Type
	// recordLevel is set for a list of one member of its records. It is the definition level from which a record is not null.
	recordLevel uint32
	// children are a record's fields, a list's element, or a map's key and value.
	children []field
	// The field is stored in the leaves from firstLeaf up to endLeaf.
	firstLeaf, endLeaf int
	// levels has the definition level from which the field is not null. A list
	// or map has entries from the next, and repeats at the next repetition level.
	levels
}

type levels struct{ definition, repetition uint32 }

func (l levels) repeated() levels { return levels{l.definition + 1, l.repetition + 1} }

// fieldBuilder numbers leaves in the order of the schema.
type fieldBuilder struct{ leaves int }

// member describes a node under a parent at the given levels.
func (b *fieldBuilder) member(n schema.Node, at levels) field {
	switch n.RepetitionType() {
	case parquet.Repetitions.Repeated:
		element := b.value(n, at.repeated())
		return field{kind: listField, name: nameOf(n), id: int(n.FieldID()), children: []field{element}, firstLeaf: element.firstLeaf, endLeaf: element.endLeaf, levels: at}
	case parquet.Repetitions.Optional:
		at.definition++
	}
	return b.value(n, at)
}

// value describes a node whose own repetition is already counted in at.
func (b *fieldBuilder) value(n schema.Node, at levels) field {
	f := field{name: nameOf(n), id: int(n.FieldID()), firstLeaf: b.leaves, levels: at}
	if group, ok := n.(*schema.GroupNode); ok {
		f.kind, f.children = b.group(group, at)
		_, f.annotatedVariant = group.LogicalType().(schema.VariantLogicalType)
	} else {
		b.leaves++
	}
	f.endLeaf = b.leaves
	return f
}

func (b *fieldBuilder) group(g *schema.GroupNode, at levels) (fieldKind, []field) {
	_, isList := g.LogicalType().(schema.ListLogicalType)
	_, isMap := g.LogicalType().(schema.MapLogicalType)
	if !isList && !isMap || g.NumFields() != 1 || !repeats(g.Field(0)) {
		return recordField, b.members(g, at)
	}
	entry, ok := g.Field(0).(*schema.GroupNode)
	switch {
	case ok && isMap && entry.NumFields() == 2 && entry.Field(0).Type() == schema.Primitive && !repeats(entry.Field(0)):
		return mapField, b.members(entry, at.repeated())
	case ok && entry.NumFields() == 1 && !repeats(entry.Field(0)) && entry.Name() != "array" && entry.Name() != g.Name()+"_tuple":
		return listField, b.members(entry, at.repeated())
	}
	// In the older form of a list, the repeated node is itself the element. So it is in a map whose keys are nested.
	return listField, []field{b.value(g.Field(0), at.repeated())}
}

func (b *fieldBuilder) members(g *schema.GroupNode, at levels) []field {
	fields := make([]field, g.NumFields())
	for i := range fields {
		fields[i] = b.member(g.Field(i), at)
	}
	return fields
}

func repeats(n schema.Node) bool { return n.RepetitionType() == parquet.Repetitions.Repeated }

// sqlType makes an array of a list of scalars, and jsonb of other nested values.
func (f *field) sqlType(leaves []leaf) types.Type {
	switch {
	case f.kind == scalarField:
		return leaves[f.firstLeaf].typ
	case f.kind != listField || f.children[0].kind != scalarField:
		return types.JSONB
	case leaves[f.firstLeaf].typ == types.Unknown:
		return types.ArrayOf(types.Text)
	}
	return types.ArrayOf(leaves[f.firstLeaf].typ)
}

func nameOf(n schema.Node) string { return strings.ToValidUTF8(n.Name(), "\uFFFD") }
