package delta

import (
	"encoding/json"
	"fmt"

	"github.com/pail/pail/internal/sqlerr"
	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/sources/internal/format"
	"github.com/pail/pail/sources/internal/hivetype"
)

// field is a column, or a part of one.
type field struct {
	name string
	// physicalName is its name in files, partition values and statistics. id is set only under column mapping.
	physicalName string
	id           int
	kind         format.FieldKind
	// scalar is the type of a ScalarField.
	scalar types.Type
	// children are a struct's fields, an array's element, or a map's key and value.
	children []field
}

// sqlType makes an array of an array of scalars, and jsonb of other nested values.
func (f *field) sqlType() types.Type {
	switch {
	case f.kind == format.ScalarField:
		return f.scalar
	case f.kind == format.ListField && f.children[0].kind == format.ScalarField:
		return types.ArrayOf(f.children[0].scalar)
	}
	return types.JSONB
}

func (f *field) shape() table.Shape {
	shape := table.Shape{Name: f.name, Type: f.sqlType()}
	if f.kind == format.ListField {
		shape.Element = new(f.children[0].shape())
	}
	if f.kind == format.MapField {
		shape.Key, shape.Value = new(f.children[0].shape()), new(f.children[1].shape())
	}
	for i := 0; f.kind == format.RecordField && i < len(f.children); i++ {
		shape.Members = append(shape.Members, f.children[i].shape())
	}
	return shape
}

// A void column is in no file, and so is null.
func primitive(t hivetype.Type) (field, error) {
	switch t.Kind {
	case hivetype.Variant:
		return field{kind: format.VariantField}, nil
	case hivetype.YearMonthInterval, hivetype.DayTimeInterval, hivetype.Union:
		return field{}, sqlerr.Unsupported("the Delta type %q", t)
	}
	return field{scalar: t.SQLType("parquet")}, nil
}

func parsePrimitive(name string) (field, error) {
	t, err := hivetype.Parse(name)
	if err != nil {
		return field{}, err
	}
	return primitive(t)
}

// memberMetadata is what Delta records of a struct's member.
type memberMetadata struct {
	ID           *int    `json:"delta.columnMapping.id"`
	PhysicalName *string `json:"delta.columnMapping.physicalName"`
	Changes      []struct {
		From string `json:"fromType"`
		To   string `json:"toType"`
	} `json:"delta.typeChanges"`
}

// parseSchema returns a table's columns.
func (m mapping) parseSchema(text string) ([]field, error) {
	schema, err := hivetype.ParseSpark(text)
	if err != nil {
		return nil, err
	}
	root, err := m.fieldOf(schema)
	return root.children, err
}

var nestedKinds = map[hivetype.Kind]format.FieldKind{
	hivetype.Struct: format.RecordField, hivetype.Array: format.ListField, hivetype.Map: format.MapField,
}

func (m mapping) fieldOf(t hivetype.Type) (field, error) {
	kind, nested := nestedKinds[t.Kind]
	if !nested {
		return primitive(t)
	}
	f := field{kind: kind}
	for _, part := range t.Children {
		child, err := m.fieldOf(part)
		if err == nil && t.Kind == hivetype.Struct {
			err = m.nameMember(&child, part)
		}
		if err != nil {
			return f, err
		}
		f.children = append(f.children, child)
	}
	return f, nil
}

// nameMember gives a field its names and its ID, and checks the changes that its type has been through.
func (m mapping) nameMember(f *field, member hivetype.Type) error {
	var stated memberMetadata
	if member.Metadata != nil {
		if err := json.Unmarshal(member.Metadata, &stated); err != nil {
			return fmt.Errorf("in the table's schema, %w", err)
		}
	}
	f.name, f.physicalName = member.Name, member.Name
	if m != byName {
		if stated.PhysicalName == nil || stated.ID == nil {
			return fmt.Errorf("field %q lacks its physical name or its ID", f.name)
		}
		f.physicalName, f.id = *stated.PhysicalName, *stated.ID
	}
	for _, change := range stated.Changes {
		if !allowsChange(change.From, change.To) {
			return sqlerr.Unsupported("the change of field %q from %s to %s", f.name, change.From, change.To)
		}
	}
	return nil
}

// allowsChange reports whether pail can read the values of one primitive type as another's.
func allowsChange(from, to string) bool {
	older, _ := parsePrimitive(from)
	newer, _ := parsePrimitive(to)
	return from == "void" || older.scalar != types.Unknown && widens(older.scalar, newer.scalar)
}
