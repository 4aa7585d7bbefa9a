package metadata

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/pail/pail/internal/table"
	"github.com/pail/pail/internal/types"
)

// DeclaredTypePrefix and a field's ID name the property that holds an SQL type which Iceberg lacks.
const DeclaredTypePrefix = "pail.type."

// maxDecimalDigits is the greatest precision of Iceberg's decimals.
const maxDecimalDigits = 38

// Schema is one list of a table's fields.
type Schema struct {
	// Kind is always "struct".
	Kind   string  `json:"type"`
	ID     int     `json:"schema-id"`
	Fields []Field `json:"fields"`
	// IdentifierIDs are the fields that other writers take for a row's key.
	IdentifierIDs []int `json:"identifier-field-ids,omitempty"`
}

// Field is a column, or a member of a struct.
type Field struct {
	ID       int    `json:"id"`
	Name     string `json:"name"`
	Required bool   `json:"required"`
	Type     Type   `json:"type"`
	Doc      string `json:"doc,omitempty"`
	// Initial is the value in the rows that were written before the field was added.
	Initial json.RawMessage `json:"initial-default,omitempty"`
}

// Type is a primitive's name, or else Nested.
type Type struct {
	Primitive string
	Nested    *Nested
}

// Nested is a struct, a list or a map.
type Nested struct {
	Kind            string  `json:"type"`
	Fields          []Field `json:"fields,omitempty"`
	ElementID       int     `json:"element-id,omitempty"`
	Element         *Type   `json:"element,omitempty"`
	ElementRequired *bool   `json:"element-required,omitempty"`
	KeyID           int     `json:"key-id,omitempty"`
	Key             *Type   `json:"key,omitempty"`
	ValueID         int     `json:"value-id,omitempty"`
	Value           *Type   `json:"value,omitempty"`
	ValueRequired   *bool   `json:"value-required,omitempty"`
}

// Parts returns a struct's members, a list's element, or a map's key and value.
func (t Type) Parts() []Field {
	switch n := t.Nested; {
	case n == nil:
		return nil
	case n.Element != nil:
		return []Field{{ID: n.ElementID, Name: "element", Required: orZero(n.ElementRequired), Type: *n.Element}}
	case n.Key != nil && n.Value != nil:
		return []Field{
			{ID: n.KeyID, Name: "key", Required: true, Type: *n.Key},
			{ID: n.ValueID, Name: "value", Required: orZero(n.ValueRequired), Type: *n.Value},
		}
	default:
		return n.Fields
	}
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Type) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &t.Primitive)
	}
	return json.Unmarshal(data, &t.Nested)
}

// MarshalJSON implements json.Marshaler.
func (t Type) MarshalJSON() ([]byte, error) {
	if t.Nested != nil {
		return json.Marshal(t.Nested)
	}
	return json.Marshal(t.Primitive)
}

var primitives = map[string]types.Type{
	"boolean": types.Bool, "int": types.Int4, "long": types.Int8, "float": types.Float4, "double": types.Float8,
	"date": types.Date, "time": types.Time, "timestamp": types.Timestamp, "timestamptz": types.Timestamptz,
	"string": types.Text, "uuid": types.UUID, "binary": types.Bytea,
}

// InNanoseconds reports whether t is a timestamp finer than SQL's.
func (t Type) InNanoseconds() bool { return strings.HasSuffix(t.Primitive, "_ns") }

// SQL returns the type that t is read as.
func (t Type) SQL() types.Type {
	if n := t.Nested; n != nil && n.Element != nil && n.Element.Nested == nil && n.Element.Primitive != "variant" {
		return types.ArrayOf(n.Element.SQL())
	}
	if known, ok := primitives[strings.TrimSuffix(t.Primitive, "_ns")]; ok {
		return known
	}
	var precision, scale int
	switch _, err := fmt.Sscanf(strings.ReplaceAll(t.Primitive, " ", ""), "decimal(%d,%d)", &precision, &scale); {
	case err == nil && precision > 0 && precision <= maxDecimalDigits && scale >= 0 && scale <= precision:
		return types.NumericOf(precision, scale)
	case t.Nested != nil, t.Primitive == "variant":
		return types.JSONB
	case t.Primitive == "unknown":
		return types.Text
	}
	return types.Bytea
}

// FixedLength is that of a fixed type's values, and 0 for any other type.
func (t Type) FixedLength() (length int) {
	_, _ = fmt.Sscanf(strings.ReplaceAll(t.Primitive, " ", ""), "fixed[%d]", &length)
	return length
}

// Writable reports whether pail can write the type. Parquet has no struct without members.
func (t Type) Writable() bool {
	if parts := t.Parts(); t.Nested != nil {
		return len(parts) > 0 && !slices.ContainsFunc(parts, func(f Field) bool { return !f.Type.Writable() })
	}
	_, plain := primitives[t.Primitive]
	return plain || t.SQL().ID == types.NumericID || t.FixedLength() > 0
}

// Walk visits some fields, and all that lie within them. Each comes with the fields from the top down to it.
func Walk(fields []Field, visit func(path []Field)) { walk(nil, fields, visit) }

func walk(above, fields []Field, visit func(path []Field)) {
	for _, f := range fields {
		visit(append(slices.Clip(above), f))
	}
	for _, f := range fields {
		walk(append(slices.Clip(above), f), f.Type.Parts(), visit)
	}
}

// TypeOf returns the Iceberg type for a result of StoredAs. A list's element takes an ID.
func TypeOf(stored types.Type, newID func() int) Type {
	if stored.ID == types.ArrayID {
		element := TypeOf(stored.Element(), nil)
		return Type{Nested: &Nested{Kind: "list", ElementID: newID(), Element: &element, ElementRequired: new(false)}}
	}
	for name, t := range primitives {
		if t == stored {
			return Type{Primitive: name}
		}
	}
	precision, scale, _ := stored.PrecisionScale()
	return Type{Primitive: fmt.Sprintf("decimal(%d, %d)", precision, scale)}
}

// StoredAs returns the type, of those that Iceberg has, that holds every value of t.
func StoredAs(t types.Type) types.Type {
	switch t.ID {
	case types.BoolID, types.Int4ID, types.Int8ID, types.Float4ID, types.Float8ID, types.ByteaID, types.UUIDID,
		types.DateID, types.TimeID, types.TimestampID, types.TimestamptzID:
		return t.Base()
	case types.Int2ID:
		return types.Int4
	case types.ArrayID:
		if element := StoredAs(t.Element()); !spelled(t.Element(), element) && !t.IsVector() {
			return types.ArrayOf(element)
		}
	default:
		if precision, scale, ok := t.PrecisionScale(); ok && precision <= maxDecimalDigits && scale >= 0 && scale <= precision {
			return t
		}
		if t.IsUnsigned() {
			return types.Int8
		}
	}
	return types.Text
}

func spelled(declared, stored types.Type) bool {
	switch declared.ID {
	case types.TextID, types.VarcharID, types.BpcharID, types.NameID, types.JSONID:
		return false
	default:
		return stored == types.Text
	}
}

// Column is a top-level field as SQL sees it.
type Column struct {
	table.Column
	Field Field
	// Stored is the type of its values in files.
	Stored  types.Type
	adapted bool
}

// Spelled reports whether files hold the values' text.
func (c *Column) Spelled() bool { return spelled(c.Type, c.Stored) }

// Adapted reports whether a column that would be spelled is a decimal or nested instead. Its files then also have its ExactField.
func (c *Column) Adapted() bool { return c.adapted }

// ExactField has the text of those of an Adapted column's values that its own field does not give back.
// It is in no schema, so other engines ignore it, as they do a dropped column.
func (c *Column) ExactField() Field {
	const firstID = 2_000_000_000
	return Field{ID: firstID + c.Field.ID, Name: "_pail_exact_" + strconv.Itoa(c.Field.ID), Type: TypeOf(types.Text, nil)}
}

// ComparesAsStored reports whether the bounds and the order of the stored values are those of the column's.
func (c *Column) ComparesAsStored() bool {
	return c.Field.Type.Nested == nil && (c.Stored != types.Text || c.Type.ComparesBytewise() && !c.Spelled())
}

// Column returns a field with the type that it was declared with, unless another writer has changed it since.
func (d *Definition) Column(f Field) Column {
	c := Column{Column: table.Column{Name: f.Name, Type: f.Type.SQL(), FromFile: true}, Field: f, Stored: f.Type.SQL()}
	name, text, _ := strings.Cut(d.Properties[DeclaredTypePrefix+strconv.Itoa(f.ID)], " ")
	if t, ok := types.ByName(name); ok {
		if modifier, err := strconv.ParseInt(text, 10, 32); err == nil && StoredAs(t.WithModifier(int32(modifier))) == c.Stored {
			c.Type = t.WithModifier(int32(modifier))
		} else if modifier < 0 && (t == types.Numeric || t == types.JSONB) && t.ID == c.Stored.ID {
			c.Type, c.adapted = t, true
		}
	}
	return c
}

// DeclaredType is the property's value for a type.
func DeclaredType(t types.Type) string { return fmt.Sprint(t.CatalogName(), " ", t.Modifier()) }

// Columns returns those of a schema that exists.
func (d *Definition) Columns(schemaID int) []Column {
	fields := d.Schema(schemaID).Fields
	columns := make([]Column, len(fields))
	for i, f := range fields {
		columns[i] = d.Column(f)
	}
	return columns
}
